package statement

import (
	"cmp"
	"slices"
	"strings"

	"rolltop/rollup/civil"
)

// Excluded says whose rows of raw do not count. The zero value is nobody's.
type Excluded struct {
	// Users is empty if nobody is listed.
	Users IDs
	// Patterns are regular expressions in Go's syntax, as package glob writes them.
	Patterns []string
}

// matchesAny is true of the users whom any of the patterns covers. Java would read && in a class as an intersection.
func matchesAny(patterns []string) string {
	return "(" + cmp.Or(joined(patterns, " OR ", func(p string) string { return "user_id RLIKE " + Literal(strings.ReplaceAll(p, "&", `\&`)) }), "false") + ")"
}

// without ends a query on those of some rows that pass a condition, and whose user is not excluded.
func (e Excluded) without(rows, condition string) string {
	source := from(rows)
	if e.Users != "" {
		source = lines(source, "LEFT ANTI JOIN "+nested(e.Users.as("excluded_id"))+" ON user_id = excluded_id")
	}
	if len(e.Patterns) > 0 {
		condition += "\n  AND NOT " + matchesAny(e.Patterns)
	}
	return lines(source, "WHERE "+condition)
}

// marked ends a query on all of some rows, and returns the condition that is true of those whose user is excluded.
func (e Excluded) marked(rows string) (source, isExcluded string) {
	if e.Users == "" {
		return from(rows), matchesAny(e.Patterns)
	}
	listed := lines("SELECT DISTINCT id AS excluded_id", from(string(e.Users)))
	return lines(from(rows), "LEFT JOIN "+nested(listed)+" ON user_id = excluded_id"), "(excluded_id IS NOT NULL OR " + matchesAny(e.Patterns) + ")"
}

// CountMatching gives how many of the users in some days of 1d any of the patterns covers, and how many there are.
func (s Schema) CountMatching(days []civil.Day, patterns []string) string {
	return lines("SELECT count_if("+matchesAny(patterns)+"), count(*)", from(lines("SELECT DISTINCT user_id", s.dailies(days...))))
}

// ExcludedTable holds a list of users that is too long to send with each statement. It lies beside the 1d table.
func (s Schema) ExcludedTable() Table {
	table := slices.Clone(s.Daily)
	table[len(table)-1] += "_excluded"
	return table
}

// ExcludedColumns lists that table's columns. The last holds the list's [NumberedIDs.Digest].
func ExcludedColumns() []Column { return []Column{{"id", "STRING"}, {"list", "STRING"}} }

// Uploaded reads a list from that table.
func (s Schema) Uploaded(digest string) IDs {
	return IDs(lines("SELECT id, 0L AS number", "FROM "+s.ExcludedTable().sql(), "WHERE list = "+Literal(digest)))
}

// Count gives how many ids there are.
func (ids IDs) Count() string { return lines("SELECT count(*)", from(string(ids))) }
