package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/lists"
)

// Watched names the columns of 1d and nd tables that someone else builds.
type Watched struct{ Daily, Rolling PairColumns }

// PairColumns are the columns that are read of such a table. Visits is empty if it has no PV.
type PairColumns struct{ Sku, User, Visits string }

// ParsePairColumns reads SKU,USER or SKU,USER,PV. An empty text gives no columns.
func ParsePairColumns(text string) (columns PairColumns, ok bool) {
	names := lists.Map(strings.Split(text, ","), strings.TrimSpace)
	if len(names) < 2 || len(names) > 3 || slices.ContainsFunc(names, func(name string) bool { return !Quotable(name) }) {
		return columns, text == ""
	}
	names = append(names, "")
	return PairColumns{names[0], names[1], names[2]}, true
}

// String is what [ParsePairColumns] reads.
func (c PairColumns) String() string { return strings.Trim(c.Sku+","+c.User+","+c.Visits, ",") }

// Theirs gives the statements about watched tables.
type Theirs struct{ Schema }

// Theirs is for a schema that has [Schema.Watched].
func (s Schema) Theirs() Theirs { return Theirs{s} }

// pairsIn gives sku_code, user_id, the day, pv and copies, once for each pair and day. Their ids are read by
// the rules for raw's, since another system may keep nulls, spaces and repeats.
func (t Theirs) pairsIn(table Table, columns PairColumns, days []civil.Day) string {
	pv := "0L"
	if columns.Visits != "" {
		pv = "try_cast(" + quoted(columns.Visits) + " AS BIGINT)"
	}
	rows := idsOf(table, columns.Sku, columns.User, t.rawOn(days), t.dayColumn()+", "+pv+" AS pv")
	return lines("SELECT sku_code, user_id, "+t.ds()+", coalesce(sum(pv), 0L) AS pv, count(*) AS copies", from(rows), "WHERE "+t.counts(), "GROUP BY 1, 2, 3")
}

// dailyPairs reads PV from raw if their 1d has none. Spark leaves that join out of a query that does not use it.
func (t Theirs) dailyPairs(days []civil.Day) string {
	pairs := t.pairsIn(t.Daily, t.Watched.Daily, days)
	if t.Watched.Daily.Visits != "" {
		return pairs
	}
	return lines(
		"SELECT sku_code, user_id, "+t.ds()+", coalesce(visits.pv, 0L) AS pv",
		from(pairs),
		"LEFT JOIN "+nested(t.rolledUpByDay(days))+" visits USING (sku_code, user_id, "+t.ds()+")")
}

// figuresOf gives day, sku, UV, PV and the sum of its pairs' hashes. One more row for each day, whose sku is empty,
// has the whole shop's UV, and in place of PV how many rows repeat a pair.
func (t Theirs) figuresOf(pairs string) string {
	return lines(
		"SELECT "+t.ds()+", sku_code, count(*) AS uv, sum(pv) AS pv, "+fingerprintOf(pairHash)+" AS hashes", from(pairs), "GROUP BY 1, 2",
		"UNION ALL",
		"SELECT "+t.ds()+", '', count(DISTINCT user_id), sum(copies - 1), 0L", from(pairs), "GROUP BY 1")
}

// FiguresOfRolling gives the figures of some days of their nd: day, sku, UV, PV and the sum of its pairs' hashes.
// One more row for each day, whose sku is empty, has the whole shop's UV, and in place of PV how many rows repeat a pair.
func (t Theirs) FiguresOfRolling(days []civil.Day) string {
	return t.figuresOf(t.pairsIn(t.Rolling, t.Watched.Rolling, days))
}

// FiguresOfDaily is [Theirs.FiguresOfRolling] for their 1d, with one more column: the sku's UV in raw.
// Raw also gives the PV, where it has the sku.
func (t Theirs) FiguresOfDaily(days []civil.Day) string {
	ofRaw := lines("SELECT "+t.ds()+", sku_code, count(*) AS uv, sum(pv) AS pv", from(t.rolledUpByDay(days)), "GROUP BY 1, 2")
	return lines(
		"SELECT "+t.ds()+", sku_code, coalesce(theirs.uv, 0L), coalesce(ours.pv, theirs.pv), coalesce(hashes, 0L), coalesce(ours.uv, 0L)",
		from(t.figuresOf(t.pairsIn(t.Daily, t.Watched.Daily, days)))+" theirs",
		"FULL OUTER JOIN "+nested(ofRaw)+" ours USING ("+t.ds()+", sku_code)")
}

// RightDaily gives the rows that a day of their 1d should hold.
func (t Theirs) RightDaily(day civil.Day) string {
	c := t.Watched.Daily
	return lines(
		fmt.Sprintf("SELECT sku_code AS %s, user_id AS %s, count(*) AS %s", quoted(c.Sku), quoted(c.User), quoted(cmp.Or(c.Visits, "pv"))),
		t.visits(day), "GROUP BY 1, 2")
}

// RightRolling gives the rows that their nd should hold for a window, from their 1d.
func (t Theirs) RightRolling(window civil.Range) string {
	daily, rolling := t.Watched.Daily, t.Watched.Rolling
	return lines(
		fmt.Sprintf("SELECT %s AS %s, %s AS %s, max(%s) AS last_seen", quoted(daily.Sku), quoted(rolling.Sku), quoted(daily.User), quoted(rolling.User), t.ds()),
		t.scan(t.Daily, slices.Collect(window.All())...), "GROUP BY 1, 2")
}

// DaysWithRows gives each day of a table whose partitions cannot be listed.
func (t Theirs) DaysWithRows(table Table) string {
	return lines("SELECT DISTINCT "+asText(t.Partition), "FROM "+table.sql())
}
