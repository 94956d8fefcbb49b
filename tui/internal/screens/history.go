package screens

import (
	"fmt"
	"slices"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
)

// movement is why a sku's UV is what it is: before + entered − expired = after.
type movement struct{ before, entered, expired, after int64 }

// story is a sku's history with a cursor on one day.
type story struct {
	*Env
	history  rollup.SkuHistory
	restated []rollup.Restatement
	cursor   civil.Day
}

// subject is the sku and its name.
func (s story) subject() string { return skuAndName(s.history.Sku, s.history.Name) }

func (s story) cursorIndex() int {
	return slices.IndexFunc(s.history.Days, func(d rollup.SkuDay) bool { return d.Day == s.cursor })
}

// today is the day under the cursor, or zero if the history lacks it.
func (s story) today() rollup.SkuDay {
	if at := s.cursorIndex(); at >= 0 {
		return s.history.Days[at]
	}
	return rollup.SkuDay{}
}

func (s story) movement() (movement, bool) {
	day := s.today()
	if day.UV == nil || day.Entered == nil || day.Expired == nil {
		return movement{}, false
	}
	return movement{*day.UV - *day.Entered + *day.Expired, *day.Entered, *day.Expired, *day.UV}, true
}

const noMovement = "Who entered and expired is known once the day before is built the same way."

// equation writes the day's movement on one line.
func (s story) equation() string {
	t := s.Theme
	m, ok := s.movement()
	if !ok {
		return t.Muted(noMovement)
	}
	return look.Count(m.before) + t.Muted(" the day before  ") + t.Good("+ "+look.Count(m.entered)) + t.Muted(" entered  ") +
		t.Bad("− "+look.Count(m.expired)) + t.Muted(" expired  = ") + t.Strong(look.Count(m.after)+" UV")
}

// ledger writes it as a sum.
func (s story) ledger(width int) []string {
	t := s.Theme
	m, ok := s.movement()
	if !ok {
		return look.Wrap(noMovement, width, t.Muted)
	}
	digits := len(look.Count(max(m.before, m.after)))
	line := func(sign string, n int64, ink look.Ink, meaning string) string {
		return ink(sign+" "+look.Right(look.Count(n), digits)) + "  " + t.Muted(meaning)
	}
	return []string{
		line(" ", m.before, t.Plain, "UV on "+look.Date(s.cursor-1)),
		line("+", m.entered, t.Good, "entered the window"),
		line("−", m.expired, t.Bad, "expired from it"),
		line("=", m.after, t.Strong, "UV on "+look.Date(s.cursor)),
	}
}

func (s story) uvChart() look.Section {
	t, plot := s.Theme, s.plot(s.Theme.Rolling, func(d rollup.SkuDay) *int64 { return d.UV })
	for i, day := range s.history.Days {
		plot.Points[i].Restated = slices.ContainsFunc(s.restated, func(r rollup.Restatement) bool { return r.Day == day.Day })
	}
	return look.Section{
		Title: t.Title("UV over the window"), Note: t.Accent(look.Date(s.cursor) + ": " + look.Optional(s.today().UV)),
		Draw: func(area look.Rect) []string { return plot.Line(t, area) },
	}
}

// restatements says how and why the figure under the cursor moved, the latest move first. It keeps its height as the
// cursor moves, and is absent only if no day of the chart was restated.
func (s story) restatements(width, height int) []look.Section {
	if len(s.restated) == 0 {
		return nil
	}
	t, mark := s.Theme, s.Theme.Restated()
	var lines []string
	for _, r := range slices.Backward(s.restated) {
		if r.Day == s.cursor {
			move := look.Count(r.Before) + " → " + t.Strong(look.Count(r.After)) + "  "
			lines = append(lines, look.Hang(move, fmt.Sprintf("run %d: %s", r.Run, strings.Join(r.Causes, "; ")), width, t.Plain)...)
		}
	}
	if len(lines) == 0 {
		lines = look.Wrap(fmt.Sprintf("Not this day. Step to one with a %s on the axis for before, after and cause.", mark.Shape), width, t.Muted)
	}
	section := look.Text(mark.Glyph()+" "+t.Title("Restated"), look.AtMost(lines, height, width)...)
	section.Height = height
	return []look.Section{section}
}

func (s story) dailyChart() look.Section {
	t, plot, day := s.Theme, s.plot(s.Theme.Daily, func(d rollup.SkuDay) *int64 { return d.DailyUV }), s.today()
	return look.Section{
		Title: t.Title("UV of each day"), Note: t.Dotted(t.Accent(look.Date(s.cursor)+": "+look.Optional(day.DailyUV)), t.Muted("PV "+look.Optional(day.PV))),
		Draw: func(area look.Rect) []string { return plot.Columns(t, area) },
	}
}

func (s story) plot(ink look.Ink, figure func(rollup.SkuDay) *int64) chart.Plot {
	plot := chart.Plot{Cursor: s.cursorIndex(), Ink: ink, Period: 7}
	for _, day := range s.history.Days {
		point := s.point(day.Day, measure(figure(day)))
		status, _ := s.day(day.Day)
		// Another sku's spike says nothing about this one.
		point.Odd = slices.ContainsFunc(openWarnings(status), func(w rollup.Warning) bool { return w.Kind != rollup.WarnSkuSpike || w.Sku == s.history.Sku })
		plot.Points = append(plot.Points, point)
	}
	return plot
}

// reach is a sku's UV over the last few days of the window.
type reach struct {
	days int
	uv   int64
}

func reaches(recency []int64) []reach {
	var found []reach
	var sum int64
	for i, visitors := range recency {
		if sum += visitors; i == len(recency)-1 || slices.Contains([]int{1, 7, 14}, i+1) {
			found = append(found, reach{i + 1, sum})
		}
	}
	return found
}

func (s *skuScreen) reachLine(recency []int64, width int) string {
	t := s.Theme
	var parts []string
	for _, r := range reaches(recency) {
		parts = append(parts, t.Muted(look.Count(r.days)+"-day ")+look.Count(r.uv))
	}
	line := t.Dotted(parts...)
	const label = "last seen "
	if room := width - look.Width(line) - len(label) - 3; room >= 7 && len(recency) > 1 {
		return look.Spread(line, t.Muted(label)+t.Daily(string(chart.Blocks(reversed(recency[:min(room, len(recency))])))), width)
	}
	return line
}

func (s *skuScreen) reachBars(recency []int64, width int) []string {
	t, all := s.Theme, reaches(recency)
	var lines []string
	for _, r := range all {
		total := all[len(all)-1].uv
		line := t.Muted(look.Right(look.Count(r.days)+"-day", 7)) + "  " + look.Right(look.Count(r.uv), len(look.Count(total))) + "  "
		lines = append(lines, line+t.Rolling(chart.Bar(r.uv, total, width-look.Width(line))))
	}
	return lines
}
