package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/model"
)

// FigureMove is one figure before and after.
type FigureMove struct {
	Place
	Sku, Before, After uint32
}

// Net is the difference that a record's restatements make together.
type Net struct {
	Restated
	Moves []FigureMove
	Shop  []model.Move
}

// Net compares each figure with its earliest in the record, and leaves out what is no longer published.
// A zero sku is all.
// Its Moves hold at least the largest that are wanted, ties going to the later day, or with zero all of them.
func (r ChangeLog) Net(ctx context.Context, sku uint32, wanted int) (*Net, error) {
	// A window that no longer stands has no present figures to compare with.
	byPlace, err := r.steps(ctx, db.AllKeys, func(place Place) bool {
		return r.upTo != Present || slices.Contains(r.state.View.Settings.Windows, place.Window)
	})
	if err != nil {
		return nil, err
	}
	net := &Net{}
	places := slices.SortedFunc(maps.Keys(byPlace), func(a, b Place) int { return cmp.Compare(b.key(), a.key()) })
	tables := make([]codec.Figures, len(places))
	for i, place := range places {
		steps := byPlace[place]
		moves, shopAfter, err := r.across(ctx, place, steps)
		if err != nil {
			return nil, err
		}
		tables[i] = slices.DeleteFunc(moves, func(move codec.Figure) bool {
			return uint64(move.UV) == move.Detail || sku != 0 && move.Sku != sku
		})
		net.add(place.Day, tables[i])
		if before := steps[0].Before.ShopUV; sku == 0 && before != nil && shopAfter != nil && *before != *shopAfter {
			net.Shop = append(net.Shop,
				model.Move{Day: place.Day, Window: place.Window, Before: *before, After: *shopAfter})
		}
	}
	net.Moves = largest(places, tables, cmp.Or(wanted, math.MaxInt))
	return net, nil
}

// largest spares a page of twenty the listing of a million small moves. The places have the latest day first.
func largest(places []Place, tables []codec.Figures, wanted int) (moves []FigureMove) {
	var bySize [1024]int
	sizeOf := func(move codec.Figure) uint32 {
		return min(max(move.UV, uint32(move.Detail))-min(move.UV, uint32(move.Detail)), uint32(len(bySize)-1))
	}
	for _, table := range tables {
		for _, move := range table {
			bySize[sizeOf(move)]++
		}
	}
	least := uint32(len(bySize) - 1)
	for ; least > 0 && bySize[least] < wanted; least-- {
		wanted -= bySize[least]
	}
	for i, table := range tables {
		if wanted <= 0 && places[i].Day != places[i-1].Day && least < uint32(len(bySize)-1) {
			least, wanted = least+1, math.MaxInt // the later days have given enough moves of that size
		}
		for _, move := range table {
			if size := sizeOf(move); size >= least {
				if moves = append(moves, FigureMove{places[i], move.Sku, uint32(move.Detail), move.UV}); size == least {
					wanted--
				}
			}
		}
	}
	return moves
}

// across joins a place's steps into one.
func (r ChangeLog) across(
	ctx context.Context, place Place, steps []*recordStep,
) (moves codec.Figures, shopAfter *int64, err error) {
	if slices.ContainsFunc(steps, func(s *recordStep) bool { return s.Withdrawn }) {
		// The window may have come back within the record, and is then compared as a whole.
		count := r.state.View.Count(place.Day, place.Window)
		if count == nil || r.upTo != Present {
			return nil, nil, nil
		}
		now, err := r.current(ctx, place)
		return differences(undo(now, steps), now), count.ShopUV, err
	}
	moves = steps[0].moves
	for _, s := range steps[1:] {
		joined := make(codec.Figures, 0, len(moves))
		codec.JoinFigures(moves, s.moves, func(sku uint32, earlier, later codec.Figure) {
			joined = append(joined,
				codec.Figure{Sku: sku, UV: cmp.Or(later, earlier).UV, Detail: cmp.Or(earlier, later).Detail})
		})
		moves = joined
	}
	return moves, steps[len(steps)-1].ShopUV, nil
}

// MovesOf lists each restatement of a sku's figures for one window, by day and then in order.
func (r ChangeLog) MovesOf(
	ctx context.Context, sku uint32, window model.Window, days model.Range,
) ([]model.Restatement, error) {
	keys := db.Keys{First: Place{days.First, window}.key(), Last: Place{days.Last, window}.key()}
	byPlace, err := r.steps(ctx, keys, func(p Place) bool { return p.Window == window && days.Contains(p.Day) })
	moves := []model.Restatement{}
	for day := range days.All() {
		for _, s := range byPlace[Place{day, window}] {
			if move := s.moves.Find(sku); move.Sku != 0 && !s.Withdrawn {
				moves = append(moves, model.Restatement{
					Move:      model.Move{Day: day, Window: window, Before: int64(move.Detail), After: int64(move.UV)},
					RunCauses: r.causesOf(window.Ending(day), *s.part),
				})
			}
		}
	}
	return moves, err
}
