package figures

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/packed"
)

// BlockRows is small so that following one sku through hundreds of days unpacks little else.
const BlockRows = 4096

// Codec packs and unpacks blocks. It holds skus, UVs, and the low and high halves of Detail.
type Codec [4][]uint32

// Encode packs up to [BlockRows] rows.
func (c *Codec) Encode(rows Table) []byte {
	for i := range c {
		c[i] = slices.Grow(c[i][:0], len(rows))[:len(rows)]
	}
	skus, uvs, low, high := c[0], c[1], c[2], c[3]
	for i, row := range rows {
		skus[i], uvs[i], low[i], high[i] = row.Sku, row.UV, uint32(row.Detail), uint32(row.Detail>>32)
	}
	data := packed.AppendAscending(packed.AppendCount(make([]byte, 0, 256+2*len(rows)), len(rows)), skus)
	for _, column := range c[1:] {
		data = packed.Append(data, column)
	}
	return data
}

func (c *Codec) unpack(data []byte) error {
	in := packed.Reader{Rest: data}
	count := in.Count()
	c[0] = in.Ascending(c[0], count)
	for i := 1; i < len(c); i++ {
		c[i] = in.Column(c[i], count)
	}
	return in.Err
}

func (c *Codec) row(i int) Row { return Row{c[0][i], c[1][i], uint64(c[2][i]) | uint64(c[3][i])<<32} }

// Decode adds a block's rows to a table.
func (c *Codec) Decode(table Table, data []byte) (Table, error) {
	if err := c.unpack(data); err != nil {
		return nil, err
	}
	skus := c[0]
	uvs, low, high := c[1][:len(skus)], c[2][:len(skus)], c[3][:len(skus)]
	table = slices.Grow(table, len(skus))
	rows := table[len(table):][:len(skus)]
	for i, sku := range skus {
		rows[i] = Row{sku, uvs[i], uint64(low[i]) | uint64(high[i])<<32}
	}
	return table[:len(table)+len(skus)], nil
}

// Writer adds rows, in ascending order of sku, to an object. Several may share one, each with its own range of skus.
type Writer struct {
	to    *db.Builder
	codec *Codec
	rows  Table
}

// NewWriter returns a Writer that must be flushed. The writers of one goroutine may share a codec.
func NewWriter(to *db.Builder, codec *Codec) *Writer { return &Writer{to: to, codec: codec} }

// Add appends a row.
func (w *Writer) Add(ctx context.Context, row Row) error {
	w.rows = append(w.rows, row)
	if len(w.rows) < BlockRows {
		return nil
	}
	return w.Flush(ctx)
}

// Flush ends the block in hand.
func (w *Writer) Flush(ctx context.Context) error {
	rows := w.rows
	if len(rows) == 0 {
		return nil
	}
	w.rows = rows[:0]
	return w.to.Add(ctx, db.Keys{First: rows[0].Sku, Last: rows[len(rows)-1].Sku}, w.codec.Encode(rows))
}

// Write stores a whole table.
func Write(ctx context.Context, w *db.Writer, table Table) (db.Object, error) {
	out, codec := w.NewObject(), &Codec{}
	for rows := range slices.Chunk(table, BlockRows) {
		if err := (&Writer{out, codec, rows}).Flush(ctx); err != nil {
			return db.Object{}, err
		}
	}
	return out.Finish(), nil
}

// Read returns a whole table.
func Read(ctx context.Context, source db.Source, object db.Object) (Table, error) {
	reader, err := source.Open(ctx, db.AllKeys, object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	return ReadOpened(reader, object)
}

// ReadOpened is [Read] for a caller that has opened many tables at once.
func ReadOpened(reader *db.Reader, object db.Object) (table Table, err error) {
	rows := 0
	for _, block := range reader.Blocks(object) {
		rows += min(BlockRows, int(block.Last-block.First)+1)
	}
	table = make(Table, 0, rows)
	var c Codec
	var data []byte
	for _, block := range reader.Blocks(object) {
		if data, err = reader.Read(block, data); err == nil {
			table, err = c.Decode(table, data)
		}
		if err != nil {
			return nil, err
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
	var c Codec
	var data []byte
	for t, object := range objects {
		for _, block := range reader.Blocks(object) {
			from, _ := slices.BinarySearch(skus, block.First)
			if from == len(skus) || skus[from] > block.Last {
				continue
			}
			if data, err = reader.Read(block, data); err == nil {
				err = c.unpack(data)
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
