package statement

import (
	"fmt"
	"math"

	"rolltop/rollup/civil"
)

// apart is how many days lie between two visits that no window has both of.
func apart(window civil.Window) int {
	if window == civil.AllTime {
		return math.MaxInt32
	}
	return int(window)
}

// withGaps gives each pair's days as part, with the days since its last visit and until its next, which are null for none.
func (s Schema) withGaps(more, pairs string) string {
	date := fmt.Sprintf("to_date(replace(%s, '-', ''), 'yyyyMMdd')", s.ds())
	return lines(
		fmt.Sprintf("SELECT %s AS part, datediff(%[2]s, lag(%[2]s) OVER visits) AS since, datediff(lead(%[2]s) OVER visits, %[2]s) AS until%s", s.ds(), date, more),
		pairs,
		"WINDOW visits AS (PARTITION BY sku_code, user_id ORDER BY "+s.ds()+")")
}

// enteredAndLeaving counts the visitors who enter a window, and those who are then not seen again before they leave it.
func enteredAndLeaving(window civil.Window) string {
	return fmt.Sprintf("count_if(since IS NULL OR since >= %[1]d), count_if(until IS NULL OR until >= %[1]d)", apart(window))
}

// Movements gives each day on which a sku had visitors, how many of them entered its window, and how many
// were then not seen again before they left it.
func (s Schema) Movements(sku string, days []civil.Day, window civil.Window) string {
	return lines("SELECT part, "+enteredAndLeaving(window), from(s.withGaps("", s.pairsOfSku(sku, days))), "GROUP BY part")
}

// Profiles gives a sku's number and a day, with its users, visits, and those who entered, are leaving, were last seen,
// and were only seen then. The last two are as of the window that ends on the audited day.
func (s Schema) Profiles(skus IDs, pairs Pairs, audited civil.Day, window civil.Window) string {
	listed := lines(from(lines("SELECT sku_code, user_id, pv, "+s.ds(), s.read(pairs))), "JOIN "+nested(skus.as("sku_code"))+" USING (sku_code)")
	days := window.Ending(audited)
	neighbours := ", number, pv, lag(" + s.ds() + ") OVER visits AS previous, lead(" + s.ds() + ") OVER visits AS next"
	last := fmt.Sprintf("part <= %[1]s AND (next IS NULL OR next > %[1]s)", s.day(audited))
	first := fmt.Sprintf("part >= %[1]s AND (previous IS NULL OR previous < %[1]s)", s.day(days.First))
	return lines(
		"SELECT number, part, count(*), sum(pv), "+enteredAndLeaving(window)+",",
		"       count_if("+last+"), count_if("+last+" AND "+first+")",
		from(s.withGaps(neighbours, listed)), "GROUP BY number, part")
}
