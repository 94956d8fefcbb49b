package warehouse

import (
	"context"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/codec/figures"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse/spark"
	"rolltop/rollup/internal/warehouse/statement"
)

// readDailies does nothing if there are none, as there may be no table yet.
func (e *Engine) readDailies(ctx context.Context, dailies []engine.Daily, work func(link, []civil.Day) error) error {
	if len(dailies) == 0 {
		return nil
	}
	return e.reading(ctx, dailies, nil, func(l link) error { return work(l, daysOf(dailies)) })
}

// History implements [engine.Reader]. The server sends two numbers a day, however many visitors the sku has.
func (e *Engine) History(ctx context.Context, sku string, from []engine.Daily, days civil.Range, window civil.Window) ([]figures.Row, error) {
	reads := days
	if len(from) > 0 {
		reads.First = min(reads.First, from[0].Day)
	}
	entered, leaving := map[civil.Day]int64{}, map[civil.Day]int64{}
	err := e.readDailies(ctx, from, func(l link, dailies []civil.Day) error {
		return l.Query(ctx, l.sql.Movements(sku, dailies, window), func(row *spark.Row) {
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
			history = append(history, figures.Row{UV: uint32(uv), Detail: uint64(entered[day])})
		}
	}
	return history, nil
}

// Visitors implements [engine.Reader].
func (e *Engine) Visitors(ctx context.Context, sku string, q engine.ListQuery) (engine.Listing, error) {
	return e.list(ctx, statement.Schema.Visitors, sku, q)
}

// UserSkus implements [engine.Reader].
func (e *Engine) UserSkus(ctx context.Context, user string, q engine.ListQuery) (engine.Listing, error) {
	return e.list(ctx, statement.Schema.UserSkus, user, q)
}

func (e *Engine) list(ctx context.Context, of func(statement.Schema, string, []civil.Day) statement.List, id string, q engine.ListQuery) (engine.Listing, error) {
	listing := engine.Listing{Recency: make([]int64, q.Days.Len())}
	err := e.readDailies(ctx, q.Dailies, func(l link, dailies []civil.Day) error {
		list := l.sql.Narrowed(of(l.sql, id, dailies), q.Match, q.OnlyOn)
		err := l.Query(ctx, list.Recency(), func(row *spark.Row) {
			if day := l.dayOf(row.Text(0)); q.Days.Contains(day) {
				listing.Recency[q.Days.Last-day] = row.Int(1)
				listing.Total += int(row.Int(2))
			}
		})
		if err != nil || q.Offset >= listing.Total {
			return err
		}
		return l.Query(ctx, list.Page(q.Offset, min(q.Limit, listing.Total-q.Offset)), func(row *spark.Row) {
			listing.Rows = append(listing.Rows, engine.Seen{Name: row.Text(0), LastSeen: l.dayOf(row.Text(1)), ActiveDays: int(row.Int(2)), PV: row.Int(3)})
		})
	})
	return listing, err
}

// Sightings implements [engine.Reader]. It leaves out the hours, which would take a scan of raw.
func (e *Engine) Sightings(ctx context.Context, sku, user string, from []engine.Daily, _ []engine.Raw) (sightings []engine.Sighting, err error) {
	err = e.readDailies(ctx, from, func(l link, dailies []civil.Day) error {
		return l.Query(ctx, l.sql.Sightings(sku, user, dailies), func(row *spark.Row) {
			sightings = append(sightings, engine.Sighting{Day: l.dayOf(row.Text(0)), PV: row.Int(1)})
		})
	})
	return sightings, err
}

// Heaviest implements [engine.Reader].
func (e *Engine) Heaviest(ctx context.Context, day engine.Daily, limit int) (heaviest []engine.Heavy, err error) {
	err = e.readDailies(ctx, []engine.Daily{day}, func(l link, _ []civil.Day) error {
		return l.Query(ctx, l.sql.Heaviest(day.Day, limit), func(row *spark.Row) {
			heaviest = append(heaviest, engine.Heavy{User: row.Text(0), Rows: row.Int(1), Skus: row.Int(2)})
		})
	})
	return heaviest, err
}

// OneOffs implements [engine.Reader].
func (e *Engine) OneOffs(ctx context.Context, sku string, day civil.Day, within []engine.Daily) (users []string, err error) {
	err = e.readDailies(ctx, within, func(l link, dailies []civil.Day) error {
		return l.Query(ctx, l.sql.OneOffs(sku, day, dailies), func(row *spark.Row) { users = append(users, row.Text(0)) })
	})
	return users, err
}
