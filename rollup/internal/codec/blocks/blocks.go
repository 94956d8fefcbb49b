// Package blocks reads objects from start to end. It knows nothing of what is in them.
package blocks

import (
	"cmp"
	"context"

	"rolltop/db"
)

// Each reads the blocks of some objects that overlap keys, in order. visit gets the position of the block's
// object, and data that is valid only during the call.
func Each(ctx context.Context, source db.Source, keys db.Keys, objects []db.Object, visit func(object int, keys db.Keys, data []byte) error) error {
	reader, err := source.Open(ctx, keys, objects...)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	var data []byte
	for i, object := range objects {
		for _, block := range reader.Blocks(object) {
			if data, err = reader.Read(block, data); err != nil {
				return err
			}
			if err := cmp.Or(visit(i, block.Keys, data), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}
