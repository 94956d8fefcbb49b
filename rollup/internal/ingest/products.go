package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// longestValue bounds a name or a group, in bytes. A longer name is cut, and a longer group is refused, as cutting
// could join two.
const longestValue = 1024

var usualNames = []string{
	"productname", "itemname", "skuname", "producttitle", "itemtitle", "name", "title", "description",
}

// LoadProducts reads a product list and makes it the store's. Any fault leaves the earlier list as it was.
func LoadProducts(ctx context.Context, tx *store.Tx, r model.Products) error {
	if r.Undo {
		clearProducts(tx)
		return nil
	}
	options := readOptions(model.Input{}.With(r.Input))
	listing := source.List(ctx, r.Paths, r.Stdin, nil)
	if len(listing.Failures) > 0 {
		return model.Errorf(model.ErrNotFound, "%w", listing.Failures[0])
	}
	l := &productLoader{
		Products: r, skuColumn: options.SkuColumn, ids: logfile.NewIDs(options.Nulls),
		columns: make([]valueTally, 1+len(r.GroupColumns)),
	}
	for i, file := range listing.Files {
		tx.Report(model.Progress{Op: tx.Op(), Path: file.Path, Done: int64(i), Total: int64(len(listing.Files))})
		if err := logfile.ReadTable(ctx, file, options, l.choose, l.add); err != nil {
			return cmp.Or(ctx.Err(), model.Errorf(errUnreadable, "%w; the product list is as it was", err))
		}
	}
	if l.skus.Len() == 0 {
		return model.Errorf(errUnreadable, "%s has no row with a sku; the product list is as it was",
			strings.Join(r.Paths, ", "))
	}
	for _, group := range l.columns[1:] {
		if err := group.checkIsOfProducts(); err != nil {
			return err
		}
	}
	stored, err := l.store(ctx, tx.Writer)
	if err != nil {
		return err
	}
	for _, path := range r.Paths {
		absolute, _ := source.Absolute(path)
		stored.Paths = append(stored.Paths, cmp.Or(absolute, path))
	}
	stored.At = tx.Now()
	tx.Shared.Apply(catalog.SetProducts{Products: stored})
	tx.Journal.Note(productsReadNote(stored))
	tx.Journal.SummariseByNotes()
	return linkEveryPipeline(ctx, tx)
}

func linkEveryPipeline(ctx context.Context, tx *store.Tx) error {
	pipelines, err := tx.EveryPipeline(ctx)
	for i := 0; i < len(pipelines) && err == nil; i++ {
		err = cmp.Or(store.LinkProducts(ctx, pipelines[i]), noteUnlisted(ctx, pipelines[i]))
	}
	return err
}

// noteUnlisted tells of a pipeline's skus that the list lacks, which is how one that spells them otherwise shows.
func noteUnlisted(ctx context.Context, p *store.Pipeline) error {
	bySku, err := store.ProductsOf(ctx, p.Tx.Writer, p.Catalog(), p.Tx.Shared.Products)
	skus := p.Catalog().Skus.Len()
	if unlisted := skus - len(
		slices.DeleteFunc(bySku, func(product uint32) bool { return product == 0 })); unlisted > 0 {
		p.Tx.Journal.Notef("it lacks %s of the %s of pipeline %s", humanize.Comma(int64(unlisted)),
			text.Count(skus, "sku"), p.Name)
	}
	return err
}

var errUnreadable = errors.New("unreadable product list")

// clearProducts takes the product list away.
func clearProducts(tx *store.Tx) {
	if tx.Shared.Products != nil {
		tx.Shared.Apply(catalog.SetProducts{})
		tx.Journal.Note("the store has no product list now")
		tx.Journal.SummariseByNotes()
	}
}

type productLoader struct {
	model.Products
	skuColumn string
	ids       *logfile.IDs
	skus      codec.NameTable
	// columns holds the names, and then each group.
	columns []valueTally
}

// valueTally counts how often each sku has each value in one column.
type valueTally struct {
	title  string
	values codec.NameTable
	// first is by sku. Most skus have one value, and only the others need the map.
	first  []votes
	others map[[2]uint32]uint32
}

type votes struct{ value, count uint32 }

func (l *productLoader) choose(c logfile.Columns) ([]int, error) {
	sku, err := c.Sku(l.skuColumn)
	if id := c.Like("id"); err != nil && l.skuColumn == "" && id >= 0 { // as product feeds have it
		sku, err = id, nil
	}
	picked := []int{sku, c.Like(usualNames...)}
	if err == nil && l.NameColumn != "" {
		picked[1], err = c.Named(l.NameColumn, "--name-col")
	}
	for i := 0; i < len(l.GroupColumns) && err == nil; i++ {
		var group int
		group, err = c.Named(l.GroupColumns[i], "--group-col")
		picked = append(picked, group)
	}
	if err != nil {
		return nil, err
	}
	if len(picked) == 2 && picked[1] < 0 {
		return nil, fmt.Errorf("none of the columns %s is a usual one for a name: give --name-col or --group-col",
			strings.Join(c.Names(), ", "))
	}
	for i, column := range picked[1:] {
		if column >= 0 && len(l.columns[i].first) == 0 {
			l.columns[i].title = strings.TrimSpace(c.Names()[column])
		}
	}
	return picked, nil
}

