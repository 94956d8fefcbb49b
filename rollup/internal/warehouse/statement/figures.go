package statement

import (
	"strings"

	"rolltop/rollup/civil"
	"rolltop/rollup/internal/lists"
)

// DailyFigures gives each sku of a 1d with its pairs, its PV, and the sums of its hashes by pair and by visit.
func (s Schema) DailyFigures(pairs Pairs) string {
	return lines("SELECT sku_code, count(*), sum(pv), "+fingerprintOf(pairHash)+", "+fingerprintOf("pv * "+pairHash), s.read(pairs), "GROUP BY sku_code")
}

// DailyUsers gives the heaviest users of a 1d, with their rows and skus. One more row, whose user is empty, counts all its users.
func (s Schema) DailyUsers(pairs Pairs, limit int) string {
	return lines(
		"WITH users AS "+nested(lines("SELECT user_id, sum(pv) AS visits, count(*) AS skus", s.read(pairs), "GROUP BY user_id")),
		nested("SELECT user_id, visits, skus FROM users ORDER BY visits DESC, user_id"+page(0, limit)),
		"UNION ALL",
		"SELECT '', count(*), 0L FROM users")
}

// RollingFigures gives each sku of a day's nd with, for each window, its UV and those who entered. One more row, whose sku
// is empty, has the UVs of the whole shop. The nd spans the last window. For the others, who entered follows from when
// each pair was seen before: in the nd of the day before if there is one, and otherwise in the dailies.
func (s Schema) RollingFigures(day civil.Day, windows []civil.Window, hasPrevious bool, dailies []civil.Day) string {
	var ofSku, ofShop []string
	for i, window := range windows {
		uv, entered := "count(*)", "count_if(entered)"
		if first := s.day(window.Ending(day).First); i < len(windows)-1 {
			uv = "count_if(last_seen >= " + first + ")"
			entered = "count_if(last_seen = " + s.day(day) + " AND (seen_before IS NULL OR seen_before < " + first + "))"
		}
		ofSku, ofShop = append(ofSku, uv, entered), append(ofShop, uv, "0L")
	}
	pairs := s.scan(s.Rolling, day)
	if len(windows) > 1 {
		before := lines("SELECT sku_code, user_id, last_seen AS seen_before", s.scan(s.Rolling, day-1))
		if !hasPrevious {
			first := windows[len(windows)-2].Ending(day).First
			earlier := lists.Filter(dailies, civil.Range{First: first, Last: day - 1}.Contains)
			before = lines("SELECT sku_code, user_id, max("+s.ds()+") AS seen_before", s.scan(s.Daily, earlier...), "GROUP BY sku_code, user_id")
		}
		pairs = lines(from(lines("SELECT *", pairs)), "LEFT JOIN "+nested(before)+" USING (sku_code, user_id)")
	}
	return lines(
		"SELECT sku_code, "+strings.Join(ofSku, ", "), pairs, "GROUP BY sku_code",
		"UNION ALL",
		"SELECT '', "+strings.Join(ofShop, ", "), from(lines("SELECT max(last_seen) AS last_seen", s.scan(s.Rolling, day), "GROUP BY user_id")))
}

// Sizes gives the table's name, each day that has rows, and their number, for some days of 1d and of nd.
// It reads no column, so Parquet answers it from its footers.
func (s Schema) Sizes(daily, rolling []civil.Day) string {
	var parts []string
	count := func(table Table, days []civil.Day) {
		where := s.on(days...)
		if s.Watched != nil {
			where = s.rawOn(days)
		}
		if len(days) > 0 {
			parts = append(parts, lines("SELECT "+Literal(table.String())+", "+asText(s.Partition)+", count(*)", "FROM "+table.sql(), "WHERE "+where, "GROUP BY "+s.ds()))
		}
	}
	count(s.Daily, daily)
	count(s.Rolling, rolling)
	return strings.Join(parts, "\nUNION ALL\n")
}
