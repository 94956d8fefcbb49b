package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
)

func productsCommand(a *app) *cobra.Command {
	var op model.Products
	var limit int
	cmd := &cobra.Command{
		Use:   "products [PATH...]",
		Short: "Give skus their names and groups, or show those",
		Long: `Replaces the product list, which all pipelines share. It reads any log format, so a log with a
column of names serves. A sku that has several values gets its commonest. The list applies to all
history, and makes nothing stale. With no path, shows the list.`,
		Example: examples("rolltop products catalogue.csv --group-col category --group-col brand",
			"rolltop products logs/ --name-col Description", "rolltop products"),
	}
	set := cmd.Flags()
	set.StringVar(&op.NameColumn, "name-col", "",
		"the `COLUMN` of names (default a usual one, such as name, title or description)")
	set.StringArrayVar(&op.GroupColumns, "group-col", nil, "a `COLUMN` to group skus by; may be repeated")
	op.Input = settingFlags(cmd, model.SettingsNamed("sku-col", "no-header", "delimiter", "encoding")...)
	set.BoolVar(&op.Undo, "undo", false, "take the product list away")
	limitFlag(cmd, &limit, 20)
	dryRun := dryRunFlag(cmd)
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) > 0 || op.Undo || op.NameColumn != "" || len(op.GroupColumns) > 0 {
			op.Paths, op.Stdin = paths, a.stdin
			return a.planOrDo(cmd.Context(), op, *dryRun)
		}
		list, err := a.store().Products(cmd.Context(), limit)
		if err != nil {
			return err
		}
		about := "The store has no product list; `rolltop products FILE` reads one."
		if list.Total > 0 {
			about = fmt.Sprintf("%s, read from %s at %s UTC", shownOf(len(list.Rows), list.Total, "product"),
				strings.Join(list.Paths, ", "), sheet.Moment(list.At).Shown)
		}
		return showTable(&a.printer, list, sheet.Products(list), about)
	}
	return cmd
}
