package logfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup/civil"
)

const (
	absent         = -1
	maxNamesListed = 40
)

// layout says which columns are read.
type layout struct {
	sku, user int
	day       int // gives the day, and the hour if it has one; absent when fixedDay does
	hour      int // gives the hour otherwise
	where     int
	fixedDay  civil.Day
}

// used lists the columns that are read, each once.
func (l *layout) used() []int {
	used := []int{l.sku, l.user, l.day, l.hour, l.where}
	slices.Sort(used)
	return slices.DeleteFunc(slices.Compact(used), func(column int) bool { return column == absent })
}

func (l *layout) uses(column int) bool { return slices.Contains(l.used(), column) }

// columns are a file's column names.
type columns struct {
	names      []string
	positional bool // a column may be given by its position
}

// chooseLayout settles the reading's columns and where its days come from.
func (r *reading) chooseLayout(c columns) (err error) {
	l := layout{day: absent, hour: absent, where: absent}
	if l.sku, l.user, err = c.findIDs(r.opts); err != nil {
		return err
	}
	if r.opts.WhereColumn != "" {
		if l.where, err = c.named(r.opts.WhereColumn, "config --where"); err != nil {
			return err
		}
	}
	r.layout = l
	r.report.SkuColumn, r.report.UserColumn = c.names[l.sku], c.names[l.user]
	return r.chooseDay(c)
}

func (c columns) findIDs(opts Options) (sku, user int, err error) {
	if sku, err = c.require(skuRole, opts.SkuColumn, "sku", "--sku-col"); err != nil {
		return absent, absent, err
	}
	if user, err = c.require(userRole, opts.UserColumn, "user", "--user-col"); err != nil {
		return absent, absent, err
	}
	if sku == user && (opts.SkuColumn == "" || opts.UserColumn == "") {
		return absent, absent, fmt.Errorf("column %q would be both the sku and the user: name them with --sku-col and --user-col", c.names[sku])
	}
	return sku, user, nil
}

func (c columns) require(r role, given, noun, flag string) (int, error) {
	i, err := c.find(r, given, noun, flag)
	if err == nil && i == absent {
		err = fmt.Errorf("no %s column among %s: name it with %s", noun, c, flag)
	}
	return i, err
}

// find returns the column that was given, or else the one with the role's most specific name, or absent.
func (c columns) find(r role, given, noun, flag string) (int, error) {
	if given != "" {
		return c.named(given, flag)
	}
	best, rival, bestRank := absent, absent, 0
	for i, name := range c.names {
		switch m := meaningOf(name); {
		case m.role != r:
		case best == absent || m.rank < bestRank:
			best, rival, bestRank = i, absent, m.rank
		case m.rank == bestRank:
			rival = i
		}
	}
	if rival != absent {
		return absent, fmt.Errorf("both %q and %q could be the %s column, among %s: choose with %s", c.names[best], c.names[rival], noun, c, flag)
	}
	return best, nil
}

// named finds a column by its exact name, or else in any case or spacing, or else by position.
func (c columns) named(given, flag string) (int, error) {
	folded := foldName(given)
	for _, matches := range []func(string) bool{
		func(name string) bool { return name == given },
		func(name string) bool { return folded != "" && foldName(name) == folded },
	} {
		i := slices.IndexFunc(c.names, matches)
		if i >= 0 && slices.ContainsFunc(c.names[i+1:], matches) {
			return absent, fmt.Errorf("%s %q fits more than one of the columns %s: rename one, or give positions with --no-header", flag, given, c)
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
	return absent, fmt.Errorf("no column %q for %s among %s", given, flag, c)
}

// clockColumn finds a column that may hold just the time of day.
func (c columns) clockColumn() int {
	return slices.IndexFunc(c.names, func(name string) bool {
		return slices.Contains(strings.Fields(clockNames), foldName(name))
	})
}

func (c columns) String() string {
	var listed []string
	for _, name := range c.names[:min(len(c.names), maxNamesListed)] {
		listed = append(listed, shown([]byte(name)))
	}
	if more := len(c.names) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(listed, ", ")
}
