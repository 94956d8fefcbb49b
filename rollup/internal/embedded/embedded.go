// Package embedded is the engine that keeps its partitions in the store itself, as sorted pairs of ids.
// It knows nothing of staleness, trust or jobs, nor of how files are parsed.
package embedded

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/recount"
)

// Engine implements [engine.Engine].
type Engine struct {
	source db.Source
	view   *catalog.View
}

// New returns the engine for a pipeline. In a job, source is the job's writer.
func New(source db.Source, view *catalog.View) *Engine { return &Engine{source, view} }

// dailies returns the 1d partitions of some days, and the day of each.
func (e *Engine) dailies(days civil.Range) (objects []db.Object, dayOf []civil.Day) {
	for day := range days.Intersect(e.view.Calendar).All() {
		if daily := e.view.Daily(day); daily != nil {
			objects, dayOf = append(objects, daily.Pairs), append(dayOf, day)
		}
	}
	return objects, dayOf
}

func (e *Engine) rawRuns(days civil.Range) (runs []db.Object) {
	for day := range days.Intersect(e.view.Calendar).All() {
		runs = append(runs, e.view.Raw(day).Runs()...)
	}
	return runs
}

func (e *Engine) skuNames(ctx context.Context, ids []uint32) ([]string, error) {
	return e.view.Skus.Names(ctx, e.source, ids)
}

func (e *Engine) userNames(ctx context.Context, ids []uint32) ([]string, error) {
	return e.view.Users.Names(ctx, e.source, ids)
}

// Recount implements [engine.Engine].
func (e *Engine) Recount(ctx context.Context, days civil.Range) (engine.Tally, error) {
	table, rows, err := recount.UV(ctx, e.source, e.rawRuns(days))
	return engine.Tally{Table: table, Names: e.skuNames, RowsRead: rows}, err
}
