// Package spark is the dialect of Spark SQL, and its driver for the HiveServer2 protocol.
//
// It allows for what a shared server or a gateway may do without saying so: answer from a cache, cut a result short,
// expand ${...} within quotes, and apply one client's settings to all. So it never sends a SET.
package spark

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rolltop/rollup/internal/lists"
	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/model"
)

// Dialect implements [warehouse.Dialect].
type Dialect struct{}

// ParseURL also takes JDBC's form of the URL.
func (Dialect) ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimPrefix(text, "jdbc:"))
	if err != nil || u.Scheme != "hive2" || u.Hostname() == "" ||
		strings.Count(u.Path, "/") > 1 || strings.Contains(u.Path, "@") {
		return nil, errors.New("write --warehouse as hive2://user@host:10000/database")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "10000"))
	u.Path = "/" + cmp.Or(strings.TrimPrefix(u.Path, "/"), "default")
	return u, nil
}

// NeedsPassword takes the server's hive.server2.authentication, in lower case.
func (Dialect) NeedsPassword(auth model.Auth) (bool, error) {
	if auth != "none" && auth != "nosasl" && auth != "ldap" {
		return false, fmt.Errorf("%q is not a mode that rolltop can log in with: use none, nosasl or ldap", auth)
	}
	return auth == "ldap", nil
}

