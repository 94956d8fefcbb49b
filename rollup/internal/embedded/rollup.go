package embedded

import (
	"context"
	"errors"
	"slices"

	"rolltop/db"
	"rolltop/rollup/civil"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/packed"
	"rolltop/rollup/internal/pairs"
	"rolltop/rollup/internal/radix"
)

// Rollup implements [engine.Engine]. Raw is already sorted, so it only has to combine the day's runs.
func (e *Engine) Rollup(ctx context.Context, w *db.Writer, day civil.Day) (catalog.Daily, error) {
	type partial struct {
		print  catalog.Print
		visits []visits
	}
	pairsOut, figuresOut := w.NewObject(), w.NewObject()
	parts, err := pairs.InParts(ctx, w, e.view.Raw(day).Runs(), pairs.WithValues, func(ctx context.Context, part pairs.Part) (p partial, err error) {
		toPairs, toFigures := pairs.NewWriter(pairsOut), figures.NewWriter(figuresOut)
		var c combiner
		err = part.Scan(ctx, func(sku uint32, runs []pairs.Run) error {
			run := c.combine(runs)
			for _, user := range run.Users {
				p.print += catalog.PrintOf(uint64(sku)<<32 | uint64(user))
			}
			p.visits = appendVisits(p.visits, run)
			if err := toPairs.Add(ctx, sku, run); err != nil {
				return err
			}
			return toFigures.Add(ctx, figures.Row{Sku: sku, UV: uint32(len(run.Users)), Extra: uint64(packed.Sum(run.Values))})
		})
		if err != nil {
			return p, err
		}
		return p, errors.Join(toPairs.Flush(ctx), toFigures.Flush(ctx))
	})
	if err != nil {
		return catalog.Daily{}, err
	}
	daily := catalog.Daily{Pairs: pairsOut.Finish(), Figures: figuresOut.Finish()}
	var all [][]visits
	for _, part := range parts {
		daily.Print += part.print
		daily.Rows += int64(len(part.visits))
		all = append(all, part.visits)
	}
	eachUser(slices.Concat(all...), func(_ uint32, rows, _ int64) { daily.HeaviestRows = max(daily.HeaviestRows, rows) })
	return daily, nil
}

// visits is user<<32 | PV, which sorts by user.
type visits = uint64

func appendVisits(list []visits, run pairs.Run) []visits {
	if cap(list)-len(list) < len(run.Users) {
		list = slices.Grow(list, len(list)+len(run.Users))
	}
	for i, user := range run.Users {
		list = append(list, uint64(user)<<32|uint64(run.Values[i]))
	}
	return list
}

// eachUser adds up each user's entries, in order of user. It reorders the list.
func eachUser(list []visits, visit func(user uint32, pv, entries int64)) {
	list = radix.Sort(list, nil, 32)
	var pv, entries int64
	for i, entry := range list {
		pv, entries = pv+int64(uint32(entry)), entries+1
		if i+1 == len(list) || list[i+1]>>32 != entry>>32 {
			visit(uint32(entry>>32), pv, entries)
			pv, entries = 0, 0
		}
	}
}

// combiner makes one run of several, adding up the PV of users who are in more than one.
type combiner struct {
	list []visits
	out  pairs.Run
}

func (c *combiner) combine(runs []pairs.Run) pairs.Run {
	if len(runs) == 1 {
		return runs[0]
	}
	c.list, c.out.Users, c.out.Values = c.list[:0], c.out.Users[:0], c.out.Values[:0]
	for _, run := range runs {
		c.list = appendVisits(c.list, run)
	}
	eachUser(c.list, func(user uint32, pv, _ int64) {
		c.out.Users, c.out.Values = append(c.out.Users, user), append(c.out.Values, uint32(pv))
	})
	return c.out
}
