// Package products keeps the store's product list, which gives skus their names and groups. It knows nothing of visits.
package products

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
)

// List reads the product list, which may be absent.
type List struct {
	stored *catalog.Products
	source db.Source
	shell  wording.Shell
	// pipeline is the one whose ids of skus the answers have.
	pipeline *catalog.Catalog
}

// Of returns the list that goes with a state.
func Of(s *txn.State) (List, error) {
	shared, err := s.Shared()
	if err != nil {
		return List{}, err
	}
	return List{shared.Products, s.Source, s.Shell.For(""), s.View.Catalog}, nil
}

func (l List) hasNames() bool { return l.stored != nil && l.stored.Names != nil }

// Names returns the name of each sku, which is empty if the list has none.
func (l List) Names(ctx context.Context, skus ...string) ([]string, error) {
	if !l.hasNames() {
		return make([]string, len(skus)), nil
	}
	products, err := l.stored.Skus.IDs(ctx, l.source, skus...)
	if err != nil {
		return nil, err
	}
	values, err := codec.PickIDMap(ctx, l.source, l.stored.Names.BySku, products)
	if err != nil {
		return nil, err
	}
	return Column{l, l.stored.Names}.Texts(ctx, values)
}

// Named returns the skus whose name contains a text in any case.
func (l List) Named(ctx context.Context, text string) (*codec.IDSet, error) {
	if !l.hasNames() {
		return &codec.IDSet{}, nil
	}
	values, err := l.stored.Names.Values.Containing(ctx, l.source, text)
	if err != nil || len(values) == 0 {
		return &codec.IDSet{}, err
	}
	return Column{l, l.stored.Names}.skusWith(ctx, values...)
}

// Column is one of the list's columns. Its values have ids from 1 with no gap, and zero stands for no value.
type Column struct {
	list List
	*catalog.ProductColumn
}

// Group finds a group column by its title, in any case.
func (l List) Group(title string) (Column, error) {
	var titles []string
	if l.stored != nil {
		titles = lists.Map(l.stored.Groups, func(c *catalog.ProductColumn) string { return c.Title })
	}
	i := slices.Index(titles, title)
	if i < 0 {
		i = slices.IndexFunc(titles, func(other string) bool { return strings.EqualFold(other, title) })
	}
	if i < 0 {
		return Column{}, wording.NoGroupColumn(l.shell, title, titles)
	}
	return Column{l, l.stored.Groups[i]}, nil
}

// Texts returns some values by their ids.
func (c Column) Texts(ctx context.Context, values []uint32) ([]string, error) {
	found, err := c.Values.Names(ctx, c.list.source, lists.Filter(values, func(id uint32) bool { return id != 0 }))
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(values))
	for i, id := range values {
		if id != 0 {
			texts[i], found = found[0], found[1:]
		}
	}
	return texts, nil
}

// ValuesOfSkus returns the id of each sku's value, at the sku's id.
func (c Column) ValuesOfSkus(ctx context.Context) ([]uint32, error) {
	products, err := productsOf(ctx, c.list.source, c.list.pipeline, c.list.stored)
	if err != nil {
		return nil, err
	}
	return codec.PickIDMap(ctx, c.list.source, c.BySku, products)
}

// Members returns the skus that have a value. The empty value is that of all those which have none.
func (c Column) Members(ctx context.Context, value string) (*codec.IDSet, error) {
	ids, err := c.Values.IDs(ctx, c.list.source, value)
	if err != nil {
		return nil, err
	}
	if ids[0] == codec.UnknownID && value != "" {
		return nil, c.noSuchValue(ctx, value)
	}
	return c.skusWith(ctx, ids[0])
}

// noSuchValue offers the values that are like the one asked for, or else the first few.
func (c Column) noSuchValue(ctx context.Context, value string) error {
	const most = 12
	choices, err := c.Values.Containing(ctx, c.list.source, value)
	if err == nil && len(choices) == 0 {
		choices, err = c.Values.Containing(ctx, c.list.source, "")
	}
	if err != nil {
		return err
	}
	texts, err := c.Texts(ctx, choices[:min(most, len(choices))])
	return cmp.Or(err, wording.NoGroup(c.list.shell, c.Title, value, texts))
}

// skusWith takes values in ascending order.
func (c Column) skusWith(ctx context.Context, values ...uint32) (*codec.IDSet, error) {
	bySku, err := c.ValuesOfSkus(ctx)
	var wanted, skus codec.IDSet
	wanted.Add(values...)
	found := bySku[:0]
	for sku, value := range bySku {
		if wanted.Has(value) {
			found = append(found, uint32(sku))
		}
	}
	skus.Add(found...)
	return &skus, err
}

// Product is one row of the list. Groups has a value for each group column.
type Product struct {
	Sku, Name string
	Groups    []string
}

// First returns the products in the order in which they were read. A zero limit is all.
func First(ctx context.Context, source db.Source, stored *catalog.Products, limit int) ([]Product, error) {
	l := List{stored: stored, source: source}
	ids := make([]uint32, min(stored.Skus.Len(), cmp.Or(limit, math.MaxInt)))
	for i := range ids {
		ids[i] = uint32(i + 1)
	}
	skus, err := stored.Skus.Names(ctx, source, ids)
	if err != nil {
		return nil, err
	}
	rows := lists.Map(skus, func(sku string) Product { return Product{Sku: sku} })
	for _, column := range stored.Columns() {
		values, err := codec.PickIDMap(ctx, source, column.BySku, ids)
		if err != nil {
			return nil, err
		}
		texts, err := Column{l, column}.Texts(ctx, values)
		if err != nil {
			return nil, err
		}
		for i, text := range texts {
			if column == stored.Names {
				rows[i].Name = text
			} else {
				rows[i].Groups = append(rows[i].Groups, text)
			}
		}
	}
	return rows, nil
}
