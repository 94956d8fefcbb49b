package wording

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// ProductsCleared is the note of a job that took the product list away.
const ProductsCleared = "the store has no product list now"

// ProductsRead says what a product list holds.
func ProductsRead(products *catalog.Products) string {
	parts := []string{Count(products.Skus.Len(), "product")}
	if products.Names != nil {
		parts = append(parts, "named by "+products.Names.Title)
	}
	for _, group := range products.Groups {
		parts = append(parts, "in "+Count(group.Values.Len(), "group")+" by "+group.Title)
	}
	return strings.Join(parts, ", ")
}

// Unlisted says how many of a pipeline's skus a product list lacks.
func Unlisted(pipeline string, unlisted, all int) string {
	return fmt.Sprintf("it lacks %s of the %s of pipeline %s", humanize.Comma(int64(unlisted)), Count(all, "sku"), pipeline)
}

// NoProductColumns refuses a product list that would give its skus nothing.
func NoProductColumns(columns []string) error {
	return fmt.Errorf("none of the columns %s is a usual one for a name: give --name-col or --group-col", strings.Join(columns, ", "))
}

// NoGroupColumn names the product list's group columns.
func NoGroupColumn(sh Shell, title string, titles []string) error {
	load := sh.Command("products", "FILE", "--group-col", title)
	if len(titles) == 0 {
		return model.Errorf(model.ErrNotFound, "there is no group column %q, as no product list with groups has been read; `%s` reads one", title, load)
	}
	return model.Errorf(model.ErrNotFound, "the product list has no group column %q: use %s, or read it again with `%s`", title, strings.Join(titles, " or "), load)
}

// NoGroup names some of a column's values.
func NoGroup(sh Shell, title, value string, choices []string) error {
	return model.Errorf(model.ErrNotFound, "no product has %s=%q; values are exact text, such as %s, and `%s` ranks them",
		title, value, strings.Join(lists.Map(choices, strconv.Quote), ", "), sh.Command("top", "--by", title))
}

// NoChange says why a ranking cannot be sorted by change.
func NoChange(sh Shell, day model.Day) error {
	return model.Errorf(model.ErrNotBuilt, "%s cannot be compared with the day before, which is pruned, unbuilt or built from other rows; `%s` builds what it can", day, sh.Command("run"))
}

// ReloadProducts is the command that brings back a product list which was lost.
func ReloadProducts(sh Shell, products *catalog.Products) string {
	words := append(Flags{"products"}, products.Paths...)
	if products.Names != nil {
		words.Text("--name-col", products.Names.Title)
	}
	for _, group := range products.Groups {
		words.Text("--group-col", group.Title)
	}
	return sh.Command(words...)
}
