// Package idmap stores one id for each id of a dictionary that has no gaps. It knows nothing of what either names.
package idmap

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/blocks"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/lists"
)

const blockIDs = 8 << 10

// Write stores a list whose positions are ids.
func Write(ctx context.Context, w *db.Writer, values []uint32) (db.Object, error) {
	out, first := w.NewObject(), uint32(0)
	for some := range slices.Chunk(values, blockIDs) {
		if err := out.Add(ctx, db.Keys{First: first, Last: first + uint32(len(some)) - 1}, packed.Append(nil, some)); err != nil {
			return db.Object{}, err
		}
		first += blockIDs
	}
	return out.Finish(), nil
}

// Read returns the whole list.
func Read(ctx context.Context, source db.Source, object db.Object) ([]uint32, error) {
	reader, err := source.Open(ctx, db.AllKeys, object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	values := make([]uint32, 0, len(reader.Blocks(object))*blockIDs)
	var data []byte
	var some []uint32
	for _, block := range reader.Blocks(object) {
		if data, err = reader.Read(block, data); err != nil {
			return nil, err
		}
		in := packed.Reader{Rest: data}
		if some = in.Column(some, int(block.Last-block.First)+1); in.Err != nil {
			return nil, in.Err
		}
		values = append(values, some...)
	}
	return values, nil
}

// Pick returns the value of each of some ids.
func Pick(ctx context.Context, source db.Source, object db.Object, ids []uint32) ([]uint32, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	wanted := make([]bool, slices.Max(ids)/blockIDs+1)
	for _, id := range ids {
		wanted[id/blockIDs] = true
	}
	values := make([][]uint32, len(wanted))
	err := blocks.Each(ctx, source, db.Keys{First: slices.Min(ids), Last: slices.Max(ids)}, []db.Object{object}, func(_ int, keys db.Keys, data []byte) error {
		in := packed.Reader{Rest: data}
		if n := keys.First / blockIDs; wanted[n] {
			values[n] = in.Column(nil, int(keys.Last-keys.First)+1)
		}
		return in.Err
	})
	if err != nil {
		return nil, err
	}
	return lists.Map(ids, func(id uint32) uint32 { return values[id/blockIDs][id%blockIDs] }), nil
}
