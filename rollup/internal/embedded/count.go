package embedded

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/pairs"
)

// CountRaw implements [engine.Engine].
func (e *Engine) CountRaw(ctx context.Context, days civil.Range) (engine.Tally, error) {
	return e.count(ctx, e.rawRuns(days), pairs.WithValues, func(set *idSet, runs []pairs.Run) (uv int, rows int64) {
		for _, run := range runs {
			rows += packed.Sum(run.Values)
		}
		return set.distinct(runs), rows
	})
}

// CountDaily implements [engine.Engine].
func (e *Engine) CountDaily(ctx context.Context, days civil.Range) (engine.Tally, error) {
	objects, _ := e.dailies(days)
	return e.count(ctx, objects, pairs.UsersOnly, func(set *idSet, runs []pairs.Run) (uv int, rows int64) {
		for i := range runs {
			rows += int64(len(runs[i].Users))
		}
		return set.distinct(runs), rows
	})
}

// CountRolling implements [engine.Engine].
func (e *Engine) CountRolling(ctx context.Context, days civil.Range) (engine.Tally, error) {
	oldest := uint32(days.Last - days.First)
	return e.count(ctx, []db.Object{e.view.Rolling(days.Last).Pairs}, pairs.WithValues, func(_ *idSet, runs []pairs.Run) (uv int, rows int64) {
		for _, age := range runs[0].Values {
			if age <= oldest {
				uv++
			}
		}
		return uv, int64(len(runs[0].Users))
	})
}

func (e *Engine) count(ctx context.Context, objects []db.Object, columns pairs.Columns, countSku func(*idSet, []pairs.Run) (uv int, rows int64)) (engine.Tally, error) {
	parts, err := pairs.InParts(ctx, e.source, objects, columns, func(ctx context.Context, part pairs.Part) (tally engine.Tally, err error) {
		var set idSet
		tally.Table = make(figures.Table, 0, min(part.Skus(), e.view.Skus.Len()))
		err = part.Scan(ctx, func(sku uint32, runs []pairs.Run) error {
			uv, rows := countSku(&set, runs)
			if tally.RowsRead += rows; uv > 0 {
				tally.Table = append(tally.Table, figures.Row{Sku: sku, UV: uint32(uv)})
			}
			return nil
		})
		return tally, err
	})
	whole, tables := engine.Tally{Names: e.skuNames}, make([]figures.Table, len(parts))
	for i, part := range parts {
		whole.RowsRead, tables[i] = whole.RowsRead+part.RowsRead, part.Table
	}
	whole.Table = slices.Concat(tables...)
	return whole, err
}
