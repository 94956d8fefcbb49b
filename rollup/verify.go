package rollup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/figures"
)

// Verify recounts a day's UVs from raw, by code that shares nothing with rollup and merge, and compares each layer
// with that. A zero day is the latest. A mismatch is in the result, and is not an error.
func (p *Pipeline) Verify(ctx context.Context, day civil.Day) (Verification, error) {
	return query(ctx, p, func(s *state) (Verification, error) {
		scope, err := s.resolve(Scope{Day: day})
		if err != nil {
			return Verification{}, err
		}
		if rolling := s.Rolling(scope.Day); rolling != nil {
			scope.Window = rolling.Window
		}
		days := s.Window(scope.Day, scope.Window)
		if err := s.requireRaw(days); err != nil {
			return Verification{}, err
		}
		began := time.Now()
		truth, err := s.engine().Recount(ctx, days)
		if err != nil {
			return Verification{}, err
		}
		recount := Way{Name: "recount", RowsRead: truth.RowsRead, Took: time.Since(began), Skus: len(truth.Table)}
		if listed := s.Totals(days).RawRows; listed != truth.RowsRead {
			recount.Problem = fmt.Sprintf("raw holds %d rows where the catalog lists %d", truth.RowsRead, listed)
		}
		result := Verification{Day: scope.Day, Window: scope.Window, Agree: recount.Problem == "", Ways: []Way{recount}}
		for _, layer := range []Layer{Raw, Daily, Rolling} {
			way, err := s.verifyLayer(ctx, scope, layer, truth)
			if err != nil {
				return Verification{}, err
			}
			result.Ways, result.Agree = append(result.Ways, way), result.Agree && way.Problem == ""
		}
		return result, nil
	})
}

func (s *state) verifyLayer(ctx context.Context, scope Scope, layer Layer, truth engine.Tally) (Way, error) {
	way := Way{Name: string(layer)}
	r, err := s.route(TopQuery{Scope: scope, From: layer})
	if errors.Is(err, ErrNotBuilt) || errors.Is(err, ErrPruned) {
		way.Problem = err.Error()
		return way, nil
	}
	if err != nil {
		return way, err
	}
	began := time.Now()
	tally, err := s.count(ctx, r)
	if altered(err) != nil {
		way.Problem = err.Error()
		return way, nil
	}
	if err != nil {
		return way, err
	}
	way.RowsRead, way.Took, way.Skus = tally.RowsRead, time.Since(began), len(tally.Table)
	if err := way.compare(ctx, truth, tally); err != nil {
		return way, err
	}
	if layer == Rolling && !r.figures && way.Mismatches == 0 {
		// Queries read the nd's figures and the next merge reads its pairs, so both must be right.
		r.figures = true
		if tally, err = s.count(ctx, r); err == nil {
			err = way.compare(ctx, truth, tally)
		}
	}
	if way.Mismatches > 0 && r.staleness != "" {
		way.Problem += "; it is stale, as " + r.staleness
	}
	return way, err
}

func (w *Way) compare(ctx context.Context, truth, tally engine.Tally) error {
	var first uint32
	figures.Join(truth.Table, tally.Table, func(sku uint32, want, got figures.Row) {
		if want.UV != got.UV {
			if w.Mismatches++; w.Mismatches == 1 {
				first = sku
			}
		}
	})
	if w.Mismatches == 0 {
		return nil
	}
	names, err := truth.Names(ctx, []uint32{first})
	if err == nil {
		w.Problem = fmt.Sprintf("sku %s has %d where the recount has %d", names[0], tally.Table.Find(first).UV, truth.Table.Find(first).UV)
	}
	return err
}
