package warehouse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec"
)

// namedRows is per-sku figures as the server gives them: by name, in any order.
type namedRows struct {
	names []string
	rows  codec.Figures
}

func (n *namedRows) add(sku string, uv, detail int64) {
	if uv > 0 {
		n.names, n.rows = append(n.names, sku), append(n.rows, codec.Figure{UV: uint32(uv), Detail: uint64(detail)})
	}
}

func (n *namedRows) table(ids []uint32) codec.Figures {
	for i := range n.rows {
		n.rows[i].Sku = ids[i]
	}
	slices.SortFunc(n.rows, func(a, b codec.Figure) int { return cmp.Compare(a.Sku, b.Sku) })
	return n.rows
}

// store writes the figures, and adds their new skus to the dictionary.
func (e *Engine) store(ctx context.Context, w *db.Writer, n namedRows) (db.Object, error) {
	var names codec.NameTable
	ids := make([]uint32, len(n.names))
	for i, name := range n.names {
		ids[i] = names.Add([]byte(name))
	}
	byNumber, err := e.Skus.Resolve(ctx, w, &names)
	if err != nil {
		return db.Object{}, err
	}
	for i, number := range ids {
		ids[i] = byNumber[number]
	}
	return codec.WriteFigures(ctx, w, n.table(ids))
}

// numbered gives the skus their ids, and adds none to the dictionary.
func (e *Engine) numbered(ctx context.Context, n namedRows) (codec.Figures, error) {
	ids, err := e.Skus.IDs(ctx, e.Source, n.names...)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id == codec.UnknownID {
			ids[i] = math.MaxUint32 - e.newSkus.Add([]byte(n.names[i]))
		}
	}
	return n.table(ids), nil
}

func (e *Engine) skuNames(ctx context.Context, ids []uint32) ([]string, error) {
	names := make([]string, len(ids))
	var known []uint32
	var places []int
	for i, id := range ids {
		if number := math.MaxUint32 - id; int64(number) < int64(e.newSkus.Len()) {
			names[i] = string(e.newSkus.Name(number))
		} else {
			known, places = append(known, id), append(places, i)
		}
	}
	stored, err := e.Skus.Names(ctx, e.Source, known)
	for i, name := range stored {
		names[places[i]] = name
	}
	return names, err
}
