// Package figures stores a day's per-sku numbers, which answer most queries without reading a pair.
// It knows nothing of days or names, nor of the engine that counted them.
package figures

import (
	"cmp"
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/packed"
)

// blockRows is small so that following one sku through hundreds of days unpacks little else.
const blockRows = 4096

// Row is one sku's figures for a day. A sku without visitors has no row.
type Row struct {
	Sku uint32
	UV  uint32
	// Extra is the PV in a 1d, and the visitors who entered in an nd.
	Extra uint64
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

// columns holds skus, UVs, and the low and high halves of Extra.
type columns [4][]uint32

// Writer adds rows, in ascending order of sku, to an object. Several may share one, each with its own range of skus.
type Writer struct {
	to      *db.Builder
	columns columns
}

// NewWriter returns a Writer that must be flushed.
func NewWriter(to *db.Builder) *Writer { return &Writer{to: to} }

// Add appends a row.
func (w *Writer) Add(ctx context.Context, row Row) error {
	c := &w.columns
	c[0], c[1] = append(c[0], row.Sku), append(c[1], row.UV)
	c[2], c[3] = append(c[2], uint32(row.Extra)), append(c[3], uint32(row.Extra>>32))
	if len(c[0]) < blockRows {
		return nil
	}
	return w.Flush(ctx)
}

// Flush ends the block in hand.
func (w *Writer) Flush(ctx context.Context) error {
	skus := w.columns[0]
	if len(skus) == 0 {
		return nil
	}
	keys := db.Keys{First: skus[0], Last: skus[len(skus)-1]}
	data := packed.AppendAscending(packed.AppendCount(make([]byte, 0, 256+2*len(skus)), len(skus)), skus)
	for i, column := range w.columns {
		if i > 0 {
			data = packed.Append(data, column)
		}
		w.columns[i] = column[:0]
	}
	return w.to.Add(ctx, keys, data)
}

func (c *columns) decode(data []byte) error {
	in := packed.Reader{Rest: data}
	count := in.Count()
	c[0] = in.Ascending(c[0], count)
	for i := 1; i < len(c); i++ {
		c[i] = in.Column(c[i], count)
	}
	return in.Err
}

func (c *columns) row(i int) Row { return Row{c[0][i], c[1][i], uint64(c[2][i]) | uint64(c[3][i])<<32} }

// Read returns a whole table.
func Read(ctx context.Context, source db.Source, object db.Object) (Table, error) {
	reader, err := source.Open(ctx, db.AllKeys, object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	rows := 0
	for _, block := range reader.Blocks(object) {
		rows += min(blockRows, int(block.Last-block.First)+1)
	}
	table := make(Table, 0, rows)
	var c columns
	var data []byte
	for _, block := range reader.Blocks(object) {
		if data, err = reader.Read(block, data); err == nil {
			err = c.decode(data)
		}
		if err != nil {
			return nil, err
		}
		for i := range c[0] {
			table = append(table, c.row(i))
		}
	}
	return table, nil
}

// Pick returns, for each object, the rows of some skus, which must be in ascending order.
func Pick(ctx context.Context, source db.Source, objects []db.Object, skus []uint32) ([]Table, error) {
	tables := make([]Table, len(objects))
	if len(skus) == 0 {
		return tables, nil
	}
	reader, err := source.Open(ctx, db.Keys{First: skus[0], Last: skus[len(skus)-1]}, objects...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	var c columns
	var data []byte
	for t, object := range objects {
		for _, block := range reader.Blocks(object) {
			from, _ := slices.BinarySearch(skus, block.First)
			if from == len(skus) || skus[from] > block.Last {
				continue
			}
			if data, err = reader.Read(block, data); err == nil {
				err = c.decode(data)
			}
			if err != nil {
				return nil, err
			}
			for ; from < len(skus) && skus[from] <= block.Last; from++ {
				if i, ok := slices.BinarySearch(c[0], skus[from]); ok {
					tables[t] = append(tables[t], c.row(i))
				}
			}
		}
	}
	return tables, nil
}
