package statement

import (
	"fmt"
	"slices"

	"rolltop/rollup/civil"
)

// Writer gives the statements that change a table. Those of a plain [Schema] only read.
type Writer struct{ Schema }

// Writer is for a pipeline that builds its own 1d and nd.
func (s Schema) Writer() Writer { return Writer{s} }

// Column is a column of a table that rolltop writes.
type Column struct{ Name, Type string }

// OwnerProperty is the table property that holds [Schema.Owner].
const OwnerProperty = "rolltop.owner"

// DailyColumns lists the 1d table's columns, the partition's last.
func (w Writer) DailyColumns() []Column {
	return []Column{{"sku_code", "STRING"}, {"user_id", "STRING"}, {"pv", "BIGINT"}, {w.Partition, "STRING"}}
}

// RollingColumns lists the nd table's columns, the partition's last.
func (w Writer) RollingColumns() []Column {
	return []Column{{"sku_code", "STRING"}, {"user_id", "STRING"}, {"last_seen", "STRING"}, {"entered", "BOOLEAN"}, {w.Partition, "STRING"}}
}

func (w Writer) ownership() string {
	return fmt.Sprintf("TBLPROPERTIES ('%s' = %s)", OwnerProperty, Literal(w.Owner))
}

// Create makes a table unless it is there.
func (w Writer) Create(table Table, columns []Column) string {
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)\nUSING PARQUET", table.sql(), joined(columns, ", ", func(c Column) string { return quoted(c.Name) + " " + c.Type }))
	if !slices.Equal(table, w.ExcludedTable()) {
		create += " PARTITIONED BY (" + w.ds() + ")"
	}
	if w.Owner == "" {
		return create
	}
	return create + " " + w.ownership()
}

// Adopt marks a table as the pipeline's own.
func (w Writer) Adopt(table Table) string {
	return "ALTER TABLE " + table.sql() + " SET " + w.ownership()
}

// Drop takes some days out of a table.
func (w Writer) Drop(table Table, days []civil.Day) string {
	return "ALTER TABLE " + table.sql() + " DROP IF EXISTS " + joined(days, ", ", w.partition)
}

func (w Writer) partition(day civil.Day) string { return "PARTITION (" + w.on(day) + ")" }

// overwrite names the partition, which empties it even when the query has no rows.
func (w Writer) overwrite(table Table, day civil.Day, query string) string {
	return lines("INSERT OVERWRITE TABLE "+table.sql()+" "+w.partition(day), query)
}

// Rollup builds a day's 1d.
func (w Writer) Rollup(day civil.Day) string {
	return w.overwrite(w.Daily, day, lines("SELECT sku_code, user_id, count(*) AS pv", w.visits(day), "GROUP BY sku_code, user_id"))
}

// FullMerge builds a day's nd from those days of its window that have a 1d.
func (w Writer) FullMerge(day civil.Day, window []civil.Day) string {
	return w.overwrite(w.Rolling, day, lines(
		fmt.Sprintf("SELECT sku_code, user_id, max(%[1]s) AS last_seen, min(%[1]s) = %s AS entered", w.ds(), w.day(day)),
		w.scan(w.Daily, window...),
		"GROUP BY sku_code, user_id"))
}

// Merge builds a day's nd from the one before and, if hasDaily, the day's 1d.
//
// Spark refuses to overwrite a partition of a table that the statement reads, unless a setting is changed that other
// clients may share. So the partition is emptied, and then added to.
func (w Writer) Merge(day civil.Day, window civil.Window, hasDaily bool) []string {
	before, today := lines("SELECT sku_code, user_id, last_seen", w.scan(w.Rolling, day-1)), w.scan(w.Daily)
	if window != civil.AllTime {
		before += " AND last_seen >= " + w.day(window.Ending(day).First)
	}
	if hasDaily {
		today = w.scan(w.Daily, day)
	}
	return []string{
		w.overwrite(w.Rolling, day, "SELECT '', '', '', false WHERE false"),
		lines(
			"INSERT INTO TABLE "+w.Rolling.sql()+" "+w.partition(day),
			"SELECT coalesce(today.sku_code, before.sku_code) AS sku_code,",
			"       coalesce(today.user_id, before.user_id) AS user_id,",
			"       if(today.user_id IS NULL, before.last_seen, "+w.day(day)+") AS last_seen,",
			"       before.user_id IS NULL AS entered",
			from(before)+" before",
			"FULL OUTER JOIN "+nested(lines("SELECT sku_code, user_id", today))+" today",
			"ON before.sku_code = today.sku_code AND before.user_id = today.user_id"),
	}
}

// Upload replaces the table's rows with a list.
func (w Writer) Upload(digest string, parts []IDs) []string {
	statements, verb := make([]string, len(parts)), "OVERWRITE"
	for i, part := range parts {
		statements[i] = lines("INSERT "+verb+" TABLE "+w.ExcludedTable().sql(), "SELECT id, "+Literal(digest), from(string(part)))
		verb = "INTO"
	}
	return statements
}

// DropTable removes a table with its rows.
func DropTable(table Table) string { return "DROP TABLE " + table.sql() }
