package query

import (
	"context"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// UnionQuery asks for the distinct users of some skus and a group together or, with neither, of the whole shop.
type UnionQuery struct {
	Scope
	Skus []string
	In   Group
	From Layer
}

// Union is the UV of some skus together.
type Union struct {
	Coverage
	engine.GroupCount
	Source   Layer
	RowsRead int64
	// NeverSeen lists the skus that the pipeline does not know.
	NeverSeen []string
}

// UV counts a union.
func UV(ctx context.Context, s *txn.State, q UnionQuery) (Union, error) {
	r, err := chooseRoute(s, q.Scope, q.From)
	if err != nil {
		return Union{}, err
	}
	if len(q.Skus) == 0 && q.In == (Group{}) {
		if r.stored == nil || r.stored.ShopUV == nil {
			return unite(ctx, s, r, engine.WholeShop)
		}
		tally, err := count(ctx, s, r)
		return Union{r.coverage(s), engine.GroupCount{UV: *r.stored.ShopUV, Skus: int64(len(tally.Table))}, r.layer, tally.RowsRead, nil}, err
	}
	skus, err := s.View.Skus.IDs(ctx, s.Source, q.Skus...)
	if err != nil {
		return Union{}, err
	}
	var neverSeen []string
	for i, id := range skus {
		if id == codec.UnknownID {
			neverSeen = append(neverSeen, q.Skus[i])
		}
	}
	if q.In != (Group{}) {
		members, err := membersOf(ctx, s, q.In)
		if err != nil {
			return Union{}, err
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

func unite(ctx context.Context, s *txn.State, r route, one engine.Grouping) (Union, error) {
	r, err := toPairs(s, r)
	if err != nil {
		return Union{}, err
	}
	tally, err := s.Engine.CountGroups(ctx, r.from(s), one)
	if err != nil {
		return Union{}, err
	}
	return Union{Coverage: r.coverage(s), GroupCount: tally.Groups[1], Source: r.layer, RowsRead: tally.RowsRead}, nil
}

// headlineUV is the whole shop's UV above a ranking, or nil. A ranking that needs no cluster does not get one just for this.
func headlineUV(ctx context.Context, s *txn.State, r route, mayCount bool) (*int64, error) {
	switch {
	case r.stored != nil && r.stored.ShopUV != nil:
		return r.stored.ShopUV, nil
	case !mayCount || r.stored != nil && s.View.Settings.Warehouse != nil:
		return nil, nil
	}
	union, err := unite(ctx, s, r, engine.WholeShop)
	if model.IsUnavailable(err) {
		return nil, nil
	}
	return &union.UV, err
}
