package screens

import (
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
)

// calendar is the strip with a mark for each day of each layer. It remembers where it drew them, for clicks.
type calendar struct {
	marks look.Rect
	first civil.Day
	step  int
}

const calendarGutter = 5

func (c *calendar) dayAt(x, y int) (civil.Day, bool) {
	if !c.marks.Contains(x, y) {
		return 0, false
	}
	return c.first + civil.Day((x-c.marks.X)/c.step), true
}

func (c *calendar) section(e *Env, selected civil.Range, withVolume bool) look.Section {
	section := look.Section{Title: e.Theme.Title("Calendar"), Note: e.Theme.Muted(e.freshness()), Height: 4}
	if withVolume {
		section.Height++
	}
	section.Draw = func(area look.Rect) []string { return c.draw(e, area, selected, withVolume) }
	return section
}

func (e *Env) freshness() string {
	if e.Status.Latest == 0 {
		return "no UV built yet"
	}
	return "latest UV " + e.Status.Latest.String() + ", " + look.DaysAgo(e.Status.AgeDays)
}

func (c *calendar) draw(e *Env, area look.Rect, selected civil.Range, withVolume bool) []string {
	t, days, room := e.Theme, e.Status.Days, area.W-calendarGutter
	c.step = 1
	if 2*len(days) <= room {
		c.step = 2
	}
	first, end := chart.Visible(len(days), room, int(selected.First-days[0].Day))
	days = days[first:end]
	c.first, c.marks = days[0].Day, look.Rect{X: area.X + calendarGutter, Y: area.Y, W: len(days) * c.step, H: area.H}

	labels, volumes := make([]string, len(days)), make([]int64, len(days))
	marks := make([][3]layer, len(days))
	for i, day := range days {
		labels[i], volumes[i], marks[i] = look.Date(day.Day), day.Raw.Rows, e.layers(day)
	}
	row := func(name string, glyph func(int) string) string {
		var line strings.Builder
		line.WriteString(t.Muted(look.Left(name, calendarGutter)))
		for i, day := range days {
			if selected.Contains(day.Day) {
				line.WriteString(t.Selected(glyph(i)))
			} else {
				line.WriteString(glyph(i))
			}
			line.WriteString(look.Spaces(c.step - 1))
		}
		return line.String()
	}
	lines := []string{look.Spaces(calendarGutter) + t.Muted(chart.Labels(labels, func(i int) int { return i * c.step }, 7, room))}
	if withVolume {
		spark := []rune(chart.Spark(volumes, len(volumes)))
		lines = append(lines, row("rows", func(i int) string { return t.Raw(string(spark[i])) }))
	}
	for l, name := range []rollup.Layer{rollup.Raw, rollup.Daily, rollup.Rolling} {
		line := row(string(name), func(i int) string { return marks[i][l].mark.Glyph() })
		if left := area.W - look.Width(line) - 2; left >= 12 {
			line += "  " + t.DottedWithin(left, e.tally(l)...)
		}
		lines = append(lines, line)
	}
	return lines
}

// tally counts a layer's days by mark, which also serves as the strip's legend. Trouble comes first.
func (e *Env) tally(layer int) []string {
	t := e.Theme
	counts := map[string]int{}
	for _, day := range e.Status.Days {
		counts[e.layers(day)[layer].mark.Word]++
	}
	var parts []string
	for _, mark := range Legend(t) {
		if n := counts[mark.Word]; n > 0 {
			parts = append(parts, mark.Ink(look.Count(n)+" "+mark.Word))
		}
	}
	return parts
}

// Legend lists the marks that a partition can have, the worst first.
func Legend(t *look.Theme) []look.Mark {
	return []look.Mark{
		t.State(rollup.Damaged), t.State(rollup.Failed), t.State(rollup.Missing), t.State(rollup.Stale), t.Warning(),
		t.State(rollup.Running), t.State(rollup.None), t.State(rollup.OK), t.State(rollup.Empty), t.State(rollup.Pruned),
	}
}
