// Package job runs a job from start to end: it takes the store, does the job's stages in order, and logs the outcome.
// A plan does the same stages on a draft.
package job

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/repair"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Task is a job that is ready to run.
type Task struct {
	txn.Intent
	// Revision, if set, makes the job fail unless the pipeline is still at that [txn.Pipeline.Revision].
	Revision uint64
	// Viewpoint is, for a job on the whole store, the pipeline whose changes and remaining steps are reported, if it exists.
	Viewpoint string
	// Work gets a nil pipeline if there is none of either kind.
	Work func(context.Context, *txn.Tx, *txn.Pipeline) error
}

// Outcome is what a job did or would do.
type Outcome struct {
	Run runlog.ID
	// Command is empty in a plan, unless the work has written its own.
	Command string
	Journal *runlog.Journal
	// Remaining holds the steps that a run would still have to do.
	Remaining []runlog.Step
	Revision  uint64
	Took      time.Duration
}

// closingWait bounds the commits that follow a cancellation.
const closingWait = 30 * time.Second

// Perform runs a task once no other holds the store. The outcome has a journal if the task began, also with an error.
func Perform(ctx context.Context, store *txn.Store, t Task) (outcome Outcome, err error) {
	if t.Creates {
		if err := txn.CheckName(t.Pipeline); err != nil {
			return outcome, err
		}
	}
	tx, err := store.Begin(ctx, t.Intent)
	if err != nil {
		return outcome, store.Explain(err)
	}
	defer tx.Close()
	p, err := start(ctx, tx, t)
	if err != nil {
		return outcome, store.Explain(err)
	}

	began := time.Now()
	err = t.Work(ctx, tx, p)
	// What is done is worth keeping, so the last commits outlive a cancellation.
	closing, stop := context.WithTimeout(context.WithoutCancel(ctx), closingWait)
	defer stop()
	if err == nil {
		err = tx.Commit(closing)
	}
	if err != nil {
		_ = tx.RollBack(closing)
	}
	err = store.Explain(err)
	outcome = outcomeOf(tx, p)
	outcome.Took = time.Since(began)
	logErr := tx.LogEnd(closing, err)
	if err != nil {
		return outcome, err
	}
	return outcome, store.Explain(logErr)
}

func start(ctx context.Context, tx *txn.Tx, t Task) (*txn.Pipeline, error) {
	p, err := load(ctx, tx, t)
	if err != nil {
		return nil, err
	}
	if p != nil && t.Revision != 0 && t.Revision != p.Revision() {
		return nil, model.ErrPlanChanged
	}
	return p, repair.DespiteDamage(ctx, tx, func() error {
		if tx.Store.DB.DamageNoted() {
			return db.ErrDamaged
		}
		return tx.LogStart(ctx)
	})
}

// load reads what a task starts from.
func load(ctx context.Context, tx *txn.Tx, t Task) (*txn.Pipeline, error) {
	name := cmp.Or(t.Pipeline, t.Viewpoint)
	if err := tx.LoadShared(ctx); err != nil || name == "" {
		return nil, err
	}
	p, err := tx.Pipeline(ctx, name)
	if t.Pipeline == "" && name == wording.DefaultPipeline && errors.Is(err, model.ErrNoPipeline) {
		return nil, nil
	}
	return p, err
}

func outcomeOf(tx *txn.Tx, p *txn.Pipeline) Outcome {
	outcome := Outcome{Run: tx.Entry.ID, Command: tx.Entry.Command, Journal: tx.Journal}
	if p != nil {
		outcome.Remaining, outcome.Revision = build.Remaining(p), p.Revision()
	}
	return outcome
}

// Plan tries a task on a draft. It stores nothing and waits for no job, and fails as the task would.
func Plan(ctx context.Context, store *txn.Store, t Task) (outcome Outcome, err error) {
	try := func(db.Snapshot) error {
		tx := store.Draft(t.Intent)
		p, err := load(ctx, tx, t)
		if err != nil {
			return err
		}
		err = t.Work(ctx, tx, p)
		outcome = outcomeOf(tx, p)
		if err != nil || p == nil || !p.IsEdited() {
			return err
		}
		return build.PreviewRepair(ctx, p)
	}
	if _, err := store.DB.Read(ctx, ""); t.Creates && errors.Is(err, fs.ErrNotExist) {
		err = try(db.Snapshot{})
		return outcome, err
	}
	err = store.Explain(store.Consistently(ctx, "", try))
	return outcome, err
}
