package logfile

import (
	"errors"

	"rolltop/rollup/internal/logfile/parquetfile"
	"rolltop/rollup/internal/logfile/scan"
)

var errListsDisagree = errors.New("the Parquet file is damaged: its lists do not fit its rows")

// listWalk makes a row of each entry of a column in a list. The other columns, which are in the same list or further
// out, repeat their values to keep step with it.
type listWalk struct {
	file    *parquetfile.File
	driver  *columnCursor
	cursors []*columnCursor
	part    parquetPart

	// numbers gives the number in the file of the row that each entry of the batch is in.
	numbers []int64
	number  int64
	// length counts the entries of the current row so far.
	length int
}

// start returns how many entries a row group has.
func (w *listWalk) start(part parquetPart, cursors []*columnCursor) int64 {
	w.part, w.cursors, w.number = part, cursors, part.rowsBefore
	for _, c := range cursors {
		c.reached = -1
	}
	return w.file.Entries(part.group, w.driver.index)
}

// moveTo gives every cursor the slots of up to size entries, and returns how many. It stops where any page ends.
func (w *listWalk) moveTo(entry int64, size int) (int, error) {
	if err := w.driver.moveTo(w.part.group, entry); err != nil {
		return 0, &lineError{w.number + 1, err}
	}
	repeats := w.driver.repeats[:min(size, len(w.driver.repeats))]
	if entry == 0 && repeats[0] != 0 {
		return 0, &lineError{w.number + 1, errListsDisagree}
	}
	for _, c := range w.cursors {
		if c == w.driver {
			continue
		}
		size, err := c.follow(w.part.group, repeats)
		if err != nil {
			return 0, &lineError{w.number + 1, err}
		}
		repeats = repeats[:size]
	}
	for _, c := range w.cursors {
		c.reached += int64(steps(repeats, c.Depth))
	}
	w.numbers = w.numbers[:0]
	for _, depth := range repeats {
		if w.length++; depth == 0 {
			w.number, w.length = w.number+1, 1
		}
		if w.numbers = append(w.numbers, w.number); w.length > scan.MaxElements {
			return 0, &lineError{w.number, scan.ErrLongList}
		}
	}
	return len(repeats), nil
}

// checkEnd makes sure that the row group's rows were all met.
func (w *listWalk) checkEnd() error {
	if w.number != w.part.rowsBefore+w.part.to {
		return &lineError{w.number + 1, errListsDisagree}
	}
	return nil
}

// steps counts the entries at which a column of some depth takes its next value.
func steps(repeats []uint8, depth uint8) (count int) {
	for _, repeat := range repeats {
		if repeat <= depth {
			count++
		}
	}
	return count
}

// follow gives the cursor a slot for each entry of a deeper column, as far as one page goes, and returns how many.
func (c *columnCursor) follow(group int, repeats []uint8) (int, error) {
	if err := c.moveTo(group, c.reached+int64(steps(repeats[:1], c.Depth))); err != nil {
		return 0, err
	}
	own, at := c.slots, 0
	c.repeated = append(c.repeated[:0], own[0])
	for _, repeat := range repeats[1:] {
		if repeat <= c.Depth {
			if at++; at == len(own) {
				break
			}
			if c.Depth > 0 && c.repeats[at] != repeat {
				return 0, errListsDisagree
			}
		}
		c.repeated = append(c.repeated, own[at])
	}
	c.slots = c.repeated
	return len(c.slots), nil
}
