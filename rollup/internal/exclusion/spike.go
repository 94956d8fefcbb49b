package exclusion

import (
	"context"

	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/model"
)

// UnseenByOthers drops those of a spike's users whom another pipeline saw elsewhere on some days. A buyer who
// also browsed is then no part of a spike in the pipeline of buyers.
func UnseenByOthers(ctx context.Context, p *txn.Pipeline, users []string, sku string, day model.Day, days model.Range) ([]string, error) {
	all, err := p.Tx.EveryPipeline(ctx)
	for _, other := range all {
		if other != p && err == nil {
			users, err = UnseenBy(ctx, other.State(), users, sku, day, days)
		}
	}
	return users, err
}

// UnseenBy drops the users whom one pipeline saw on another sku or day.
func UnseenBy(ctx context.Context, s *txn.State, users []string, sku string, day model.Day, days model.Range) ([]string, error) {
	v := s.View
	e, inStore := s.Engine.(*embedded.Engine)
	if len(users) == 0 || !inStore {
		return users, nil
	}
	unrolled := lists.Filter(v.RawSpecs(days), func(raw engine.Raw) bool { return !v.HasPairs(raw.Day) })
	return e.Unseen(ctx, users, sku, day, engine.From{Dailies: v.CurrentDailySpecs(days), Raw: unrolled})
}
