package rollup

import (
	"cmp"
	"context"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/products"
	"rolltop/rollup/internal/txn"
)

// ProductList is the names and groups of skus, which all of a store's pipelines share. [OpProducts] replaces it.
type ProductList struct {
	// Paths are where it was read from. They are empty if the store has no list.
	Paths        []string  `json:"paths"`
	At           time.Time `json:"read_at,omitzero"`
	NameColumn   string    `json:"name_col"`
	GroupColumns []string  `json:"group_cols"`
	// Total counts the products, whatever the limit.
	Total int       `json:"total"`
	Rows  []Product `json:"rows"`
}

// Product is a row of a [ProductList]. Groups has its value in each group column.
type Product struct {
	Sku    string            `json:"sku"`
	Name   string            `json:"name"`
	Groups map[string]string `json:"groups"`
}

// Products returns the product list with its first rows. A zero limit is all.
func (s *Store) Products(ctx context.Context, limit int) (list ProductList, err error) {
	err = s.txn.Consistently(ctx, catalog.SharedName, func(snapshot db.Snapshot) error {
		list = ProductList{Paths: []string{}, GroupColumns: []string{}, Rows: []Product{}}
		shared, err := catalog.DecodeShared(snapshot.Record)
		if err != nil || shared.Products == nil {
			return err
		}
		stored := shared.Products
		list.Paths, list.At, list.Total = stored.Paths, stored.At.In(time.UTC), stored.Skus.Len()
		list.NameColumn = cmp.Or(stored.Names, &catalog.ProductColumn{}).Title
		list.GroupColumns = lists.Map(stored.Groups, func(c *catalog.ProductColumn) string { return c.Title })
		rows, err := products.First(ctx, s.txn.DB, stored, max(0, limit))
		list.Rows = lists.Map(rows, func(row products.Product) Product {
			product := Product{row.Sku, row.Name, map[string]string{}}
			for i, value := range row.Groups {
				product.Groups[list.GroupColumns[i]] = value
			}
			return product
		})
		return err
	})
	return list, s.public(err)
}

func replaceProducts(ctx context.Context, tx *txn.Tx, _ string, j Job) error {
	if j.Undo {
		products.Clear(tx)
		return nil
	}
	in := j.givenInput()
	return products.Replace(ctx, tx, products.Request{
		Paths: j.Paths, Stdin: j.Stdin, NameColumn: j.NameColumn, GroupColumns: j.GroupColumns,
		Options: logfile.Options{SkuColumn: in.SkuColumn, NoHeader: in.NoHeader, Delimiter: in.Delimiter, Encoding: in.Encoding, Nulls: in.Nulls},
	})
}
