package embedded

import (
	"context"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/dict"
	"rolltop/rollup/internal/figures"
	"rolltop/rollup/internal/pairs"
)

// ForgetUnused drops from the dictionaries each sku and user that no partition or figure holds any more,
// and returns how many. Reading what is left after a prune costs less than tracking each id's last use daily.
func ForgetUnused(ctx context.Context, w *db.Writer, c *catalog.Catalog) (forgotten int, err error) {
	var partitions, tables []db.Object
	for _, delivery := range c.Deliveries {
		for _, piece := range delivery.Pieces {
			partitions = append(partitions, piece.Runs...)
		}
	}
	for _, day := range c.Days {
		if day.Daily != nil {
			partitions, tables = append(partitions, day.Daily.Pairs), append(tables, day.Daily.Figures)
		}
		if day.Rolling != nil {
			partitions, tables = append(partitions, day.Rolling.Pairs), append(tables, day.Rolling.Figures)
		}
	}

	var skus, users usedIDs
	for _, object := range partitions {
		reader, err := w.Open(ctx, db.AllKeys, object)
		if err != nil {
			return 0, err
		}
		err = pairs.NewScanner(reader, []db.Object{object}, pairs.UsersOnly).Scan(ctx, db.AllKeys, func(sku uint32, runs []pairs.Run) error {
			skus.mark(sku)
			users.mark(runs[0].Users...)
			return nil
		})
		if _ = reader.Close(); err != nil {
			return 0, err
		}
	}
	// Figures are kept for long, but need reading only while some sku is unaccounted for.
	for i := 0; i < len(tables) && skus.count < c.Skus.Len(); i++ {
		table, err := figures.Read(ctx, w, tables[i])
		if err != nil {
			return 0, err
		}
		for _, row := range table {
			skus.mark(row.Sku)
		}
	}
	forgotten = c.Skus.Len() - skus.count + c.Users.Len() - users.count
	if err := skus.retainIn(ctx, w, &c.Skus); err != nil {
		return 0, err
	}
	return forgotten, users.retainIn(ctx, w, &c.Users)
}

type usedIDs struct {
	set   idSet
	count int
}

func (u *usedIDs) mark(ids ...uint32) { u.count += len(ids) - u.set.add(ids...) }

func (u *usedIDs) retainIn(ctx context.Context, w *db.Writer, d *dict.Dictionary) error {
	if u.count == d.Len() {
		return nil
	}
	return d.Retain(ctx, w, u.set.has)
}
