package embedded

import (
	"context"
	"errors"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
)

// Rollup implements [engine.Builder]. Raw is already sorted, so it only has to combine the day's chunks.
func (e *Engine) Rollup(ctx context.Context, w *db.Writer, day engine.Raw) (engine.RolledUp, error) {
	excluded, err := codec.ReadIDSet(ctx, w, e.Excluded)
	if err != nil {
		return engine.RolledUp{}, err
	}
	return e.rollUp(ctx, w, day, excluded)
}

func (e *Engine) rollUp(
	ctx context.Context, w *db.Writer, day engine.Raw, excluded *codec.IDSet,
) (engine.RolledUp, error) {
	type partial struct {
		fingerprint codec.Fingerprint
		activity    dayActivity
	}
	owners, err := e.ownersIn(ctx, day)
	if err != nil {
		return engine.RolledUp{}, err
	}
	pairsOut, figuresOut := w.NewObject(), w.NewObject()
	parts, err := codec.InParts(ctx, w, chunksOf(day), codec.WithValues,
		func(ctx context.Context, part codec.Part) (p partial, err error) {
			toPairs, toFigures := codec.NewPairWriter(pairsOut), codec.NewFigureWriter(figuresOut, &codec.FigureCodec{})
			var c combiner
			err = part.Scan(ctx, func(sku uint32, groups []codec.PairGroup) error {
				group := without(c.combine(groups), excluded)
				if owners.join(&group, day.Day, sum); len(group.Users) == 0 {
					return nil
				}
				for _, user := range group.Users {
					p.fingerprint += codec.PairFingerprint(sku, user)
				}
				p.activity.add(group)
				if err := toPairs.Add(ctx, sku, group); err != nil {
					return err
				}
				return toFigures.Add(ctx,
					codec.Figure{Sku: sku, UV: uint32(len(group.Users)), Detail: uint64(packed.Sum(group.Values))})
			})
			if err != nil {
				return p, err
			}
			return p, errors.Join(toPairs.Flush(ctx), toFigures.Flush(ctx))
		})
	if err != nil {
		return engine.RolledUp{}, err
	}
	daily := engine.RolledUp{
		Daily: engine.Daily{Day: day.Day, Pairs: pairsOut.Finish()}, Figures: figuresOut.Finish(), Skus: e.Skus,
	}
	var all []dayActivity
	for _, part := range parts {
		daily.Fingerprint += part.fingerprint
		all = append(all, part.activity)
	}
	var users heavyUsers
	eachUser(all, func(user uint32, rows, skus int64) {
		daily.Users, daily.Rows, daily.HeaviestRows = daily.Users+1, daily.Rows+skus, max(daily.HeaviestRows, rows)
		if rows >= max(engine.FewestHeavyRows, day.Rows/1000) {
			users.add(user, rows, skus)
		}
	})
	daily.Heaviest, err = users.top(ctx, engine.MostHeaviest, e.userNames)
	return daily, err
}

// combiner makes one group of several, adding up the PV of users who are in more than one.
type combiner struct {
	// list holds user<<32 | PV.
	list, scratch []uint64
	out           codec.PairGroup
}

func (c *combiner) combine(groups []codec.PairGroup) codec.PairGroup {
	if len(groups) == 1 {
		return groups[0]
	}
	list, users, visits := c.list[:0], c.out.Users[:0], c.out.Values[:0]
	for _, group := range groups {
		for i, user := range group.Users {
			list = append(list, uint64(user)<<32|uint64(group.Values[i]))
		}
	}
	c.list, c.scratch = list, slices.Grow(c.scratch[:0], len(list))
	for _, entry := range packed.RadixSort(list, c.scratch, 32) {
		if user := uint32(entry >> 32); len(users) == 0 || users[len(users)-1] != user {
			users, visits = append(users, user), append(visits, 0)
		}
		visits[len(visits)-1] += uint32(entry)
	}
	c.out = codec.PairGroup{Users: users, Values: visits}
	return c.out
}
