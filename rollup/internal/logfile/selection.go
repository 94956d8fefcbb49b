package logfile

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"rolltop/rollup/internal/lists"
)

// selection is a layout by dotted paths, for records that have lists and objects in them. An empty path is absent.
type selection struct {
	sku, secondSku, user, otherUser, day, hour string
	where, picked                              []string
	// dayInList means that a record with an empty list has no time.
	dayInList bool
	// holders are the columns that a record is made from, where it does not come as JSON.
	holders []holder
	// unproven holds the paths that a flag names, and that the file may turn out to lack.
	unproven []*unprovenPath
	among    Columns
}

type holder struct {
	column int
	name   string
}

type unprovenPath struct {
	path, flag string
	seen       atomic.Bool
}

// pathOf returns a column's name, or the path into it that a flag gives.
func (c Columns) pathOf(column int, given string) string {
	if column == absent {
		return ""
	}
	return cmp.Or(pathInside(c.names[column], given), c.names[column])
}

// selectionOf describes the reading's layout.
func (r *reading) selectionOf(c Columns) *selection {
	l, s := &r.layout, &selection{among: c}
	path := func(column int, given, flag string) string {
		path := c.pathOf(column, given)
		if column != absent && path != c.names[column] {
			s.unproven = append(s.unproven, &unprovenPath{path: path, flag: flag})
		}
		return path
	}
	first, second := c.skuNames(r.opts.SkuColumn)
	s.sku, s.secondSku = path(l.sku, first, "--sku-col"), path(l.secondSku, second, "--sku-col")
	s.user, s.otherUser = path(l.user, r.opts.UserColumn, "--user-col"), c.pathOf(l.otherUser, "")
	s.day, s.hour = path(l.day, r.opts.TimeColumn, "--time-col"), path(l.hour, r.opts.TimeColumn, "--time-col")
	s.dayInList = l.day != absent && c.listOf(l.day) != ""
	for i, column := range l.where {
		s.where = append(s.where, path(column, r.opts.Where[i].Name, "config --where"))
	}
	for _, column := range l.picked {
		s.picked = append(s.picked, c.pathOf(column, ""))
	}
	for _, column := range l.read() {
		s.holders = append(s.holders, holder{column, c.names[column]})
	}
	return s
}

// looksInside reports whether some cell is read as JSON.
func (s *selection) looksInside() bool { return len(s.unproven) > 0 }

// parseSelected is parseAll, but it also refuses a file in which no record had a path that a flag names.
func (r *reading) parseSelected(s *selection, newParser func() parser) error {
	if err := r.parseAll(newParser); err != nil && !r.faults.tooMany() {
		return err
	}
	isSku := func(u *unprovenPath) bool { return u.path == s.sku || u.path == s.secondSku }
	unseen := lists.Filter(s.unproven, func(u *unprovenPath) bool { return !u.seen.Load() })
	oneSkuIsThere := s.secondSku != "" && len(lists.Filter(unseen, isSku)) < 2
	missing := missingColumns{among: s.among}
	for _, u := range unseen {
		// A reading that stopped early has not seen all records, but it is the missing day that makes them bad.
		if u.path != s.hour && (u.path == s.day || !r.faults.tooMany()) && (!oneSkuIsThere || !isSku(u)) {
			missing.lacks = append(missing.lacks, fmt.Sprintf("field %q for %s", u.path, u.flag))
		}
	}
	if len(missing.lacks) > 0 {
		return &missing
	}
	return r.faults.firstError()
}
