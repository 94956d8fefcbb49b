package codec

import (
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/packed"
	"rolltop/rollup/internal/lists"
)

const idsPerMapBlock = 8 << 10

// WriteIDMap stores a list whose positions are ids.
func WriteIDMap(ctx context.Context, w *db.Writer, values []uint32) (db.Object, error) {
	out, first := w.NewObject(), uint32(0)
	for some := range slices.Chunk(values, idsPerMapBlock) {
		if err := out.Add(ctx, db.Keys{First: first, Last: first + uint32(len(some)) - 1},
			packed.Append(nil, some)); err != nil {
			return db.Object{}, err
		}
		first += idsPerMapBlock
	}
	return out.Finish(), nil
}

// ReadIDMap returns the whole list.
func ReadIDMap(ctx context.Context, source db.Source, object db.Object) ([]uint32, error) {
	reader, err := source.Open(ctx, db.AllKeys, object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	values := make([]uint32, 0, len(reader.Blocks(object))*idsPerMapBlock)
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

// PickIDMap returns the value of each of some ids.
func PickIDMap(ctx context.Context, source db.Source, object db.Object, ids []uint32) ([]uint32, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	wanted := make([]bool, slices.Max(ids)/idsPerMapBlock+1)
	for _, id := range ids {
		wanted[id/idsPerMapBlock] = true
	}
	values := make([][]uint32, len(wanted))
	err := db.EachBlock(ctx, source, db.Keys{First: slices.Min(ids), Last: slices.Max(ids)}, []db.Object{object},
		func(_ int, keys db.Keys, data []byte) error {
			in := packed.Reader{Rest: data}
			if n := keys.First / idsPerMapBlock; wanted[n] {
				values[n] = in.Column(nil, int(keys.Last-keys.First)+1)
			}
			return in.Err
		})
	if err != nil {
		return nil, err
	}
	return lists.Map(ids, func(id uint32) uint32 { return values[id/idsPerMapBlock][id%idsPerMapBlock] }), nil
}
