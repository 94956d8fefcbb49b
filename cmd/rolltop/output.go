package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"rolltop/rollup/text"
)

// format is how a result is printed. The zero value is formatTable.
type format string

const (
	formatTable      format = "table"
	formatJSON       format = "json"
	formatCSV        format = "csv"
	formatPrometheus format = "prometheus"
)

func (a *app) formatFlag(cmd *cobra.Command, more ...format) {
	choiceFlag(cmd, &a.format, "format", "how to print the result (default table)", append([]format{formatTable, formatJSON, formatCSV}, more...)...)
}

// cell is one value, as CSV has it and as a person reads it.
type cell struct {
	exact, shown string
	numeric      bool
}

func word[T ~string](s T) cell { return cell{exact: string(s), shown: string(s)} }

func stringer(s fmt.Stringer) cell { return word(s.String()) }

func number[N ~int | ~int64 | ~uint64](n N) cell {
	return cell{strconv.FormatInt(int64(n), 10), humanize.Comma(int64(n)), true}
}

// id is a number that is typed back in, and so has no commas.
func id[N ~int | ~uint64](n N) cell {
	c := number(n)
	c.shown = c.exact
	return c
}

var noValue = cell{shown: "–", numeric: true}

func optional(n *int64) cell {
	if n == nil {
		return noValue
	}
	return number(*n)
}

func times(ratio *float64) cell {
	if ratio == nil {
		return noValue
	}
	return cell{strconv.FormatFloat(*ratio, 'f', 4, 64), fmt.Sprintf("%.2f×", *ratio), true}
}

func size(bytes int64) cell {
	return cell{strconv.FormatInt(bytes, 10), humanize.Bytes(uint64(bytes)), true}
}

func moment(t time.Time) cell {
	return cell{exact: t.Format(time.RFC3339), shown: t.Format(time.DateTime)}
}

func duration(d time.Duration) cell {
	unit := time.Millisecond
	if d < 10*time.Millisecond {
		unit /= 10
	}
	return cell{strconv.FormatInt(int64(d), 10), d.Round(unit).String(), true}
}

// column is one column of rows of T.
type column[T any] struct {
	// name is the CSV header and title the table's. A column without one is left out there.
	name, title string
	of          func(T) cell
}

// sheet is rows in both of the flat formats.
type sheet interface {
	csv() (header []string, rows [][]string)
	table() []string
}

type rowsOf[T any] struct {
	rows    []T
	columns []column[T]
}

func sheetOf[T any](rows []T, columns []column[T]) sheet { return rowsOf[T]{rows, columns} }

func (s rowsOf[T]) csv() (header []string, rows [][]string) {
	rows = make([][]string, len(s.rows))
	for _, c := range s.columns {
		if c.name != "" {
			header = append(header, c.name)
			for i, row := range s.rows {
				rows[i] = append(rows[i], c.of(row).exact)
			}
		}
	}
	return header, rows
}

func (s rowsOf[T]) table() []string {
	if len(s.rows) == 0 {
		return nil
	}
	// One long id must not push every other row apart.
	const widestPadding = 80
	lines, cells := make([]string, len(s.rows)+1), make([]string, len(s.rows)+1)
	for _, c := range s.columns {
		if c.title == "" {
			continue
		}
		width, numeric := ansi.StringWidth(c.title), false
		cells[0] = c.title
		for i, row := range s.rows {
			value := c.of(row)
			cells[i+1], numeric = text.Terminal(value.shown), numeric || value.numeric
			width = max(width, min(ansi.StringWidth(cells[i+1]), widestPadding))
		}
		for i, shown := range cells {
			if padding := strings.Repeat(" ", max(0, width-ansi.StringWidth(shown))); numeric {
				lines[i] += padding + shown + "  "
			} else {
				lines[i] += shown + padding + "  "
			}
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// page is a result as a person reads it: paragraphs of sentences or of a table.
type page [][]string

func sentences(lines ...string) (safe []string) {
	for _, line := range lines {
		if line != "" {
			safe = append(safe, text.Terminal(line))
		}
	}
	return safe
}

// show prints a result in the chosen format: itself as JSON, its rows as CSV, or else the page.
func show[T any](a *app, result T, rows sheet, readable func() page) error {
	out := bufio.NewWriter(a.stdout)
	switch a.format {
	case formatJSON:
		encoded, err := json.MarshalIndent(result, "", "  ")
		if err != nil {
			return err
		}
		_, _ = out.WriteString(text.JSON(string(encoded)) + "\n")
	case formatCSV:
		header, cells := rows.csv()
		if err := text.WriteCSV(out, header, cells); err != nil {
			return err
		}
	default:
		gap := ""
		for _, paragraph := range readable() {
			if len(paragraph) > 0 {
				_, _ = out.WriteString(gap + strings.Join(paragraph, "\n") + "\n")
				gap = "\n"
			}
		}
	}
	return out.Flush()
}

// showTable is show for a result that reads as some sentences above its rows.
func showTable[T any](a *app, result T, rows sheet, above ...string) error {
	return show(a, result, rows, func() page { return page{sentences(above...), rows.table()} })
}
