package statement

import (
	"cmp"
	"fmt"
	"strings"

	"rolltop/rollup/civil"
)

// The rules for ids are those of the file readers. No pattern has a backslash, for the reason given at [Literal].
const (
	spaces       = " \t\n\v\f\r\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
	zeroFraction = `'^(?!-?[0-9]{1,3}[.]000$)(-?(?:0|[1-9][0-9]*))[.]0+$'`
	lostDigits   = `'^-?[0-9]([.,][0-9]*[eE][+]?|[eE][+])[0-9]{1,3}$'`
	// untidy spares the other ids, which are printable ASCII without a point, the cost of trimming and replacing.
	untidy    = `'[^!-~]|[.]'`
	longestID = 1024
)

func asText(column string) string { return "CAST(" + quoted(column) + " AS STRING)" }

func trimmed(column string) string {
	return fmt.Sprintf("btrim(%s, %s)", asText(column), Literal(spaces))
}

func tidied(column string) string {
	return fmt.Sprintf("if(%[1]s RLIKE %[2]s, regexp_replace(%[3]s, %[4]s, '$1'), %[1]s)", asText(column), untidy, trimmed(column), zeroFraction)
}

func isBad(id string) string {
	return fmt.Sprintf("(%s RLIKE %s OR octet_length(%s) > %d)", id, lostDigits, id, longestID)
}

func (s Schema) isID(id string) string {
	return fmt.Sprintf("%s NOT IN (%s)", id, joined(append([]string{""}, s.Nulls...), ", ", Literal))
}

func (s Schema) counts() string {
	return lines(s.isID("sku_code"), "  AND "+s.isID("user_id"), "  AND NOT "+isBad("sku_code"), "  AND NOT "+isBad("user_id"))
}

// rawOn keeps out a partition such as 20260101_old, which sorts between two days.
func (s Schema) rawOn(days []civil.Day) string {
	if len(days) < 2 {
		return s.on(days...)
	}
	return fmt.Sprintf("%s AND length(%s) = %d", s.on(days...), asText(s.Partition), len(s.Layout))
}

// matches is true of the rows that pass the filter. A null is the empty value, as it is in a file.
func (s Schema) matches() string {
	var conditions []string
	for _, column := range s.Where {
		is := func(value string) string {
			return fmt.Sprintf("%s IN (coalesce(%s, ''), coalesce(%s, ''))", Literal(value), trimmed(column.Name), tidied(column.Name))
		}
		if len(column.Any) > 0 {
			conditions = append(conditions, "("+joined(column.Any, " OR ", is)+")")
		}
		if len(column.Not) > 0 {
			conditions = append(conditions, "NOT ("+joined(column.Not, " OR ", is)+")")
		}
	}
	return cmp.Or(strings.Join(conditions, " AND "), "true")
}

// idsOf gives a table's ids as text, with some more columns. Spark pushes no filter through stack, where it would
// otherwise tidy each id again for every test of it.
func idsOf(table Table, sku, user, where, more string) string {
	return lines(
		"SELECT stack(1,",
		"         "+tidied(sku)+",",
		"         "+tidied(user),
		"       ) AS (sku_code, user_id)"+more,
		"FROM "+table.sql(),
		"WHERE "+where)
}

func (s Schema) rows(where, more string) string { return idsOf(s.Raw, s.Sku, s.User, where, more) }

// dayColumn is one more column for [idsOf]: the day as text, whatever type it has in the table.
func (s Schema) dayColumn() string { return ", " + asText(s.Partition) + " AS " + s.ds() }

// visits ends a query on the rows of raw that count.
func (s Schema) visits(days ...civil.Day) string { return s.visitsWith("", days) }

func (s Schema) visitsWith(more string, days []civil.Day) string {
	where := s.rawOn(days)
	if len(s.Where) > 0 {
		where += "\n  AND " + s.matches()
	}
	return s.Excluded.without(s.rows(where, more), s.counts())
}

// pairHash is only ever summed into fingerprints: no count rests on it.
const pairHash = "CAST(xxhash64(sku_code, user_id) AS DECIMAL(20, 0))"

