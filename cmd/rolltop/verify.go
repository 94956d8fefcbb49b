package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [DAYS]",
		Short: "Recount from raw, and compare all three layers with that",
		Long: `The recount shares no code with rollup and merge. Shows each way's rows read and time, and exits 3 on a mismatch.
An nd that no longer keeps its pairs is checked by its per-sku figures, so it reads one row for each sku.`,
		Example:           examples("rolltop verify", "rolltop verify 2026-01-25..latest"),
		Args:              takes(0, 1, ""),
		ValidArgsFunction: a.completeDays,
	}
	a.formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		days, err := a.days(cmd.Context(), append(args, string(latest))[0], lastBuilt)
		if err != nil {
			return err
		}
		var checked []rollup.Verification
		meter := newMeter(a.stderr)
		for day := range days.All() {
			meter.show(rollup.Progress{Op: "verify", Days: civil.Only(day), Done: int64(len(checked)), Total: int64(days.Len())})
			verification, err := a.pipeline().Verify(cmd.Context(), day)
			if err != nil {
				meter.finish()
				return err
			}
			checked = append(checked, verification)
		}
		meter.finish()
		return a.showVerifications(checked)
	}
	return cmd
}

func (a *app) showVerifications(checked []rollup.Verification) error {
	type row struct {
		day civil.Day
		rollup.Way
	}
	var rows []row
	var differing []civil.Day
	for _, verification := range checked {
		for _, way := range verification.Ways {
			rows = append(rows, row{verification.Day, way})
		}
		if !verification.Agree {
			differing = append(differing, verification.Day)
		}
	}
	result := struct {
		Agree bool                  `json:"agree"`
		Days  []rollup.Verification `json:"days"`
	}{len(differing) == 0, checked}
	verdict := "raw, 1d and nd agree with the recount."
	if !result.Agree {
		verdict = fmt.Sprintf("The layers disagree with the recount on %s.", joinDays(differing, ", "))
	}
	err := showTable(a, result, sheetOf(rows, []column[row]{
		{"day", "DAY", func(r row) cell { return stringer(r.day) }},
		{"way", "WAY", func(r row) cell { return word(r.Name) }},
		{"rows_read", "ROWS READ", func(r row) cell { return number(r.RowsRead) }},
		{"took_ns", "TIME", func(r row) cell { return duration(r.Took) }},
		{"skus", "SKUS", func(r row) cell { return number(r.Skus) }},
		{"mismatches", "", func(r row) cell { return number(r.Mismatches) }},
		{"problem", "RESULT", func(r row) cell {
			switch {
			case r.Mismatches > 0:
				return cell{exact: r.Problem, shown: strconv.Itoa(r.Mismatches) + " differ: " + r.Problem}
			case r.Problem == "":
				return cell{shown: "ok"}
			}
			return word(r.Problem)
		}},
	}), verdict)
	if err == nil && !result.Agree {
		return errUnhealthy
	}
	return err
}
