package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"rolltop/rollup"
	"rolltop/rollup/sheet"
)

func exportCommand(a *app) *cobra.Command {
	var q rollup.ExportQuery
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the table of UVs that a BI tool loads",
		Long: `Writes day, window, sku, name, uv and trust for every standing window, by default for the latest day and as CSV to standard output.
If --out ends in /, it writes all days as ds=YYYYMMDD/uv.parquet, and touches only those whose content changed.
Each file appears whole or not at all. Figures that are not exact are included, and labelled.`,
		Example: examples("rolltop export > uv.csv", "rolltop export --days 2026-01-01..latest --out january.parquet",
			"rolltop run --all && rolltop export --out reports/", "rolltop export --by category --out categories/ --format csv"),
		Args: takes(0, 0, ""),
	}
	days := cmd.Flags().String("days", "", "the `DAYS` to write")
	complete(cmd, "days", a.completeDays)
	by := a.byFlag(cmd, "write the groups of this `COL` of the product list in place of skus")
	cmd.Flags().StringVar(&q.Path, "out", "", "a .csv, .jsonl or .parquet file, or a folder's `PATH` that ends in /")
	choiceFlag(cmd, &q.Format, "format", "the kind of file, where --out does not say", rollup.ExportCSV, rollup.ExportJSONLines, rollup.ExportParquet)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if *days != "" {
			if q.Days, err = a.days(cmd.Context(), *days, lastBuilt); err != nil {
				return err
			}
		}
		if q.By = *by; q.Path == "" || q.Path == "-" {
			q.Path, q.To = "", a.stdout
		}
		if q.To != nil && q.Format == rollup.ExportParquet && a.interactive() {
			return usagef("Parquet is not for a terminal: give --out FILE.parquet")
		}
		done, err := a.pipeline().Export(cmd.Context(), q)
		if err != nil {
			return err
		}
		if len(done.Skipped) > 0 {
			a.warn("left out, as their figures are unbuilt or pruned: %s", sheet.DayList(done.Skipped).Shown)
		}
		if q.To != nil {
			return nil
		}
		return show(&a.printer, done, sheet.Sheet{}, func() page { return page{sentences(exportLines(q.Path, done)...)} })
	}
	return cmd
}

func exportLines(path string, done rollup.Exported) []string {
	lines := []string{fmt.Sprintf("%s: %s written, %d unchanged", path, english.Plural(len(done.Written), "day", ""), len(done.Unchanged))}
	if len(done.Removed) > 0 {
		lines = append(lines, "removed, as they have left the calendar: "+sheet.DayList(done.Removed).Shown)
	}
	if len(done.NotExact) > 0 {
		lines = append(lines, "labelled as not exact: "+sheet.DayList(done.NotExact).Shown)
	}
	return lines
}
