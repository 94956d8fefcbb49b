package embedded

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// Heaviest implements [engine.Reader].
func (e *Engine) Heaviest(ctx context.Context, day engine.Daily, limit int) ([]model.HeavyUser, error) {
	parts, err := codec.InParts(ctx, e.Source, []db.Object{day.Pairs}, codec.WithValues,
		func(ctx context.Context, part codec.Part) (activity dayActivity, err error) {
			err = part.Scan(ctx, func(_ uint32, groups []codec.PairGroup) error {
				activity.add(groups[0])
				return nil
			})
			return activity, err
		})
	if err != nil {
		return nil, err
	}
	var users heavyUsers
	eachUser(parts, users.add)
	return users.top(ctx, limit, e.userNames)
}

// heavyUsers collects users that have no name yet.
type heavyUsers struct {
	ids []uint32
	all []model.HeavyUser
}

func (h *heavyUsers) add(user uint32, rows, skus int64) {
	h.ids, h.all = append(h.ids, user), append(h.all, model.HeavyUser{Rows: rows, Skus: skus})
}

func (h *heavyUsers) top(ctx context.Context, limit int, names engine.Namer) ([]model.HeavyUser, error) {
	page, err := engine.RankList{
		Len:   len(h.all),
		Score: func(i int) uint64 { return uint64(h.all[i].Rows) },
		ID:    func(i int) uint32 { return h.ids[i] },
		Names: names,
	}.Page(ctx, 0, limit)
	return lists.Map(page, func(item engine.RankItem) model.HeavyUser {
		heavy := h.all[item.Index]
		heavy.User, _ = model.IDOf(item.Name)
		return heavy
	}), err
}

// dayActivity is the pairs of a part of a 1d, without their skus.
type dayActivity struct {
	users codec.IDSet
	// pages are never copied to grow.
	pages [][]pairVisits
}

type pairVisits struct{ user, visits uint32 }

func (a *dayActivity) add(group codec.PairGroup) {
	a.users.Add(group.Users...)
	if n := len(a.pages); n == 0 || cap(a.pages[n-1])-len(a.pages[n-1]) < len(group.Users) {
		a.pages = append(a.pages, make([]pairVisits, 0, max(len(group.Users), 64<<min(n, 7))))
	}
	page := a.pages[len(a.pages)-1]
	for i, user := range group.Users {
		page = append(page, pairVisits{user, group.Values[i]})
	}
	a.pages[len(a.pages)-1] = page
}

// eachUser adds up each user's rows and skus, in order of user.
func eachUser(parts []dayActivity, visit func(user uint32, rows, skus int64)) {
	var users codec.IDSet
	for i := range parts {
		users.AddSet(&parts[i].users)
	}
	ids, ranks := users.AppendTo(make([]uint32, 0, users.Len())), users.Ranks()
	rows, skus := packed.Zeros[uint64](len(ids)), packed.Zeros[uint32](len(ids))
	for _, part := range parts {
		for _, page := range part.pages {
			for _, pair := range page {
				rank := ranks.Of(pair.user)
				rows[rank] += uint64(pair.visits)
				skus[rank]++
			}
		}
	}
	for rank, user := range ids {
		visit(user, int64(rows[rank]), int64(skus[rank]))
	}
}
