package embedded

import (
	"cmp"
	"context"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
)

// DropUnused takes out of the engine's dictionaries each sku and user that none of the partitions and figures holds,
// and returns how many. Reading what is left after a prune costs less than tracking each id's last use daily.
func (e *Engine) DropUnused(
	ctx context.Context, w *db.Writer, partitions, tables, links []db.Object,
) (forgotten int, err error) {
	reader, err := w.Open(ctx, db.AllKeys, slices.Concat(partitions, links)...)
	if err != nil {
		return 0, err
	}
	defer func() { _ = reader.Close() }()
	var skus, users codec.IDSet
	for _, object := range partitions {
		err := codec.EachPairGroup(ctx, reader, object, codec.UsersOnly, func(sku uint32, group codec.PairGroup) {
			skus.Add(sku)
			users.Add(group.Users...)
		})
		if err != nil {
			return 0, err
		}
	}
	for _, object := range links {
		err := codec.EachPairGroup(ctx, reader, object, codec.UsersOnly, func(anonymous uint32, group codec.PairGroup) {
			users.Add(anonymous)
			users.Add(group.Users...)
		})
		if err != nil {
			return 0, err
		}
	}
	// Figures are kept for long, but need reading only while some sku is unaccounted for.
	const tablesAtOnce = 64
	var decoder codec.FigureCodec
	var rows codec.Figures
	for some := range slices.Chunk(tables, tablesAtOnce) {
		if skus.Len() == e.Skus.Len() {
			break
		}
		err := db.EachBlock(ctx, w, db.AllKeys, some, func(_ int, _ db.Keys, data []byte) (err error) {
			rows, err = decoder.Decode(rows[:0], data)
			for _, row := range rows {
				skus.Add(row.Sku)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	forgotten = e.Skus.Len() - skus.Len() + e.Users.Len() - users.Len()
	return forgotten, cmp.Or(retain(ctx, w, &e.Skus, &skus), retain(ctx, w, &e.Users, &users))
}

func retain(ctx context.Context, w *db.Writer, d *codec.Dictionary, used *codec.IDSet) error {
	if used.Len() == d.Len() {
		return nil
	}
	return d.Retain(ctx, w, used.Has)
}
