package rollup

import (
	"context"
	"errors"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/rank"
)

// Top ranks skus by UV.
func (p *Pipeline) Top(ctx context.Context, q TopQuery) (Ranking, error) {
	return query(ctx, p, func(s *state) (Ranking, error) {
		r, err := s.route(q)
		if err != nil {
			return Ranking{}, err
		}
		tally, err := s.count(ctx, r)
		if err != nil {
			return Ranking{}, err
		}
		table := tally.Table
		page, err := rank.List{
			Len:   len(table),
			Score: func(i int) uint64 { return uint64(table[i].UV) },
			ID:    func(i int) uint32 { return table[i].Sku },
			Names: tally.Names,
		}.Page(ctx, 0, q.Limit)
		if err != nil {
			return Ranking{}, err
		}
		ranking := Ranking{
			Coverage: s.coverage(r.Scope, r.staleness), Source: r.layer, RowsRead: tally.RowsRead,
			Total: len(table), Rows: make([]RankedSku, len(page)),
		}
		for i, item := range page {
			ranking.Rows[i] = RankedSku{Rank: i + 1, Sku: item.Name, UV: int64(table[item.Index].UV)}
		}
		if !q.Detail {
			return ranking, nil
		}
		details, compared, err := s.details(ctx, r, table)
		for i := 0; i < len(page) && err == nil; i++ {
			ranking.Rows[i].SkuDetail = details[page[i].Index]
		}
		ranking.Compared = compared
		return ranking, err
	})
}

// route is how a ranking will be counted.
type route struct {
	Scope
	layer Layer
	// figures means that the nd's own per-sku figures answer, with no pair read.
	figures   bool
	staleness string
}

func (s *state) route(q TopQuery) (route, error) {
	if q.From != "" && q.From != Raw && q.From != Daily && q.From != Rolling {
		return route{}, errorf(ErrInvalid, "%q is not a layer: use raw, 1d or nd", q.From)
	}
	if q.Limit < 0 {
		return route{}, errorf(ErrInvalid, "a limit cannot be negative; 0 is all")
	}
	scope, err := s.resolve(q.Scope)
	if err != nil {
		return route{}, err
	}
	days := s.Window(scope.Day, scope.Window)
	if q.From == Raw {
		return route{Scope: scope, layer: Raw}, s.requireRaw(days)
	}
	fromDaily := route{Scope: scope, layer: Daily, staleness: s.dailyStaleness(days)}
	if q.From == Daily {
		return fromDaily, s.requireDaily(days)
	}
	if err := s.requireRolling(scope.Day); err != nil {
		if q.From == Rolling || q.Window == 0 {
			return route{}, err
		}
		return fromDaily, s.requireDaily(days)
	}

	rolling := s.Rolling(scope.Day)
	r := route{Scope: scope, layer: Rolling, staleness: s.rollingStaleness(scope.Day)}
	if q.Window == 0 {
		r.Window = rolling.Window // old numbers never get a new window's label
	} else if s.Faithful(scope.Day) && rolling.Window != s.Settings.Window {
		r.staleness = "" // nothing is wrong with it for the window that was asked for
	}
	within := r.Window == rolling.Window || s.Window(scope.Day, rolling.Window).Contains(days.First)
	switch {
	case q.From == Rolling && rolling.HasPairs && within:
		return r, nil
	case r.Window == rolling.Window:
		r.figures = true
		return r, nil
	}
	return fromDaily, s.requireDaily(days)
}

func (s *state) count(ctx context.Context, r route) (engine.Tally, error) {
	switch {
	case r.figures:
		table, err := s.storedUVs(ctx, r.Day)
		return engine.Tally{Table: table, Names: s.skuNames, RowsRead: int64(len(table))}, err
	case r.layer == Rolling:
		return s.engine().CountRolling(ctx, r.Window.Ending(r.Day))
	case r.layer == Daily:
		return s.engine().CountDaily(ctx, s.Window(r.Day, r.Window))
	}
	return s.engine().CountRaw(ctx, s.Window(r.Day, r.Window))
}

// details returns the detail of each of the table's rows, and whether the day before could be compared.
func (s *state) details(ctx context.Context, r route, table figures.Table) (details []SkuDetail, compared bool, err error) {
	before, compared, err := s.countDayBefore(ctx, r)
	if err != nil {
		return nil, false, err
	}
	var today figures.Table
	if daily := s.Daily(r.Day); daily != nil {
		if today, err = figures.Read(ctx, s.source, daily.Figures); err != nil {
			return nil, false, err
		}
	}
	details = make([]SkuDetail, len(table))
	alongside := func(other figures.Table, fill func(detail *SkuDetail, own, other figures.Row)) {
		i := 0
		figures.Join(table, other, func(_ uint32, own, other figures.Row) {
			if own.UV > 0 {
				fill(&details[i], own, other)
				i++
			}
		})
	}
	alongside(today, func(d *SkuDetail, _, day figures.Row) { d.DailyUV, d.PV = int64(day.UV), int64(day.Extra) })
	if compared {
		alongside(before, func(d *SkuDetail, own, before figures.Row) { d.Change = int64(own.UV) - int64(before.UV) })
	}
	return details, compared, nil
}

func (s *state) countDayBefore(ctx context.Context, r route) (table figures.Table, ok bool, err error) {
	day := r.Day - 1
	if !s.Calendar.Contains(day) {
		return nil, true, nil
	}
	if r.figures {
		if !s.comparable(r.Day) {
			return nil, false, nil
		}
		table, err = s.storedUVs(ctx, day)
		return table, true, err
	}
	before, err := s.route(TopQuery{Scope: Scope{day, r.Window}, From: Daily})
	if errors.Is(err, ErrNotBuilt) || errors.Is(err, ErrPruned) || err == nil && (before.staleness != "") != (r.staleness != "") {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	tally, err := s.count(ctx, before)
	return tally.Table, true, err
}

// comparable reports whether a day's nd and the one before were built from the same history,
// so that the difference between them is what happened on the day.
func (s *state) comparable(day civil.Day) bool {
	today, before := s.Rolling(day), s.Rolling(day-1)
	switch {
	case !s.Calendar.Contains(day - 1):
		return s.Faithful(day)
	case before == nil || before.NoFigures || before.Window != today.Window:
		return false
	case s.Faithful(day):
		return s.Faithful(day - 1)
	}
	return today.Follows == before.Source
}
