package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"rolltop/rollup"
)

type statusFlags struct {
	days  string
	check bool
}

func (a *app) statusCommand() *cobra.Command {
	var flags statusFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each day's states, rows, ratios and warnings",
		Long: `The table shows the last 31 days, and JSON and CSV all of them, unless --days says which.
With --check, prints one line for each problem of the latest window, with the command that fixes it, and exits 3 if there is any.
With --format prometheus, prints gauges for every pipeline, or the one that --pipeline names.`,
		Example: examples("rolltop status", "rolltop status --days 2026-01-01..latest --format csv", "rolltop status --check",
			"rolltop status --format prometheus"),
		Args: takes(0, 0, ""),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.status(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.days, "days", "", "the `DAYS` to show")
	cmd.Flags().BoolVar(&flags.check, "check", false, "print only the problems, and exit 3 if there are any")
	complete(cmd, "days", a.completeDays)
	a.formatFlag(cmd, formatPrometheus)
	return cmd
}

func (a *app) status(ctx context.Context, flags statusFlags) error {
	if a.format == formatPrometheus {
		return a.metrics(ctx, flags.check)
	}
	status, err := a.pipeline().Status(ctx)
	if err != nil {
		return err
	}
	const tableDays = 31
	hidden := max(0, len(status.Days)-tableDays)
	if flags.days != "" {
		days, err := a.days(ctx, flags.days, lastInCalendar)
		if err != nil {
			return err
		}
		status.Days, hidden = slices.DeleteFunc(status.Days, func(d rollup.DayStatus) bool { return !days.Contains(d.Day) }), 0
	}
	if flags.check {
		return a.check(status)
	}
	return show(a, status, sheetOf(status.Days, dayColumns()), func() page {
		earlier := ""
		if hidden > 0 {
			earlier = fmt.Sprintf("%s not shown: --days %s..latest", english.Plural(hidden, "earlier day", ""), status.Days[0].Day)
		}
		return page{sentences(summary(status)...), sheetOf(status.Days[hidden:], dayColumns()).table(), sentences(earlier), problemLines(status)}
	})
}

func (a *app) check(status rollup.Status) error {
	type problem = rollup.Problem
	err := show(a, status, sheetOf(status.Problems, []column[problem]{
		{"kind", "", func(p problem) cell { return word(p.Kind) }},
		{"days", "", func(p problem) cell { return stringer(p.Days) }},
		{"message", "", func(p problem) cell { return word(p.Message) }},
		{"advice", "", func(p problem) cell { return word(p.Advice) }},
		{"fix", "", func(p problem) cell { return word(p.Fix) }},
	}), func() page {
		if status.Healthy {
			return page{sentences(summary(status)[0])}
		}
		return page{problemLines(status)}
	})
	if err == nil && !status.Healthy {
		return errUnhealthy
	}
	return err
}

func problemLines(status rollup.Status) (lines []string) {
	for _, problem := range status.Problems {
		line := problem.Message
		if problem.Advice != "" {
			line += ": " + problem.Advice
		}
		if problem.Fix != "" {
			line += ". Fix: " + problem.Fix
		}
		lines = append(lines, line)
	}
	return sentences(lines...)
}

func summary(s rollup.Status) []string {
	verdict := "healthy"
	if !s.Healthy {
		verdict = english.Plural(len(s.Problems), "problem", "")
	}
	latest := "no nd is built"
	if s.Latest != 0 {
		latest = fmt.Sprintf("the latest day is %s, %s", s.Latest, age(s.AgeDays))
	}
	lines := []string{fmt.Sprintf("%s · %s · %s: %s; %s", s.Pipeline, windowWords(s.Window), s.Settings.Zone, verdict, latest)}
	if !s.ObservedAt.IsZero() {
		lines = append(lines, fmt.Sprintf("as the warehouse was at %s, %s", moment(s.ObservedAt).shown, humanize.Time(s.ObservedAt)))
	}
	if h := s.Job; h != nil {
		lines = append(lines, fmt.Sprintf("running for %s: %s (pid %d of %s on %s)", time.Since(h.Since).Round(time.Second), h.Command, h.PID, h.User, h.Host))
	}
	return lines
}

func age(days int) string {
	switch {
	case days <= 0:
		return "which has not ended"
	case days == 1:
		return "yesterday"
	}
	return number(days).shown + " days ago"
}

func dayColumns() []column[rollup.DayStatus] {
	type day = rollup.DayStatus
	rows := func(p rollup.Partition) cell {
		if p.Rows == 0 && (p.State == rollup.None || p.State == rollup.Missing) {
			return cell{exact: "0", shown: noValue.shown, numeric: true}
		}
		return number(p.Rows)
	}
	return []column[day]{
		{"day", "DAY", func(d day) cell { return cell{exact: d.Day.String(), shown: d.Day.Format("2006-01-02 Mon")} }},
		{"raw_state", "RAW", func(d day) cell { return word(d.Raw.State) }},
		{"raw_rows", "ROWS", func(d day) cell { return rows(d.Raw.Partition) }},
		{"null_rows", "NULLS", func(d day) cell { return rows(rollup.Partition{State: d.Raw.State, Rows: d.Raw.NullRows}) }},
		{"bad_rows", "", func(d day) cell { return number(d.Raw.BadRows) }},
		{"1d_state", "1D", func(d day) cell { return word(d.Daily.State) }},
		{"1d_rows", "ROWS", func(d day) cell { return rows(d.Daily.Partition) }},
		{"1d_cause", "", func(d day) cell { return word(d.Daily.Cause) }},
		{"nd_state", "ND", func(d day) cell { return word(d.Rolling.State) }},
		{"nd_rows", "ROWS", func(d day) cell { return rows(d.Rolling.Partition) }},
		{"nd_cause", "", func(d day) cell { return word(d.Rolling.Cause) }},
		{"raw_to_1d", "RAW→1D", func(d day) cell { return times(d.Ratios.RawToDaily) }},
		{"1d_to_nd", "1D→ND", func(d day) cell { return times(d.Ratios.DailyToRolling) }},
		{"raw_to_nd", "RAW→ND", func(d day) cell { return times(d.Ratios.RawToRolling) }},
		{"trust", "TRUST", func(d day) cell { return word(d.Rolling.Trust) }},
		{"days_covered", "", func(d day) cell { return number(d.Rolling.DaysCovered) }},
		{"warnings", "NOTES", dayNotes},
	}
}

func dayNotes(d rollup.DayStatus) cell {
	var messages, briefs []string
	for _, warning := range d.Warnings {
		accepted := ""
		if warning.Accepted {
			accepted = " (accepted)"
		}
		messages, briefs = append(messages, warning.Message+accepted), append(briefs, warning.Brief+accepted)
	}
	if d.Rolling.WarmingUp {
		briefs = append(briefs, "warming up")
	}
	return cell{exact: strings.Join(messages, "; "), shown: strings.Join(briefs, ", ")}
}
