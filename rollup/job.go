package rollup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/ingest"
	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/operate"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/settings"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Do runs a job, once no other holds the store, and records it in the run log. The result says what was done
// also when there is an error. progress may be nil; it is called from any goroutine, one call at a time.
func (p *Pipeline) Do(ctx context.Context, j Job, progress func(Progress)) (Result, error) {
	task, err := p.taskFor(j)
	if err != nil {
		return Result{}, err
	}
	if progress != nil {
		task.Progress = func(now txn.Progress) { progress(publicProgress(now)) }
	}
	outcome, err := job.Perform(ctx, p.store.txn, task)
	if outcome.Journal == nil {
		return Result{}, p.store.public(err)
	}
	result := Result{Effects: publicEffects(outcome), Run: RunID(outcome.Run), Took: outcome.Took}
	result.RowsIn, result.RowsOut = outcome.Journal.Rows()
	return result, p.store.public(err)
}

// Plan tries a job in memory and says what it would do. It stores nothing and waits for no job, and fails as
// the job would. With [ErrFilesFailed] the plan is still filled in.
func (p *Pipeline) Plan(ctx context.Context, j Job) (Plan, error) {
	task, err := p.taskFor(j)
	if err != nil {
		return Plan{}, err
	}
	outcome, err := job.Plan(ctx, p.store.txn, task)
	if outcome.Journal == nil {
		return Plan{}, p.store.public(err)
	}
	return Plan{Effects: publicEffects(outcome), Command: cmp.Or(outcome.Command, p.command(j)), Basis: Basis(outcome.Revision)}, p.store.public(err)
}

// command is the command line that does a job.
func (p *Pipeline) command(j Job) string {
	switch {
	case j.Op == OpDropPipeline:
		return p.store.txn.Shell.Command(slices.Insert(j.words(), 1, p.name)...)
	case storeWorks[j.Op] != nil && j.Spike == Spike{}:
		return p.store.txn.Shell.Command(j.words()...)
	}
	return p.shell().Command(j.words()...)
}

func (p *Pipeline) taskFor(j Job) (job.Task, error) {
	task := job.Task{Intent: txn.Intent{Op: runlog.Op(j.Op), Command: p.command(j), Creates: len(j.Paths) > 0 || j.Op == OpConfig}, Revision: uint64(j.Basis)}
	if do := storeWorks[j.Op]; do != nil {
		task.Work = func(ctx context.Context, tx *txn.Tx, _ *txn.Pipeline) error { return do(ctx, tx, p.name, j) }
	} else {
		task.Pipeline = p.name
		task.Work = func(ctx context.Context, _ *txn.Tx, p *txn.Pipeline) error { return works[j.Op](ctx, p, j) }
	}
	if j.Op == OpExclude || j.Op == OpForget {
		task.Viewpoint = p.name
	}
	if j.Op == OpForget { // the run log must not learn who it was
		task.Command = p.command(Job{Op: OpForget})
	}
	return task, cmp.Or(j.check(), j.checkUsers())
}

// work does one kind of job.
type work func(context.Context, *txn.Pipeline, Job) error

var works = map[Op]work{
	OpIngest: onFiles(func(ctx context.Context, p *txn.Pipeline, j Job) error { return ingest.Run(ctx, p, j.request()) }),
	OpRun:    func(ctx context.Context, p *txn.Pipeline, j Job) error { return job.Run(ctx, p, j.request()) },
	OpRollup: func(ctx context.Context, p *txn.Pipeline, j Job) error { return job.Rollup(ctx, p, j.Days) },
	OpMerge:  func(ctx context.Context, p *txn.Pipeline, j Job) error { return job.Merge(ctx, p, j.Days, j.Full) },
	OpRetract: onFiles(func(ctx context.Context, p *txn.Pipeline, j Job) error {
		return operate.Retract(ctx, p, j.deliveries(), j.Note)
	}),
	OpRestore: onFiles(func(_ context.Context, p *txn.Pipeline, j Job) error {
		return operate.Restore(p, j.deliveries(), j.Note)
	}),
	OpMarkEmpty: func(_ context.Context, p *txn.Pipeline, j Job) error {
		if j.Undo {
			return operate.Unmark(p, j.Days)
		}
		return operate.MarkEmpty(p, j.Days, j.Note)
	},
	OpAck: func(_ context.Context, p *txn.Pipeline, j Job) error { return operate.Ack(p, j.Days, j.Note) },
	OpPrune: func(ctx context.Context, p *txn.Pipeline, j Job) error {
		return job.Prune(ctx, p, catalog.Retention(j.Keep))
	},
	OpConfig: func(ctx context.Context, p *txn.Pipeline, j Job) error {
		wanted, adopt := changedSettings(p.Catalog().Settings, j.Settings)
		_, err := settings.Set(ctx, p, wanted, adopt)
		return err
	},
	OpSkip:         onFiles(func(_ context.Context, p *txn.Pipeline, j Job) error { return operate.Skip(p, j.Paths, j.Undo) }),
	OpDropPipeline: func(_ context.Context, p *txn.Pipeline, _ Job) error { return operate.Drop(p) },
	OpRefresh:      func(ctx context.Context, p *txn.Pipeline, j Job) error { return job.Refresh(ctx, p, j.Full) },
}

