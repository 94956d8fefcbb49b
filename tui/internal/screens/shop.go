package screens

import (
	"cmp"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// shopFigure is the whole shop on a day, over the pipeline's window. It is zero if the day was not built with that.
func shopFigure(status rollup.Status, day civil.Day) rollup.ShopFigure {
	d, _ := dayOf(status, day)
	for _, figure := range d.Shop {
		if figure.Window == status.Window {
			return figure
		}
	}
	return rollup.ShopFigure{}
}

// shopGrowth is the change of the latest day's UV from the day before.
func shopGrowth(t *look.Theme, status rollup.Status) string {
	before, after := shopFigure(status, status.Latest-1).UV, status.ShopUV
	if before == nil || after == nil {
		return t.Muted(look.Absent)
	}
	return t.Growth(*before, *after)
}

// shopTrend is the UV of each day up to the latest, as [chart.Spark] takes it.
func shopTrend(status rollup.Status) (trend []int64) {
	for day := range civil.Window(trendDays).Ending(status.Latest).Intersect(calendarOf(status)).All() {
		trend = append(trend, *cmp.Or(shopFigure(status, day).UV, new(int64(-1))))
	}
	return trend
}

// shopChart has its cursor on a day, or on the latest if that is zero.
func (s *Overview) shopChart(day civil.Day) look.Section {
	t, day := s.Theme, cmp.Or(day, s.Status.Latest)
	plot := s.calendarPlot(t.Rolling, day, func(d rollup.DayStatus) *float64 { return measure(shopFigure(s.Status, d.Day).UV) })
	// The climb of a window that is still filling would flatten the days that matter.
	if filling := int(s.Status.Window) - 1; filling > 0 && len(plot.Points) >= filling+trendDays && plot.Cursor >= filling {
		plot.Points, plot.Cursor = plot.Points[filling:], plot.Cursor-filling
	}
	section := look.Section{Title: t.Dotted(t.Title("Shop UV"), look.Safe(s.Status.Pipeline), t.Muted(look.Window(s.Status.Window)))}
	if figure := shopFigure(s.Status, day); figure.UV != nil {
		section.Note = t.Dotted(t.Accent(look.Date(day)+": "+look.Count(*figure.UV)), t.Trust(figure.Trust).String())
	}
	section.Draw = func(area look.Rect) []string {
		if !slices.ContainsFunc(plot.Points, func(p chart.Point) bool { return !p.Unknown }) {
			return look.Centered(area, []string{t.Muted("The shop's UV is stored with each day that is built from now on.")})
		}
		return plot.Line(t, area)
	}
	return section
}

// shopWindows gives a day's UV over each standing window, or the latest day's if that is zero.
func (s *Overview) shopWindows(day civil.Day, width int) look.Section {
	t, day := s.Theme, cmp.Or(day, s.Status.Latest)
	d, _ := s.day(day)
	uv := func(f rollup.ShopFigure) int64 { return *cmp.Or(f.UV, new(int64)) }
	layout := table.Layout[rollup.ShopFigure]{Empty: "The day is not built.", Columns: []table.Column[rollup.ShopFigure]{
		{Title: "WINDOW", Right: true, Cell: func(f rollup.ShopFigure) string { return look.Window(f.Window) }},
		{Title: "UV", Right: true, Cell: func(f rollup.ShopFigure) string { return t.Strong(look.Optional(f.UV)) }},
		{Min: 4, Fill: func(f rollup.ShopFigure, width int) string {
			return t.Rolling(chart.Bar(uv(f), uv(d.Shop[len(d.Shop)-1]), width))
		}},
		{Title: "TRUST", Cell: func(f rollup.ShopFigure) string { return t.Trust(f.Trust).String() }},
	}}
	return look.Text(t.Title("The whole shop")+"  "+t.Muted(day.String()), layout.Plain(t, width, d.Shop)...)
}
