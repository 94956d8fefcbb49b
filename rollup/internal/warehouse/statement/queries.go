package statement

import (
	"fmt"
	"strings"

	"rolltop/rollup/civil"
)

// Pairs is some days of 1d. Those that a dry run has not written, or that an audit does not trust, are rolled up from raw as they are read.
type Pairs struct{ Built, Unwritten []civil.Day }

// read ends a query on sku_code, user_id, pv and the day.
func (s Schema) read(pairs Pairs) string {
	if len(pairs.Unwritten) == 0 {
		return s.dailies(pairs.Built...)
	}
	query := s.rolledUpByDay(pairs.Unwritten)
	if len(pairs.Built) > 0 {
		query = lines(query, "UNION ALL", "SELECT sku_code, user_id, pv, "+s.ds(), s.dailies(pairs.Built...))
	}
	return from(query)
}

func (s Schema) rolledUpByDay(days []civil.Day) string {
	return lines("SELECT sku_code, user_id, count(*) AS pv, "+s.ds(), s.visitsWith(s.dayColumn(), days), "GROUP BY sku_code, user_id, "+s.ds())
}

// dailies ends a query on some days of 1d, with a condition that more may be added to.
func (s Schema) dailies(days ...civil.Day) string {
	if s.Watched != nil {
		return lines(from(s.Theirs().dailyPairs(days)), "WHERE true")
	}
	return s.scan(s.Daily, days...)
}

// CountDaily gives each sku's UV, and the rows behind it.
func (s Schema) CountDaily(pairs Pairs) string {
	return countSkus(s.DailyVisits(pairs))
}

func countSkus(visits Visits) string {
	return lines("SELECT sku_code, count(DISTINCT user_id) AS uv, count(*) AS rows_read", string(visits), "GROUP BY sku_code")
}

// CountRolling is CountDaily from the nd of the last day. The days may be fewer than its window, unless it is watched.
func (s Schema) CountRolling(days civil.Range) string {
	if s.Watched != nil {
		return lines("SELECT sku_code, count(*) AS uv, sum(copies) AS rows_read", string(s.RollingVisits(days)), "GROUP BY sku_code")
	}
	return lines("SELECT sku_code, count_if(last_seen >= "+s.day(days.First)+") AS uv, count(*) AS rows_read", s.scan(s.Rolling, days.Last), "GROUP BY sku_code")
}

func (s Schema) pairsOfSku(sku string, days []civil.Day) string {
	return s.dailies(days...) + " AND sku_code = " + Literal(sku)
}

// Sightings gives the days of one pair, with their PV.
func (s Schema) Sightings(sku, user string, days []civil.Day) string {
	return lines("SELECT "+s.ds()+", pv", s.pairsOfSku(sku, days)+" AND user_id = "+Literal(user), "ORDER BY 1")
}

// Heaviest gives the users with the most rows on a day, their rows and their skus.
func (s Schema) Heaviest(day civil.Day, limit int) string {
	return lines("SELECT user_id, sum(pv), count(*)", s.dailies(day), "GROUP BY user_id", "ORDER BY 2 DESC, 1"+page(0, limit))
}

// List is the other halves of one id's pairs, each with its activity.
type List struct{ activity, kept string }

// Visitors lists a sku's users.
func (s Schema) Visitors(sku string, days []civil.Day) List {
	return s.list("user_id", s.pairsOfSku(sku, days))
}

// UserSkus lists a user's skus.
func (s Schema) UserSkus(user string, days []civil.Day) List {
	return s.list("sku_code", s.dailies(days...)+" AND user_id = "+Literal(user))
}

func (s Schema) list(name, pairs string) List {
	columns := fmt.Sprintf("SELECT %s AS name, max(%s) AS last_seen, count(*) AS days, sum(pv) AS visits", name, s.ds())
	return List{from(lines(columns, pairs, "GROUP BY "+name)), "true"}
}

// Narrowed keeps the names that contain match in any case and, if onlyOn is given, were seen on that day alone.
func (s Schema) Narrowed(l List, match string, onlyOn civil.Day) List {
	if match != "" {
		l.kept += " AND instr(lower(name), " + Literal(strings.ToLower(match)) + ") > 0"
	}
	if onlyOn != 0 {
		l.kept += " AND days = 1 AND last_seen = " + s.day(onlyOn)
	}
	return l
}

// Recency gives each last-seen day, with how many names have it and how many of those are kept.
func (l List) Recency() string {
	return lines("SELECT last_seen, count(*), count_if("+l.kept+")", l.activity, "GROUP BY last_seen")
}

// Page gives name, last-seen day, active days and PV. A zero limit is all.
func (l List) Page(offset, limit int) string {
	return lines("SELECT name, last_seen, days, visits", l.activity, "WHERE "+l.kept, "ORDER BY last_seen DESC, visits DESC, name"+page(offset, limit))
}

func page(offset, limit int) (clause string) {
	if limit > 0 {
		clause = fmt.Sprintf(" LIMIT %d", limit)
	}
	if offset > 0 {
		clause += fmt.Sprintf(" OFFSET %d", offset)
	}
	return clause
}

// OneOffs gives the visitors of a sku on a day who have no other pair on any of the days.
func (s Schema) OneOffs(sku string, day civil.Day, within []civil.Day) string {
	return lines("SELECT user_id", s.dailies(within...), "GROUP BY user_id",
		"HAVING count(*) = 1 AND max(sku_code) = "+Literal(sku)+" AND max("+s.ds()+") = "+s.day(day))
}
