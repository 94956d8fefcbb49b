package statement

import (
	"fmt"

	"rolltop/rollup/civil"
)

// Visits is the end of a query that gives sku_code and user_id.
type Visits string

// RawVisits reads days of raw.
func (s Schema) RawVisits(days []civil.Day) Visits { return Visits(s.visits(days...)) }

// DailyVisits reads days of 1d.
func (s Schema) DailyVisits(pairs Pairs) Visits { return Visits(s.read(pairs)) }

// RollingVisits reads the nd of the last day. The days may be fewer than its window, unless it is watched.
func (s Schema) RollingVisits(days civil.Range) Visits {
	if s.Watched != nil {
		return Visits(from(s.Theirs().pairsIn(s.Rolling, s.Watched.Rolling, []civil.Day{days.Last})))
	}
	return Visits(s.scan(s.Rolling, days.Last) + " AND last_seen >= " + s.day(days.First))
}

// CountGroups gives each group's number, UV, skus and rows read. The skus that are not listed have the number others,
// and those that have zero are left out.
func CountGroups(visits Visits, groups IDs, others uint32) string {
	grouped := lines(
		fmt.Sprintf("SELECT coalesce(number, %d) AS number, sku_code, user_id", others),
		from(lines("SELECT sku_code, user_id", string(visits))),
		"LEFT JOIN "+nested(groups.as("sku_code"))+" USING (sku_code)")
	return lines("SELECT number, count(DISTINCT user_id), count(DISTINCT sku_code), count(*)", from(grouped), "WHERE number != 0", "GROUP BY number")
}
