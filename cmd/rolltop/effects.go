package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
)

func (p *printer) showPlan(op model.Op, plan model.Plan) error {
	return show(p, plan, effectsSheet(op, plan.Effects), func() page {
		readable := effectsPage(plan.Effects)
		if op == model.OpIngest {
			readable = append(readingsPage(plan.Files), sentences(plan.Notes...))
		}
		closing := "Nothing was changed. To do it: " + plan.Command
		if len(plan.Files)+len(plan.Steps)+len(plan.Notes) == 0 {
			closing = "Nothing to do."
		}
		return append(readable, sentences(closing))
	})
}

func (p *printer) showResult(op model.Op, result model.Result) error {
	if p.format == formatCSV {
		for _, note := range result.Notes {
			p.warn("%s", note)
		}
	}
	return show(p, result, effectsSheet(op, result.Effects), func() page {
		var closing []string
		switch {
		case len(result.Files)+len(result.Steps) > 0:
			closing = append(closing, fmt.Sprintf("Done in %s.", sheet.Duration(result.Took).Shown))
		case len(result.Notes) == 0:
			closing = append(closing, "Nothing to do.")
		}
		if n := len(result.Remaining); n > 0 {
			closing = append(closing, fmt.Sprintf("Up to %s left for `rolltop run`.", english.Plural(n, "step", "")))
		}
		return append(effectsPage(result.Effects), sentences(strings.Join(closing, " ")))
	})
}

func filesSheet(files []model.FileResult) sheet.Sheet {
	type file = model.FileResult
	return sheet.Of(files,
		sheet.Col("path", "FILE", func(f file) sheet.Cell { return sheet.Path(f.Path) }),
		sheet.Col("outcome", "OUTCOME", func(f file) sheet.Cell { return sheet.Word(f.Outcome) }),
		sheet.Col("delivery", "DELIVERY", func(f file) sheet.Cell { return sheet.ID(f.Delivery) }),
		sheet.Col("days", "DAYS", func(f file) sheet.Cell { return sheet.Text(f.Days) }),
		sheet.Col("rows", "ROWS", func(f file) sheet.Cell { return sheet.Number(f.Rows) }),
		sheet.Col("null_rows", "NULLS", func(f file) sheet.Cell { return sheet.Number(f.NullRows) }),
		sheet.Col("bad_rows", "BAD", func(f file) sheet.Cell { return sheet.Number(f.BadRows) }),
		sheet.Col("format", "", func(f file) sheet.Cell { return sheet.Word(f.Format) }),
		sheet.Col("sku_col", "", func(f file) sheet.Cell { return sheet.Word(f.SkuColumn) }),
		sheet.Col("user_col", "", func(f file) sheet.Cell { return sheet.Word(f.UserColumn) }),
		sheet.Col("day_source", "", func(f file) sheet.Cell { return sheet.Word(f.DaySource) }),
		sheet.Col("error", "", func(f file) sheet.Cell { return sheet.Word(f.Error) }),
	)
}

// effectsSheet picks the one list that stands for a job in CSV.
func effectsSheet(op model.Op, e model.Effects) sheet.Sheet {
	switch op {
	case model.OpIngest:
		return filesSheet(e.Files)
	case model.OpRun, model.OpRollup, model.OpMerge:
		return sheet.Steps(e.Steps)
	}
	return sheet.Of(e.Notes, sheet.Col("note", "", sheet.Word[string]))
}

func effectsPage(e model.Effects) page {
	const mostFiles = 12
	files := slices.DeleteFunc(slices.Clone(e.Files), func(f model.FileResult) bool {
		return f.Outcome == model.FileFailed
	})
	listed := sentences(summariseFiles(files)...)
	if len(files) <= mostFiles {
		listed = table(filesSheet(files))
	}
	var reading []string
	for _, line := range e.Reading {
		if reading == nil {
			reading = []string{"Later files are read the same way. `rolltop config` changes any of it:"}
		}
		reading = append(reading, "  "+line)
	}
	return page{
		listed, sentences(reading...), sentences(summariseSteps(e.Steps)...), changesTable(e.Changes),
		sentences(e.Notes...),
	}
}

