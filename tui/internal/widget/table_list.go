package widget

import (
	"slices"
	"strings"
)

// List is a cursor over rows held in memory, which can be filtered and replaced under it.
type List[T any, ID comparable] struct {
	Cursor
	id     func(T) ID
	words  func(T) string
	filter string
	all    []T
	shown  []T
}

// NewList makes a list whose rows are told apart by id and filtered by their words.
func NewList[T any, ID comparable](id func(T) ID, words func(T) string) *List[T, ID] {
	return &List[T, ID]{id: id, words: words}
}

// Rows returns the rows that the filter keeps.
func (l *List[T, ID]) Rows() []T { return l.shown }

// At returns a row that the filter keeps.
func (l *List[T, ID]) At(index int) (row T, ok bool) {
	if index >= len(l.shown) {
		return row, false
	}
	return l.shown[index], true
}

// Selected returns the row under the cursor.
func (l *List[T, ID]) Selected() (T, bool) { return l.At(l.index) }

// SetRows replaces the rows. The cursor stays on its row if that is still there.
func (l *List[T, ID]) SetRows(rows []T) {
	selected, had := l.Selected()
	l.all, l.shown = rows, rows
	if l.filter != "" {
		wanted := strings.ToLower(l.filter)
		l.shown = nil
		for _, row := range rows {
			if strings.Contains(strings.ToLower(l.words(row)), wanted) {
				l.shown = append(l.shown, row)
			}
		}
	}
	l.SetLen(len(l.shown))
	if had {
		if index := l.find(l.id(selected)); index >= 0 {
			l.Follow(index)
		}
	}
}

// SelectID puts the cursor on a row, if the filter keeps it.
func (l *List[T, ID]) SelectID(id ID) {
	if index := l.find(id); index >= 0 {
		l.Select(index)
	}
}

func (l *List[T, ID]) find(id ID) int {
	return slices.IndexFunc(l.shown, func(row T) bool { return l.id(row) == id })
}

// Filter is the text that shown rows contain, in any case.
func (l *List[T, ID]) Filter() string { return l.filter }

// SetFilter narrows the list and selects the first match. Clearing it leaves the cursor on its row.
func (l *List[T, ID]) SetFilter(filter string) {
	if filter == l.filter {
		return
	}
	l.filter = filter
	l.SetRows(l.all)
	if filter != "" {
		l.Select(0)
	}
}
