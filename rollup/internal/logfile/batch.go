package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"rolltop/rollup/internal/logfile/times"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

const (
	batchSize          = 256
	keptFilteredValues = 8
)

var batches = sync.Pool{New: func() any { return new(batch) }}

// cells are the values of one record that matter, as text.
type cells struct {
	sku, user, otherUser, day, hour []byte
	where                           [][]byte
}

// batch applies the rules that all formats share to one worker's records, and passes the rows on.
type batch struct {
	rows [batchSize]Row
	size int

	*reading
	worker    int
	ids       *IDs
	days      times.Clock
	hours     times.Clock
	badInPart int
	// The next flush counts these against the file's limits. Diverted rows are good ones that the sink does not get.
	diverted, skipped, expanded int64
	hasRow                      bool
	// whereCells is room for the parser to put a record's filtered cells in.
	whereCells [][]byte
	// pickedCells is the same for a table.
	pickedCells [][]byte

	counts map[model.Day]*DayCounts
	// filteredValues grows only until a row has passed the filter.
	filteredValues []string
	anyPassed      bool
}

func newBatch(r *reading, worker int) *batch {
	b := batches.Get().(*batch)
	*b = batch{
		reading: r, worker: worker, ids: NewIDs(r.opts.Nulls), days: r.dayClock(), hours: r.clock(),
		whereCells: make([][]byte, len(r.layout.where)), pickedCells: make([][]byte, len(r.layout.picked)),
		counts: map[model.Day]*DayCounts{},
	}
	return b
}

// add counts a record, or says why it is bad and changes nothing. The batch must not be full.
func (b *batch) add(c *cells) (model.Day, error) {
	var err error
	at := times.WholeDay(b.layout.fixedDay)
	if b.layout.day != absent {
		if at, err = b.days.Read(c.day); err != nil {
			return 0, b.days.Explain(c.day, err)
		}
	}
	if len(b.opts.Where) > 0 && b.filtersOut(c.where, at.Day) {
		return at.Day, nil
	}
	sku, user := c.sku, c.user
	if !b.ids.isPlain(sku) {
		if sku, err = b.ids.Tidy(sku); err != nil {
			return at.Day, fmt.Errorf("the sku %w", err)
		}
	}
	if !b.ids.isPlain(user) {
		if user, err = b.ids.Tidy(user); err != nil {
			return at.Day, fmt.Errorf("the user %w", err)
		}
	}
	if b.layout.hour != absent && at.Hour == NoHour {
		at = b.withTime(at.Day, b.hours.TimeOf(c.hour))
	}
	if len(user) == 0 && len(c.otherUser) > 0 {
		b.noteAnonymous(sku, c.otherUser, at.Day)
	}
	b.push(sku, user, at)
	return at.Day, nil
}

func (b *batch) countsOf(day model.Day) *DayCounts {
	counts := b.counts[day]
	if counts == nil {
		counts = &DayCounts{}
		b.counts[day] = counts
	}
	return counts
}

// withTime gives a row the time of day from its time column, when its day comes from elsewhere.
func (b *batch) withTime(day model.Day, written times.Moment) times.Moment {
	if written.Day != day && written.Day != 0 && b.layout.dayIsPartition {
		b.countsOf(day).Misdated++
	}
	if written.Day == 0 && written.Hour != NoHour && b.inputZone != nil && !b.layout.dayIsPartition &&
		b.layout.day != absent {
		return b.hours.On(day, written) // the two columns are one time, which another zone may put on another day
	}
	written.Day = day
	return written
}

// noteAnonymous is for a row without a user.
func (b *batch) noteAnonymous(sku, otherUser []byte, day model.Day) {
	if id, _ := b.ids.Tidy(otherUser); len(id) > 0 && len(sku) > 0 {
		b.countsOf(day).Anonymous++
	}
}

func (b *batch) push(sku, user []byte, at times.Moment) {
	row := &b.rows[b.size]
	row.Sku, row.User, row.Day, row.Hour, row.Minute = sku, user, at.Day, at.Hour, at.Minute
	b.size++
}

// filtersOut applies the where filter to a row's cells, and counts what it leaves out.
func (b *batch) filtersOut(cells [][]byte, day model.Day) bool {
	for i, cell := range cells {
		if b.layout.where[i] == absent {
			cell = b.layout.whereFolders[i]
		}
		column, value := &b.opts.Where[i], bytes.TrimSpace(cell)
		if column.Passes(value, withoutZeroFraction(value)) {
			continue
		}
		b.countsOf(day).Filtered++
		b.diverted++
		if !b.anyPassed && len(b.filteredValues) < keptFilteredValues {
			b.noteFilteredValue(column.Name, value)
		}
		return true
	}
	b.anyPassed = true
	return false
}

func (b *batch) noteFilteredValue(column string, value []byte) {
	value = value[:min(len(value), text.ValueSize)]
	if !slices.Contains(b.filteredValues, column+"="+string(value)) {
		b.filteredValues = append(b.filteredValues, column+"="+string(value))
	}
}

// dayOf returns a bad row's day, or 0 if that cannot be read either.
func (b *batch) dayOf(cell []byte) model.Day {
	if b.layout.day == absent {
		return b.layout.fixedDay
	}
	at, err := b.days.Read(cell)
	if err != nil {
		return 0
	}
	return at.Day
}

func (b *batch) flushIfFull() error {
	if b.size < batchSize {
		return nil
	}
	return b.flush()
}

func (b *batch) flush() error {
	rows := b.rows[:b.size]
	sound := int64(len(rows)) + b.diverted
	b.hasRow = b.hasRow || sound > 0
	err := cmp.Or(b.limits.rows.use(sound), b.limits.skipped.use(b.skipped), b.limits.bytes.use(b.expanded))
	if b.size, b.diverted, b.skipped, b.expanded = 0, 0, 0, 0; err != nil || len(rows) == 0 {
		return err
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
func (b *batch) reject(line int64, day model.Day, cause error, row []byte) error {
	if b.table != nil || errors.Is(cause, times.ErrOrder) {
		return &lineError{line, cause}
	}
	b.countsOf(day).Bad++
	b.skipped++
	b.faults.addBad(BadRow{Line: line, Day: day, Cause: cause.Error(), Text: text.RowExcerpt(row)})
	// Only this part's count may stop it: other workers' bad rows may lie later in the file.
	if b.badInPart++; b.badInPart > b.opts.MaxBad {
		return ErrTooManyBad
	}
	return nil
}
