package query

import (
	"context"
	"fmt"
	"time"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/health"
	"rolltop/rollup/internal/require"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Verification is the outcome of recounting one day's UV in every way.
type Verification struct {
	Scope
	// Ways starts with the recount, which the others are compared with.
	Ways []Way
	// Windows has the stored figures of each standing window, against a recount of that window.
	Windows []WindowCheck
}

// WindowCheck is one window's stored figures against a recount. They agree if it has no Problem.
type WindowCheck struct {
	Window model.Window
	Way
	// ShopUV is the recount's, and StoredShopUV is nil if the nd has none.
	ShopUV       int64
	StoredShopUV *int64
}

// Way is one way of computing a day's UV. It agrees with the recount if it has no Problem.
type Way struct {
	Name       string
	RowsRead   int64
	Took       time.Duration
	Skus       int
	Mismatches int
	Problem    string
}

// Verify recounts a day's UVs from raw, by code that shares nothing with rollup and merge, and compares each layer with that.
func Verify(ctx context.Context, s *txn.State, day model.Day) (Verification, error) {
	scope, err := resolve(s, Scope{Day: day})
	if err != nil {
		return Verification{}, err
	}
	rolling := s.View.Rolling(scope.Day)
	if scope.Window = s.View.Settings.Longest(); rolling != nil {
		scope.Window = rolling.Window
	}
	days := s.View.Window(scope.Day, scope.Window)
	if err := require.Raw(s, days); err != nil {
		return Verification{}, err
	}
	began := time.Now()
	truth, err := s.Engine.Recount(ctx, s.View.RawSpecs(days))
	if err != nil {
		return Verification{}, err
	}
	recount := Way{Name: "recount", RowsRead: truth.RowsRead, Took: time.Since(began), Skus: len(truth.Table)}
	if listed := s.View.Totals(days).RawRows; listed != truth.RowsRead {
		recount.Problem = fmt.Sprintf("raw holds %d rows where the catalog lists %d", truth.RowsRead, listed)
	}
	result := Verification{Scope: scope, Ways: []Way{recount}}
	for _, layer := range []Layer{Raw, Daily, Rolling} {
		way, err := verifyLayer(ctx, s, scope, layer, truth.Tally)
		if err != nil {
			return Verification{}, err
		}
		result.Ways = append(result.Ways, way)
	}
	if rolling == nil || rolling.NoFigures {
		return result, nil
	}
	for i := range rolling.Counts {
		check, err := verifyWindow(ctx, s, scope, &rolling.Counts[i], truth)
		if err != nil {
			return Verification{}, err
		}
		result.Windows = append(result.Windows, check)
	}
	return result, nil
}

// verifyWindow is given the recount of the longest window, and makes that of any other.
func verifyWindow(ctx context.Context, s *txn.State, longest Scope, stored *catalog.Count, truth engine.Recounted) (check WindowCheck, err error) {
	began, days := time.Now(), s.View.Window(longest.Day, stored.Window)
	if days != s.View.Window(longest.Day, longest.Window) {
		if truth, err = s.Engine.Recount(ctx, s.View.RawSpecs(days)); err != nil {
			return check, err
		}
	}
	tally, err := count(ctx, s, route{stored: stored})
	if err != nil {
		return check, err
	}
	check = WindowCheck{stored.Window, Way{RowsRead: truth.RowsRead, Took: time.Since(began), Skus: len(tally.Table)}, truth.ShopUV, stored.ShopUV}
	err = check.compare(ctx, truth.Tally, tally)
	if check.Problem == "" && stored.ShopUV != nil && *stored.ShopUV != truth.ShopUV {
		check.Problem = fmt.Sprintf("the whole shop has %d where the recount has %d", *stored.ShopUV, truth.ShopUV)
	}
	check.blame(s, s.Health.CountStaleness(longest.Day, stored))
	return check, err
}

// blame says why a way differs, if it is stale.
func (w *Way) blame(s *txn.State, staleness health.Staleness) {
	if w.Problem != "" && staleness.IsStale() {
		w.Problem += "; it is stale, as " + wording.Staleness(s.View, staleness)
	}
}

func verifyLayer(ctx context.Context, s *txn.State, scope Scope, layer Layer, truth engine.Tally) (Way, error) {
	way := Way{Name: string(layer)}
	r, err := chooseRoute(s, scope, layer)
	if model.IsUnavailable(err) {
		way.Problem = err.Error()
		return way, nil
	}
	if err != nil {
		return way, err
	}
	began := time.Now()
	tally, err := count(ctx, s, r)
	if engine.Altered(err) != nil {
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
	if layer == Rolling && r.stored == nil && way.Mismatches == 0 {
		// Queries read the nd's figures and the next merge reads its pairs, so both must be right.
		r.stored = s.View.Rolling(r.Day).Longest()
		if tally, err = count(ctx, s, r); err == nil {
			err = way.compare(ctx, truth, tally)
		}
	}
	way.blame(s, r.staleness)
	return way, err
}

func (w *Way) compare(ctx context.Context, truth, tally engine.Tally) error {
	var first uint32
	codec.JoinFigures(truth.Table, tally.Table, func(sku uint32, want, got codec.Figure) {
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
