package screens

import (
	"cmp"
	"fmt"
	"strconv"

	"rolltop/rollup/model"
	"rolltop/tui/internal/widget"
)

func (e *Env) hours(detail model.DayDetail) widget.Section {
	t := e.Theme
	note := ""
	if detail.Raw.NullRows > 0 {
		note = t.Muted("with nulls")
	}
	return widget.Section{Title: t.Title("Rows by hour"), Note: note, Draw: func(area widget.Rect) []string {
		if detail.Day == 0 {
			return nil
		}
		if e.Remote() && e.Status.Settings.Input.TimeColumn == "" {
			return widget.Centered(area, []string{t.Muted("Hours need rolltop config --time-col.")})
		}
		if detail.RowsByHour == [24]int64{} {
			return widget.Centered(area, []string{t.Muted("No row has a time of day.")})
		}
		hours := widget.Plot{Cursor: widget.NoCursor, Ink: t.Raw, Period: 6}
		for hour, rows := range detail.RowsByHour {
			hours.Points = append(hours.Points, widget.Point{Value: float64(rows), Label: fmt.Sprintf("%02dh", hour)})
		}
		return hours.Columns(t, area)
	}}
}

// volume charts the raw rows of the days around one, or of the last days if that is zero.
func (e *Env) volume(around model.Day) widget.Section {
	t := e.Theme
	plot := e.calendarPlot(t.Raw, around, func(d model.DayStatus) *float64 { return new(float64(d.Raw.Rows)) })
	title := t.Title("Rows by day")
	if day, ok := e.day(around); ok {
		title += "  " + t.Accent(widget.Date(around)+": "+widget.Count(day.Raw.Rows))
	}
	return widget.Section{Title: title, Draw: func(area widget.Rect) []string { return plot.Columns(t, area) }}
}

func heaviestLayout(t *widget.Theme, detail model.DayDetail) widget.Table[model.HeavyUser] {
	layout := widget.Table[model.HeavyUser]{Columns: []widget.Column[model.HeavyUser]{
		{Title: "USER", Min: 10, Max: 24, Fill: func(u model.HeavyUser, _ int) string { return widget.Safe(u.User) }},
		{Title: "ROWS", Right: true, Cell: func(u model.HeavyUser) string { return widget.Count(u.Rows) }},
		{Title: "SHARE", Right: true, Cell: func(u model.HeavyUser) string {
			return widget.Share(u.Rows, detail.Raw.Rows)
		}},
		{Title: "SKUS", Right: true, Spare: 1, Cell: func(u model.HeavyUser) string { return widget.Count(u.Skus) }},
		{Min: 16, Spare: 2, Fill: func(u model.HeavyUser, width int) string {
			return t.Raw(widget.Bar(u.Rows, detail.Heaviest[0].Rows, width))
		}},
	}}
	if detail.Day != 0 {
		layout.Empty = "Known once the day has a 1d."
	}
	return layout
}

func (s *Partitions) briefDeliveries() widget.Table[model.Delivery] {
	return widget.Table[model.Delivery]{Columns: []widget.Column[model.Delivery]{
		{Title: "ID", Cell: func(d model.Delivery) string {
			return deliveryMark(s.Theme, d).Glyph() + " " + strconv.Itoa(int(d.ID))
		}},
		{Title: "FILE", Fill: func(d model.Delivery, width int) string { return fileName(d.Path, width) }},
		{Title: "ROWS", Right: true, Cell: func(d model.Delivery) string { return widget.Count(d.Rows) }},
	}}
}

// cursorOn is the place of a day, if it is not zero, in a plot of the whole calendar.
func (e *Env) cursorOn(day model.Day) int {
	if !e.calendar().Contains(day) {
		return widget.NoCursor
	}
	return int(day - e.calendar().First)
}

// calendarPlot has a point for every day, with the cursor on one. A nil value is unknown.
func (e *Env) calendarPlot(ink widget.Ink, cursor model.Day, value func(model.DayStatus) *float64) widget.Plot {
	plot := widget.Plot{Cursor: e.cursorOn(cursor), Ink: ink, Period: 7}
	for _, day := range e.Status.Days {
		plot.Points = append(plot.Points, e.point(day.Day, value(day)))
	}
	return plot
}

func (e *Env) point(day model.Day, value *float64) widget.Point {
	status, _ := e.day(day)
	return widget.Point{
		Value: *cmp.Or(value, new(0.0)), Unknown: value == nil, Label: widget.Date(day),
		Odd: len(openWarnings(status)) > 0,
	}
}

// measure is a count as a plot takes it.
func measure(count *int64) *float64 {
	if count == nil {
		return nil
	}
	return new(float64(*count))
}
