package statement

import (
	"fmt"
	"slices"
	"strings"
)

// Partitions gives each partition of a table, as ds=20260131 or ds=20260131/hour=07.
func Partitions(table Table) string { return "SHOW PARTITIONS " + table.sql() }

// Properties gives a table's properties, as key and value.
func Properties(table Table) string { return "SHOW TBLPROPERTIES " + table.sql() }

// Setting is one column's value in a partition's name.
type Setting struct{ Column, Value string }

// Describe gives the columns of a table, and then what else is known of it or of one partition, as name and value.
// Spark takes only quoted values here, so it gives up on one that needs more.
func Describe(table Table, partition ...Setting) (statement string, ok bool) {
	statement, ok = "DESCRIBE EXTENDED "+table.sql(), true
	if len(partition) > 0 {
		statement += " PARTITION (" + joined(partition, ", ", func(s Setting) string {
			ok = ok && Quotable(s.Column) && isPlain(s.Value)
			return quoted(s.Column) + " = " + Literal(s.Value)
		}) + ")"
	}
	return statement, ok
}

// HasDatabase fails if a table's database is not there.
func HasDatabase(table Table) string { return "DESCRIBE DATABASE " + table[:len(table)-1].sql() }

// Tables gives the tables that lie beside one, with their names in the second column.
func Tables(beside Table) string { return "SHOW TABLES IN " + beside[:len(beside)-1].sql() }

// Refresh makes the server forget what it has cached of a table, whose folder may be empty. It changes no data and no setting.
func Refresh(table Table, folder string) []string {
	statements := []string{"REFRESH TABLE " + table.sql()}
	if folder != "" && isPlain(folder) {
		statements = append(statements, "REFRESH "+Literal(folder))
	}
	return statements
}

// Plan gives, as one text, how the server would read a view. [TablesInPlan] reads that.
func Plan(view Table) string { return "EXPLAIN EXTENDED SELECT * FROM " + view.sql() }

// TablesInPlan lists the tables and views that a [Plan] reads, the innermost first.
func TablesInPlan(plan string) (tables []Table) {
	for _, line := range slices.Backward(strings.Split(plan, "\n")) {
		_, name, _ := strings.Cut(line, "SubqueryAlias ")
		table := Table(strings.Split(strings.ReplaceAll(name, "`", ""), "."))
		if len(table) == 3 && !slices.ContainsFunc(table, func(part string) bool { return !Quotable(part) }) {
			tables = append(tables, table)
		}
	}
	return tables
}

// IsReadBy reports whether a statement of this package reads the table's rows.
func (t Table) IsReadBy(statement string) bool { return strings.Contains(statement, "FROM "+t.sql()) }

// Numbers gives so many rows.
func Numbers(count int) string { return fmt.Sprintf("SELECT id FROM range(0, %d, 1, 1)", count) }
