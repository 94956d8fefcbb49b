package widget

import (
	"cmp"
	"iter"
	"slices"
)

// fit picks the columns that there is room for, and their widths.
func (l Table[T]) fit(width int, c *Cursor, rows iter.Seq[T]) []sized[T] {
	columns := l.measure(c, rows)
	spare := func() int {
		left := width - gap*(len(columns)-1)
		for _, col := range columns {
			left -= col.width
		}
		return left
	}
	for spare() < 0 {
		worst := slices.MaxFunc(columns, func(a, b sized[T]) int { return cmp.Compare(a.Spare, b.Spare) }).Spare
		if worst == 0 {
			break
		}
		columns = slices.DeleteFunc(columns, func(col sized[T]) bool { return col.Spare == worst })
	}
	for i := range columns { // a short column reads better than a row that is cut off
		if col := &columns[i]; col.Fill != nil && spare() < 0 {
			col.width = max(1, col.width+spare())
		}
	}
	for left, grew := spare(), true; left > 0 && grew; {
		grew = false
		for i := range columns {
			if col := &columns[i]; left > 0 && col.Fill != nil && (col.Max == 0 || col.width < col.Max) {
				col.width, left, grew = col.width+1, left-1, true
			}
		}
	}
	return columns
}

// measure never narrows a column that it widened before, so that the table holds still as it scrolls.
func (l Table[T]) measure(c *Cursor, rows iter.Seq[T]) []sized[T] {
	if c.widths == nil {
		c.widths = map[string]int{}
	}
	columns := make([]sized[T], len(l.Columns))
	for i, col := range l.Columns {
		width := max(col.Min, Width(col.Title))
		if col.Cell != nil {
			width = max(width, c.widths[col.Title])
			for row := range rows {
				width = max(width, Width(col.Cell(row)))
			}
			if col.Max > 0 {
				width = min(width, col.Max)
			}
			if col.Title != "" {
				c.widths[col.Title] = width
			}
		}
		columns[i] = sized[T]{col, width}
	}
	return columns
}
