package statement

import (
	"fmt"
	"strings"

	"rolltop/rollup/civil"
)

// Column is a column of a table that rolltop writes.
type Column struct{ Name, Type string }

// DailyColumns lists the 1d table's columns, the partition's last.
func (s Schema) DailyColumns() []Column {
	return []Column{{"sku_code", "STRING"}, {"user_id", "STRING"}, {"pv", "BIGINT"}, {s.Partition, "STRING"}}
}

// RollingColumns lists the nd table's columns, the partition's last.
func (s Schema) RollingColumns() []Column {
	return []Column{{"sku_code", "STRING"}, {"user_id", "STRING"}, {"last_seen", "STRING"}, {"entered", "BOOLEAN"}, {s.Partition, "STRING"}}
}

// OwnerProperty is the table property that holds [Schema.Owner].
const OwnerProperty = "rolltop.owner"

func (s Schema) ownership() string {
	return fmt.Sprintf("TBLPROPERTIES ('%s' = %s)", OwnerProperty, Literal(s.Owner))
}

// Create makes a table unless it is there.
func (s Schema) Create(table Table, columns []Column) string {
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)\nUSING PARQUET PARTITIONED BY (%s)",
		table.sql(), joined(columns, ", ", func(c Column) string { return quoted(c.Name) + " " + c.Type }), s.ds())
	if s.Owner == "" {
		return create
	}
	return create + " " + s.ownership()
}

// Adopt marks a table as the pipeline's own.
func (s Schema) Adopt(table Table) string {
	return "ALTER TABLE " + table.sql() + " SET " + s.ownership()
}

// Drop takes some days out of a table.
func (s Schema) Drop(table Table, days []civil.Day) string {
	return "ALTER TABLE " + table.sql() + " DROP IF EXISTS " + joined(days, ", ", s.partition)
}

func (s Schema) partition(day civil.Day) string { return "PARTITION (" + s.on(day) + ")" }

// overwrite names the partition, which empties it even when the query has no rows.
func (s Schema) overwrite(table Table, day civil.Day, query string) string {
	return lines("INSERT OVERWRITE TABLE "+table.sql()+" "+s.partition(day), query)
}

func (s Schema) rolledUp(days ...civil.Day) string {
	return lines("SELECT sku_code, user_id, count(*) AS pv", s.visits(days...), "GROUP BY sku_code, user_id")
}

// Rollup builds a day's 1d.
func (s Schema) Rollup(day civil.Day) string { return s.overwrite(s.Daily, day, s.rolledUp(day)) }

// FullMerge builds a day's nd from those days of its window that have a 1d.
func (s Schema) FullMerge(day civil.Day, window []civil.Day) string {
	return s.overwrite(s.Rolling, day, lines(
		fmt.Sprintf("SELECT sku_code, user_id, max(%[1]s) AS last_seen, min(%[1]s) = %s AS entered", s.ds(), s.day(day)),
		s.scan(s.Daily, window...),
		"GROUP BY sku_code, user_id"))
}

// Merge builds a day's nd from the one before and, if hasDaily, the day's 1d.
//
// Spark refuses to overwrite a named partition of a table that the statement reads, and allows it in dynamic mode.
// That mode leaves a partition as it was when the result is empty, so the partition is emptied first.
// Were the mode not set, Spark would refuse the join rather than overwrite the whole table.
func (s Schema) Merge(day civil.Day, window civil.Window, hasDaily bool) []string {
	before, today := lines("SELECT sku_code, user_id, last_seen", s.scan(s.Rolling, day-1)), s.scan(s.Daily)
	if window != civil.AllTime {
		before += " AND last_seen >= " + s.day(window.Ending(day).First)
	}
	if hasDaily {
		today = s.scan(s.Daily, day)
	}
	return []string{
		"SET spark.sql.sources.partitionOverwriteMode = dynamic",
		"SET hive.exec.dynamic.partition.mode = nonstrict",
		s.overwrite(s.Rolling, day, "SELECT '', '', '', false WHERE false"),
		lines(
			"INSERT OVERWRITE TABLE "+s.Rolling.sql()+" PARTITION ("+s.ds()+")",
			"SELECT coalesce(today.sku_code, before.sku_code) AS sku_code,",
			"       coalesce(today.user_id, before.user_id) AS user_id,",
			"       if(today.user_id IS NULL, before.last_seen, "+s.day(day)+") AS last_seen,",
			"       before.user_id IS NULL AS entered,",
			"       "+s.day(day)+" AS "+s.ds(),
			from(before)+" before",
			"FULL OUTER JOIN "+nested(lines("SELECT sku_code, user_id", today))+" today",
			"ON before.sku_code = today.sku_code AND before.user_id = today.user_id"),
	}
}

func (s Schema) scan(table Table, days ...civil.Day) string {
	return lines("FROM "+table.sql(), "WHERE "+s.on(days...))
}

// DailyFigures gives each sku of a 1d with its pairs, its PV, and the sums of its hashes by pair and by visit.
// One more row, whose sku is empty, has the PV of the heaviest user.
func (s Schema) DailyFigures(pairs Pairs) string {
	return lines(
		"SELECT sku_code, count(*), sum(pv), "+printOf(pairHash)+", "+printOf("pv * "+pairHash), s.read(pairs), "GROUP BY sku_code",
		"UNION ALL",
		"SELECT '', 0L, max(pv), 0L, 0L", from(lines("SELECT sum(pv) AS pv", s.read(pairs), "GROUP BY user_id")))
}

// RollingFigures gives each sku of an nd with its UV and those who entered.
func (s Schema) RollingFigures(day civil.Day) string {
	return lines("SELECT sku_code, count(*), count_if(entered)", s.scan(s.Rolling, day), "GROUP BY sku_code")
}

// Sizes gives the table's name, each day that has rows, and their number, for some days of 1d and of nd.
// It reads no column, so Parquet answers it from its footers.
func (s Schema) Sizes(daily, rolling []civil.Day) string {
	var parts []string
	count := func(table Table, days []civil.Day) {
		if len(days) > 0 {
			parts = append(parts, lines("SELECT "+Literal(table.String())+", "+s.ds()+", count(*)", s.scan(table, days...), "GROUP BY "+s.ds()))
		}
	}
	count(s.Daily, daily)
	count(s.Rolling, rolling)
	return strings.Join(parts, "\nUNION ALL\n")
}
