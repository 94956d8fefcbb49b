package rollup

import (
	"context"
	"slices"
	"time"

	"rolltop/rollup/internal/job"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
)

// Runs returns the pipeline's latest runs, with those on the whole store, newest first. A zero limit is all.
func (p *Pipeline) Runs(ctx context.Context, limit int) ([]Run, error) {
	runs, err := p.runs(ctx, limit, func(runlog.Entry) bool { return true })
	// A job that failed to make its pipeline is in the log, so only a name that is nowhere is an error.
	if err == nil && !slices.ContainsFunc(runs, func(run Run) bool { return run.Pipeline == p.name }) {
		_, err = p.store.txn.Catalog(ctx, p.name)
	}
	return runs, p.store.public(err)
}

// LastRun returns the latest [OpRun] that has ended, however many other jobs came after it, or nil.
func (p *Pipeline) LastRun(ctx context.Context) (*Run, error) {
	runs, err := p.runs(ctx, 1, func(e runlog.Entry) bool { return e.IsFinishedRun(p.name) })
	if len(runs) == 0 {
		return nil, p.store.public(err)
	}
	return &runs[0], nil
}

func (p *Pipeline) runs(ctx context.Context, limit int, wanted func(runlog.Entry) bool) ([]Run, error) {
	entries, err := runlog.Find(ctx, p.store.txn.DB, limit, func(e runlog.Entry) bool { return e.Concerns(p.name) && wanted(e) })
	return lists.Map(entries, publicRun), err
}

func publicRun(e runlog.Entry) Run {
	return Run{
		ID: RunID(e.ID), Pipeline: e.Pipeline, Op: Op(e.Op), Command: e.Command, User: e.User, Host: e.Host, PID: e.PID,
		Started: e.Started.In(time.UTC), Took: e.Took, Outcome: Outcome(e.Outcome), Summary: e.Summary, Error: e.Error,
		Days: e.Days(), RowsIn: e.RowsIn, RowsOut: e.RowsOut,
		Steps: lists.Map(e.Steps, publicStep), Changes: lists.Map(e.Changes, publicChange), Notes: lists.OrEmpty(e.Notes), FiguresChanged: e.Restated,
	}
}

func publicEffects(o job.Outcome) Effects {
	j := o.Journal
	return Effects{
		Files: lists.Map(j.Files, publicFile), Steps: lists.Map(j.Steps, publicStep), Changes: lists.Map(j.Changes, publicChange),
		Notes: lists.OrEmpty(j.Notes), Remaining: lists.Map(o.Remaining, publicStep),
	}
}

func publicStep(s runlog.Step) Step { return Step{Op(s.Op), s.Day, s.RowsIn, s.RowsOut} }

func publicChange(c runlog.Change) Change { return Change(c) }

func publicFile(f runlog.File) FileResult {
	result := FileResult{
		Path: f.Path, Outcome: FileOutcome(f.Outcome), Delivery: DeliveryID(f.Delivery), Days: f.Days, Rows: f.Rows, NullRows: f.Nulls, BadRows: f.Bad,
		Error: f.Error, Rewrite: f.Rewrite, TooManyBad: f.TooManyBad,
		Format: f.Format, SkuColumn: f.SkuColumn, UserColumn: f.UserColumn, DaySource: f.DaySource,
	}
	for _, row := range f.Sample {
		result.Sample = append(result.Sample, SampleRow(row))
	}
	return result
}

func publicProgress(p txn.Progress) Progress {
	return Progress{Op: Op(p.Op), Days: p.Days, Path: p.Path, Done: p.Done, Total: p.Total, Waiting: publicHolder(p.Waiting)}
}

func publicHolder(h *txn.Holder) *Holder {
	if h == nil {
		return nil
	}
	return &Holder{PID: h.PID, Host: h.Host, User: h.User, Since: h.Since, Pipeline: h.Pipeline, Command: h.Command, Progress: publicProgress(h.Progress)}
}