// Quote uses backticks.
func (Dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// CanQuote refuses ${, which Spark expands even between backticks.
func (Dialect) CanQuote(name string) bool {
	return name != "" && utf8.ValidString(name) && !strings.Contains(name, "${") &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

// Literal writes what a parser could act on in hexadecimal, since a server setting can change what a backslash means.
func (Dialect) Literal(text string) string {
	if isPlain(text) {
		return "'" + text + "'"
	}
	return fmt.Sprintf("CAST(X'%X' AS STRING)", text)
}

// isPlain reports whether a text stays text between quotes.
func isPlain(text string) bool {
	special := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("'\"`\\$;", r) }
	return utf8.ValidString(text) && !strings.ContainsFunc(text, special)
}

// Regexp escapes &, as Java would read && in a class as an intersection.
func (d Dialect) Regexp(pattern string) string {
	return d.Literal(strings.ReplaceAll(pattern, "&", `\&`))
}

// Phrasebook has the phrases that Spark 3.4 and later know.
func (Dialect) Phrasebook() warehouse.Phrases {
	return warehouse.Phrases{
		TextType: "STRING",
		PairHash: "CAST(xxhash64(sku_code, user_id) AS DECIMAL(20, 0))",
		// Spark pushes no filter through stack. Without it, each id would be tidied again for every test of it.
		SelectIDs:     "stack(1,\n         %s,\n         %s\n       ) AS (sku_code, user_id)",
		If:            "if(%s, %s, %s)",
		CountIf:       "count_if(%s)",
		Matches:       "%s RLIKE %s",
		KeepGroup:     "regexp_replace(%s, %s, '$1')",
		Trim:          "btrim(%s, %s)",
		Bytes:         "octet_length(%s)",
		TryInteger:    "try_cast(%s AS BIGINT)",
		Modulo:        "pmod(%s, %d)",
		DayNumber:     "unix_date(to_date(replace(%s, '-', ''), 'yyyyMMdd'))",
		WhereUnlisted: "LEFT ANTI JOIN %s ON user_id = excluded_id\nWHERE %s",
		Unpack: "SELECT CAST(unbase64(substring_index(item, ':', 1)) AS STRING) AS id, " +
			"CAST(substring_index(item, ':', -1) AS BIGINT) AS number\n" +
			"FROM (SELECT explode(split(%s, ',')) AS item)\nWHERE item != ''",
	}
}

// Hour does not depend on the session's zone, which others may share.
func (d Dialect) Hour(column, zone string) string {
	const zoned = `':[0-9]{2}([.][0-9]+)? ?([+-][0-9:]+|[A-Z][A-Za-z/_]*)$'`
	return warehouse.SQL(`coalesce(pmod(unix_seconds(from_utc_timestamp(CASE
		WHEN %[1]s RLIKE '^[0-9]{13}$' THEN timestamp_millis(try_cast(%[1]s AS BIGINT))
		WHEN %[1]s RLIKE '^[0-9]{10}$' THEN timestamp_seconds(try_cast(%[1]s AS BIGINT))
		WHEN typeof(%[2]s) = 'timestamp' OR %[1]s RLIKE %[3]s THEN try_cast(%[1]s AS TIMESTAMP)
		END, %[4]s)) DIV 3600, 24), hour(try_cast(%[1]s AS TIMESTAMP_NTZ)), -1L)`,
		"CAST("+d.Quote(column)+" AS STRING)", d.Quote(column), zoned, d.Literal(zone)).Text
}

// Page puts the limit first.
func (Dialect) Page(offset, limit int) (clause string) {
	if limit > 0 {
		clause = fmt.Sprintf(" LIMIT %d", limit)
	}
	if offset > 0 {
		clause += fmt.Sprintf(" OFFSET %d", offset)
	}
	return clause
}

const ownerProperty = "rolltop.owner"

func (d Dialect) ownership(owner string) string {
	return " TBLPROPERTIES ('" + ownerProperty + "' = " + d.Literal(owner) + ")"
}

// Create makes a Parquet table.
func (d Dialect) Create(table warehouse.Definition, owner string) []warehouse.Statement {
	columns := lists.Map(table.Columns, func(c warehouse.Column) string { return d.Quote(c.Name) + " " + c.Type })
	create := "CREATE TABLE IF NOT EXISTS " + table.Name.Quoted(d) + " (" + strings.Join(columns, ", ") + ")"
	create += "\nUSING PARQUET"
	for _, column := range table.PartitionedBy {
		create += " PARTITIONED BY (" + d.Quote(column.Name) + ")"
	}
	if owner != "" {
		create += d.ownership(owner)
	}
	return []warehouse.Statement{{Text: create}}
}

// Adopt sets a table property.
func (d Dialect) Adopt(table warehouse.Table, owner string) []warehouse.Statement {
	return []warehouse.Statement{{Text: "ALTER TABLE " + table.Quoted(d) + " SET" + d.ownership(owner)}}
}

// Redacts knows the words that Spark hides and that an older release could put in a mark.
func (Dialect) Redacts(owner string) bool {
	return strings.Contains(owner, "URL") || strings.Contains(owner, "TOKEN")
}

func (d Dialect) partition(table warehouse.Definition, day string) string {
	if len(table.PartitionedBy) == 0 {
		return ""
	}
	return " PARTITION (" + d.Quote(table.PartitionedBy[0].Name) + " = " + d.Literal(day) + ")"
}

// Replace names the partition, which empties it even when the query has no rows.
func (d Dialect) Replace(table warehouse.Definition, day string, query warehouse.Statement) []warehouse.Statement {
	insert := func(how string, rows warehouse.Statement) warehouse.Statement {
		return warehouse.SQL("INSERT %s TABLE %s%s\n%s", how, table.Name.Quoted(d), d.partition(table, day), rows)
	}
	if !slices.ContainsFunc(query.Reads, func(read warehouse.Table) bool { return slices.Equal(read, table.Name) }) {
		return []warehouse.Statement{insert("OVERWRITE", query)}
	}
	// Spark overwrites no table that the statement reads, unless a setting allows it. So empty the day, and add to it.
	zeros := lists.Map(table.Columns[:len(table.Columns)-1], func(c warehouse.Column) string {
		return map[string]string{"STRING": "''", "BIGINT": "0L", "BOOLEAN": "false"}[c.Type]
	})
	nothing := warehouse.SQL("SELECT %s WHERE false", strings.Join(zeros, ", "))
	return []warehouse.Statement{insert("OVERWRITE", nothing), insert("INTO", query)}
}

// Drop takes all the days in one statement.
func (d Dialect) Drop(table warehouse.Definition, days []string) []warehouse.Statement {
	partitions := strings.Join(lists.Map(days, func(day string) string { return d.partition(table, day) }), ",")
	return []warehouse.Statement{{Text: "ALTER TABLE " + table.Name.Quoted(d) + " DROP IF EXISTS" + partitions}}
}