func summariseFiles(files []model.FileResult) (lines []string) {
	for _, outcome := range []model.FileOutcome{
		model.FileStored, model.FileHealed, model.FileReread, model.FileDuplicate,
	} {
		var sum model.FileResult
		count := 0
		for _, f := range files {
			if f.Outcome != outcome {
				continue
			}
			count, sum.Rows = count+1, sum.Rows+f.Rows
			sum.NullRows, sum.BadRows = sum.NullRows+f.NullRows, sum.BadRows+f.BadRows
			if f.Days.Len() > 0 {
				sum.Days = sum.Days.Extend(f.Days.First).Extend(f.Days.Last)
			}
		}
		if count > 0 {
			lines = append(lines, fmt.Sprintf("%s %s, %s: %s rows, %s without a sku or user, %s bad",
				english.Plural(count, "file", ""), outcome,
				sum.Days, humanize.Comma(sum.Rows), humanize.Comma(sum.NullRows), humanize.Comma(sum.BadRows)))
		}
	}
	return lines
}

func summariseSteps(steps []model.Step) (lines []string) {
	for _, op := range []model.Op{model.OpRollup, model.OpMerge} {
		var days []model.Day
		for _, step := range steps {
			if step.Op == op {
				days = append(days, step.Day)
			}
		}
		const mostRanges = 4
		switch count := english.Plural(len(days), "day", ""); {
		case len(model.Ranges(days)) > mostRanges:
			lines = append(lines, fmt.Sprintf("%-6s %s between %s and %s", op, count, days[0], days[len(days)-1]))
		case len(days) > 0:
			lines = append(lines, fmt.Sprintf("%-6s %s: %s", op, count, sheet.DayList(days).Shown))
		}
	}
	return lines
}

func changesTable(changes []model.SkuMove) []string {
	type change = model.SkuMove
	return table(sheet.Of(changes,
		sheet.Col("", "SKU", func(c change) sheet.Cell { return sheet.Word(c.Sku) }),
		sheet.Col("", "DAY", func(c change) sheet.Cell { return sheet.Text(c.Day) }),
		sheet.Col("", "UV BEFORE", func(c change) sheet.Cell { return sheet.Number(c.Before) }),
		sheet.Col("", "AFTER", func(c change) sheet.Cell { return sheet.Number(c.After) }),
	))
}

// readingsPage shows how each file would be read.
func readingsPage(files []model.FileResult) (readable page) {
	type row = model.SampleRow
	for _, f := range files {
		if f.Outcome == model.FileFailed {
			continue
		}
		already := ""
		if f.Outcome != model.FileStored {
			already = fmt.Sprintf("  it is already delivery %d", f.Delivery)
		}
		nullShare := 100 * float64(f.NullRows) / float64(max(1, f.Rows+f.NullRows))
		readable = append(readable, sentences(sheet.Path(f.Path).Shown,
			"  format  "+f.Format, "  sku     "+f.SkuColumn, "  user    "+f.UserColumn, "  day     "+f.DaySource,
			"  days    "+f.Days.String(),
			fmt.Sprintf("  rows    %s, and %s null (%.1f%%) and %s bad", humanize.Comma(f.Rows),
				humanize.Comma(f.NullRows), nullShare, humanize.Comma(f.BadRows)),
			already,
		), table(sheet.Of(f.Sample,
			sheet.Col("", "DAY", func(r row) sheet.Cell { return sheet.Text(r.Day) }),
			sheet.Col("", "SKU", func(r row) sheet.Cell { return sheet.Word(cmp.Or(r.Sku, "(null)")) }),
			sheet.Col("", "USER", func(r row) sheet.Cell { return sheet.Word(cmp.Or(r.User, "(null)")) }),
		)))
	}
	return readable
}
