package warehouse

import (
	"context"
	"fmt"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/warehouse/hive"
	"rolltop/rollup/internal/warehouse/statement"
)

// count runs a query that gives sku, UV and rows read.
func (e *Engine) count(ctx context.Context, daily, rolling []civil.Day, query func(statement.Schema) string) (engine.Tally, error) {
	tally := engine.Tally{Names: e.skuNames}
	var skus namedRows
	err := e.reading(ctx, daily, rolling, func(l link) error {
		return l.Query(ctx, query(l.sql), func(row *hive.Row) {
			skus.add(row.Text(0), row.Int(1), 0)
			tally.RowsRead += row.Int(2)
		})
	})
	if err == nil {
		tally.Table, err = e.numbered(ctx, skus)
	}
	return tally, err
}

func (e *Engine) arrived(days civil.Range) []civil.Day {
	return e.View.Select(days, func(day civil.Day) bool { return e.View.Raw(day).Arrived() })
}

// CountRaw implements [engine.Engine]. It counts raw as it is now, which may have grown since it was observed.
// If it has shrunk, a day may be missing that the catalog would vouch for.
func (e *Engine) CountRaw(ctx context.Context, days civil.Range) (engine.Tally, error) {
	tally, err := e.count(ctx, nil, nil, func(s statement.Schema) string { return s.CountRaw(e.arrived(days)) })
	if observed := e.View.Totals(days).RawRows; err == nil && tally.RowsRead < observed {
		err = &AlteredError{
			Finding: fmt.Sprintf("raw %s has %d rows, and had %d when it was last looked at", days, tally.RowsRead, observed),
			fix:     "`" + e.Command("refresh", "--full") + "` looks again",
		}
	}
	return tally, err
}

// Recount implements [engine.Engine].
func (e *Engine) Recount(ctx context.Context, days civil.Range) (engine.Tally, error) {
	return e.count(ctx, nil, nil, func(s statement.Schema) string { return s.Recount(e.arrived(days)) })
}

// CountDaily implements [engine.Engine].
func (e *Engine) CountDaily(ctx context.Context, days civil.Range) (engine.Tally, error) {
	var pairs statement.Pairs
	for _, day := range e.dailies(days) {
		if e.View.Daily(day).Pretended {
			pairs.Pretended = append(pairs.Pretended, day)
		} else {
			pairs.Built = append(pairs.Built, day)
		}
	}
	if len(pairs.Built)+len(pairs.Pretended) == 0 { // there may be no table yet
		return engine.Tally{Names: e.skuNames}, nil
	}
	return e.count(ctx, pairs.Built, nil, func(s statement.Schema) string { return s.CountDaily(pairs) })
}

// CountRolling implements [engine.Engine].
func (e *Engine) CountRolling(ctx context.Context, days civil.Range) (engine.Tally, error) {
	return e.count(ctx, nil, []civil.Day{days.Last}, func(s statement.Schema) string { return s.CountRolling(days) })
}

// readDailies gives work those of the days that have a 1d, and does nothing if none has.
func (e *Engine) readDailies(ctx context.Context, days civil.Range, work func(link, []civil.Day) error) error {
	dailies := e.dailies(days)
	if len(dailies) == 0 {
		return nil
	}
	return e.reading(ctx, dailies, nil, func(l link) error { return work(l, dailies) })
}

// History implements [engine.Engine]. The server sends two numbers a day, however many visitors the sku has.
func (e *Engine) History(ctx context.Context, sku string, days civil.Range, window civil.Window) ([]figures.Row, error) {
	reads := e.View.Window(days.First, window).Extend(days.Last)
	entered, leaving := map[civil.Day]int64{}, map[civil.Day]int64{}
	err := e.readDailies(ctx, reads, func(l link, dailies []civil.Day) error {
		return l.Query(ctx, l.sql.Movements(sku, dailies, window), func(row *hive.Row) {
			day := l.dayOf(row.Text(0))
			if entered[day] = row.Int(1); window != civil.AllTime {
				leaving[day+civil.Day(window)] = row.Int(2)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	var history []figures.Row
	var uv int64
	for day := range reads.All() {
		if uv += entered[day] - leaving[day]; days.Contains(day) {
			history = append(history, figures.Row{UV: uint32(uv), Extra: uint64(entered[day])})
		}
	}
	return history, nil
}

// Visitors implements [engine.Engine].
func (e *Engine) Visitors(ctx context.Context, sku string, q engine.ListQuery) (engine.Listing, error) {
	return e.list(ctx, statement.Schema.Visitors, sku, q)
}

// UserSkus implements [engine.Engine].
func (e *Engine) UserSkus(ctx context.Context, user string, q engine.ListQuery) (engine.Listing, error) {
	return e.list(ctx, statement.Schema.UserSkus, user, q)
}

func (e *Engine) list(ctx context.Context, of func(statement.Schema, string, []civil.Day) statement.List, id string, q engine.ListQuery) (engine.Listing, error) {
	listing := engine.Listing{Recency: make([]int64, q.Days.Len())}
	err := e.readDailies(ctx, q.Days, func(l link, dailies []civil.Day) error {
		list := l.sql.Narrowed(of(l.sql, id, dailies), q.Match, q.OnlyOn)
		err := l.Query(ctx, list.Recency(), func(row *hive.Row) {
			if day := l.dayOf(row.Text(0)); q.Days.Contains(day) {
				listing.Recency[q.Days.Last-day] = row.Int(1)
				listing.Total += int(row.Int(2))
			}
		})
		if err != nil || q.Offset >= listing.Total {
			return err
		}
		return l.Query(ctx, list.Page(q.Offset, min(q.Limit, listing.Total-q.Offset)), func(row *hive.Row) {
			listing.Rows = append(listing.Rows, engine.Seen{Name: row.Text(0), LastSeen: l.dayOf(row.Text(1)), ActiveDays: int(row.Int(2)), PV: row.Int(3)})
		})
	})
	return listing, err
}

// Sightings implements [engine.Engine]. It leaves out the hours, which would take a scan of raw.
func (e *Engine) Sightings(ctx context.Context, sku, user string, days civil.Range) (sightings []engine.Sighting, err error) {
	err = e.readDailies(ctx, days, func(l link, dailies []civil.Day) error {
		return l.Query(ctx, l.sql.Sightings(sku, user, dailies), func(row *hive.Row) {
			sightings = append(sightings, engine.Sighting{Day: l.dayOf(row.Text(0)), PV: row.Int(1)})
		})
	})
	return sightings, err
}

// Heaviest implements [engine.Engine].
func (e *Engine) Heaviest(ctx context.Context, day civil.Day, limit int) (heaviest []engine.Heavy, err error) {
	err = e.readDailies(ctx, civil.Only(day), func(l link, _ []civil.Day) error {
		return l.Query(ctx, l.sql.Heaviest(day, limit), func(row *hive.Row) {
			heaviest = append(heaviest, engine.Heavy{User: row.Text(0), Rows: row.Int(1), Skus: row.Int(2)})
		})
	})
	return heaviest, err
}
