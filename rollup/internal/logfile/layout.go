package logfile

import (
	"fmt"
	"slices"

	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

const absent = -1

// layout says which columns are read.
type layout struct {
	sku, user int
	// secondSku serves the records that have nothing in the sku's column.
	secondSku int
	day       int // gives the day, and the hour if it has one; absent when fixedDay does
	hour      int // gives the hour otherwise
	// where has an entry for each column of the filter. For one that is absent, whereFolders has a folder's value.
	where        []int
	whereFolders [][]byte
	// otherUser is only looked at in rows that have no user.
	otherUser int
	fixedDay  model.Day
	// folderDay is the day of the rows whose time is only a time of day.
	folderDay model.Day
	// dayIsPartition means that the day comes from a folder or a ds column, which a row's own time may contradict.
	dayIsPartition bool
	// usualUser means that the user column was chosen over a likelier one, because earlier files were read by it.
	usualUser bool
	// picked holds the columns of a table, which has none of the others.
	picked []int
}

func emptyLayout() layout {
	return layout{sku: absent, secondSku: absent, user: absent, otherUser: absent, day: absent, hour: absent}
}

// used lists the columns that decide what a row counts for, each once.
func (l *layout) used() []int {
	used := slices.Concat([]int{l.sku, l.secondSku, l.user, l.day, l.hour}, l.where, l.picked)
	slices.Sort(used)
	return slices.DeleteFunc(slices.Compact(used), func(column int) bool { return column == absent })
}

// read lists all the columns that are read, each once.
func (l *layout) read() []int {
	if l.otherUser == absent || l.uses(l.otherUser) {
		return l.used()
	}
	return append(l.used(), l.otherUser)
}

func (l *layout) uses(column int) bool { return slices.Contains(l.used(), column) }

// checkHeader fails for names that lack the columns which any file of this reading must have.
func (r *reading) checkHeader(names []string) (err error) {
	if r.table != nil {
		_, err = r.table.choose(Columns{names: names})
	} else {
		_, err = Columns{names: names}.findIDs(r.opts)
	}
	return err
}

// chooseLayout settles the reading's columns and where its days come from.
func (r *reading) chooseLayout(c Columns) (err error) {
	if r.table != nil {
		r.layout = emptyLayout()
		r.layout.picked, err = r.table.choose(c)
		return err
	}
	l := &r.layout
	*l, err = c.findIDs(r.opts)
	if l.sku != absent {
		c.row = c.listOf(l.sku)
	}
	failures := []error{err}
	for _, condition := range r.opts.Where {
		column, err := c.reach(condition.Name, "config --where")
		var value []byte
		if folder := r.folderNamed(condition.Name); folder != "" && isMissing(err) {
			_, text, _ := source.KeyValue(folder)
			value, err = []byte(text), nil
		}
		l.where, l.whereFolders = append(l.where, column), append(l.whereFolders, value)
		failures = append(failures, err)
	}
	if err := allAtOnce(append(failures, r.chooseDay(c))...); err != nil {
		return err
	}
	if r.opts.UserColumn == "" {
		l.otherUser = c.anonymousID(l.user)
	}
	if l.otherUser != absent {
		r.report.OtherUserColumn = c.names[l.otherUser]
	}
	s := r.selectionOf(c)
	r.report.SkuColumn, r.report.UserColumn = s.sku, s.user
	if s.secondSku != "" {
		r.report.SkuColumn += "," + s.secondSku
	}
	return nil
}

// findIDs returns a layout that has only the sku and the user, as far as they are found.
func (c Columns) findIDs(opts Options) (l layout, err error) {
	l = emptyLayout()
	var skuErr, secondErr, userErr error
	first, second := c.skuNames(opts.SkuColumn)
	l.sku, skuErr = c.require(skuRole, first, "sku", "--sku-col")
	switch {
	case second != "":
		l.secondSku, secondErr = c.reach(second, "--sku-col")
	case first == "" && skuErr == nil:
		l.secondSku = c.listedTwin(l.sku)
	}
	if skuErr == nil {
		c.row = c.listOf(l.sku)
	}
	l.user, userErr = c.require(userRole, opts.UserColumn, "user", "--user-col")
	if opts.UserColumn == "" && meaningOf(opts.UsualUser).role == userRole {
		if usual, err := c.Named(opts.UsualUser, ""); err == nil && usual != l.sku {
			l.user, l.usualUser, userErr = usual, usual != l.user, nil
		}
	}
	if err := allAtOnce(skuErr, secondErr, userErr); err != nil {
		return l, err
	}
	if l.sku == l.user && (opts.SkuColumn == "" || opts.UserColumn == "") {
		return l, fmt.Errorf("column %q would be both the sku and the user: name them with --sku-col and --user-col",
			c.names[l.sku])
	}
	return l, nil
}
