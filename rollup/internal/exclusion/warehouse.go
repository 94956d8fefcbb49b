package exclusion

import (
	"context"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/glob"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
)

// applyInWarehouse asks no server. It marks each day that the exclusion may move, and has the next look scan it, which
// takes the mark away. It reports whether there are any such days.
func applyInWarehouse(p *txn.Pipeline, id catalog.ExclusionID) (mayMove bool) {
	v, e := p.View(), p.Tx.Shared.Exclusion(id)
	if v.Settings.IsWatched() {
		p.Tx.Journal.Note(wording.WatchedKeepsThem(p.Name))
		return false
	}
	marked, _ := markUnapplied(p, v, id, func(day civil.Day) (bool, error) {
		return e.IsActive() && v.Raw(day).Rows > 0 || !e.IsActive() && v.Raw(day).Excluded > 0, nil
	})
	readable := lists.Filter(marked, func(day civil.Day) bool { return v.Raw(day).Readable() })
	for _, day := range readable {
		p.Apply(catalog.ScanAgain{Day: day})
	}
	if len(readable) > 0 {
		p.Tx.Journal.Note(wording.WarehouseWillLook(p.Shell, readable))
	}
	if gone := lists.Filter(marked, func(day civil.Day) bool { return !v.Raw(day).Readable() }); len(gone) > 0 {
		p.Tx.Journal.Note(wording.CannotRecount(p.Name, gone))
	}
	return len(marked) > 0
}

// matchesInWarehouse counts on the cluster, among the users of the latest window. A confirmed glob needs no server.
func matchesInWarehouse(ctx context.Context, p *txn.Pipeline, r Request) (matched, all int64, err error) {
	v := p.View()
	patterns, err := glob.Patterns(r.Globs)
	if err != nil || len(patterns) == 0 || r.Confirmed || v.Settings.IsWatched() {
		return 0, 0, err
	}
	dailies := v.CurrentDailySpecs(v.Settings.Longest().Ending(v.Latest()))
	matched, all, err = engines.Warehouse(v.Catalog, p.EngineSetup()).CountMatching(ctx, dailies, patterns)
	if err != nil && ctx.Err() == nil {
		err = wording.GlobUnchecked(p.Name, err)
	}
	return matched, all, err
}
