package warehouse

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// Rollup implements [engine.Engine]. Raw may have moved since it was observed, and may even move back before
// the next look, so the day's observation is corrected to what the rollup really read.
func (e *Engine) Rollup(ctx context.Context, w *db.Writer, day civil.Day) (catalog.Daily, error) {
	daily := catalog.Daily{Pretended: e.Dry}
	var skus namedRows
	var rawRows int64
	var rawPrint catalog.Print
	err := e.connected(ctx, func(l link) error {
		pairs := statement.Pairs{Pretended: []civil.Day{day}}
		if !e.Dry {
			pairs = statement.Pairs{Built: []civil.Day{day}}
			if err := l.write(ctx, l.dailyTable(), l.sql.Rollup(day)); err != nil {
				return err
			}
		}
		return l.Query(ctx, l.sql.DailyFigures(pairs), func(row *hive.Row) {
			sku, uv, pv := row.Text(0), row.Int(1), row.Int(2)
			if sku == "" {
				daily.HeaviestRows = pv
				return
			}
			skus.add(sku, uv, pv)
			daily.Rows, rawRows = daily.Rows+uv, rawRows+pv
			daily.Print, rawPrint = addPrint(daily.Print, row.Int(3)), addPrint(rawPrint, row.Int(4))
		})
	})
	if err != nil {
		return daily, err
	}
	if daily.Figures, err = e.store(ctx, w, skus); err == nil {
		e.View.Correct(day, rawRows, rawPrint)
	}
	return daily, err
}

func addPrint(sum catalog.Print, term int64) catalog.Print {
	return (sum + catalog.Print(term)) % statement.PrintModulus
}

// Merge implements [engine.Engine], for a span of one day: each nd is a partition that others may read.
func (e *Engine) Merge(ctx context.Context, w *db.Writer, span catalog.Span, fromPrevious bool) ([]catalog.Rolling, error) {
	day, window := span.Days.First, e.View.Settings.Window
	dailies, previous := e.dailies(window.Ending(day)), []civil.Day(nil)
	if fromPrevious {
		dailies, previous = e.dailies(civil.Only(day)), []civil.Day{day - 1}
	}
	rolling := catalog.Rolling{HasPairs: true}
	var skus namedRows
	err := e.reading(ctx, dailies, previous, func(l link) error {
		statements := []string{l.sql.FullMerge(day, dailies)}
		if fromPrevious {
			statements = l.sql.Merge(day, window, len(dailies) > 0)
		}
		if len(dailies) == 0 { // the statement names the 1d table even so
			if err := l.write(ctx, l.dailyTable()); err != nil {
				return err
			}
		}
		if err := l.write(ctx, l.rollingTable(), statements...); err != nil {
			return err
		}
		return l.Query(ctx, l.sql.RollingFigures(day), func(row *hive.Row) {
			skus.add(row.Text(0), row.Int(1), row.Int(2))
			rolling.Rows += row.Int(1)
		})
	})
	if err != nil {
		return nil, err
	}
	rolling.Figures, err = e.store(ctx, w, skus)
	return []catalog.Rolling{rolling}, err
}
