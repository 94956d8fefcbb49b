package query

import (
	"context"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// UV counts the distinct users of some skus together, or of the whole shop.
// The query's list must have been read into its Skus.
func UV(ctx context.Context, s *store.State, q model.UVQuery) (model.Union, error) {
	q.Skus = lists.Map(q.Skus, s.ID)
	r, err := chooseRoute(s, q.Scope, q.From)
	if err != nil {
		return model.Union{}, err
	}
	union, err := uniteAsked(ctx, s, r, q)
	if err != nil || q.Compare != model.Previous {
		return union, err
	}
	if r, err = routeToPrevious(s, r, q.From); err != nil {
		return union, err
	}
	previous, err := uniteAsked(ctx, s, r, q)
	union.Previous, union.PreviousUV = &previous.Coverage, &previous.UV
	return union, err
}

func uniteAsked(ctx context.Context, s *store.State, r route, q model.UVQuery) (model.Union, error) {
	if len(q.Skus) == 0 && q.In == (model.Group{}) {
		if r.stored == nil || r.stored.ShopUV == nil {
			return unite(ctx, s, r, engine.WholeShop)
		}
		tally, err := count(ctx, s, r)
		return model.Union{
			Coverage: r.coverage(s), UV: *r.stored.ShopUV, Skus: int64(len(tally.Table)), Source: r.layer,
			RowsRead: tally.RowsRead,
		}, err
	}
	skus, err := s.View.Skus.IDs(ctx, s.Source, q.Skus...)
	if err != nil {
		return model.Union{}, err
	}
	var neverSeen []string
	for i, id := range skus {
		if id == codec.UnknownID {
			neverSeen = append(neverSeen, q.Skus[i])
		}
	}
	if q.In != (model.Group{}) {
		members, err := membersOf(ctx, s, q.In)
		if err != nil {
			return model.Union{}, err
		}
		skus = members.AppendTo(skus)
	}
	grouping := engine.Grouping{BySku: make([]engine.Group, s.View.Skus.Issued+1), Count: 1}
	for _, id := range skus {
		grouping.BySku[id] = 1
	}
	union, err := unite(ctx, s, r, grouping)
	union.NeverSeen = neverSeen
	return union, err
}

func unite(ctx context.Context, s *store.State, r route, one engine.Grouping) (model.Union, error) {
	r, err := toPairs(s, r)
	if err != nil {
		return model.Union{}, err
	}
	tally, err := s.Engine.CountGroups(ctx, r.from(s), one)
	if err != nil {
		return model.Union{}, err
	}
	return model.Union{
		Coverage: r.coverage(s), UV: tally.Groups[1].UV, Skus: tally.Groups[1].Skus, Source: r.layer,
		RowsRead: tally.RowsRead,
	}, nil
}

// headlineUV is the whole shop's UV above a ranking, or nil.
// A ranking that needs no cluster does not get one just for this.
func headlineUV(ctx context.Context, s *store.State, r route, mayCount bool) (*int64, error) {
	switch {
	case r.stored != nil && r.stored.ShopUV != nil:
		return r.stored.ShopUV, nil
	case !mayCount || r.stored != nil && s.Engine.Traits().Remote:
		return nil, nil
	}
	union, err := unite(ctx, s, r, engine.WholeShop)
	if model.IsUnavailable(err) {
		return nil, nil
	}
	return &union.UV, err
}
