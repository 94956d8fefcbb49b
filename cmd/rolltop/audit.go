package main

import (
	"github.com/spf13/cobra"

	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
)

func auditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [FILE]",
		Short: "Compare another system's UVs with ours, and name its mistake",
		Long: `FILE is a table of sku and UV in any log format, and only the skus that it lists are compared. Exits
3 if any differs. With no FILE, compares the nd of a watched pipeline with a recount on the cluster,
which settles the trust of its figures. The table shows the widest gaps, and JSON and CSV all of
them.`,
		Example: examples("rolltop audit their_uv.csv",
			"rolltop audit report.parquet --day 2026-01-23 --window 7 --uv-col ipv_uv_7d",
			"rolltop audit --day 2026-01-23"),
		Args: takes(0, 1, ""),
	}
	var day dayWord
	var q model.AuditQuery
	a.dayFlag(cmd, &day, "the window's last day (default latest)")
	windowFlag(cmd, &q.Window, "the days that FILE should look back over (default the pipeline's)")
	cmd.Flags().StringVar(&q.SkuColumn, "sku-col", "", "the `COLUMN` of FILE that has the sku")
	cmd.Flags().StringVar(&q.UVColumn, "uv-col", "", "the `COLUMN` of FILE that has the UV")
	dryRun := cmd.Flags().Bool("dry-run", false, "with no FILE, do not store the outcome")
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 && (q.Window != 0 || q.SkuColumn != "" || q.UVColumn != "") {
			return usagef("--window, --sku-col and --uv-col describe a FILE, so give one; " +
				"`rolltop config` describes watched tables")
		}
		if q.Day, err = a.day(cmd.Context(), day, lastBuilt); err != nil {
			return err
		}
		var found model.Audit
		if len(args) == 0 {
			var result model.Result
			if result, _, err = a.perform(cmd.Context(), a.pipeline(), model.AuditTables{Day: q.Day},
				*dryRun); err == nil {
				found = *result.Audit
			}
		} else {
			q.Path, q.Stdin = args[0], a.stdin
			found, err = a.pipeline().AuditFile(cmd.Context(), q)
		}
		if err != nil {
			return err
		}
		if err := a.showAudit(found); err != nil || found.Agrees {
			return err
		}
		return errUnhealthy
	}
	return cmd
}

func auditSheet(rows []model.AuditRow) sheet.Sheet {
	type row = model.AuditRow
	return sheet.Of(rows,
		sheet.Col("sku", "SKU", func(r row) sheet.Cell { return sheet.Word(r.Sku) }),
		sheet.Col("theirs", "THEIRS", func(r row) sheet.Cell { return sheet.Number(r.Theirs) }),
		sheet.Col("ours", "OURS", func(r row) sheet.Cell { return sheet.Number(r.Ours) }))
}

func (p *printer) showAudit(found model.Audit) error {
	const widestGaps = 10
	return show(p, found, auditSheet(found.Rows), func() page {
		ours := headline("Our UV", found.Coverage)
		if found.Agrees {
			return page{sentences(ours, "No difference: "+found.Explanation+".")}
		}
		readable := page{
			sentences(ours, "Differing: "+shownOf(found.Differing, found.Skus, "sku")+".",
				"Cause: "+string(found.Cause)+"; "+found.Explanation+"."),
			table(auditSheet(found.Rows[:min(len(found.Rows), widestGaps)])),
		}
		return append(readable, scriptsPage(found.SQL)...)
	})
}
