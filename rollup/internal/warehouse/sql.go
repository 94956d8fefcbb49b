package warehouse

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"rolltop/rollup/internal/codec"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/lists"
	"rolltop/rollup/model"
)

// This file has the pieces that queries are made of. A "source" is the end of a query, from its FROM on.

func joined[T any](items []T, between string, write func(T) string) string {
	return strings.Join(lists.Map(items, write), between)
}

func unionAll(queries ...Statement) Statement {
	all := queries[0]
	for _, query := range queries[1:] {
		all = SQL("%s\nUNION ALL\n%s", all, query)
	}
	return all
}

// nested puts a query in brackets, indented.
func nested(query Statement) Statement {
	query.Text = "(\n  " + strings.ReplaceAll(query.Text, "\n", "\n  ") + "\n)"
	return query
}

// from makes a source of a query, and table makes one of a table.
func (s Schema) from(query Statement) Statement { return SQL("FROM %s%s", nested(query), s.Alias) }

func (s Schema) table(t Table) Statement { return Statement{"FROM " + t.Quoted(s), []Table{t}} }

func (s Schema) scan(table Table, days ...model.Day) Statement {
	return SQL("%s\nWHERE %s", s.table(table), s.on(days...))
}

func (s Schema) ds() string { return s.Quote(s.Partition) }

func (s Schema) day(day model.Day) string { return s.Literal(day.Format(s.Layout)) }

// dayOf gives zero for a value that is not a day in the pipeline's format.
func (s Schema) dayOf(value string) model.Day {
	t, err := time.Parse(s.Layout, value)
	if err != nil || t.Unix() <= 0 {
		return 0
	}
	return model.DayOf(t)
}

// on is the condition that prunes a scan to some ascending days.
func (s Schema) on(days ...model.Day) string {
	runs := model.Ranges(days)
	condition := joined(runs, " OR ", func(run model.Range) string {
		if run.Len() == 1 {
			return s.ds() + " = " + s.day(run.First)
		}
		return s.ds() + " BETWEEN " + s.day(run.First) + " AND " + s.day(run.Last)
	})
	if len(runs) > 1 {
		return "(" + condition + ")"
	}
	return cmp.Or(condition, "false")
}

// onlyOn is on for someone else's table, where a partition such as 20260101_old may sort between two days.
func (s Schema) onlyOn(days ...model.Day) string {
	if len(days) < 2 {
		return s.on(days...)
	}
	return SQL("%s AND length(%s) = %d", s.on(days...), s.asText(s.Partition), len(s.Layout)).Text
}

// The rules for ids are those of the file readers. No pattern has a backslash, which servers read in different ways.
const (
	spaces = " \t\n\v\f\r\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
		"\u2028\u2029\u202f\u205f\u3000"
	zeroFraction = `'^(?!-?[0-9]{1,3}[.]000$)(-?(?:0|[1-9][0-9]*))[.]0+$'`
	lostDigits   = `'^-?[0-9]([.,][0-9]*[eE][+]?|[eE][+])[0-9]{1,3}$'`
	// Most ids are printable ASCII without a point. Only the others, which match untidy, pay for being tidied.
	untidy    = `'[^!-~]|[.]'`
	longestID = 1024
)

func (s Schema) asText(column string) string {
	return "CAST(" + s.Quote(column) + " AS " + s.TextType + ")"
}

func (s Schema) trimmed(column string) string { return s.Trim.Of(s.asText(column), s.Literal(spaces)) }

func (s Schema) tidied(column string) string {
	text := s.asText(column)
	return s.If.Of(s.Matches.Of(text, untidy), s.KeepGroup.Of(s.trimmed(column), zeroFraction), text)
}

func (s Schema) isBad(id string) string {
	return SQL("(%s OR %s > %d)", s.Matches.Of(id, lostDigits), s.Bytes.Of(id), longestID).Text
}

func (s Schema) isID(id string) string {
	return id + " NOT IN (" + joined(append([]string{""}, s.Nulls...), ", ", s.Literal) + ")"
}

// hasGoodIDs is true of the rows whose sku and user are neither null nor bad.
func (s Schema) hasGoodIDs() string {
	return SQL("%s\n  AND %s\n  AND NOT %s\n  AND NOT %s",
		s.isID("sku_code"), s.isID("user_id"), s.isBad("sku_code"), s.isBad("user_id")).Text
}

