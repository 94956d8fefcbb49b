package screens

import (
	"context"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui/internal/widget"
)

// rankingKey names a ranking of skus or, if by is set, of that column's groups.
type rankingKey struct {
	model.Scope
	by     string
	in     model.Group
	order  model.Order
	versus string
}

type rankingPager = pager[rankingKey, model.Ranked, model.Ranking]

type rankingPage = page[model.Ranked, model.Ranking]

func newRankingPager(pipeline *rollup.Pipeline, key rankingKey) *rankingPager {
	return newPager(key, model.Ranked.Key, func(ctx context.Context, q pageQuestion[rankingKey]) (rankingPage, error) {
		found, err := pipeline.Top(ctx, model.TopQuery{
			Scope: q.key.Scope, By: q.key.by, In: q.key.in, Sort: q.key.order, Versus: q.key.versus,
			Offset: q.Offset, Limit: q.Limit, Match: q.Match, Detail: true,
		})
		return rankingPage{found, found.Total, found.Rows}, err
	})
}

// scope is that of the list on the screen, which drill-downs keep whatever arrives later.
func (s *Skus) scope() model.Scope { return model.Scope{Day: s.shown().Day, Window: s.shown().Window} }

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