// FingerprintModulus bounds the sums of hashes that statements return, so that they fit a BIGINT.
const FingerprintModulus = 1 << 62

func fingerprintOf(terms string) string {
	return fmt.Sprintf("CAST(pmod(sum(%s), %d) AS BIGINT)", terms, FingerprintModulus)
}

// The kinds of row in a [Schema.Census].
const (
	Counted    = "counted"
	Null       = "null"
	Bad        = "bad"
	Filtered   = "filtered"
	OfExcluded = "excluded"
)

// Census scans days of raw. It gives partition, kind, hour or -1, rows, and the sum of their pairs' hashes.
func (s Schema) Census(days []civil.Day) string { return s.census(s.rawOn(days)) }

// CensusSince is Census for a table whose partitions cannot be listed.
func (s Schema) CensusSince(first civil.Day) string { return s.census(s.ds() + " >= " + s.day(first)) }

func (s Schema) census(where string) string {
	rows, isExcluded := s.Excluded.marked(s.rows(where, fmt.Sprintf(", %s AS part, %s AS matches, %s AS hour", asText(s.Partition), s.matches(), s.hour())))
	kind := lines(
		"CASE WHEN matches IS NOT TRUE THEN '"+Filtered+"'",
		"WHEN "+isBad("sku_code")+" OR "+isBad("user_id")+" THEN '"+Bad+"'",
		"WHEN ("+s.isID("sku_code")+" AND "+s.isID("user_id")+") IS NOT TRUE THEN '"+Null+"'",
		"WHEN "+isExcluded+" THEN '"+OfExcluded+"' ELSE '"+Counted+"' END")
	return lines("SELECT part, "+kind+", hour, count(*), "+fingerprintOf(pairHash), rows, "GROUP BY 1, 2, 3")
}

// hour reads a time that has no zone as it is written. It does not depend on the session's zone, which others may share.
func (s Schema) hour() string {
	if s.Time == "" {
		return "-1L"
	}
	const zoned = `':[0-9]{2}([.][0-9]+)? ?([+-][0-9:]+|[A-Z][A-Za-z/_]*)$'`
	text := asText(s.Time)
	instant := fmt.Sprintf("CASE WHEN %[1]s RLIKE '^[0-9]{13}$' THEN timestamp_millis(try_cast(%[1]s AS BIGINT))"+
		" WHEN %[1]s RLIKE '^[0-9]{10}$' THEN timestamp_seconds(try_cast(%[1]s AS BIGINT))"+
		" WHEN typeof(%[2]s) = 'timestamp' OR %[1]s RLIKE %[3]s THEN try_cast(%[1]s AS TIMESTAMP) END", text, quoted(s.Time), zoned)
	return fmt.Sprintf("coalesce(pmod(unix_seconds(from_utc_timestamp(%s, %s)) DIV 3600, 24), hour(try_cast(%s AS TIMESTAMP_NTZ)), -1L)",
		instant, Literal(s.Zone), text)
}

// CountRaw gives each sku's UV, and the rows behind it.
func (s Schema) CountRaw(days []civil.Day) string {
	return countSkus(s.RawVisits(days))
}

// Recount is CountRaw with no distinct count and no grouping by pair: it numbers each pair's rows, and counts the firsts.
// One more row, whose sku is empty, does the same for the users of the whole shop.
func (s Schema) Recount(days []civil.Day) string {
	numbered := func(by string) string {
		return from(lines("SELECT sku_code, row_number() OVER (PARTITION BY "+by+" ORDER BY sku_code) AS nth", s.visits(days...)))
	}
	return lines(
		"SELECT sku_code, count_if(nth = 1), count(*)", numbered("user_id, sku_code"), "GROUP BY sku_code",
		"UNION ALL",
		"SELECT '', count_if(nth = 1), 0L", numbered("user_id"))
}

// ValuesOf gives a few of the values that a column of raw has on a day.
func (s Schema) ValuesOf(column string, day civil.Day, limit int) string {
	return lines("SELECT DISTINCT coalesce("+trimmed(column)+", '')", s.scan(s.Raw, day), "ORDER BY 1"+page(0, limit))
}
