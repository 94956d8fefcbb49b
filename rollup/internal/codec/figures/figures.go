// Package figures stores a day's per-sku numbers, which answer most queries without reading a pair.
// It knows nothing of days or names, nor of the engine that counted them.
package figures

import (
	"cmp"
	"slices"
)

// Row is one sku's figures for a day. A sku without visitors has no row.
type Row struct {
	Sku uint32
	UV  uint32
	// Detail is the PV in a 1d, and the visitors who entered in an nd.
	Detail uint64
}

// Table is rows in ascending order of sku.
type Table []Row

// Find returns a sku's row, which is all zeros if it has none.
func (t Table) Find(sku uint32) Row {
	if i, ok := slices.BinarySearchFunc(t, sku, func(row Row, sku uint32) int { return cmp.Compare(row.Sku, sku) }); ok {
		return t[i]
	}
	return Row{}
}

// Join calls visit for each sku that is in either table, with a zero UV for the one that lacks it.
func Join(a, b Table, visit func(sku uint32, a, b Row)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Sku < b[0].Sku:
			visit(a[0].Sku, a[0], Row{})
			a = a[1:]
		case len(a) == 0 || b[0].Sku < a[0].Sku:
			visit(b[0].Sku, Row{}, b[0])
			b = b[1:]
		default:
			visit(a[0].Sku, a[0], b[0])
			a, b = a[1:], b[1:]
		}
	}
}
