package job

import (
	"context"
	"errors"

	"rolltop/rollup/internal/build"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/ingest"
	"rolltop/rollup/internal/mirror"
	"rolltop/rollup/internal/products"
	"rolltop/rollup/internal/repair"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Run is the one cron line: it ingests, builds and prunes. A file that fails stops neither the other files nor the build.
func Run(ctx context.Context, p *txn.Pipeline, request ingest.Request) error {
	if p.Catalog().Settings.Warehouse != nil {
		return runInWarehouse(ctx, p, request)
	}
	filesErr := ingest.Run(ctx, p, request)
	if filesErr != nil && !errors.Is(filesErr, model.ErrFilesFailed) {
		return filesErr
	}
	return errors.Join(filesErr, buildAndPrune(ctx, p))
}

func runInWarehouse(ctx context.Context, p *txn.Pipeline, request ingest.Request) error {
	if len(request.Paths) > 0 {
		return NeedFiles(p)
	}
	if p.Catalog().Settings.IsWatched() {
		return runWatched(ctx, p)
	}
	if err := lookAgain(ctx, p); err != nil {
		return err
	}
	err := buildAndPrune(ctx, p)
	if altered := engine.Altered(err); altered != nil { // what was altered is now marked for building
		p.Tx.Journal.Note(altered.Finding)
		err = buildAndPrune(ctx, p)
	}
	return thenSweep(ctx, p, err)
}

func buildAndPrune(ctx context.Context, p *txn.Pipeline) error {
	tx := p.Tx
	err := repair.DespiteDamage(ctx, tx, func() error { return build.All(ctx, p) })
	if err == nil && len(tx.Journal.Files)+len(tx.Journal.Steps) == 0 { // an idle run has time to look for damage
		err = repair.DespiteDamage(ctx, tx, func() error { return errors.Join(repair.Patrol(ctx, p.State()), build.All(ctx, p)) })
	}
	if err == nil {
		err = repair.DespiteDamage(ctx, tx, func() error { return products.Link(ctx, p) })
	}
	if keep := p.Catalog().Settings.Keep; err == nil && keep != (catalog.Retention{}) {
		err = repair.DespiteDamage(ctx, tx, func() error { return build.DropOld(ctx, p, keep) })
	}
	if err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// NeedFiles refuses a job on files or deliveries in a warehouse.
func NeedFiles(p *txn.Pipeline) error {
	if w := p.Catalog().Settings.Warehouse; w != nil {
		return wording.TakesNoFiles(p.Shell, w.RawTable)
	}
	return nil
}

// Rollup builds the 1d of some days.
func Rollup(ctx context.Context, p *txn.Pipeline, days model.Range) error {
	if p.Catalog().Settings.IsWatched() {
		return rerunDays(ctx, p, runlog.Rollup, days)
	}
	if err := lookAgain(ctx, p); err != nil {
		return err
	}
	return thenSweep(ctx, p, repair.DespiteDamage(ctx, p.Tx, func() error { return build.Rollup(ctx, p, days) }))
}

// Merge builds the nd of some days.
func Merge(ctx context.Context, p *txn.Pipeline, days model.Range, full bool) error {
	switch watched := p.Catalog().Settings.IsWatched(); {
	case watched && full:
		return wording.OnlyWatched("--full")
	case watched:
		return rerunDays(ctx, p, runlog.Merge, days)
	}
	return thenSweep(ctx, p, repair.DespiteDamage(ctx, p.Tx, func() error { return build.Merge(ctx, p, days, full) }))
}

// Prune drops what is older than some ages.
func Prune(ctx context.Context, p *txn.Pipeline, keep catalog.Retention) error {
	if w := p.Catalog().Settings.Warehouse; w != nil && keep.Raw > 0 {
		return model.Invalidf("--keep-raw makes no sense here, as rolltop never changes %s; the warehouse's own retention may drop its oldest partitions", w.RawTable)
	}
	if p.Catalog().Settings.IsWatched() && keep.Daily > 0 {
		return wording.OnlyWatched("--keep-1d")
	}
	return thenSweep(ctx, p, repair.DespiteDamage(ctx, p.Tx, func() error { return build.Prune(ctx, p, keep) }))
}

// Refresh looks at a warehouse's tables again, and builds nothing.
func Refresh(ctx context.Context, p *txn.Pipeline, full bool) error {
	if p.Catalog().Settings.Warehouse == nil {
		return wording.NothingToRefresh(p.Shell)
	}
	if err := mirror.Refresh(ctx, p, full); err != nil {
		return err
	}
	if len(p.Tx.Journal.Notes) == 0 {
		p.Tx.Journal.Note(wording.Unchanged(p.Catalog().Settings))
	}
	p.Tx.Journal.SummariseByNotes()
	return nil
}

// lookAgain comes before a job that reads a warehouse's raw.
func lookAgain(ctx context.Context, p *txn.Pipeline) error {
	if p.Catalog().Settings.Warehouse == nil {
		return nil
	}
	return repair.DespiteDamage(ctx, p.Tx, func() error { return mirror.Refresh(ctx, p, false) })
}

// thenSweep follows a job that may have let go of a warehouse's partitions, unless that failed.
func thenSweep(ctx context.Context, p *txn.Pipeline, failure error) error {
	if failure != nil || p.Tx.Dry || p.Catalog().Settings.Warehouse == nil || p.Catalog().Settings.IsWatched() {
		return failure
	}
	return mirror.Sweep(ctx, p)
}
