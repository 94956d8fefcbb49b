package codec

import (
	"cmp"
	"slices"
)

// Figure is one sku's figures for a day. A sku without visitors has no row.
type Figure struct {
	Sku uint32
	UV  uint32
	// Detail is the PV in a 1d, and the visitors who entered in an nd.
	Detail uint64
}

// Figures is rows in ascending order of sku.
type Figures []Figure

// Find returns a sku's row, which is all zeros if it has none.
func (t Figures) Find(sku uint32) Figure {
	if i, ok := slices.BinarySearchFunc(t, sku, func(row Figure, sku uint32) int {
		return cmp.Compare(row.Sku, sku)
	}); ok {
		return t[i]
	}
	return Figure{}
}

// JoinFigures calls visit for each sku that is in either table, with a zero UV for the one that lacks it.
func JoinFigures(a, b Figures, visit func(sku uint32, a, b Figure)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Sku < b[0].Sku:
			visit(a[0].Sku, a[0], Figure{})
			a = a[1:]
		case len(a) == 0 || b[0].Sku < a[0].Sku:
			visit(b[0].Sku, Figure{}, b[0])
			b = b[1:]
		default:
			visit(a[0].Sku, a[0], b[0])
			a, b = a[1:], b[1:]
		}
	}
}