func (l *productLoader) add(line int64, cells [][]byte) error {
	id, err := l.ids.Tidy(cells[0])
	if err != nil {
		return fmt.Errorf("line %d: the sku %w", line, err)
	}
	if len(id) == 0 {
		return nil
	}
	sku := l.skus.Add(id)
	for i, cell := range cells[1:] {
		value := bytes.TrimSpace(cell)
		if tidy, err := l.ids.Tidy(value); err == nil && len(tidy) == 0 {
			continue
		}
		if len(value) > longestValue && i > 0 {
			return fmt.Errorf("line %d: the value of %s is longer than %d bytes, which no group can be", line,
				l.columns[i].title, longestValue)
		}
		if len(value) > longestValue {
			value = bytes.ToValidUTF8(value[:longestValue], nil)
		}
		l.columns[i].add(sku, value)
	}
	return nil
}

func (t *valueTally) add(sku uint32, text []byte) {
	t.first = append(t.first, make([]votes, max(0, int(sku)+1-len(t.first)))...)
	value, first := t.values.Add(text), &t.first[sku]
	if first.count == 0 || first.value == value {
		*first = votes{value, first.count + 1}
		return
	}
	if t.others == nil {
		t.others = map[[2]uint32]uint32{}
	}
	t.others[[2]uint32{sku, value}]++
}

// commonest gives each sku's value. A tie goes to the bytewise first, so that the order of rows does not matter.
func (t *valueTally) commonest() []votes {
	best := slices.Clone(t.first)
	for key, count := range t.others {
		held, value := &best[key[0]], key[1]
		if count > held.count ||
			count == held.count && bytes.Compare(t.values.Name(value), t.values.Name(held.value)) < 0 {
			*held = votes{value, count}
		}
	}
	return best
}

func (l *productLoader) store(ctx context.Context, w *db.Writer) (*catalog.Products, error) {
	stored := &catalog.Products{}
	if _, err := stored.Skus.Resolve(ctx, w, &l.skus); err != nil {
		return nil, err
	}
	for i := range l.columns {
		t := &l.columns[i]
		if t.title == "" {
			continue
		}
		// A new dictionary numbers its names from 1 in the table's order.
		var used codec.NameTable
		bySku := make([]uint32, l.skus.Len()+1)
		for sku, best := range t.commonest() {
			if best.count > 0 {
				text := t.values.Name(best.value)
				bySku[sku+1] = used.Add(text) + 1
				stored.Fingerprint += codec.FingerprintOf(uint64(
					codec.FingerprintOf(codec.HashName(l.skus.Name(uint32(sku)))+uint64(i))) + codec.HashName(text))
			}
		}
		column := &catalog.ProductColumn{Title: t.title}
		_, err := column.Values.Resolve(ctx, w, &used)
		if err == nil {
			column.BySku, err = codec.WriteIDMap(ctx, w, bySku)
		}
		if err != nil {
			return nil, err
		}
		if i == 0 {
			stored.Names = column
		} else {
			stored.Groups = append(stored.Groups, column)
		}
	}
	return stored, nil
}

// checkIsOfProducts refuses a column that describes visits, such as a country. A few skus with several values are
// only products that changed their group.
func (t *valueTally) checkIsOfProducts() error {
	mixedRows := map[uint32]int64{}
	var rows, mixed int64
	for key, count := range t.others {
		mixedRows[key[0]] += int64(count)
	}
	for sku, first := range t.first {
		others := mixedRows[uint32(sku)]
		if rows += int64(first.count) + others; others > 0 {
			mixed += int64(first.count) + others
		}
	}
	if 10*mixed <= rows || len(mixedRows) == 1 && len(t.first) > 1 {
		return nil
	}
	return model.Errorf(errUnreadable, "%s is no group of products, as %s of %s have several values in it; "+
		"give a column that has one value for each sku, or count one value's visits in a pipeline with "+
		"--where %s=VALUE",
		t.title, humanize.Comma(int64(len(mixedRows))), text.Count(len(t.first), "sku"), t.title)
}

// productsReadNote says what a product list holds.
func productsReadNote(products *catalog.Products) string {
	parts := []string{text.Count(products.Skus.Len(), "product")}
	if products.Names != nil {
		parts = append(parts, "named by "+products.Names.Title)
	}
	for _, group := range products.Groups {
		parts = append(parts, "in "+text.Count(group.Values.Len(), "group")+" by "+group.Title)
	}
	return strings.Join(parts, ", ")
}
