package statement

import (
	"fmt"
	"math"
	"strings"

	"rolltop/rollup/civil"
)

// Pairs is some days of 1d. Those that a dry run has only pretended to build are rolled up from raw as they are read.
type Pairs struct{ Built, Pretended []civil.Day }

func (s Schema) read(pairs Pairs) string {
	if len(pairs.Pretended) == 0 {
		return s.scan(s.Daily, pairs.Built...)
	}
	query := s.rolledUp(pairs.Pretended...)
	if len(pairs.Built) > 0 {
		query = lines(query, "UNION ALL", "SELECT sku_code, user_id, pv", s.scan(s.Daily, pairs.Built...))
	}
	return from(query)
}

// CountDaily gives each sku's UV, and the rows behind it.
func (s Schema) CountDaily(pairs Pairs) string {
	return lines("SELECT sku_code, count(DISTINCT user_id) AS uv, count(*) AS rows_read", s.read(pairs), "GROUP BY sku_code")
}

// CountRolling is CountDaily from the nd of the last day. The days may be fewer than its window.
func (s Schema) CountRolling(days civil.Range) string {
	return lines("SELECT sku_code, count_if(last_seen >= "+s.day(days.First)+") AS uv, count(*) AS rows_read", s.scan(s.Rolling, days.Last), "GROUP BY sku_code")
}

func (s Schema) pairsOfSku(sku string, days []civil.Day) string {
	return s.scan(s.Daily, days...) + " AND sku_code = " + Literal(sku)
}

// Movements gives each day on which a sku had visitors, how many of them entered its window, and how many
// were then not seen again before they left it.
func (s Schema) Movements(sku string, days []civil.Day, window civil.Window) string {
	apart := int(window)
	if window == civil.AllTime {
		apart = math.MaxInt32
	}
	date := fmt.Sprintf("to_date(replace(%s, '-', ''), 'yyyyMMdd')", s.ds())
	visits := lines(
		fmt.Sprintf("SELECT %s AS part, datediff(%[2]s, lag(%[2]s) OVER visits) AS since, datediff(lead(%[2]s) OVER visits, %[2]s) AS until", s.ds(), date),
		s.pairsOfSku(sku, days),
		"WINDOW visits AS (PARTITION BY user_id ORDER BY "+s.ds()+")")
	return lines(
		fmt.Sprintf("SELECT part, count_if(since IS NULL OR since >= %[1]d), count_if(until IS NULL OR until >= %[1]d)", apart),
		from(visits), "GROUP BY part")
}

// Sightings gives the days of one pair, with their PV.
func (s Schema) Sightings(sku, user string, days []civil.Day) string {
	return lines("SELECT "+s.ds()+", pv", s.pairsOfSku(sku, days)+" AND user_id = "+Literal(user), "ORDER BY 1")
}

// Heaviest gives the users with the most rows on a day, their rows and their skus.
func (s Schema) Heaviest(day civil.Day, limit int) string {
	return lines("SELECT user_id, sum(pv), count(*)", s.scan(s.Daily, day), "GROUP BY user_id", "ORDER BY 2 DESC, 1"+page(0, limit))
}

// List is the other halves of one id's pairs, each with its activity.
type List struct{ activity, kept string }

// Visitors lists a sku's users.
func (s Schema) Visitors(sku string, days []civil.Day) List {
	return s.list("user_id", s.pairsOfSku(sku, days))
}

// UserSkus lists a user's skus.
func (s Schema) UserSkus(user string, days []civil.Day) List {
	return s.list("sku_code", s.scan(s.Daily, days...)+" AND user_id = "+Literal(user))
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
