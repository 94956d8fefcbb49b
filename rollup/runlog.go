package rollup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// logEntry is a [Run] as it is stored. The numbers in its tags are the storage format.
type logEntry struct {
	Pipeline string         `cbor:"1,keyasint"` // empty for a job on the whole store
	Op       Op             `cbor:"2,keyasint"`
	Command  string         `cbor:"3,keyasint"`
	User     string         `cbor:"4,keyasint"`
	Host     string         `cbor:"5,keyasint"`
	PID      int            `cbor:"6,keyasint"`
	Started  catalog.Time   `cbor:"7,keyasint"`
	Took     time.Duration  `cbor:"8,keyasint"`
	Outcome  Outcome        `cbor:"9,keyasint"`
	Summary  string         `cbor:"10,keyasint"`
	Error    string         `cbor:"11,keyasint,omitempty"`
	FirstDay civil.Day      `cbor:"12,keyasint"`
	LastDay  civil.Day      `cbor:"13,keyasint"`
	RowsIn   int64          `cbor:"14,keyasint"`
	RowsOut  int64          `cbor:"15,keyasint"`
	Steps    []loggedStep   `cbor:"16,keyasint,omitempty"`
	Changes  []loggedChange `cbor:"17,keyasint,omitempty"`
	Notes    []string       `cbor:"18,keyasint,omitempty"`
}

type loggedStep struct {
	Op      Op        `cbor:"1,keyasint"`
	Day     civil.Day `cbor:"2,keyasint"`
	RowsIn  int64     `cbor:"3,keyasint"`
	RowsOut int64     `cbor:"4,keyasint"`
}

type loggedChange struct {
	Sku    string    `cbor:"1,keyasint"`
	Day    civil.Day `cbor:"2,keyasint"`
	Before int64     `cbor:"3,keyasint"`
	After  int64     `cbor:"4,keyasint"`
}

// An entry keeps the last of a backfill's steps and notes; its summary counts them all.
const mostLogged = 1000

func convert[From, To any](list []From, each func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = each(item)
	}
	return converted
}

func lastOf[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func thisProcess() Holder {
	holder := Holder{PID: os.Getpid(), User: strconv.Itoa(os.Getuid())}
	holder.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		holder.User = current.Username
	}
	return holder
}

// shortened keeps a command with thousands of paths readable.
func shortened(command string) string {
	const most = 400
	if len(command) <= most {
		return command
	}
	return strings.ToValidUTF8(command[:most], "") + "…"
}

// beginEntry records that the job is running, and that the one before it died if that never finished.
func (j *session) beginEntry(ctx context.Context, store *Store) error {
	h := j.holder
	j.entry = logEntry{
		Pipeline: h.Pipeline, Op: j.op, Command: h.Command, User: h.User, Host: h.Host, PID: h.PID,
		Started: catalog.TimeOf(store.Now()), Outcome: RunRunning,
	}
	j.result.Run = RunID(j.w.NextEntry())
	entry, err := j.encodeEntry()
	if err != nil {
		return err
	}
	entries := []db.Entry{entry}
	last, err := store.db.Log(ctx, 0, 1)
	if err != nil {
		return err
	}
	var previous logEntry
	if len(last) > 0 && catalog.Unmarshal(last[0].Body, &previous) == nil && previous.Outcome == RunRunning {
		previous.markDead()
		if last[0].Body, err = cbor.Marshal(previous); err != nil {
			return err
		}
		entries = append(last, entry)
	}
	j.lastCommit = time.Now()
	return j.w.Commit(ctx, db.Change{Entries: entries})
}

func (e *logEntry) markDead() {
	e.Outcome, e.Error = RunDied, "the process died before it finished; what it had committed is kept, and the next run does the rest"
}

// endEntry is a commit of its own, so that damage to the file's newest header can lose no more than this.
func (j *session) endEntry(ctx context.Context, failure error) error {
	switch j.entry.Outcome = RunOK; {
	case errors.Is(failure, context.Canceled):
		j.entry.Outcome = RunCancelled
	case failure != nil:
		j.entry.Outcome, j.entry.Error, j.summary = RunFailed, withDetail(failure), ""
	}
	entry, err := j.encodeEntry()
	if err != nil {
		return err
	}
	change := j.trimLog
	change.Entries = append(change.Entries, entry)
	return j.w.Commit(ctx, change)
}

