package query

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// subject is what a ranking's rows are: skus, or the groups of a column.
type subject struct {
	title string
	// count gives a row for each sku or group that has a visitor and was asked for. A group's Detail counts its skus.
	count func(context.Context, route) (engine.Tally, error)
	// keep takes out of a table the skus that were not asked for.
	keep func(codec.Figures) (codec.Figures, error)
}

func subjectOf(ctx context.Context, s *store.State, q model.TopQuery) (subject, error) {
	switch {
	case q.Limit < 0 || q.Offset < 0:
		return subject{}, model.Invalidf("a limit or an offset cannot be negative; a limit of 0 is all")
	case q.Sort != "" && q.Sort != model.ByUV && !q.Sort.IsByChange():
		return subject{}, model.Invalidf("%q is not an order: use uv, risers or fallers", q.Sort)
	}
	list, err := productsOfState(s)
	if err != nil {
		return subject{}, err
	}
	var within *codec.IDSet
	if q.In != (model.Group{}) {
		if within, err = membersOf(ctx, s, q.In); err != nil {
			return subject{}, err
		}
	}
	if q.By != "" {
		return groupsOf(ctx, s, list, q, within)
	}
	matching := sync.OnceValues(func() (*codec.IDSet, error) { return matchingSkus(ctx, s, list, q.Match) })
	keep := func(table codec.Figures) (codec.Figures, error) {
		matched, err := matching()
		return only(only(table, within), matched), err
	}
	return subject{keep: keep, count: func(ctx context.Context, r route) (engine.Tally, error) {
		// Searching a million names takes longer than reading their figures, so neither waits for the other.
		var search sync.WaitGroup
		search.Go(func() { _, _ = matching() }) // keep reports its error
		defer search.Wait()
		tally, err := count(ctx, s, r)
		if err == nil {
			tally.Table, err = keep(tally.Table)
		}
		return tally, err
	}}, nil
}

// only takes out of a table the skus that are not in a set. A nil set takes none out.
func only(table codec.Figures, skus *codec.IDSet) codec.Figures {
	if skus == nil {
		return table
	}
	kept := 0
	for _, row := range table {
		// Writing every row spares a branch that cannot be predicted.
		if table[kept] = row; skus.Has(row.Sku) {
			kept++
		}
	}
	return table[:kept]
}

func membersOf(ctx context.Context, s *store.State, group model.Group) (*codec.IDSet, error) {
	list, err := productsOfState(s)
	if err != nil {
		return nil, err
	}
	column, err := list.Group(group.Column)
	if err != nil {
		return nil, err
	}
	return column.Members(ctx, group.Value)
}

// matchingSkus returns nil for no text.
func matchingSkus(ctx context.Context, s *store.State, list productList, text string) (*codec.IDSet, error) {
	if text == "" {
		return nil, nil
	}
	var bySku []uint32
	var byName *codec.IDSet
	var both errgroup.Group
	both.Go(func() (err error) {
		bySku, err = s.View.Skus.Containing(ctx, s.Source, text)
		return err
	})
	both.Go(func() (err error) {
		byName, err = list.Named(ctx, text)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	byName.Add(bySku...)
	return byName, nil
}

// groupsOf numbers each group one above the id of its value, so that the skus with no value are group 1.
func groupsOf(
	ctx context.Context, s *store.State, list productList, q model.TopQuery, within *codec.IDSet,
) (subject, error) {
	column, err := list.Group(q.By)
	if err != nil {
		return subject{}, err
	}
	values, err := column.ValuesOfSkus(ctx)
	if err != nil {
		return subject{}, err
	}
	grouping := engine.Grouping{BySku: make([]engine.Group, len(values)), Count: column.Values.Len() + 1}
	var matching *codec.IDSet
	if q.Match != "" {
		ids, err := column.Values.Containing(ctx, s.Source, q.Match)
		if err != nil {
			return subject{}, err
		}
		matching = codec.IDSetOf(ids...)
	} else if within == nil {
		grouping.Others = 1
	}
	for sku, value := range values {
		if (within == nil || within.Has(uint32(sku))) && (matching == nil || matching.Has(value)) {
			grouping.BySku[sku] = engine.Group(value + 1)
		}
	}
	return subject{title: column.Title, count: func(ctx context.Context, r route) (engine.Tally, error) {
		found, err := s.Engine.CountGroups(ctx, r.from(s), grouping)
		tally := engine.Tally{Names: column.Texts, RowsRead: found.RowsRead}
		for group, count := range found.Groups {
			if count.UV > 0 {
				tally.Table = append(tally.Table,
					codec.Figure{Sku: uint32(group - 1), UV: uint32(count.UV), Detail: uint64(count.Skus)})
			}
		}
		return tally, err
	}}, nil
}
