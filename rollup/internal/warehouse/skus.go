package warehouse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"rolltop/db"
	"rolltop/rollup/internal/codec/dict"
	"rolltop/rollup/internal/codec/figures"
)

// namedRows is per-sku figures as the server gives them: by name, in any order.
type namedRows struct {
	names []string
	rows  figures.Table
}

func (n *namedRows) add(sku string, uv, extra int64) {
	if uv > 0 {
		n.names, n.rows = append(n.names, sku), append(n.rows, figures.Row{UV: uint32(uv), Detail: uint64(extra)})
	}
}

func (n *namedRows) table(ids []uint32) figures.Table {
	for i := range n.rows {
		n.rows[i].Sku = ids[i]
	}
	slices.SortFunc(n.rows, func(a, b figures.Row) int { return cmp.Compare(a.Sku, b.Sku) })
	return n.rows
}

// store writes the figures, and adds their new skus to the dictionary.
func (e *Engine) store(ctx context.Context, w *db.Writer, n namedRows) (db.Object, error) {
	var names dict.Table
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
	return figures.Write(ctx, w, n.table(ids))
}

// strangers are the skus that a count met and the dictionary lacks. A reader cannot add them, so they get ids
// from the top down, which hold for all of one engine's counts.
type strangers struct{ names dict.Table }

func (s *strangers) id(name string) uint32 { return math.MaxUint32 - s.names.Add([]byte(name)) }

func (s *strangers) name(id uint32) (name string, ok bool) {
	if number := math.MaxUint32 - id; int64(number) < int64(s.names.Len()) {
		return string(s.names.Name(number)), true
	}
	return "", false
}

func (e *Engine) numbered(ctx context.Context, n namedRows) (figures.Table, error) {
	ids, err := e.Skus.IDs(ctx, e.Source, n.names...)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id == dict.Unknown {
			ids[i] = e.strangers.id(n.names[i])
		}
	}
	return n.table(ids), nil
}

func (e *Engine) skuNames(ctx context.Context, ids []uint32) ([]string, error) {
	names := make([]string, len(ids))
	var known []uint32
	var places []int
	for i, id := range ids {
		var stranger bool
		if names[i], stranger = e.strangers.name(id); !stranger {
			known, places = append(known, id), append(places, i)
		}
	}
	stored, err := e.Skus.Names(ctx, e.Source, known)
	for i, name := range stored {
		names[places[i]] = name
	}
	return names, err
}
