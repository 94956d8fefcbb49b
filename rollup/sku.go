package rollup

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/dict"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/logfile"
)

// Sku returns a sku day by day. Without a window, each day has the one that its nd was built with.
func (p *Pipeline) Sku(ctx context.Context, q SkuQuery) (SkuHistory, error) {
	q.Sku = logfile.AsID(q.Sku)
	return query(ctx, p, func(s *state) (SkuHistory, error) {
		scope, err := s.resolve(q.Scope)
		if err != nil {
			return SkuHistory{}, err
		}
		r, err := s.route(TopQuery{Scope: Scope{scope.Day, q.Window}})
		if err != nil {
			return SkuHistory{}, err
		}
		ids, err := s.Skus.IDs(ctx, s.source, q.Sku)
		if err != nil {
			return SkuHistory{}, err
		}
		if ids[0] == dict.Unknown {
			return SkuHistory{}, errorf(ErrNotFound, "pipeline %s has never seen sku %q; ids are exact text, and `%s` lists them", p.name, q.Sku, p.command("top", "--limit", "0"))
		}
		days := civil.Range{First: s.Calendar.First, Last: r.Day}
		if q.Days > 0 && q.Days < days.Len() {
			// One day more than was asked for, to work out who expired on the first.
			days.First = r.Day - civil.Day(q.Days)
		}
		history, err := s.dailyFigures(ctx, ids[0], days)
		if err != nil {
			return SkuHistory{}, err
		}
		if r.figures {
			err = s.addStoredUVs(ctx, history, ids[0], q.Window)
		} else {
			err = s.addCountedUVs(ctx, history, q.Sku, r.Window)
		}
		if q.Days > 0 {
			history = lastOf(history, q.Days)
		}
		return SkuHistory{q.Sku, history}, err
	})
}

func (s *state) dailyTables(ctx context.Context, skus []uint32, days civil.Range) ([]figures.Table, error) {
	objects := make([]db.Object, days.Len())
	for i := range objects {
		if daily := s.Daily(days.First + civil.Day(i)); daily != nil {
			objects[i] = daily.Figures
		}
	}
	return figures.Pick(ctx, s.source, objects, skus)
}

func (s *state) dailyFigures(ctx context.Context, sku uint32, days civil.Range) ([]SkuDay, error) {
	tables, err := s.dailyTables(ctx, []uint32{sku}, days)
	history := make([]SkuDay, len(tables))
	for i, table := range tables {
		day, row := days.First+civil.Day(i), table.Find(sku)
		history[i].Day = day
		if daily := s.Daily(day); s.Raw(day).Rows == 0 || daily != nil && !daily.NoFigures {
			history[i].PV, history[i].DailyUV = new(int64(row.Extra)), new(int64(row.UV))
		}
	}
	return history, err
}

func (s *state) addStoredUVs(ctx context.Context, history []SkuDay, sku uint32, only civil.Window) error {
	objects := make([]db.Object, len(history))
	for i, d := range history {
		if rolling := s.Rolling(d.Day); rolling != nil {
			objects[i] = rolling.Figures
		}
	}
	tables, err := figures.Pick(ctx, s.source, objects, []uint32{sku})
	for i, table := range tables {
		day := history[i].Day
		if rolling := s.Rolling(day); rolling != nil && !rolling.NoFigures && (only == 0 || only == rolling.Window) {
			stale := !s.Faithful(day) || only == 0 && !s.Current(day)
			s.setUV(history, i, table.Find(sku), rolling.Window, stale, s.comparable(day))
		}
	}
	return err
}

// addCountedUVs counts from 1d, as far back as that is there.
func (s *state) addCountedUVs(ctx context.Context, history []SkuDay, sku string, window civil.Window) error {
	days := civil.Range{First: history[0].Day, Last: history[len(history)-1].Day}
	for day := days.Last; day >= max(window.Ending(days.First).First, s.Calendar.First); day-- {
		if s.requireDaily(civil.Only(day)) != nil {
			days.First = max(days.First, day+civil.Day(window))
			break
		}
	}
	stale := func(day civil.Day) bool { return s.Totals(window.Ending(day)).Pending > 0 }
	rows, err := s.engine().History(ctx, sku, days, window)
	for i, row := range rows {
		at := len(history) - len(rows) + i
		day := history[at].Day
		s.setUV(history, at, row, window, stale(day), stale(day) || !stale(day-1))
	}
	return err
}

// setUV derives who expired, rather than storing it: late data moves that one day further than it moves UV.
func (s *state) setUV(history []SkuDay, i int, row figures.Row, window civil.Window, stale, followsOn bool) {
	d := &history[i]
	d.UV, d.Entered, d.Window, d.Trust = new(int64(row.UV)), new(int64(row.Extra)), window, s.trust(Scope{d.Day, window}, stale)
	var before *int64
	if d.Day == s.Calendar.First {
		before = new(int64(0))
	} else if i > 0 {
		before = history[i-1].UV
	}
	if before != nil && followsOn && *before+*d.Entered >= *d.UV {
		d.Expired = new(*before + *d.Entered - *d.UV)
	}
}

// Trends returns each sku's daily UV on each of the days, oldest first. A day without a 1d counts as zero.
func (p *Pipeline) Trends(ctx context.Context, skus []string, days civil.Range) (map[string][]int64, error) {
	return query(ctx, p, func(s *state) (map[string][]int64, error) {
		ids, err := s.Skus.IDs(ctx, s.source, skus...)
		if err != nil {
			return nil, err
		}
		tables, err := s.dailyTables(ctx, slices.Compact(slices.Sorted(slices.Values(ids))), days)
		trends := make(map[string][]int64, len(skus))
		for i, sku := range skus {
			trends[sku] = convert(tables, func(t figures.Table) int64 { return int64(t.Find(ids[i]).UV) })
		}
		return trends, err
	})
}
