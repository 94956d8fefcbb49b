package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/restate"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// TopAsOf ranks skus as they stood at a moment, with the trust that they were built with. It also returns the run that had last ended.
func TopAsOf(ctx context.Context, store *db.Store, s *txn.State, q TopQuery, at Moment) (Ranking, catalog.RunID, error) {
	if q.By != "" || q.From != "" || q.Sort.IsByChange() {
		return Ranking{}, 0, model.Invalidf("--as-of has only each sku's published figures, so it takes no --by, --from or --sort by change")
	}
	of, err := subjectOf(ctx, s, q)
	if err != nil {
		return Ranking{}, 0, err
	}
	entry, err := runAt(ctx, store, s, at)
	if err != nil {
		return Ranking{}, 0, err
	}
	record, err := restate.Read(ctx, s, entry.ID, restate.Present)
	if err != nil {
		return Ranking{}, 0, err
	}
	then := past{s, record, entry.ID, cmp.Or(at.Time, entry.Ended()).In(s.View.Zone)}
	place, err := then.resolve(q.Scope)
	if err != nil {
		return Ranking{}, 0, err
	}
	table, err := record.FiguresBefore(ctx, place)
	if err != nil {
		return Ranking{}, 0, err
	}
	ranking := Ranking{Coverage: then.coverage(place), Source: Rolling, RowsRead: int64(len(table)), ShopUV: record.Before(place).ShopUV}
	if table, err = of.keep(table); err != nil {
		return Ranking{}, 0, err
	}
	if err := ranking.fill(ctx, q, engine.Tally{Table: table, Names: s.SkuNames}, nil); err != nil {
		return Ranking{}, 0, err
	}
	if err := ranking.describeSkus(ctx, s, TopQuery{}); err != nil {
		return Ranking{}, 0, err
	}
	if windows := then.windows(place.Day); len(windows) > 1 && q.Windows {
		for _, window := range windows {
			other := restate.Place{Day: place.Day, Window: window}
			if table, err = record.FiguresBefore(ctx, other); err != nil {
				return Ranking{}, 0, err
			}
			ranking.addColumn(then.coverage(other), func(row *Ranked) int64 { return int64(table.Find(row.id).UV) })
		}
	}
	return ranking, entry.ID, nil
}

// past is a pipeline at the end of an earlier run.
type past struct {
	now    *txn.State
	record restate.Record
	run    catalog.RunID
	time   time.Time
}

// windows lists those that a day had figures for.
func (p past) windows(day model.Day) []model.Window {
	return lists.Filter(p.record.Windows(day), func(window model.Window) bool {
		published := p.record.Before(restate.Place{Day: day, Window: window})
		return published != nil && published.Since <= p.run
	})
}

// resolve fills in a scope's defaults as they were then.
func (p past) resolve(scope Scope) (restate.Place, error) {
	day := cmp.Or(scope.Day, p.latest())
	windows, window := p.windows(day), cmp.Or(scope.Window, p.now.View.Settings.Window)
	if len(windows) > 0 && scope.Window == 0 && !slices.Contains(windows, window) {
		window = windows[len(windows)-1]
	}
	if !slices.Contains(windows, window) {
		return restate.Place{}, wording.NotPublishedThen(p.run, day, window, windows)
	}
	return restate.Place{Day: day, Window: window}, nil
}

func (p past) latest() (latest model.Day) {
	v := p.now.View
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(v.Days))) {
		hadLeft := !v.Calendar.Contains(day) && v.Days[day].Change.At < catalog.TimeOf(p.time)
		if hadLeft || len(p.windows(day)) == 0 {
			continue
		}
		if day < model.DayOf(p.time) {
			return day
		}
		latest = max(latest, day)
	}
	return latest
}

func (p past) coverage(place restate.Place) Coverage {
	v, scope := p.now.View, Scope(place)
	trust := p.record.Before(place).Trust
	if trust == "" { // format 1 did not keep it, so today's doubts about the window are all that is known
		return coverage(p.now, scope, health.Staleness{})
	}
	days := scope.Window.Ending(scope.Day)
	days.First = max(days.First, min(v.Calendar.First, scope.Day))
	return Coverage{Scope: scope, Days: days, Verdict: health.Verdict{Trust: trust, AsBuilt: true}}
}
