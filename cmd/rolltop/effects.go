package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup"
	"rolltop/rollup/civil"
)

func (a *app) showPlan(job rollup.Job, plan rollup.Plan) error {
	return show(a, plan, effectsSheet(job, plan.Effects), func() page {
		readable := effectsPage(plan.Effects)
		if job.Op == rollup.OpIngest {
			readable = append(readingsPage(plan.Files), sentences(plan.Notes...))
		}
		closing := "Nothing was changed. To do it: " + plan.Command
		if len(plan.Files)+len(plan.Steps)+len(plan.Notes) == 0 {
			closing = "Nothing to do."
		}
		return append(readable, sentences(closing))
	})
}

func (a *app) showResult(job rollup.Job, result rollup.Result) error {
	if a.format == formatCSV {
		for _, note := range result.Notes {
			a.warn("%s", note)
		}
	}
	return show(a, result, effectsSheet(job, result.Effects), func() page {
		var closing []string
		switch {
		case len(result.Files)+len(result.Steps) > 0:
			closing = append(closing, fmt.Sprintf("Done in %s.", duration(result.Took).shown))
		case len(result.Notes) == 0:
			closing = append(closing, "Nothing to do.")
		}
		if n := len(result.Remaining); n > 0 {
			closing = append(closing, fmt.Sprintf("Up to %s left for `rolltop run`.", english.Plural(n, "step", "")))
		}
		return append(effectsPage(result.Effects), sentences(strings.Join(closing, " ")))
	})
}

func fileColumns() []column[rollup.FileResult] {
	type file = rollup.FileResult
	return []column[file]{
		{"path", "FILE", func(f file) cell { return cell{exact: f.Path, shown: shortPath(f.Path)} }},
		{"outcome", "OUTCOME", func(f file) cell { return word(f.Outcome) }},
		{"delivery", "DELIVERY", func(f file) cell {
			if f.Delivery == 0 {
				return noValue
			}
			return id(f.Delivery)
		}},
		{"days", "DAYS", func(f file) cell { return stringer(f.Days) }},
		{"rows", "ROWS", func(f file) cell { return number(f.Rows) }},
		{"null_rows", "NULLS", func(f file) cell { return number(f.NullRows) }},
		{"bad_rows", "BAD", func(f file) cell { return number(f.BadRows) }},
		{"format", "", func(f file) cell { return word(f.Format) }},
		{"sku_col", "", func(f file) cell { return word(f.SkuColumn) }},
		{"user_col", "", func(f file) cell { return word(f.UserColumn) }},
		{"day_source", "", func(f file) cell { return word(f.DaySource) }},
		{"error", "", func(f file) cell { return word(f.Error) }},
	}
}

// effectsSheet picks the one list that stands for a job in CSV.
func effectsSheet(job rollup.Job, e rollup.Effects) sheet {
	switch job.Op {
	case rollup.OpIngest:
		return sheetOf(e.Files, fileColumns())
	case rollup.OpRun, rollup.OpRollup, rollup.OpMerge:
		return sheetOf(e.Steps, []column[rollup.Step]{
			{"op", "", func(s rollup.Step) cell { return word(s.Op) }},
			{"day", "", func(s rollup.Step) cell { return stringer(s.Day) }},
			{"rows_in", "", func(s rollup.Step) cell { return number(s.RowsIn) }},
			{"rows_out", "", func(s rollup.Step) cell { return number(s.RowsOut) }},
		})
	}
	return sheetOf(e.Notes, []column[string]{{"note", "", word[string]}})
}

func effectsPage(e rollup.Effects) page {
	const mostFiles = 12
	files := slices.DeleteFunc(slices.Clone(e.Files), func(f rollup.FileResult) bool { return f.Outcome == rollup.FileFailed })
	listed := sentences(summariseFiles(files)...)
	if len(files) <= mostFiles {
		listed = sheetOf(files, fileColumns()).table()
	}
	return page{listed, sentences(summariseSteps(e.Steps)...), changesTable(e.Changes), sentences(e.Notes...)}
}

