package chart

import (
	"math"
	"strings"

	"rolltop/tui/internal/look"
)

// NoCursor is the Cursor of a plot on which nothing is selected.
const NoCursor = -1

const (
	gutter      = 7 // the value labels and the axis
	widestPoint = 8
)

// Point is one value of a plot.
type Point struct {
	Value float64
	Label string
	// Unknown points leave a gap.
	Unknown bool
	// Odd points are marked, and may run off the top rather than flatten the others.
	Odd bool
}

// Plot is a series of points with axes, drawn as columns or as a line.
type Plot struct {
	Points []Point
	Cursor int
	Ink    look.Ink
	// Unit follows each value label.
	Unit string
	// Period is the natural spacing of labels, such as 7 for days. Without one there is no axis below.
	Period int
}

// canvas is the part of a plot that fits an area, and where each point goes.
type canvas struct {
	Plot
	theme               *look.Theme
	width, height, span int
}

func (p Plot) canvas(t *look.Theme, area look.Rect) (canvas, bool) {
	c := canvas{Plot: p, theme: t, width: area.W - gutter, height: area.H}
	if p.Period > 0 {
		c.height -= 2
	}
	if c.width < 1 || c.height < 1 || len(p.Points) == 0 {
		return c, false
	}
	first, end := Visible(len(p.Points), c.width, p.Cursor)
	c.Points, c.Cursor = p.Points[first:end], p.Cursor-first
	c.span = min(c.width, widestPoint*len(c.Points))
	return c, true
}

// column is the first cell of a point.
func (c canvas) column(i int) int { return i * c.span / len(c.Points) }

// extent is the range of the values, but for the odd ones that lie far above the rest.
func (c canvas) extent() (least, most float64) {
	var usual float64
	least = math.Inf(1)
	for _, point := range c.Points {
		if point.Unknown {
			continue
		}
		if least, most = min(least, point.Value), max(most, point.Value); !point.Odd {
			usual = max(usual, point.Value)
		}
	}
	if usual > 0 {
		most = min(most, 1.5*usual)
	}
	return min(least, most), most
}

// roundUp returns a number with few digits at or just above value.
func roundUp(value float64, choices ...float64) float64 {
	magnitude := math.Pow(10, math.Floor(math.Log10(value)))
	for _, round := range choices {
		if round*magnitude >= value {
			return round * magnitude
		}
	}
	return 10 * magnitude
}

// labels reports whether a value deserves a label. A plot without a unit counts whole things.
func (c canvas) labels(value float64) bool { return c.Unit != "" || value == math.Trunc(value) }

func (c canvas) tick(value float64, joint string) string {
	return c.theme.Muted(look.Right(look.Compact(value)+c.Unit, gutter-2)) + " " + c.theme.Faint(joint)
}

func (c canvas) blank(joint string) string { return look.Spaces(gutter-1) + c.theme.Faint(joint) }

// axis is the baseline, with the cursor and the odd points marked, and the labels below it.
func (c canvas) axis(corner string) []string {
	if c.Period == 0 {
		return nil
	}
	t, labels, drawn := c.theme, make([]string, len(c.Points)), 0
	var line strings.Builder
	for i, point := range c.Points {
		labels[i] = point.Label
		mark := t.Warning().Glyph()
		if i == c.Cursor {
			mark = t.Key("▴")
		} else if !point.Odd {
			continue
		}
		line.WriteString(t.Faint(look.Repeat("─", c.column(i)-drawn)) + mark)
		drawn = c.column(i) + 1
	}
	return []string{
		corner + line.String() + t.Faint(look.Repeat("─", c.width-drawn)),
		look.Spaces(gutter) + t.Muted(Labels(labels, c.column, c.Period, c.width)),
	}
}