// passesFilter is true of the rows that --where keeps. A null is the empty value, as it is in a file.
func (s Schema) passesFilter() string {
	var conditions []string
	for _, column := range s.Where {
		forms := SQL("(coalesce(%s, ''), coalesce(%s, ''))", s.trimmed(column.Name), s.tidied(column.Name)).Text
		is := func(value string) string { return s.Literal(value) + " IN " + forms }
		if len(column.Any) > 0 {
			conditions = append(conditions, "("+joined(column.Any, " OR ", is)+")")
		}
		for _, b := range column.Bounds {
			conditions = append(conditions,
				fmt.Sprintf("coalesce(try_cast(%s AS DOUBLE) %s %v, false)", s.trimmed(column.Name), b.Sign, b.Limit))
		}
		if len(column.Not) > 0 {
			conditions = append(conditions, "NOT ("+joined(column.Not, " OR ", is)+")")
		}
	}
	return cmp.Or(strings.Join(conditions, " AND "), "true")
}

// tidyRows gives a table's ids as sku_code and user_id, and then more columns, each after a comma.
func (s Schema) tidyRows(table Table, sku, user, more, where string) Statement {
	return SQL("SELECT %s%s\n%s\nWHERE %s", s.SelectIDs.Of(s.tidied(sku), s.tidied(user)), more, s.table(table), where)
}

// andDay is one more column for tidyRows: the day as text, whatever type it has in the table.
func (s Schema) andDay() string { return ", " + s.asText(s.Partition) + " AS " + s.ds() }

// visits is a source of the rows of raw that count, with the columns of tidyRows.
func (s Schema) visits(more string, days ...model.Day) Statement {
	where, counts := s.onlyOn(days...), s.hasGoodIDs()
	if len(s.Where) > 0 {
		where += "\n  AND " + s.passesFilter()
	}
	if len(s.excluded.patterns) > 0 {
		counts += "\n  AND NOT " + s.matchesAny(s.excluded.patterns)
	}
	rows := s.from(s.tidyRows(s.Raw, s.Sku, s.User, more, where))
	if s.excluded.users.count == 0 {
		return SQL("%s\nWHERE %s", rows, counts)
	}
	return SQL("%s\n%s", rows, SQL(s.WhereUnlisted, s.idsAs("excluded_id", s.excluded.query), counts))
}

// rolledUp gives the rows of some days' 1d, from raw.
func (s Schema) rolledUp(days []model.Day) Statement {
	return SQL("SELECT sku_code, user_id, count(*) AS pv, %[1]s\n%s\nGROUP BY sku_code, user_id, %[1]s",
		s.ds(), s.visits(s.andDay(), days...))
}

// dailies is a source of sku_code, user_id, pv and the day. It ends in a condition that more may be added to.
func (s Schema) dailies(days ...model.Day) Statement {
	if s.watched {
		return SQL("%s\nWHERE true", s.from(s.theirDailies(days)))
	}
	return s.scan(s.Daily, days...)
}

// pairs is like dailies, but rolls up the unwritten days from raw as it reads them.
func (s Schema) pairs(dailies ...engine.Daily) Statement {
	built, unwritten := daysOf(lists.Filter(dailies, isWritten)), daysOf(lists.Filter(dailies, isUnwritten))
	switch {
	case len(unwritten) == 0:
		return s.dailies(built...)
	case len(built) == 0:
		return s.from(s.rolledUp(unwritten))
	}
	stored := SQL("SELECT sku_code, user_id, pv, %s\n%s", s.ds(), s.dailies(built...))
	return s.from(unionAll(s.rolledUp(unwritten), stored))
}

func isWritten(d engine.Daily) bool   { return !d.Unwritten }
func isUnwritten(d engine.Daily) bool { return d.Unwritten }

// hashModulus makes a sum of hashes fit a BIGINT. Hashes only ever go into fingerprints: no count rests on them.
const hashModulus = 1 << 62

func (s Schema) hashSum(term string) string {
	return "CAST(" + s.Modulo.Of("sum("+term+")", int64(hashModulus)) + " AS BIGINT)"
}

func addHashes(sum *codec.Fingerprint, term int64) {
	*sum = (*sum + codec.Fingerprint(term)) % hashModulus
}
