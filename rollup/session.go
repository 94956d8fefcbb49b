package rollup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
)

// task is what a session is to do.
type task struct {
	op       Op
	command  string
	creates  bool // it may make the store and the pipeline
	basis    Basis
	progress func(Progress)
	work     func(context.Context, *session) error
}

// session is a task under way. It changes its own copy of the catalog, and commits that now and then.
// A dry one has a draft for a writer.
type session struct {
	task
	*state
	w     *db.Writer
	dry   bool
	isNew bool

	committed  uint64 // the catalog's Seq as stored
	lastCommit time.Time
	commitTook time.Duration
	// saved is how much of the result is committed; the rest is lost if the job fails.
	saved struct{ files, steps, notes int }

	result  Result
	summary string
	touched civil.Range
	// planned holds the merges that a dry session pretends to have done.
	planned []civil.Day
	entry   logEntry
	trimLog db.Change

	reporting sync.Mutex
	holder    Holder
}

func (j *session) now() catalog.Time { return catalog.TimeOf(j.pipeline.store.Now()) }

func (j *session) basis() Basis { return Basis(j.committed + 1) }

func (j *session) note(format string, args ...any) {
	j.result.Notes = append(j.result.Notes, fmt.Sprintf(format, args...))
}

func (j *session) touch(days ...civil.Day) {
	for _, day := range days {
		j.touched = j.touched.Extend(day)
	}
}

// adopt starts from a snapshot's catalog.
func (j *session) adopt(p *Pipeline, snapshot db.Snapshot) error {
	c, err := p.decode(snapshot)
	if j.isNew = errors.Is(err, ErrNoPipeline) && j.creates; j.isNew {
		c, err = catalog.New(), p.checkName()
	}
	if err != nil {
		return err
	}
	j.committed = c.Seq
	j.state, err = p.stateOf(c, j.w)
	return err
}

// reload goes back to the last commit.
func (j *session) reload(ctx context.Context, p *Pipeline) error {
	j.w.Abandon()
	r := &j.result
	r.Files, r.Steps, r.Notes = r.Files[:j.saved.files], r.Steps[:j.saved.steps], r.Notes[:j.saved.notes]
	snapshot, err := p.store.db.Read(ctx, p.name)
	if err != nil {
		return err
	}
	return j.adopt(p, snapshot)
}

// review derives the view again, after a change to deliveries, 1d or settings.
func (j *session) review() {
	j.state = &state{View: j.Catalog.View(j.pipeline.store.Now().In(j.Zone)), pipeline: j.pipeline, source: j.w}
}

func (p *Pipeline) perform(ctx context.Context, t task) (Result, error) {
	if err := p.checkName(); err != nil && t.creates {
		return Result{}, err
	}
	j := &session{task: t}
	if err := j.lock(ctx, p.store, p.name); err != nil {
		return Result{}, p.store.explain(err)
	}
	defer j.w.Close()
	if err := j.reload(ctx, p); err != nil {
		return Result{}, p.store.explain(err)
	}
	if t.basis != 0 && t.basis != j.basis() {
		return Result{}, ErrPlanChanged
	}

	began := time.Now()
	err := j.despiteDamage(ctx, func() error {
		if p.store.db.DamageNoted() {
			return db.ErrDamaged
		}
		return j.beginEntry(ctx, p.store)
	})
	if err != nil {
		return Result{}, p.store.explain(err)
	}
	err = t.work(ctx, j)
	// What is done is worth keeping, so the last commits outlive a cancellation.
	closing, stop := context.WithTimeout(context.WithoutCancel(ctx), closingWait)
	defer stop()
	if err == nil {
		err = j.commit(closing)
	}
	if err != nil {
		_ = j.reload(closing, p)
	}
	err = p.store.explain(err)
	j.result.Effects = j.effects()
	j.result.Took = time.Since(began)
	if logErr := j.endEntry(closing, err); err == nil {
		err = p.store.explain(logErr)
	}
	return j.result, err
}

const closingWait = 30 * time.Second

// lock waits for the store, and then tells others who has it.
func (j *session) lock(ctx context.Context, store *Store, pipeline string) (err error) {
	var reported time.Time
	j.w, err = store.db.Lock(ctx, j.creates, func() {
		if j.progress != nil && time.Since(reported) > time.Second/4 {
			if holder := store.holder(); holder != nil {
				reported = time.Now()
				j.progress(Progress{Op: j.op, Waiting: holder})
			}
		}
	})
	if err != nil {
		return err
	}
	j.holder = thisProcess()
	j.holder.Since, j.holder.Pipeline, j.holder.Command = time.Now(), pipeline, shortened(j.command)
	j.announce()
	return nil
}

func (j *session) announce() {
	if text, err := json.Marshal(j.holder); err == nil {
		j.w.Announce(text)
	}
}

func (j *session) report(progress Progress) {
	j.reporting.Lock()
	defer j.reporting.Unlock()
	j.holder.Progress = progress
	j.announce()
	if j.progress != nil {
		j.progress(progress)
	}
}

// commit stores the catalog, if it changed, along with the run log's account so far.
func (j *session) commit(ctx context.Context) error {
	if j.Seq != j.committed && !j.dry {
		began := time.Now()
		record, err := j.Encode(j.pipeline.name)
		if err != nil {
			return err
		}
		entry, err := j.encodeEntry()
		if err != nil {
			return err
		}
		if err := j.w.Commit(ctx, db.Change{Records: []db.Record{record}, Entries: []db.Entry{entry}}); err != nil {
			return err
		}
		j.committed = j.Seq
		j.lastCommit, j.commitTook = time.Now(), time.Since(began)
	}
	j.saved.files, j.saved.steps, j.saved.notes = len(j.result.Files), len(j.result.Steps), len(j.result.Notes)
	return nil
}

// commitIsDue bounds the work that a kill loses, while thousands of tiny steps still share a commit.
func (j *session) commitIsDue() bool {
	const interval, workPerCommit = 200 * time.Millisecond, 8
	return j.pipeline.store.commitEveryStep || time.Since(j.lastCommit) > max(interval, workPerCommit*j.commitTook)
}

func (j *session) commitIfDue(ctx context.Context) error {
	if j.commitIsDue() {
		return j.commit(ctx)
	}
	return ctx.Err()
}

// despiteDamage runs work and, if that meets damage, salvages the store and runs it once more.
func (j *session) despiteDamage(ctx context.Context, work func() error) error {
	err := work()
	if !errors.Is(err, db.ErrDamaged) || j.dry {
		return err
	}
	j.w.Abandon()
	found, err := j.pipeline.store.salvage(ctx, j.w)
	if err == nil {
		err = j.reload(ctx, j.pipeline)
	}
	if err != nil {
		return err
	}
	for _, fault := range found {
		j.note("found damaged: %s", fault.What)
	}
	j.saved.notes = len(j.result.Notes)
	return work()
}

// effects gives every list a value, so that JSON has [] and never null.
func (j *session) effects() Effects {
	j.review()
	merges := slices.DeleteFunc(j.Merges(), func(day civil.Day) bool {
		_, found := slices.BinarySearch(j.planned, day)
		return found
	})
	e := j.result.Effects
	return Effects{
		Files: orEmpty(e.Files), Steps: orEmpty(e.Steps), Changes: orEmpty(e.Changes), Notes: orEmpty(e.Notes),
		Remaining: append(stepsFor(OpRollup, j.Rollups()), stepsFor(OpMerge, merges)...),
	}
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
