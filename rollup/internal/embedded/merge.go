package embedded

import (
	"context"
	"errors"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/pairs"
)

// Merge implements [engine.Engine]. It takes one sku at a time through all of the span's days,
// so the nd in between are never written or read: only their figures are.
func (e *Engine) Merge(ctx context.Context, w *db.Writer, span catalog.Span, fromPrevious bool) ([]catalog.Rolling, error) {
	window, first := e.view.Settings.Window, span.Days.First
	reads := civil.Range{First: window.Ending(first).First, Last: span.Days.Last}
	if fromPrevious {
		reads.First = first
	}
	objects, dayOf := e.dailies(reads)
	if fromPrevious {
		objects, dayOf = slices.Insert(objects, 0, e.view.Rolling(first-1).Pairs), slices.Insert(dayOf, 0, first-1)
	}

	pairsOut, figuresOut := w.NewObject(), make([]*db.Builder, span.Days.Len())
	for i := range figuresOut {
		figuresOut[i] = w.NewObject()
	}
	parts, err := pairs.InParts(ctx, w, objects, pairs.WithValues, func(ctx context.Context, part pairs.Part) ([]int64, error) {
		toPairs, toFigures, rows := pairs.NewWriter(pairsOut), make([]*figures.Writer, len(figuresOut)), make([]int64, len(figuresOut))
		for i, out := range figuresOut {
			toFigures[i] = figures.NewWriter(out)
		}
		audience := newAudience(window)
		err := part.Scan(ctx, func(sku uint32, runs []pairs.Run) error {
			audience.start(pairs.Run{}, first-1)
			if fromPrevious && runs[0].Source == 0 {
				audience.start(runs[0], first-1)
				runs = runs[1:]
			}
			err := audience.follow(runs, dayOf, span.Days, func(day civil.Day, uv, entered int) error {
				rows[day-first] += int64(uv)
				return toFigures[day-first].Add(ctx, figures.Row{Sku: sku, UV: uint32(uv), Extra: uint64(entered)})
			})
			if err != nil || !span.KeepPairs {
				return err
			}
			return toPairs.Add(ctx, sku, audience.Run)
		})
		if err != nil {
			return nil, err
		}
		for _, out := range toFigures {
			err = errors.Join(err, out.Flush(ctx))
		}
		return rows, errors.Join(err, toPairs.Flush(ctx))
	})
	if err != nil {
		return nil, err
	}
	built := make([]catalog.Rolling, len(figuresOut))
	for i := range built {
		built[i].Figures = figuresOut[i].Finish()
		for _, rows := range parts {
			built[i].Rows += rows[i]
		}
	}
	last := &built[len(built)-1]
	last.HasPairs, last.Pairs = span.KeepPairs, pairsOut.Finish()
	return built, nil
}

// audience is one sku's nd as it moves from day to day. Its Values are ages: the days since each user was last seen.
type audience struct {
	pairs.Run
	day civil.Day
	// expiry is the age at which a user leaves.
	expiry  uint32
	buffers [2]pairs.Run
	turn    int
}

func newAudience(window civil.Window) *audience {
	if window == civil.AllTime {
		return &audience{expiry: math.MaxInt32}
	}
	return &audience{expiry: uint32(window)}
}

func (a *audience) start(run pairs.Run, day civil.Day) { a.Run, a.day = run, day }

// follow joins the 1d runs in turn, and reports on each of the days on which the sku has visitors.
// Runs from before those days only fill the window.
func (a *audience) follow(runs []pairs.Run, dayOf []civil.Day, days civil.Range, report func(day civil.Day, uv, entered int) error) error {
	for ; len(runs) > 0 && dayOf[runs[0].Source] < days.First; runs = runs[1:] {
		a.join(dayOf[runs[0].Source], runs[0].Users)
	}
	for day := days.First; day <= days.Last; day++ {
		if len(a.Users) == 0 {
			if len(runs) == 0 {
				break
			}
			day = dayOf[runs[0].Source]
		}
		var visitors []uint32
		if len(runs) > 0 && dayOf[runs[0].Source] == day {
			visitors, runs = runs[0].Users, runs[1:]
		}
		if entered := a.join(day, visitors); len(a.Users) > 0 {
			if err := report(day, len(a.Users), entered); err != nil {
				return err
			}
		}
	}
	return nil
}

// join is the merge itself: a full outer join of the audience with a later day's visitors,
// which drops those who have left the window. It returns how many are in it for that day alone.
func (a *audience) join(day civil.Day, visitors []uint32) (entered int) {
	a.turn ^= 1
	out, room := &a.buffers[a.turn], len(a.Users)+len(visitors)
	if len(out.Users) < room {
		out.Users, out.Values = make([]uint32, room+room/4), make([]uint32, room+room/4)
	}
	users, ages := a.Users, a.Values[:len(a.Users)]
	toUsers, toAges := out.Users, out.Values[:len(out.Users)]
	elapsed, expiry := uint32(day-a.day), a.expiry

	// Each user is copied and then kept or not by arithmetic, since expiry is too random to branch on.
	stays := func(age uint32) int { return int((age - expiry) >> 31) }
	i, n, returned := 0, 0, 0
	for _, visitor := range visitors {
		for ; i < len(users) && users[i] < visitor; i++ {
			age := ages[i] + elapsed
			toUsers[n], toAges[n] = users[i], age
			n += stays(age)
		}
		if i < len(users) && users[i] == visitor {
			returned += stays(ages[i] + elapsed)
			i++
		}
		toUsers[n], toAges[n] = visitor, 0
		n++
	}
	for ; i < len(users); i++ {
		age := ages[i] + elapsed
		toUsers[n], toAges[n] = users[i], age
		n += stays(age)
	}
	a.Users, a.Values, a.day = toUsers[:n], toAges[:n], day
	return len(visitors) - returned
}

// History implements [engine.Engine].
func (e *Engine) History(ctx context.Context, sku string, days civil.Range, window civil.Window) ([]figures.Row, error) {
	history := make([]figures.Row, days.Len())
	objects, dayOf := e.dailies(civil.Range{First: window.Ending(days.First).First, Last: days.Last})
	return history, e.scanSku(ctx, sku, objects, pairs.UsersOnly, func(runs []pairs.Run) error {
		return newAudience(window).follow(runs, dayOf, days, func(day civil.Day, uv, entered int) error {
			history[day-days.First] = figures.Row{UV: uint32(uv), Extra: uint64(entered)}
			return ctx.Err()
		})
	})
}
