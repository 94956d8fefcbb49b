package rollup

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
)

// Do runs a job, once no other holds the store, and records it in the run log. The result says what was done
// also when there is an error. progress may be nil; it is called from any goroutine, one call at a time.
func (p *Pipeline) Do(ctx context.Context, job Job, progress func(Progress)) (Result, error) {
	t, err := p.taskFor(job)
	if err != nil {
		return Result{}, err
	}
	t.progress = progress
	return p.perform(ctx, t)
}

// Plan tries a job in memory and says what it would do. It stores nothing and waits for no job, and fails as
// the job would. With [ErrFilesFailed] the plan is still filled in.
func (p *Pipeline) Plan(ctx context.Context, job Job) (Plan, error) {
	t, err := p.taskFor(job)
	if err != nil {
		return Plan{}, err
	}
	try := func(snapshot db.Snapshot) (Plan, error) {
		j := &session{task: t, w: p.store.db.Draft(), dry: true}
		if err := j.adopt(p, snapshot); err != nil {
			return Plan{}, err
		}
		basis := j.basis()
		err := t.work(ctx, j)
		return Plan{Effects: j.effects(), Command: t.command, Basis: basis}, err
	}
	if _, err := p.store.db.Read(ctx, ""); t.creates && errors.Is(err, fs.ErrNotExist) {
		return try(db.Snapshot{})
	}
	return consistently(ctx, p.store, p.name, try)
}

func (p *Pipeline) taskFor(job Job) (task, error) {
	t := task{op: job.Op, command: p.command(job.words()...), creates: len(job.Paths) > 0, basis: job.Basis}
	operations := map[Op]func(*session, context.Context, Job) error{
		OpIngest:    (*session).ingest,
		OpRun:       (*session).run,
		OpRollup:    (*session).rollupDays,
		OpMerge:     (*session).mergeDays,
		OpRetract:   (*session).retract,
		OpRestore:   (*session).restore,
		OpMarkEmpty: (*session).markEmpty,
		OpAck:       (*session).ack,
		OpPrune:     (*session).prune,
		OpRefresh:   (*session).refresh,
	}
	operation := operations[job.Op]
	if operation == nil {
		return t, errorf(ErrInvalid, "%q is not a job", job.Op)
	}
	t.work = func(ctx context.Context, j *session) error {
		if j.Settings.Warehouse != nil {
			return j.inWarehouse(ctx, job, func() error { return operation(j, ctx, job) })
		}
		return operation(j, ctx, job)
	}
	return t, job.check()
}

func (j Job) check() error {
	is := func(ops ...Op) bool { return slices.Contains(ops, j.Op) }
	switch {
	case is(OpIngest) && len(j.Paths) == 0:
		return errorf(ErrInvalid, "ingest needs a file, a folder or -")
	case !is(OpIngest, OpRun) && len(j.Paths) > 0:
		return errorf(ErrInvalid, "%s takes no paths", j.Op)
	case is(OpRollup, OpMerge, OpMarkEmpty, OpAck) && j.Days.Len() == 0:
		return errorf(ErrInvalid, "%s needs a day, or a range with its earlier day first", j.Op)
	case is(OpRetract, OpRestore) && len(j.Deliveries) == 0:
		return errorf(ErrInvalid, "%s needs the id of a delivery", j.Op)
	case is(OpAck) && j.Note == "":
		return errorf(ErrInvalid, "ack needs a --note that says why the day is fine")
	case slices.Contains(j.Paths, "-") && j.Stdin == nil:
		return errorf(ErrInvalid, "there is no standard input to read here")
	}
	maxBad := 0
	if j.MaxBad != nil {
		maxBad = *j.MaxBad
	}
	var given Input
	if j.Input != nil {
		j.Input(&given)
	}
	// Columns are checked later, together with those that the pipeline remembers.
	given.SkuColumn, given.UserColumn, given.TimeColumn, given.NoHeader = "", "", "", false
	return errors.Join(given.check(), checkPolicy(maxBad, j.OnRewrite), j.Keep.check())
}

// run is the one cron line. A file that fails stops neither the other files nor the build.
func (j *session) run(ctx context.Context, job Job) error {
	var filesErr error
	if len(job.Paths) > 0 || j.Settings.Source != "" {
		if filesErr = j.ingest(ctx, job); filesErr != nil && !errors.Is(filesErr, ErrFilesFailed) {
			return filesErr
		}
	}
	err := j.despiteDamage(ctx, func() error { return j.repair(ctx) })
	if err == nil && len(j.result.Files)+len(j.result.Steps) == 0 {
		err = j.despiteDamage(ctx, func() error { return errors.Join(j.patrol(ctx), j.repair(ctx)) })
	}
	if keep := Retention(j.Settings.Keep); err == nil && keep != (Retention{}) {
		err = j.despiteDamage(ctx, func() error { return j.dropOld(ctx, keep) })
	}
	if err == nil {
		err = j.commit(ctx)
	}
	return errors.Join(filesErr, err)
}

func stepsFor(op Op, days []civil.Day) []Step {
	steps := make([]Step, len(days))
	for i, day := range days {
		steps[i] = Step{Op: op, Day: day}
	}
	return steps
}
