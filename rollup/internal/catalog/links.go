package catalog

import (
	"cmp"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/model"
)

// LinkSpecs describes the links that count, in order of day. Those before the pipeline's first day count too.
func (c *Catalog) LinkSpecs() (specs []engine.Links) {
	for id, d := range c.EachDelivery() {
		for _, piece := range d.Pieces {
			if piece.LinksPrint == 0 || !d.Counts(piece) {
				continue
			}
			spec := engine.Links{Day: piece.Day, Objects: piece.Links}
			if piece.Damaged && piece.Links == nil {
				spec.LostWith = id
			}
			specs = append(specs, spec)
		}
	}
	slices.SortStableFunc(specs, func(a, b engine.Links) int { return cmp.Compare(a.Day, b.Day) })
	return specs
}

// sumLinks gives each day of a calendar the fingerprint of all the links up to it.
func (c *Catalog) sumLinks(calendar model.Range) []codec.Fingerprint {
	sums := make([]codec.Fingerprint, calendar.Len())
	for _, d := range c.Deliveries {
		for _, piece := range d.Pieces {
			if piece.LinksPrint != 0 && d.Counts(piece) && len(sums) > 0 {
				sums[max(piece.Day-calendar.First, 0)] += codec.FingerprintOf(uint64(piece.LinksPrint) +
					uint64(piece.Day))
			}
		}
	}
	for i := 1; i < len(sums); i++ {
		sums[i] += sums[i-1]
	}
	return sums
}

// LinksUpTo covers the links that a day's figures use.
func (v *View) LinksUpTo(day model.Day) codec.Fingerprint {
	if day = min(day, v.Calendar.Last); !v.Calendar.Contains(day) {
		return 0
	}
	return v.links[day-v.Calendar.First]
}

// SetLinks replaces a piece's links with some that give every other person the same ids.
type SetLinks struct {
	PieceRef
	Links []db.Object
}

func (e SetLinks) applyTo(c *Catalog) { c.Delivery(e.Delivery).Piece(e.Day).Links = e.Links }
