package screens

import (
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
)

// movement is why a sku's UV is what it is: before + entered − expired = after.
type movement struct{ before, entered, expired, after int64 }

func lastMovement(history rollup.SkuHistory) (movement, bool) {
	if len(history.Days) == 0 {
		return movement{}, false
	}
	day := history.Days[len(history.Days)-1]
	if day.UV == nil || day.Entered == nil || day.Expired == nil {
		return movement{}, false
	}
	return movement{*day.UV - *day.Entered + *day.Expired, *day.Entered, *day.Expired, *day.UV}, true
}

const noMovement = "Who entered and expired is known once the day before is built the same way."

// equation writes the last day's movement on one line.
func (e *Env) equation(history rollup.SkuHistory) string {
	t := e.Theme
	m, ok := lastMovement(history)
	if !ok {
		return t.Muted(noMovement)
	}
	return look.Count(m.before) + t.Muted(" the day before  ") + t.Good("+ "+look.Count(m.entered)) + t.Muted(" entered  ") +
		t.Bad("− "+look.Count(m.expired)) + t.Muted(" expired  = ") + t.Strong(look.Count(m.after)+" UV")
}

// ledger writes it as a sum.
func (e *Env) ledger(history rollup.SkuHistory, width int) []string {
	t := e.Theme
	m, ok := lastMovement(history)
	if !ok {
		return look.Wrap(noMovement, width, t.Muted)
	}
	digits := len(look.Count(max(m.before, m.after)))
	line := func(sign string, n int64, ink look.Ink, meaning string) string {
		return ink(sign+" "+look.Right(look.Count(n), digits)) + "  " + t.Muted(meaning)
	}
	last := history.Days[len(history.Days)-1].Day
	return []string{
		line(" ", m.before, t.Plain, "UV on "+look.Date(last-1)),
		line("+", m.entered, t.Good, "entered the window"),
		line("−", m.expired, t.Bad, "expired from it"),
		line("=", m.after, t.Strong, "UV on "+look.Date(last)),
	}
}

func (e *Env) uvChart(history rollup.SkuHistory) look.Section {
	t := e.Theme
	plot := e.historyPlot(t.Rolling, history, func(d rollup.SkuDay) *int64 { return d.UV })
	return look.Section{Title: t.Title("UV over the window"), Draw: func(area look.Rect) []string { return plot.Line(t, area) }}
}

func (e *Env) dailyChart(history rollup.SkuHistory) look.Section {
	t := e.Theme
	plot := e.historyPlot(t.Daily, history, func(d rollup.SkuDay) *int64 { return d.DailyUV })
	return look.Section{Title: t.Title("UV of each day alone"), Draw: func(area look.Rect) []string { return plot.Columns(t, area) }}
}

func (e *Env) historyPlot(ink look.Ink, history rollup.SkuHistory, figure func(rollup.SkuDay) *int64) chart.Plot {
	plot := chart.Plot{Cursor: chart.NoCursor, Ink: ink, Period: 7}
	for _, day := range history.Days {
		status, _ := e.day(day.Day)
		point := chart.Point{Label: look.Date(day.Day), Unknown: figure(day) == nil, Odd: len(openWarnings(status)) > 0}
		if value := figure(day); value != nil {
			point.Value = float64(*value)
		}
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

func (e *Env) reachLine(recency []int64, width int) string {
	t := e.Theme
	var parts []string
	for _, r := range reaches(recency) {
		parts = append(parts, t.Muted(look.Count(r.days)+"-day ")+look.Count(r.uv))
	}
	line := t.Dotted(parts...)
	const label = "last seen "
	if room := width - look.Width(line) - len(label) - 3; room >= 7 && len(recency) > 1 {
		return look.Spread(line, t.Muted(label)+t.Daily(chart.Spark(reversed(recency), room)), width)
	}
	return line
}

func (e *Env) reachBars(recency []int64, width int) []string {
	t, all := e.Theme, reaches(recency)
	var lines []string
	for _, r := range all {
		total := all[len(all)-1].uv
		line := t.Muted(look.Right(look.Count(r.days)+"-day", 7)) + "  " + look.Right(look.Count(r.uv), len(look.Count(total))) + "  "
		lines = append(lines, line+t.Rolling(chart.Bar(r.uv, total, width-look.Width(line))))
	}
	return lines
}