func summariseFiles(files []rollup.FileResult) (lines []string) {
	for _, outcome := range []rollup.FileOutcome{rollup.FileStored, rollup.FileHealed, rollup.FileDuplicate} {
		var sum rollup.FileResult
		count := 0
		for _, f := range files {
			if f.Outcome != outcome {
				continue
			}
			count, sum.Rows, sum.NullRows, sum.BadRows = count+1, sum.Rows+f.Rows, sum.NullRows+f.NullRows, sum.BadRows+f.BadRows
			if f.Days.Len() > 0 {
				sum.Days = sum.Days.Extend(f.Days.First).Extend(f.Days.Last)
			}
		}
		if count > 0 {
			lines = append(lines, fmt.Sprintf("%s %s, %s: %s rows, %s without a sku or user, %s bad", english.Plural(count, "file", ""), outcome,
				sum.Days, humanize.Comma(sum.Rows), humanize.Comma(sum.NullRows), humanize.Comma(sum.BadRows)))
		}
	}
	return lines
}

func summariseSteps(steps []rollup.Step) (lines []string) {
	for _, op := range []rollup.Op{rollup.OpRollup, rollup.OpMerge} {
		var days []civil.Day
		for _, step := range steps {
			if step.Op == op {
				days = append(days, step.Day)
			}
		}
		const mostRanges = 4
		switch count := english.Plural(len(days), "day", ""); {
		case len(civil.Ranges(days)) > mostRanges:
			lines = append(lines, fmt.Sprintf("%-6s %s between %s and %s", op, count, days[0], days[len(days)-1]))
		case len(days) > 0:
			lines = append(lines, fmt.Sprintf("%-6s %s: %s", op, count, joinDays(days, ", ")))
		}
	}
	return lines
}

func joinDays(days []civil.Day, between string) string {
	var names []string
	for _, run := range civil.Ranges(days) {
		names = append(names, run.String())
	}
	return strings.Join(names, between)
}

func changesTable(changes []rollup.Change) []string {
	type change = rollup.Change
	return sheetOf(changes, []column[change]{
		{"", "SKU", func(c change) cell { return word(c.Sku) }},
		{"", "DAY", func(c change) cell { return stringer(c.Day) }},
		{"", "UV BEFORE", func(c change) cell { return number(c.Before) }},
		{"", "AFTER", func(c change) cell { return number(c.After) }},
	}).table()
}

// readingsPage shows how each file would be read.
func readingsPage(files []rollup.FileResult) (readable page) {
	type row = rollup.SampleRow
	for _, f := range files {
		if f.Outcome == rollup.FileFailed {
			continue
		}
		already := ""
		if f.Outcome != rollup.FileStored {
			already = fmt.Sprintf("  it is already delivery %d", f.Delivery)
		}
		nullShare := 100 * float64(f.NullRows) / float64(max(1, f.Rows+f.NullRows))
		readable = append(readable, sentences(shortPath(f.Path),
			"  format  "+f.Format, "  sku     "+f.SkuColumn, "  user    "+f.UserColumn, "  day     "+f.DaySource, "  days    "+f.Days.String(),
			fmt.Sprintf("  rows    %s, and %s null (%.1f%%) and %s bad", humanize.Comma(f.Rows), humanize.Comma(f.NullRows), nullShare, humanize.Comma(f.BadRows)),
			already,
		), sheetOf(f.Sample, []column[row]{
			{"", "DAY", func(r row) cell { return stringer(r.Day) }},
			{"", "SKU", func(r row) cell { return word(cmp.Or(r.Sku, "(null)")) }},
			{"", "USER", func(r row) cell { return word(cmp.Or(r.User, "(null)")) }},
		}).table())
	}
	return readable
}
