package statement

import (
	"fmt"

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

func (s Schema) matches() string {
	if s.WhereColumn == "" {
		return "true"
	}
	return fmt.Sprintf("%s IN (%s, %s)", Literal(s.WhereValue), trimmed(s.WhereColumn), tidied(s.WhereColumn))
}

// rows gives raw's ids as text, with some more columns. Spark pushes no filter through stack, where it would
// otherwise tidy each id again for every test of it.
func (s Schema) rows(where, more string) string {
	return lines(
		"SELECT stack(1,",
		"         "+tidied(s.Sku)+",",
		"         "+tidied(s.User),
		"       ) AS (sku_code, user_id)"+more,
		"FROM "+s.Raw.sql(),
		"WHERE "+where)
}

// visits ends a query on the rows of raw that count.
func (s Schema) visits(days ...civil.Day) string {
	where := s.rawOn(days)
	if s.WhereColumn != "" {
		where += "\n  AND " + s.matches()
	}
	return lines(from(s.rows(where, "")), "WHERE "+s.counts())
}

// pairHash is only ever summed into fingerprints: no count rests on it.
const pairHash = "CAST(xxhash64(sku_code, user_id) AS DECIMAL(20, 0))"

// PrintModulus bounds the sums of hashes that statements return, so that they fit a BIGINT.
const PrintModulus = 1 << 62

func printOf(terms string) string {
	return fmt.Sprintf("CAST(pmod(sum(%s), %d) AS BIGINT)", terms, PrintModulus)
}

// The kinds of row in a [Schema.Census].
const (
	Counted  = "counted"
	Null     = "null"
	Bad      = "bad"
	Filtered = "filtered"
)

// Census scans days of raw. It gives partition, kind, hour or -1, rows, and the sum of their pairs' hashes.
func (s Schema) Census(days []civil.Day) string { return s.census(s.rawOn(days)) }

// CensusSince is Census for a table whose partitions cannot be listed.
func (s Schema) CensusSince(first civil.Day) string { return s.census(s.ds() + " >= " + s.day(first)) }

func (s Schema) census(where string) string {
	kind := fmt.Sprintf("CASE WHEN matches IS NOT TRUE THEN '%s' WHEN %s OR %s THEN '%s' WHEN %s AND %s THEN '%s' ELSE '%s' END",
		Filtered, isBad("sku_code"), isBad("user_id"), Bad, s.isID("sku_code"), s.isID("user_id"), Counted, Null)
	more := fmt.Sprintf(", %s AS part, %s AS matches, %s AS hour", asText(s.Partition), s.matches(), s.hour())
	return lines("SELECT part, "+kind+", hour, count(*), "+printOf(pairHash), from(s.rows(where, more)), "GROUP BY 1, 2, 3")
}

func (s Schema) hour() string {
	if s.Time == "" {
		return "-1L"
	}
	return fmt.Sprintf("coalesce(hour(CASE WHEN %[1]s RLIKE '^[0-9]{13}$' THEN timestamp_millis(try_cast(%[1]s AS BIGINT))"+
		" WHEN %[1]s RLIKE '^[0-9]{10}$' THEN timestamp_seconds(try_cast(%[1]s AS BIGINT)) ELSE try_cast(%[1]s AS TIMESTAMP) END), -1L)",
		asText(s.Time))
}

// CountRaw gives each sku's UV, and the rows behind it.
func (s Schema) CountRaw(days []civil.Day) string {
	return lines("SELECT sku_code, count(DISTINCT user_id) AS uv, count(*) AS rows_read", s.visits(days...), "GROUP BY sku_code")
}

// Recount is CountRaw with no distinct count and no grouping by pair: it numbers each pair's rows, and counts the firsts.
func (s Schema) Recount(days []civil.Day) string {
	numbered := lines("SELECT sku_code, row_number() OVER (PARTITION BY user_id, sku_code ORDER BY sku_code) AS nth", s.visits(days...))
	return lines("SELECT sku_code, count_if(nth = 1), count(*)", from(numbered), "GROUP BY sku_code")
}
