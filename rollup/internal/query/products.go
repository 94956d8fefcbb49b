package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
)

// productList reads the product list, which may be absent.
type productList struct {
	stored *catalog.Products
	source db.Source
	shell  model.Shell
	// pipeline is the one whose ids of skus the answers have.
	pipeline *catalog.Catalog
}

// productsOfState returns the list that goes with a state.
func productsOfState(s *store.State) (productList, error) {
	shared, err := s.Shared()
	if err != nil {
		return productList{}, err
	}
	return productList{shared.Products, s.Source, s.Shell.For(""), s.View.Catalog}, nil
}

func (l productList) hasNames() bool { return l.stored != nil && l.stored.Names != nil }

// Names returns the name of each sku, which is empty if the list has none.
func (l productList) Names(ctx context.Context, skus ...string) ([]string, error) {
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
	return productColumn{l, l.stored.Names}.Texts(ctx, values)
}

// Named returns the skus whose name contains a text in any case.
func (l productList) Named(ctx context.Context, text string) (*codec.IDSet, error) {
	if !l.hasNames() {
		return &codec.IDSet{}, nil
	}
	values, err := l.stored.Names.Values.Containing(ctx, l.source, text)
	if err != nil || len(values) == 0 {
		return &codec.IDSet{}, err
	}
	return productColumn{l, l.stored.Names}.skusWith(ctx, values...)
}

// productColumn is one of the list's columns. Its values have ids from 1 with no gap, and zero stands for no value.
type productColumn struct {
	list productList
	*catalog.ProductColumn
}

// Group finds a group column by its title, in any case.
func (l productList) Group(title string) (productColumn, error) {
	var titles []string
	if l.stored != nil {
		titles = lists.Map(l.stored.Groups, func(c *catalog.ProductColumn) string { return c.Title })
	}
	i := slices.Index(titles, title)
	if i < 0 {
		i = slices.IndexFunc(titles, func(other string) bool { return strings.EqualFold(other, title) })
	}
	if i < 0 {
		return productColumn{}, noGroupColumnError(l.shell, title, titles)
	}
	return productColumn{l, l.stored.Groups[i]}, nil
}

// Texts returns some values by their ids.
func (c productColumn) Texts(ctx context.Context, values []uint32) ([]string, error) {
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
func (c productColumn) ValuesOfSkus(ctx context.Context) ([]uint32, error) {
	products, err := store.ProductsOf(ctx, c.list.source, c.list.pipeline, c.list.stored)
	if err != nil {
		return nil, err
	}
	return codec.PickIDMap(ctx, c.list.source, c.BySku, products)
}

// Members returns the skus that have a value. The empty value is that of all those which have none.
func (c productColumn) Members(ctx context.Context, value string) (*codec.IDSet, error) {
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
func (c productColumn) noSuchValue(ctx context.Context, value string) error {
	const most = 12
	choices, err := c.Values.Containing(ctx, c.list.source, value)
	if err == nil && len(choices) == 0 {
		choices, err = c.Values.Containing(ctx, c.list.source, "")
	}
	if err != nil {
		return err
	}
	texts, err := c.Texts(ctx, choices[:min(most, len(choices))])
	return cmp.Or(err,
		model.Errorf(model.ErrNotFound, "no product has %s=%q; values are exact text, such as %s, and `%s` ranks them",
			c.Title, value, strings.Join(lists.Map(texts, strconv.Quote), ", "),
			c.list.shell.Command("top", "--by", c.Title)))
}

// skusWith takes values in ascending order.
func (c productColumn) skusWith(ctx context.Context, values ...uint32) (*codec.IDSet, error) {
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

// Products returns the product list with its first rows, in the order in which they were read. A zero limit is all.
func Products(ctx context.Context, source db.Source, stored *catalog.Products, limit int) (model.ProductList, error) {
	list := model.ProductList{Paths: []string{}, GroupColumns: []string{}, Rows: []model.Product{}}
	if stored == nil {
		return list, nil
	}
	list.Paths, list.At, list.Total = stored.Paths, stored.At.In(time.UTC), stored.Skus.Len()
	list.NameColumn = cmp.Or(stored.Names, &catalog.ProductColumn{}).Title
	list.GroupColumns = lists.Map(stored.Groups, func(c *catalog.ProductColumn) string { return c.Title })
	ids := make([]uint32, min(list.Total, cmp.Or(max(limit, 0), math.MaxInt)))
	for i := range ids {
		ids[i] = uint32(i + 1)
	}
	skus, err := stored.Skus.Names(ctx, source, ids)
	if err != nil {
		return list, err
	}
	list.Rows = lists.Map(skus, func(sku string) model.Product {
		return model.Product{Sku: sku, Groups: map[string]string{}}
	})
	for _, column := range stored.Columns() {
		values, err := codec.PickIDMap(ctx, source, column.BySku, ids)
		if err != nil {
			return list, err
		}
		texts, err := productColumn{productList{source: source}, column}.Texts(ctx, values)
		if err != nil {
			return list, err
		}
		for i, value := range texts {
			if column == stored.Names {
				list.Rows[i].Name = value
			} else {
				list.Rows[i].Groups[column.Title] = value
			}
		}
	}
	return list, nil
}

// noGroupColumnError names the product list's group columns.
func noGroupColumnError(sh model.Shell, title string, titles []string) error {
	load := sh.Command("products", "FILE", "--group-col", title)
	if len(titles) == 0 {
		return model.Errorf(model.ErrNotFound,
			"there is no group column %q, as no product list with groups has been read; `%s` reads one", title, load)
	}
	return model.Errorf(model.ErrNotFound,
		"the product list has no group column %q: use %s, or read it again with `%s`", title,
		strings.Join(titles, " or "), load)
}
