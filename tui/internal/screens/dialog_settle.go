package screens

import (
	"math"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// readingFlag is a flag that says how a file is read.
type readingFlag struct {
	name, about string
	field       func(*rollup.Input) *string
}

var readingFlags = []readingFlag{
	{"--sku-col", "the column that has the sku", func(in *rollup.Input) *string { return &in.SkuColumn }},
	{"--user-col", "the column that has the user", func(in *rollup.Input) *string { return &in.UserColumn }},
	{"--time-col", "the column that has the day or time", func(in *rollup.Input) *string { return &in.TimeColumn }},
	{"--time-format", "how times are written, as in %d/%m/%Y", func(in *rollup.Input) *string { return &in.TimeFormat }},
	{"--delimiter", "the character between fields", func(in *rollup.Input) *string { return &in.Delimiter }},
	{"--encoding", "the text's encoding, such as latin1", func(in *rollup.Input) *string { return &in.Encoding }},
}

// settlements offer the flag that would let a refused file in, or else skip it.
func (d *PlanDialog) settlements(files []rollup.FileResult) (actions []keys.Action) {
	refused := refusedOf(files)
	var rewrite, tooManyBad, uncounted bool
	for _, file := range files {
		rewrite, tooManyBad = rewrite || file.Rewrite, tooManyBad || file.TooManyBad
		uncounted = uncounted || file.Rows == 0 && file.NullRows > 0
	}
	offer := func(key *keys.Binding, hint string, change func(*rollup.Job)) {
		actions = append(actions, keys.On(key, hint, func() { d.replan(change) }))
	}
	switch {
	case rewrite:
		offer(keys.Append, "append", func(j *rollup.Job) { j.OnRewrite = rollup.Append })
		offer(keys.Replace, "replace", func(j *rollup.Job) { j.OnRewrite = rollup.Replace })
	case len(refused) > 0 || uncounted:
		if tooManyBad {
			offer(keys.AllowBad, "allow bad rows", func(j *rollup.Job) { j.MaxBad = new(anyNumber) })
		}
		actions = append(actions, keys.On(keys.ReadAs, "columns and format", d.pickFlag))
	}
	if len(refused) > 0 {
		offer(keys.Skip, "skip it", func(j *rollup.Job) { *j = rollup.Job{Op: rollup.OpSkip, Paths: refused} })
	}
	return actions
}

// anyNumber of bad rows is allowed only in a trial, which counts them.
const anyNumber = math.MaxInt32

// allowOnlyTheBadRowsFound follows such a trial, so that the job lets in no more than its plan showed.
func (d *PlanDialog) allowOnlyTheBadRowsFound() {
	if d.Job.MaxBad == nil || *d.Job.MaxBad != anyNumber {
		return
	}
	most := 0
	for _, file := range d.query.Answer.Files {
		most = max(most, int(file.BadRows))
	}
	d.replan(func(j *rollup.Job) { j.MaxBad = &most })
}

func (d *PlanDialog) pickFlag() {
	var choices []Choice
	for _, flag := range readingFlags {
		choices = append(choices, Choice{flag.name, flag.about, func() { d.askFlag(flag) }})
	}
	d.picker = NewPicker(d.theme, "Read it with", choices, func() { d.picker = nil })
}

func (d *PlanDialog) askFlag(flag readingFlag) {
	advice := "Give " + flag.about + ". The pipeline remembers it once a file was read with it."
	if at := slices.IndexFunc(d.query.Answer.Files, func(f rollup.FileResult) bool { return f.Error != "" }); at >= 0 {
		advice = widget.WithoutFolders(d.query.Answer.Files[at].Error) + "\n\n" + advice
	}
	d.Ask(Question{Title: flag.name, Advice: advice, Submit: func(value string) error {
		d.replan(func(j *rollup.Job) {
			earlier := j.Input
			j.Input = func(in *rollup.Input) {
				if earlier != nil {
					earlier(in)
				}
				*flag.field(in) = value
			}
		})
		return nil
	}})
}

func refusedOf(files []rollup.FileResult) (paths []string) {
	for _, file := range files {
		if file.Outcome == rollup.FileFailed {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
