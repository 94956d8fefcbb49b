package runlog

import (
	"cmp"
	"slices"
	"strings"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Journal is what a job has done so far.
type Journal struct {
	Files   []File
	Steps   []Step
	Changes []Change
	Notes   []string
	// Restated counts the published figures that the job changed.
	Restated int64
	// Summary is one line. Without it, the entry counts the files and the steps.
	Summary string
	// Days spans the days that the job touched.
	Days model.Range

	// saved is how much of it is committed. The rest is lost if the job fails.
	saved struct{ files, steps, notes int }
}

// FileOutcome says what became of a file. Its values are those of the public type of that name.
type FileOutcome string

// The outcomes of a file.
const (
	Stored    FileOutcome = "stored"
	Healed    FileOutcome = "healed"
	Duplicate FileOutcome = "duplicate"
	Refused   FileOutcome = "failed"
)

// File says how one file was read.
type File struct {
	Path             string
	Outcome          FileOutcome
	Delivery         catalog.DeliveryID
	Days             model.Range
	Rows, Nulls, Bad int64
	Error            string
	// StoredError is Error without any excerpt that could name a forgotten person.
	StoredError string
	// Rewrite means that it failed only for want of --append or --replace.
	Rewrite bool
	// TooManyBad means that a higher --max-bad might let it through.
	TooManyBad bool

	Format, SkuColumn, UserColumn, DaySource string
	Sample                                   []SampleRow
}

// SampleRow is a row as it was read.
type SampleRow struct {
	Day       model.Day
	Sku, User string
}

// Note adds sentences for the operator.
func (j *Journal) Note(notes ...string) { j.Notes = append(j.Notes, notes...) }

// SummariseByNotes makes the notes so far the summary.
func (j *Journal) SummariseByNotes() { j.Summary = strings.Join(j.Notes, "; ") }

// Touch widens Days.
func (j *Journal) Touch(days ...model.Day) {
	for _, day := range days {
		j.Days = j.Days.Extend(day)
	}
}

// Save marks all so far as committed.
func (j *Journal) Save() {
	j.saved.files, j.saved.steps, j.saved.notes = len(j.Files), len(j.Steps), len(j.Notes)
}

// Rewind forgets what came after the last Save.
func (j *Journal) Rewind() {
	j.Files, j.Steps, j.Notes = j.Files[:j.saved.files], j.Steps[:j.saved.steps], j.Notes[:j.saved.notes]
}

// Rows returns the rows that went into the job's first stage, and those that came out of its last.
func (j *Journal) Rows() (in, out int64) {
	var ins, outs [3]int64
	for _, file := range j.Files {
		if file.Outcome == Stored || file.Outcome == Healed {
			ins[0], outs[0] = ins[0]+file.Rows+file.Nulls+file.Bad, outs[0]+file.Rows
		}
	}
	for _, step := range j.Steps {
		stage := 1 + slices.Index([]Op{Rollup, Merge}, step.Op)
		ins[stage], outs[stage] = ins[stage]+step.RowsIn, outs[stage]+step.RowsOut
	}
	return cmp.Or(ins[0], ins[1], ins[2]), cmp.Or(outs[2], outs[1], outs[0])
}

// Fill copies the journal into an entry. Of a backfill it keeps the last steps and notes, and the summary counts them all.
func (j *Journal) Fill(e *Entry) {
	const most = 1000
	e.Summary = cmp.Or(j.Summary, j.tally(e.Outcome))
	e.FirstDay, e.LastDay = j.Days.First, j.Days.Last
	e.RowsIn, e.RowsOut = j.Rows()
	e.Restated = j.Restated
	e.Steps, e.Changes, e.Notes = lists.Last(j.Steps, most), j.Changes, lists.Last(j.Notes, most)
}

func (j *Journal) tally(outcome Outcome) string {
	files, steps := map[FileOutcome]int{}, map[Op]int{}
	for _, file := range j.Files {
		files[file.Outcome]++
	}
	for _, step := range j.Steps {
		steps[step.Op]++
	}
	var parts []string
	for _, outcome := range []FileOutcome{Stored, Healed, Duplicate, Refused} {
		if files[outcome] > 0 {
			parts = append(parts, wording.Count(files[outcome], "file")+" "+string(outcome))
		}
	}
	for _, op := range []Op{Rollup, Merge} {
		if steps[op] > 0 {
			parts = append(parts, wording.Count(steps[op], string(op)))
		}
	}
	if len(parts) == 0 && outcome == OK {
		return "nothing to do"
	}
	return strings.Join(parts, ", ")
}
