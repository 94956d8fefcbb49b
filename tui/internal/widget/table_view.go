package widget

import (
	"slices"
	"strings"
)

const (
	gap       = 2
	markWidth = 2
)

// Column says how to show one field of a row. It has either Cell or Fill.
type Column[T any] struct {
	Title string
	Right bool
	// Cell gives text that the column widens to hold, up to Max if that is set.
	Cell func(T) string
	// Fill draws into a share of the spare width: at least Min if that fits, and at most Max if that is set.
	Fill     func(row T, width int) string
	Min, Max int
	// Spare columns are left out of a narrow table, the highest first.
	Spare int
}

// Table describes a table.
type Table[T any] struct {
	Columns  []Column[T]
	NoHeader bool
	// Empty is shown in place of no rows.
	Empty string
	// Ranged, if set, picks the rows to show as selected along with the cursor's.
	Ranged func(T) bool
	// Marked, if set, picks the rows that get a tick.
	Marked func(T) bool
}

// Draw shows a header and the rows in view. at returns false for a row that has yet to be fetched.
func (l Table[T]) Draw(t *Theme, area Rect, c *Cursor, at func(int) (T, bool)) []string {
	body := area
	if !l.NoHeader {
		_, body = area.SplitY(1)
	}
	c.scrollInto(body)
	if c.length == 0 {
		return Centered(area, Wrap(l.Empty, min(area.W, 72), t.Muted))
	}
	end := min(c.length, c.offset+body.H)
	columns := l.fit(area.W-markWidth, c, func(yield func(T) bool) {
		for i := c.offset; i < end; i++ {
			if row, ok := at(i); ok && !yield(row) {
				return
			}
		}
	})
	var lines []string
	if !l.NoHeader {
		lines = append(lines, Spaces(markWidth)+t.Muted(join(columns, func(col sized[T]) string { return col.Title })))
	}
	for i := c.offset; i < end; i++ {
		row, ok := at(i)
		line := t.Faint("…")
		if ok {
			line = join(columns, func(col sized[T]) string { return col.text(row) })
		}
		line = Left(line, area.W-markWidth)
		switch {
		case i == c.index && !c.Blurred:
			mark := "▸ "
			if ok && l.Marked != nil && l.Marked(row) {
				mark = "▸✓"
			}
			line = t.Selected(t.Key(mark) + line)
		case ok && l.Marked != nil && l.Marked(row):
			line = t.Ranged(t.Key(" ✓") + line)
		case ok && l.Ranged != nil && l.Ranged(row):
			line = t.Ranged(t.Accent("┃ ") + line)
		default:
			line = Spaces(markWidth) + line
		}
		lines = append(lines, line)
	}
	return lines
}

// Plain shows all the rows under their header, with no cursor.
func (l Table[T]) Plain(t *Theme, width int, rows []T) []string {
	if len(rows) == 0 {
		return Wrap(l.Empty, width, t.Muted)
	}
	columns := l.fit(width, &Cursor{}, slices.Values(rows))
	lines := []string{t.Muted(join(columns, func(col sized[T]) string { return col.Title }))}
	for _, row := range rows {
		lines = append(lines, join(columns, func(col sized[T]) string { return col.text(row) }))
	}
	return lines
}

type sized[T any] struct {
	Column[T]
	width int
}

func (col sized[T]) text(row T) string {
	if col.Fill != nil {
		return col.Fill(row, col.width)
	}
	return col.Cell(row)
}

func join[T any](columns []sized[T], text func(sized[T]) string) string {
	cells := make([]string, len(columns))
	for i, col := range columns {
		if col.Right {
			cells[i] = Right(text(col), col.width)
		} else {
			cells[i] = Left(text(col), col.width)
		}
	}
	return strings.Join(cells, Spaces(gap))
}
