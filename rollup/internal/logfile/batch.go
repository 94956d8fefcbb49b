package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"rolltop/rollup/civil"
)

const batchSize = 1024

var batches = sync.Pool{New: func() any { return new(batch) }}

// cells are the values of one record that matter, as text.
type cells struct{ sku, user, day, hour, where []byte }

// batch applies the rules that all formats share to one worker's records, and passes the rows on.
type batch struct {
	rows [batchSize]Row
	size int

	*reading
	worker    int
	ids       idRules
	days      clock
	hours     clock
	filtered  map[civil.Day]int64
	badInPart int
}

func newBatch(r *reading, worker int) *batch {
	b := batches.Get().(*batch)
	b.reading, b.worker, b.size, b.filtered, b.badInPart = r, worker, 0, nil, 0
	b.ids.reset(r.opts.Nulls)
	b.days, b.hours = newClock(r.opts), newClock(r.opts)
	return b
}

func (b *batch) release() {
	b.reading = nil
	batches.Put(b)
}

// add counts a record, or says why it is bad and changes nothing. The batch must not be full.
func (b *batch) add(c *cells) (civil.Day, error) {
	at := moment{b.layout.fixedDay, NoHour}
	if b.layout.day != absent {
		if !b.days.remembers(c.day) {
			b.days.read(c.day)
		}
		if b.days.err != nil {
			return 0, explainTime(c.day, b.days.err)
		}
		at = b.days.moment
	}
	if b.layout.hour != absent && at.hour == NoHour {
		at.hour = b.hours.hourOf(c.hour)
	}
	if b.layout.where != absent && b.filtersOut(c.where, at.day) {
		return at.day, nil
	}
	var err error
	sku, user := c.sku, c.user
	if !b.ids.isPlain(sku) {
		if sku, err = b.ids.tidy(sku); err != nil {
			return at.day, fmt.Errorf("the sku %w", err)
		}
	}
	if !b.ids.isPlain(user) {
		if user, err = b.ids.tidy(user); err != nil {
			return at.day, fmt.Errorf("the user %w", err)
		}
	}
	b.push(sku, user, at)
	return at.day, nil
}

func (b *batch) push(sku, user []byte, at moment) {
	row := &b.rows[b.size]
	row.Sku, row.User, row.Day, row.Hour = sku, user, at.day, at.hour
	b.size++
}

// filtersOut applies the where filter, and counts what it leaves out.
func (b *batch) filtersOut(value []byte, day civil.Day) bool {
	value = bytes.TrimSpace(value)
	if string(value) == b.opts.WhereValue || string(withoutZeroFraction(value)) == b.opts.WhereValue {
		return false
	}
	if b.filtered == nil {
		b.filtered = map[civil.Day]int64{}
	}
	b.filtered[day]++
	return true
}

// dayOf returns a bad row's day, or 0 if that cannot be read either.
func (b *batch) dayOf(cell []byte) civil.Day {
	if b.layout.day == absent {
		return b.layout.fixedDay
	}
	if b.days.read(cell); b.days.err != nil {
		return 0
	}
	return b.days.moment.day
}

func (b *batch) flushIfFull() error {
	if b.size < batchSize {
		return nil
	}
	return b.flush()
}

func (b *batch) flush() error {
	rows := b.rows[:b.size]
	if b.size = 0; len(rows) == 0 {
		return nil
	}
	if err := b.sink(b.worker, rows); err != nil {
		return sinkError{err}
	}
	return nil
}

// endPart passes on the rows that point into a part, before its memory is used again.
func (b *batch) endPart() error {
	b.badInPart = 0
	return b.flush()
}

// reject keeps a bad row. It returns an error when there is no point in parsing on.
func (b *batch) reject(line int64, day civil.Day, cause error, text []byte) error {
	if errors.Is(cause, errNeedsFormat) {
		return &lineError{line, cause}
	}
	b.faults.addBad(BadRow{Line: line, Day: day, Cause: cause.Error(), Text: shownRow(text)})
	// Only this part's count may stop it: other workers' bad rows may lie later in the file.
	if b.badInPart++; b.badInPart > b.opts.MaxBad {
		return errTooManyBad
	}
	return nil
}
