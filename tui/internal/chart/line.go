package chart

import (
	"math"
	"strings"

	"rolltop/tui/internal/look"
)

// A line has one level for each row. In fewer rows than this a filled area, with eight, says more.
const lowestLine = 7

// Line joins the points, scaled to their own range, for levels whose movement is what matters.
func (p Plot) Line(t *look.Theme, area look.Rect) []string {
	c, ok := p.canvas(t, area)
	if !ok {
		return nil
	}
	c.span = c.width
	bottom, top := c.roundExtent()
	middle := (bottom + top) / 2
	var lines []string
	for row := c.height - 1; row >= 0; row-- {
		side := c.blank("│")
		switch {
		case row == c.height-1:
			side = c.tick(top, "┤")
		case row == 0:
			side = c.tick(bottom, "┤")
		case c.height >= lowestLine && 2*row+1 == c.height && c.labels(middle):
			side = c.tick(middle, "┤")
		}
		if c.height < lowestLine {
			lines = append(lines, side+c.slice(row, bottom, top, 0))
		} else {
			lines = append(lines, side+c.stroke(row, bottom, top))
		}
	}
	return append(lines, c.axis(c.blank("└"))...)
}

// roundExtent spans at least a tenth of the level, so that noise does not look like news.
func (c canvas) roundExtent() (bottom, top float64) {
	least, most := c.extent()
	if most <= 0 {
		return 0, 1
	}
	padding := max(0, most/10-(most-least)) / 2
	least, most = least-padding, most+padding
	step := roundUp((most-least)/8, 1, 2, 5)
	if !c.labels(step) {
		step = 1
	}
	return max(0, math.Floor(least/step)*step), math.Ceil(most/step) * step
}

// stroke is one row of the line. Each point begins with the step from the point before.
func (c canvas) stroke(row int, bottom, top float64) string {
	level := func(p Point) int {
		return int(math.Round((min(p.Value, top) - bottom) / (top - bottom) * float64(c.height-1)))
	}
	var line strings.Builder
	for i, point := range c.Points {
		to, from := level(point), level(point)
		if i > 0 && !c.Points[i-1].Unknown {
			from = level(c.Points[i-1])
		}
		first, rest, ink := joint(row, from, to), " ", c.Ink
		if row == to {
			rest = "─"
		}
		if point.Odd {
			ink = c.theme.Warn
		}
		switch {
		case point.Unknown:
			first, rest = " ", " "
		case point.Value > top && row == to:
			first = "↑"
		}
		if first == " " && i == c.Cursor {
			first, ink = "┊", c.theme.Faint
		} else if first == " " {
			ink = c.theme.Plain
		}
		line.WriteString(ink(first + look.Repeat(rest, c.column(i+1)-c.column(i)-1)))
	}
	return line.String()
}

func joint(row, from, to int) string {
	switch {
	case row < min(from, to) || row > max(from, to):
		return " "
	case from == to:
		return "─"
	case row == to && to > from:
		return "╭"
	case row == to:
		return "╰"
	case row == from && to > from:
		return "╯"
	case row == from:
		return "╮"
	}
	return "│"
}
