package logfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/text"
)

const maxNamesListed = 40

// Columns are a file's column names.
type Columns struct {
	names      []string
	positional bool // a column may be given by its position
	// doubtful means that the file may be no log and the names may be secrets, so no message shows them.
	doubtful bool
	// lists gives the path of the innermost list that each column is in. It is nil for a format without lists.
	lists []string
	// row is the path of the list whose elements are the rows, if there is one.
	row string
}

func (c Columns) listOf(column int) string {
	if c.lists == nil {
		return ""
	}
	return c.lists[column]
}

// fitsRow reports whether a column has one value for each row.
func (c Columns) fitsRow(column int) bool { return isWithin(c.row, c.listOf(column)) }

// isWithin reports whether a dotted path is outer or lies below it. Every path lies below the empty one.
func isWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || outer == "" || rest[0] == '.')
}

// Names returns the names in the file's order. Without a header they are positions from 1.
func (c Columns) Names() []string { return slices.Clone(c.names) }

// Sku returns the column that was given or, with none, the one that has a sku's usual name.
func (c Columns) Sku(given string) (int, error) { return c.plain(skuRole, given, "sku", "--sku-col") }

// User is like [Columns.Sku].
func (c Columns) User(given string) (int, error) {
	return c.plain(userRole, given, "user", "--user-col")
}

// plain is for a table, whose cells are not looked into.
func (c Columns) plain(r role, given, noun, flag string) (int, error) {
	if given != "" {
		return c.Named(given, flag)
	}
	return c.require(r, "", noun, flag)
}

// Like returns the column with the first of some names that the file has, or -1. The names are in lower case, without
// spaces or punctuation. A nested column counts by its last part, after all plain ones.
func (c Columns) Like(foldedNames ...string) int {
	for _, part := range []func(string) string{strings.TrimSpace, lastPart} {
		for _, wanted := range foldedNames {
			i := slices.IndexFunc(c.names, func(name string) bool { return foldName(part(name)) == wanted })
			if i >= 0 {
				return i
			}
		}
	}
	return absent
}

func lastPart(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

func (c Columns) require(r role, given, noun, flag string) (int, error) {
	i, err := c.find(r, given, noun, flag)
	if err == nil && i == absent {
		err = &missingColumns{among: c, lacks: []string{noun + " column"}, flags: []string{flag}}
	}
	return i, err
}

// find returns the column that was given, or else the one with the role's most specific name, or absent.
func (c Columns) find(r role, given, noun, flag string) (int, error) {
	if given != "" {
		return c.reach(given, flag)
	}
	best, rival, bestRank := absent, absent, 0
	for i, name := range c.names {
		m := meaningOf(name)
		if c.listOf(i) != "" { // after all that are in no list, nested or not
			m.rank += 2 * len(usualNames[r])
		}
		switch {
		case m.role != r, r != skuRole && !c.fitsRow(i):
		case best == absent || m.rank < bestRank:
			best, rival, bestRank = i, absent, m.rank
		case m.rank == bestRank:
			rival = i
		}
	}
	if rival != absent {
		return absent, fmt.Errorf("both %q and %q could be the %s column, among %s: choose with %s",
			c.names[best], c.names[rival], noun, c, flag)
	}
	return best, nil
}

// Named finds a column by its exact name, or else in any case or spacing, or else by position.
func (c Columns) Named(given, flag string) (int, error) {
	folded := foldName(given)
	for _, matches := range []func(string) bool{
		func(name string) bool { return name == given },
		func(name string) bool { return !isPosition(given) && folded != "" && foldName(name) == folded },
	} {
		i := slices.IndexFunc(c.names, matches)
		if i >= 0 && slices.ContainsFunc(c.names[i+1:], matches) {
			return absent, fmt.Errorf("%s %q fits more than one of the columns %s: rename one, "+
				"or give positions with --no-header", flag, given, c)
		}
		if i >= 0 {
			return i, nil
		}
	}
	position, err := strconv.Atoi(given)
	switch {
	case err == nil && !c.positional:
		return absent, fmt.Errorf("%s %s is a position, which needs --no-header; the first row has %s", flag, given, c)
	case err == nil && position >= 1 && position <= len(c.names):
		return position - 1, nil
	}
	return absent, &missingColumns{among: c, lacks: []string{fmt.Sprintf("column %q for %s", given, flag)}}
}

// reach is like Named, but a dotted path may also lead into JSON that a column holds as text.
func (c Columns) reach(given, flag string) (int, error) {
	column, err := c.Named(given, flag)
	if !isMissing(err) {
		return column, err
	}
	holder := slices.IndexFunc(c.names, func(name string) bool { return pathInside(name, given) != "" })
	if holder >= 0 {
		return holder, nil
	}
	return absent, err
}

// pathInside returns a given path as it is spelled with a column's name, if it leads into that column.
func pathInside(name, given string) string {
	if name == "" || len(given) <= len(name)+1 || !strings.EqualFold(given[:len(name)+1], name+".") {
		return ""
	}
	return name + given[len(name):]
}

// skuNames splits a --sku-col that names two columns.
func (c Columns) skuNames(given string) (first, second string) {
	first, second, _ = strings.Cut(given, ",")
	if _, err := c.Named(given, ""); second == "" || err == nil && !c.positional {
		return given, ""
	}
	return first, second
}

// listedTwin finds the one column in a list that has the same name as a sku column outside lists.
func (c Columns) listedTwin(sku int) int {
	var twins []int
	for i, name := range c.names {
		if c.listOf(i) != "" && c.listOf(sku) == "" && sameLastPart(name, c.names[sku]) {
			twins = append(twins, i)
		}
	}
	if len(twins) != 1 {
		return absent
	}
	return twins[0]
}

func sameLastPart(a, b string) bool { return sameName(lastPart(a), lastPart(b)) }

// anonymousID finds a column, other than the user's, that trackers fill in for visitors who are not signed in.
func (c Columns) anonymousID(user int) int {
	for name := range strings.FieldsSeq(anonymousNames) {
		for i, column := range c.names {
			if i != user && c.fitsRow(i) && foldName(lastPart(column)) == name {
				return i
			}
		}
	}
	return absent
}

// clockColumn finds a column that may hold just the time of day.
func (c Columns) clockColumn() int {
	return slices.IndexFunc(c.names, func(name string) bool {
		return slices.Contains(strings.Fields(clockNames), foldName(name))
	})
}

// String lists the names for a message.
func (c Columns) String() string {
	if c.doubtful {
		return "its names (not shown, as the file may be no log)"
	}
	var listed []string
	for _, name := range c.names[:min(len(c.names), maxNamesListed)] {
		listed = append(listed, text.QuotedExcerpt([]byte(name)))
	}
	if more := len(c.names) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(listed, ", ")
}
