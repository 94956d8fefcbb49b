package screens

import (
	"context"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/widget"
)

// rankingKey names a ranking of skus or, if by is set, of that column's groups.
type rankingKey struct {
	rollup.Scope
	by     string
	in     rollup.Group
	order  rollup.Order
	versus string
}

// ranked is a sku, or a group with its value in place of the sku.
type ranked struct {
	rollup.RankedSku
	skus int64
}

// ranking is a ranking of either kind. That of groups also has its heading copied into the other.
type ranking struct {
	rollup.Ranking
	groups *rollup.GroupRanking
}

type rankingPager = pager[rankingKey, ranked, ranking]

func newRankingPager(pipeline *rollup.Pipeline, key rankingKey) *rankingPager {
	return newPager(key, func(r ranked) string { return r.Sku }, func(ctx context.Context, q pageQuestion[rankingKey]) (page[ranked, ranking], error) {
		query := rollup.TopQuery{
			Scope: q.key.Scope, Offset: q.Offset, Limit: q.Limit, Match: q.Match, In: q.key.in, Sort: q.key.order, Versus: q.key.versus, Detail: true,
		}
		var rows []ranked
		if q.key.by == "" {
			found, err := pipeline.Top(ctx, query)
			for _, row := range found.Rows {
				rows = append(rows, ranked{RankedSku: row})
			}
			return page[ranked, ranking]{ranking{Ranking: found}, found.Total, rows}, err
		}
		found, err := pipeline.TopGroups(ctx, q.key.by, query)
		for _, g := range found.Rows {
			rows = append(rows, ranked{rollup.RankedSku{Rank: g.Rank, Sku: g.Group, UV: g.UV, SkuDetail: rollup.SkuDetail{Change: g.Change}, Comparison: g.Comparison}, g.Skus})
		}
		heading := rollup.Ranking{Coverage: found.Coverage, Compared: found.Compared, RankingExtras: found.RankingExtras}
		return page[ranked, ranking]{ranking{heading, &found}, found.Total, rows}, err
	})
}

// scope is that of the list on the screen, which drill-downs keep whatever arrives later.
func (r ranking) scope() rollup.Scope { return rollup.Scope{Day: r.Day, Window: r.Window} }

// after returns the choice that follows the current one, in a circle.
func after[T comparable](current T, choices ...T) T {
	return choices[(slices.Index(choices, current)+1)%len(choices)]
}

func skuAndName(sku, name string) string {
	if name == "" {
		return widget.Safe(sku)
	}
	return widget.Safe(sku + " " + name)
}
