package embedded

import (
	"context"
	"sync"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// Profiles implements [engine.Reader], in one pass over the pairs.
func (e *Engine) Profiles(ctx context.Context, q engine.ProfileQuery) ([]engine.Profile, error) {
	ids, err := e.Skus.IDs(ctx, e.Source, q.Skus...)
	if err != nil {
		return nil, err
	}
	places := make(map[uint32]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	objects, dayOf := pairsOf(q.Dailies)
	profiles := make([]engine.Profile, len(ids))
	// Parts take turns with the profilers, each of which has a slot for every user.
	spare := sync.Pool{New: func() any {
		return &profiler{query: q, dayOf: dayOf, latest: make([]uint32, e.Users.Issued+1)}
	}}
	_, err = codec.InParts(ctx, e.Source, objects, codec.WithValues,
		func(ctx context.Context, part codec.Part) (struct{}, error) {
			p := spare.Get().(*profiler)
			defer spare.Put(p)
			return struct{}{}, part.Scan(ctx, func(sku uint32, groups []codec.PairGroup) error {
				if i, wanted := places[sku]; wanted {
					profiles[i] = p.profile(groups)
				}
				return nil
			})
		})
	return profiles, err
}

// profiler follows each visitor of a sku from day to day.
type profiler struct {
	query engine.ProfileQuery
	dayOf []model.Day
	// latest holds, for each user, the group that last had them, counted from 1 and shifted to make room for onlyDay.
	latest []uint32
}

// onlyDay marks a user who has so far been seen on one day of the window.
const onlyDay = 1

// profile starts by taking each visitor for a new one, and corrects both days' counts when they prove to have come
// before.
func (p *profiler) profile(groups []codec.PairGroup) engine.Profile {
	profile, audited := make(engine.Profile, len(groups)), p.query.Window.Ending(p.query.Day)
	for i, group := range groups {
		day, users, mark := p.dayOf[group.Source], uint32(len(group.Users)), uint32(i+1)<<1
		today, ownWindow := &profile[i], p.query.Window.Ending(day)
		*today = engine.ProfileDay{
			Day: day, Users: users, Entered: users, Leaving: users, Visits: packed.Sum(group.Values),
		}
		if day <= audited.Last {
			today.Last = users
		}
		if audited.Contains(day) {
			today.Only, mark = users, mark|onlyDay
		}
		for _, user := range group.Users {
			seen := p.latest[user]
			p.latest[user] = mark
			if seen == 0 {
				continue
			}
			before := &profile[seen>>1-1]
			if before.Day >= ownWindow.First {
				today.Entered--
				before.Leaving--
			}
			if day > audited.Last {
				continue
			}
			before.Last--
			if before.Day >= audited.First {
				today.Only--
				before.Only -= seen & onlyDay
				p.latest[user] &^= onlyDay
			}
		}
	}
	for _, group := range groups {
		for _, user := range group.Users {
			p.latest[user] = 0
		}
	}
	return profile
}
