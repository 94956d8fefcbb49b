package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"rolltop/rollup"
)

// shortPath is relative for a file below the working folder.
func shortPath(path string) string {
	here, _ := os.Getwd()
	return strings.TrimPrefix(path, here+string(filepath.Separator))
}

func (a *app) deliveriesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "deliveries [ID]",
		Short:             "List the files that were ingested, or one's bad rows",
		Example:           examples("rolltop deliveries", "rolltop deliveries 41"),
		Args:              takes(0, 1, ""),
		ValidArgsFunction: a.completeDeliveries(""),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids, err := deliveryIDs(args)
			if err != nil {
				return err
			}
			if len(ids) > 0 {
				return a.badRows(cmd.Context(), ids[0])
			}
			return a.deliveries(cmd.Context())
		},
	}
	a.formatFlag(cmd)
	return cmd
}

func (a *app) deliveries(ctx context.Context) error {
	deliveries, err := a.pipeline().Deliveries(ctx)
	if err != nil {
		return err
	}
	if settings, err := a.pipeline().Settings(ctx); err == nil && settings.Warehouse != nil {
		a.warn("a warehouse pipeline has no deliveries; `rolltop status` shows its raw partitions")
	}
	type delivery = rollup.Delivery
	result := struct {
		Deliveries []delivery `json:"deliveries"`
	}{deliveries}
	return showTable(a, result, sheetOf(deliveries, []column[delivery]{
		{"id", "ID", func(d delivery) cell { return id(d.ID) }},
		{"state", "STATE", func(d delivery) cell { return word(d.State) }},
		{"ingested_at", "INGESTED", func(d delivery) cell { return moment(d.At) }},
		{"days", "DAYS", func(d delivery) cell { return stringer(d.Days) }},
		{"rows", "ROWS", func(d delivery) cell { return number(d.Rows) }},
		{"null_rows", "NULLS", func(d delivery) cell { return number(d.NullRows) }},
		{"bad_rows", "BAD", func(d delivery) cell { return number(d.BadRows) }},
		{"path", "FILE", func(d delivery) cell { return cell{exact: d.Path, shown: shortPath(d.Path)} }},
		{"notes", "NOTES", deliveryNotes},
	}), shownOf(len(deliveries), len(deliveries), "delivery"))
}

func deliveryNotes(d rollup.Delivery) cell {
	var notes []string
	if len(d.Superseded) > 0 {
		notes = append(notes, "replaced on "+joinDays(d.Superseded, ", "))
	}
	if d.Damaged {
		notes = append(notes, "damaged: send it again")
	}
	if d.Pruned {
		notes = append(notes, "pruned")
	}
	return word(strings.Join(notes, "; "))
}

func (a *app) badRows(ctx context.Context, delivery rollup.DeliveryID) error {
	rows, err := a.pipeline().BadRows(ctx, delivery)
	if err != nil {
		return err
	}
	type row = rollup.BadRow
	result := struct {
		Delivery rollup.DeliveryID `json:"delivery"`
		Rows     []row             `json:"rows"`
	}{delivery, rows}
	return showTable(a, result, sheetOf(rows, []column[row]{
		{"line", "LINE", func(r row) cell { return number(r.Line) }},
		{"cause", "CAUSE", func(r row) cell { return word(r.Cause) }},
		{"text", "TEXT", func(r row) cell { return word(r.Text) }},
	}), fmt.Sprintf("%s kept from delivery %d", shownOf(len(rows), len(rows), "bad row"), delivery))
}

func (a *app) runsCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:               "runs [ID]",
		Short:             "List jobs and operator actions, newest first, or show one in full",
		Example:           examples("rolltop runs", "rolltop runs 212", "rolltop runs --limit 0 --format json"),
		Args:              takes(0, 1, ""),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return a.oneRun(cmd.Context(), args[0])
			}
			runs, err := a.pipeline().Runs(cmd.Context(), limit)
			if err != nil {
				return err
			}
			return showTable(a, runList{runs}, runSheet(runs))
		},
	}
	limitFlag(cmd, &limit, 50)
	a.formatFlag(cmd)
	return cmd
}

type runList struct {
	Runs []rollup.Run `json:"runs"`
}

func (a *app) oneRun(ctx context.Context, arg string) error {
	wanted, err := strconv.ParseUint(arg, 10, 64)
	if err != nil {
		return usagef("%q is not a run's id; `rolltop runs` lists them", arg)
	}
	runs, err := a.pipeline().Runs(ctx, 0)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(r rollup.Run) bool { return r.ID != rollup.RunID(wanted) })
	if len(runs) == 0 {
		return fmt.Errorf("the pipeline has no run %d; `rolltop runs` lists them", wanted)
	}
	return show(a, runList{runs}, runSheet(runs), func() page {
		run := runs[0]
		return page{
			runSheet(runs).table(), sentences(run.Command), sentences(summariseSteps(run.Steps)...),
			changesTable(run.Changes), sentences(run.Notes...), sentences(strings.Split(strings.ReplaceAll(run.Error, "\t", "  "), "\n")...),
		}
	})
}

func runSheet(runs []rollup.Run) sheet {
	type run = rollup.Run
	return sheetOf(runs, []column[run]{
		{"id", "ID", func(r run) cell { return id(r.ID) }},
		{"started", "STARTED (UTC)", func(r run) cell { return moment(r.Started) }},
		{"", "WHO", func(r run) cell { return word(r.User + "@" + r.Host) }},
		{"user", "", func(r run) cell { return word(r.User) }},
		{"host", "", func(r run) cell { return word(r.Host) }},
		{"pid", "", func(r run) cell { return id(r.PID) }},
		{"op", "JOB", func(r run) cell { return word(r.Op) }},
		{"outcome", "OUTCOME", func(r run) cell { return word(r.Outcome) }},
		{"rows_in", "ROWS IN", func(r run) cell { return number(r.RowsIn) }},
		{"rows_out", "ROWS OUT", func(r run) cell { return number(r.RowsOut) }},
		{"took_ns", "TIME", func(r run) cell { return duration(r.Took) }},
		{"summary", "WHAT", func(r run) cell {
			if cause, _, _ := strings.Cut(r.Error, "\n"); cause != "" {
				return cell{exact: r.Summary, shown: cause}
			}
			return word(r.Summary)
		}},
		{"command", "", func(r run) cell { return word(r.Command) }},
		{"error", "", func(r run) cell { return word(r.Error) }},
	})
}
