// Package statement writes the Spark SQL of a warehouse pipeline. It sends nothing, and knows nothing of
// connections, catalogs or what has been built.
package statement

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/filter"
	"rolltop/rollup/internal/lists"
)

// Literal writes any text as a value. What a parser could act on goes in hexadecimal rather than behind
// backslashes, whose meaning a server setting can change, and ${...} is expanded even within quotes.
func Literal(text string) string {
	if isPlain(text) {
		return "'" + text + "'"
	}
	return fmt.Sprintf("CAST(X'%X' AS STRING)", text)
}

// isPlain reports whether a text stays text between quotes.
func isPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("'\"`\\$;", r) })
}

// Quotable reports whether a name stays a name between backticks.
func Quotable(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.Contains(name, "${") && !strings.ContainsFunc(name, unicode.IsControl)
}

func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Table is a table's name in parts, which must be [Quotable].
type Table []string

// TableIn reads NAME, DATABASE.NAME or CATALOG.DATABASE.NAME. An empty database leaves it to the session.
func TableIn(database, name string) Table {
	if database != "" && !strings.Contains(name, ".") {
		name = database + "." + name
	}
	return strings.Split(name, ".")
}

// String is the name as a person writes it.
func (t Table) String() string { return strings.Join(t, ".") }

func (t Table) sql() string { return joined(t, ".", quoted) }

func joined[T any](items []T, between string, write func(T) string) string {
	return strings.Join(lists.Map(items, write), between)
}

// Schema is all that the statements depend on.
type Schema struct {
	Raw, Daily, Rolling Table
	// Sku, User and Time are columns of Raw. Without Time, hours are not counted.
	Sku, User, Time string
	// Partition is the day's column in all three tables, and Layout how package time writes its values.
	Partition, Layout string
	Where             filter.Filter
	Nulls             []string
	// Zone is the one that hours are counted in.
	Zone string
	// Owner marks the tables that one pipeline may overwrite.
	Owner    string
	Excluded Excluded
	// Watched is nil if the pipeline builds 1d and nd itself.
	Watched *Watched
}

func (s Schema) ds() string { return quoted(s.Partition) }

func (s Schema) day(day civil.Day) string { return "'" + day.Format(s.Layout) + "'" }

// on is the condition that prunes a scan to some ascending days.
func (s Schema) on(days ...civil.Day) string {
	runs := civil.Ranges(days)
	condition := joined(runs, " OR ", func(run civil.Range) string {
		if run.Len() == 1 {
			return s.ds() + " = " + s.day(run.First)
		}
		return s.ds() + " BETWEEN " + s.day(run.First) + " AND " + s.day(run.Last)
	})
	switch len(runs) {
	case 0:
		return "false"
	case 1:
		return condition
	}
	return "(" + condition + ")"
}

func (s Schema) scan(table Table, days ...civil.Day) string {
	return lines("FROM "+table.sql(), "WHERE "+s.on(days...))
}

// from writes a query as the source of another.
func from(query string) string { return "FROM " + nested(query) }

func nested(query string) string { return "(\n  " + strings.ReplaceAll(query, "\n", "\n  ") + "\n)" }

func lines(each ...string) string { return strings.Join(each, "\n") }

// Tables lists the pipeline's tables.
func (s Schema) Tables() []Table { return []Table{s.Raw, s.Daily, s.Rolling, s.ExcludedTable()} }