func (j *session) encodeEntry() (db.Entry, error) {
	e, r := &j.entry, &j.result
	j.tally()
	e.Took, e.Summary = time.Since(j.holder.Since), cmp.Or(j.summary, summarise(r.Effects, e.Outcome))
	e.FirstDay, e.LastDay, e.RowsIn, e.RowsOut = j.touched.First, j.touched.Last, r.RowsIn, r.RowsOut
	e.Steps = convert(lastOf(r.Steps, mostLogged), func(s Step) loggedStep { return loggedStep(s) })
	e.Changes = convert(r.Changes, func(c Change) loggedChange { return loggedChange(c) })
	e.Notes = lastOf(r.Notes, mostLogged)
	body, err := cbor.Marshal(e)
	return db.Entry{Seq: uint64(r.Run), Body: body}, err
}

// tally takes the rows in from the job's first stage and the rows out from its last.
func (j *session) tally() {
	var in, out [3]int64
	for _, file := range j.result.Files {
		if file.Outcome == FileStored || file.Outcome == FileHealed {
			in[0], out[0] = in[0]+file.Rows+file.NullRows+file.BadRows, out[0]+file.Rows
		}
	}
	for _, step := range j.result.Steps {
		stage := 1 + slices.Index([]Op{OpRollup, OpMerge}, step.Op)
		in[stage], out[stage] = in[stage]+step.RowsIn, out[stage]+step.RowsOut
	}
	j.result.RowsIn, j.result.RowsOut = cmp.Or(in[0], in[1], in[2]), cmp.Or(out[2], out[1], out[0])
}

func summarise(e Effects, outcome Outcome) string {
	files, steps := map[FileOutcome]int{}, map[Op]int{}
	for _, file := range e.Files {
		files[file.Outcome]++
	}
	for _, step := range e.Steps {
		steps[step.Op]++
	}
	var parts []string
	for _, outcome := range []FileOutcome{FileStored, FileHealed, FileDuplicate, FileFailed} {
		if files[outcome] > 0 {
			parts = append(parts, counted(files[outcome], "file")+" "+string(outcome))
		}
	}
	for _, op := range []Op{OpRollup, OpMerge} {
		if steps[op] > 0 {
			parts = append(parts, counted(steps[op], string(op)))
		}
	}
	if len(parts) == 0 && outcome == RunOK {
		return "nothing to do"
	}
	return strings.Join(parts, ", ")
}

// Runs returns the pipeline's latest runs, with those on the whole store, newest first. A zero limit is all.
func (p *Pipeline) Runs(ctx context.Context, limit int) ([]Run, error) {
	runs, err := p.runs(ctx, limit, func(Run) bool { return true })
	return runs, p.store.explain(err)
}

func (p *Pipeline) runs(ctx context.Context, limit int, wanted func(Run) bool) ([]Run, error) {
	runs := []Run{}
	err := p.store.eachEntry(ctx, func(seq uint64, e logEntry) bool {
		if run := e.public(seq); (e.Pipeline == p.name || e.Pipeline == "") && wanted(run) {
			runs = append(runs, run)
		}
		return limit == 0 || len(runs) < limit
	})
	return runs, err
}

// eachEntry visits the log from its end, for as long as visit returns true.
func (s *Store) eachEntry(ctx context.Context, visit func(seq uint64, e logEntry) bool) error {
	const atOnce = 256
	for before := uint64(0); ; {
		_, wasRunning := s.db.Job()
		entries, err := s.db.Log(ctx, before, atOnce)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, entry := range entries {
			var e logEntry
			switch {
			case entry.Body == nil:
				s.db.NoteDamage()
				e = logEntry{Outcome: RunFailed, Summary: "this entry is damaged"}
			case len(entry.Body) == 0: // pruned
				continue
			default:
				if err := catalog.Unmarshal(entry.Body, &e); err != nil {
					return err
				}
			}
			if e.Outcome == RunRunning && !wasRunning {
				if _, running := s.db.Job(); !running {
					e.markDead()
				}
			}
			if !visit(entry.Seq, e) {
				return nil
			}
		}
		before = entries[len(entries)-1].Seq
	}
}

func (e logEntry) public(seq uint64) Run {
	return Run{
		ID: RunID(seq), Pipeline: e.Pipeline, Op: e.Op, Command: e.Command, User: e.User, Host: e.Host, PID: e.PID,
		Started: e.Started.In(time.UTC), Took: e.Took, Outcome: e.Outcome, Summary: e.Summary, Error: e.Error,
		Days: civil.Range{First: e.FirstDay, Last: e.LastDay}, RowsIn: e.RowsIn, RowsOut: e.RowsOut,
		Steps:   convert(e.Steps, func(s loggedStep) Step { return Step(s) }),
		Changes: convert(e.Changes, func(c loggedChange) Change { return Change(c) }),
		Notes:   orEmpty(e.Notes),
	}
}
