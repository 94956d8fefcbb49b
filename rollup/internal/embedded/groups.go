package embedded

import (
	"context"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
)

// CountGroups implements [engine.Reader].
func (e *Engine) CountGroups(
	ctx context.Context, from engine.From, grouping engine.Grouping,
) (engine.GroupTally, error) {
	r, err := e.readingOf(ctx, from)
	if err != nil {
		return engine.GroupTally{}, err
	}
	unions := codec.NewUnions(grouping.Count+1, e.Users.Issued)
	collect := func(scan func(visit func(uint32, []codec.PairGroup) error) error) (engine.GroupTally, error) {
		part, adder := engine.GroupTally{Groups: make([]engine.GroupCount, grouping.Count+1)}, unions.NewAdder()
		err := scan(func(sku uint32, groups []codec.PairGroup) error {
			group := grouping.Of(sku)
			if group == 0 {
				return nil
			}
			part.RowsRead += r.filter(groups)
			part.Groups[group].Skus += min(1, countPairs(groups))
			for i := range groups {
				adder.Add(int(group), groups[i].Users)
			}
			return nil
		})
		return part, err
	}
	parts := make([]engine.GroupTally, 1)
	if few := fewSkusOf(grouping); few != nil {
		parts[0], err = collect(func(visit func(uint32, []codec.PairGroup) error) error {
			return e.scanSkus(ctx, few, r.objects, r.columns, visit)
		})
	} else {
		parts, err = codec.InParts(ctx, e.Source, r.objects, r.columns,
			func(ctx context.Context, part codec.Part) (engine.GroupTally, error) {
				return collect(func(visit func(uint32, []codec.PairGroup) error) error { return part.Scan(ctx, visit) })
			})
	}
	if err != nil {
		return engine.GroupTally{}, err
	}
	tally := engine.GroupTally{Groups: lists.Map(unions.Sizes(), func(users int) engine.GroupCount {
		return engine.GroupCount{UV: int64(users)}
	}), RowsRead: r.knownRows}
	for _, part := range parts {
		tally.RowsRead += part.RowsRead
		for group, count := range part.Groups {
			tally.Groups[group].Skus += count.Skus
		}
	}
	return tally, nil
}

// fewSkusOf lists a grouping's skus, or returns nil if there are so many that reading everything is as quick.
func fewSkusOf(grouping engine.Grouping) (skus []uint32) {
	const few = 32
	for sku, group := range grouping.BySku {
		if group != 0 {
			skus = append(skus, uint32(sku))
		}
		if grouping.Others != 0 || len(skus) > few {
			return nil
		}
	}
	return skus
}
