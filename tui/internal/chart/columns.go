package chart

import (
	"math"
	"strings"

	"rolltop/tui/internal/look"
)

// A count of one should not fill the chart.
const leastTop = 3

// Columns draws the points as columns that start at zero, for amounts.
func (p Plot) Columns(t *look.Theme, area look.Rect) []string {
	c, ok := p.canvas(t, area)
	if !ok {
		return nil
	}
	_, most := c.extent()
	top := roundUp(max(most, leastTop), 1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8)
	if !c.labels(top) {
		top = math.Ceil(top)
	}
	gap := 0
	if c.column(1) >= 3 { // columns stand apart only if all of them can
		gap = 1
	}
	var lines []string
	for row := c.height - 1; row >= 0; row-- {
		side := c.blank("│")
		if row == c.height-1 || (c.height >= 4 && 2*(row+1) == c.height && c.labels(top/2)) {
			side = c.tick(top*float64(row+1)/float64(c.height), "┤")
		}
		lines = append(lines, side+c.slice(row, 0, top, gap))
	}
	return append(lines, c.axis(c.tick(0, "└"))...)
}

// slice is one row of the columns.
func (c canvas) slice(row int, bottom, top float64, gap int) string {
	var line strings.Builder
	for i, point := range c.Points {
		eighths := int(math.Round((point.Value - bottom) / (top - bottom) * float64(8*c.height)))
		if point.Value > 0 {
			eighths = max(eighths, 1)
		}
		cell, ink := rising[min(8, max(0, eighths-8*row))], c.Ink
		if point.Value > top && row == c.height-1 {
			cell = "↑"
		}
		if cell == " " {
			ink = c.theme.Plain
		} else if point.Odd {
			ink = c.theme.Warn
		}
		room := c.column(i+1) - c.column(i)
		line.WriteString(ink(strings.Repeat(cell, room-gap)) + look.Spaces(gap))
	}
	return line.String()
}