// storeWorks are the jobs on the whole store. They are told which pipeline was given the job.
var storeWorks = map[Op]func(ctx context.Context, tx *txn.Tx, pipeline string, j Job) error{
	OpExclude:  exclude,
	OpForget:   forget,
	OpProducts: replaceProducts,
}

// onFiles keeps a job from a warehouse pipeline.
func onFiles(do work) work {
	return func(ctx context.Context, p *txn.Pipeline, j Job) error {
		if err := job.NeedFiles(p); err != nil {
			return err
		}
		return do(ctx, p, j)
	}
}

func (j Job) request() ingest.Request {
	r := ingest.Request{Paths: j.Paths, Stdin: j.Stdin, Day: j.Day, MaxBad: j.MaxBad, OnRewrite: catalog.Rewrite(j.OnRewrite), Overwrite: j.Overwrite}
	if j.Input != nil {
		r.Input = func(stored *catalog.Input) {
			in := publicInput(*stored)
			j.Input(&in)
			*stored = in.stored()
		}
	}
	return r
}

// givenInput holds only what the job itself says of how files are read.
func (j Job) givenInput() (given Input) {
	if j.Input != nil {
		j.Input(&given)
	}
	return given
}

func (j Job) deliveries() []catalog.DeliveryID {
	return lists.Map(j.Deliveries, func(id DeliveryID) catalog.DeliveryID { return catalog.DeliveryID(id) })
}

func (j Job) check() error {
	is := func(ops ...Op) bool { return slices.Contains(ops, j.Op) }
	switch {
	case works[j.Op] == nil && storeWorks[j.Op] == nil:
		return model.Invalidf("%q is not a job", j.Op)
	case is(OpConfig) && j.Settings == nil:
		return model.Invalidf("config needs a setting to change")
	case is(OpIngest) && len(j.Paths) == 0:
		return model.Invalidf("ingest needs a file, a folder or -")
	case is(OpSkip) && len(j.Paths) == 0:
		return model.Invalidf("skip needs a path or a glob")
	case is(OpProducts) && j.Undo == (len(j.Paths) > 0):
		return model.Invalidf("products needs either a file, a folder or -, or else --undo")
	case !is(OpIngest, OpRun, OpSkip, OpProducts) && len(j.Paths) > 0:
		return model.Invalidf("%s takes no paths", j.Op)
	case is(OpRollup, OpMerge, OpMarkEmpty, OpAck) && j.Days.Len() == 0:
		return model.Invalidf("%s needs a day, or a range with its earlier day first", j.Op)
	case is(OpRetract, OpRestore) && len(j.Deliveries) == 0:
		return model.Invalidf("%s needs the id of a delivery", j.Op)
	case is(OpAck) && j.Note == "":
		return model.Invalidf("ack needs a --note that says why the day is fine")
	case j.Overwrite && (len(j.Paths) == 0 || j.OnRewrite != ""):
		return model.Invalidf("--overwrite needs the files that are to be the whole of their days, and neither --append nor --replace")
	case slices.Contains(j.Paths, "-") && j.Stdin == nil:
		return model.Invalidf("there is no standard input to read here")
	}
	if err := cmp.Or(lists.Map(j.Paths, source.CheckURL)...); err != nil { // before the run log keeps a key that is in one
		return err
	}
	maxBad := 0
	if j.MaxBad != nil {
		maxBad = *j.MaxBad
	}
	given := j.givenInput()
	// Columns are checked later, together with those that the pipeline remembers.
	given.SkuColumn, given.UserColumn, given.TimeColumn, given.NoHeader = "", "", "", false
	if err := settings.CheckZones(catalog.Settings{}, catalog.Settings{Input: given.stored()}); err != nil {
		return err
	}
	return errors.Join(ingest.CheckInput(given.stored()), settings.CheckPolicy(maxBad, catalog.Rewrite(j.OnRewrite)), settings.CheckRetention(catalog.Retention(j.Keep)))
}

// words is the job as the command line would give it.
func (j Job) words() wording.Flags {
	words := append(wording.Flags{string(j.Op)}, j.Paths...)
	if j.Days.Len() > 0 {
		words = append(words, j.Days.String())
	}
	for _, id := range j.Deliveries {
		words = append(words, strconv.Itoa(int(id)))
	}
	words.Toggle("--full", j.Full)
	words.Toggle("--undo", j.Undo)
	words.Text("--note", j.Note)
	words.Text("--day", j.Day.String())
	if j.MaxBad != nil {
		words.Text("--max-bad", strconv.Itoa(*j.MaxBad))
	}
	words.Toggle("--"+string(j.OnRewrite), j.OnRewrite != "")
	words.Toggle("--overwrite", j.Overwrite)
	words = append(words, wording.InputFlags(j.givenInput().stored())...)
	words.Text("--name-col", j.NameColumn)
	for _, column := range j.GroupColumns {
		words.Text("--group-col", column)
	}
	words.Number("--keep-raw", j.Keep.Raw)
	words.Number("--keep-1d", j.Keep.Daily)
	words.Number("--keep-figures", j.Keep.Figures)
	words.Number("--keep-runs", j.Keep.Runs)
	words.Toggle("--yes", j.Op == OpPrune || j.Op == OpDropPipeline || j.Op == OpForget || j.Confirmed)
	return append(words, j.userWords()...)
}
