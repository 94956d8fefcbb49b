package exclusion

import (
	"context"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// applyInWarehouse asks no server. It has the next look scan each day that the exclusion may move,
// and reports whether there are any.
func applyInWarehouse(p *txn.Pipeline, id catalog.ExclusionID) (mayMove bool) {
	v, ruling := p.View().WithEarlyDays(), rulingOf(p, id)
	if v.Settings.IsWatched() {
		p.Tx.Journal.Note(wording.WatchedKeepsThem(p.Name))
		return false
	}
	arrived := v.Select(v.Calendar, func(day model.Day) bool { return v.Raw(day).Arrived() })
	p.Apply(catalog.AddRuling{Ruling: ruling, Unreachable: arrived})
	marked := unappliedDays(p.View().WithEarlyDays(), ruling)
	readable := lists.Filter(marked, func(day model.Day) bool { return v.Raw(day).Readable() })
	for _, day := range readable {
		p.Apply(catalog.ScanAgain{Day: day})
	}
	if len(readable) > 0 {
		p.Tx.Journal.Note(wording.WarehouseWillLook(p.Shell, readable))
	}
	if gone := lists.Filter(marked, func(day model.Day) bool { return !v.Raw(day).Readable() }); len(gone) > 0 {
		p.Tx.Journal.Note(wording.CannotRecount(p.Name, gone))
	}
	return len(marked) > 0
}

// matchesInWarehouse counts on the cluster, among the users of the latest window. A confirmed glob needs no server.
func matchesInWarehouse(ctx context.Context, p *txn.Pipeline, r Request) (matched, all int64, err error) {
	v := p.View()
	patterns, err := model.GlobPatterns(r.Globs)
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
