package screens

import (
	"fmt"
	"strconv"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// layer is one partition of a day as it is shown.
type layer struct {
	rollup.Partition
	name rollup.Layer
	mark look.Mark
}

func (e *Env) layers(d rollup.DayStatus) [3]layer {
	t := e.Theme
	raw, daily := t.State(d.Raw.State), t.State(d.Daily.State)
	if d.Raw.State == rollup.OK && len(openWarnings(d)) > 0 {
		raw = t.Warning()
	}
	if d.Daily.State == rollup.None && d.Raw.Rows == 0 { // there is nothing to build
		daily = t.State(rollup.Empty)
	}
	return [3]layer{
		{d.Raw.Partition, rollup.Raw, raw},
		{d.Daily.Partition, rollup.Daily, daily},
		{d.Rolling.Partition, rollup.Rolling, t.State(d.Rolling.State)},
	}
}

func (l layer) rows(t *look.Theme) string {
	switch {
	case l.State == rollup.OK:
		return look.Count(l.Rows)
	case l.Rows == 0:
		return ""
	}
	return t.Muted(look.Count(l.Rows))
}

func (e *Env) dayTitle(day civil.Day) string {
	return e.Theme.Title(day.String()) + e.Theme.Muted(day.Format(" Monday"))
}

// notes say in a word or two what sets a day apart, the most pressing first.
func (e *Env) notes(d rollup.DayStatus) []string {
	t := e.Theme
	var notes []string
	for _, warning := range openWarnings(d) {
		notes = append(notes, t.Warn(look.Safe(warning.Brief)))
	}
	for _, layer := range e.layers(d) {
		quiet := layer.State == rollup.OK || (layer.name != rollup.Raw && layer.mark.Word == string(rollup.Empty))
		if !quiet {
			notes = append(notes, layer.mark.Ink(layer.mark.Word))
			break
		}
	}
	if nd := d.Rolling; nd.Window > 0 && e.daysKnown(d) < int(nd.Window) {
		notes = append(notes, t.Muted(fmt.Sprintf("%d/%d days", e.daysKnown(d), nd.Window)))
	}
	if d.Rolling.WarmingUp {
		notes = append(notes, t.Muted("warming up"))
	}
	if d.Note != "" {
		notes = append(notes, t.Muted("“"+look.Safe(d.Note)+"”"))
	}
	return notes
}

// daysKnown counts the days of an nd's window that are in the calendar and not missing.
func (e *Env) daysKnown(d rollup.DayStatus) int {
	return d.Rolling.DaysCovered - e.missingIn(d.Rolling.Window.Ending(d.Day).Intersect(e.calendar()))
}

// explain says why a day is in its state, or what it amounts to if all is well.
func (e *Env) explain(d rollup.DayStatus, width int) []string {
	if lines := e.causes(d, width); len(lines) > 0 {
		return lines
	}
	t := e.Theme
	flow := fmt.Sprintf("%s of raw became %s in 1d; the window holds %s.",
		look.Plural(d.Raw.Rows, "row"), look.Plural(d.Daily.Rows, "pair"), look.Count(d.Rolling.Rows))
	return append(look.Hang(t.State(rollup.OK).Glyph()+" ", flow, width, t.Plain), e.coverage(d, width)...)
}

func (e *Env) coverage(d rollup.DayStatus, width int) []string {
	nd := d.Rolling
	if nd.State != rollup.OK {
		return nil
	}
	says := fmt.Sprintf("UV is %s, over %s.", nd.Trust, look.Plural(e.daysKnown(d), "day"))
	if nd.Trust == rollup.TrustPartial {
		says = fmt.Sprintf("UV is partial: a lower bound, over %s.", look.Plural(e.daysKnown(d), "day"))
	}
	if nd.WarmingUp {
		says += " The window is still warming up."
	}
	return look.Hang(e.Theme.Trust(nd.Trust).Glyph()+" ", says, width, e.Theme.Plain)
}

// causes gives a sentence for each warning and for each layer that is not as it should be.
func (e *Env) causes(d rollup.DayStatus, width int) []string {
	t := e.Theme
	var lines []string
	say := func(mark look.Mark, sentence string, ink look.Ink) {
		lines = append(lines, look.Hang(mark.Glyph()+" ", sentence, width, ink)...)
	}
	for _, warning := range openWarnings(d) {
		say(t.Warning(), warning.Message, t.Plain)
	}
	said := map[string]bool{}
	for _, layer := range e.layers(d) {
		if sentence := e.cause(d, layer); sentence != "" && !said[layer.Cause] {
			say(layer.mark, sentence, t.Plain)
			said[layer.Cause] = layer.Cause != ""
		}
	}
	for _, warning := range d.Warnings {
		if warning.Accepted {
			say(look.Mark{Shape: t.Warning().Shape, Ink: t.Muted}, "Accepted: "+warning.Message, t.Muted)
		}
	}
	if d.Note != "" {
		lines = append(lines, look.Hang("  ", "“"+d.Note+"”", width, t.Muted)...)
	}
	return lines
}

func (e *Env) cause(d rollup.DayStatus, l layer) string {
	sentence := fmt.Sprintf("%s is %s", l.name, l.mark.Word)
	switch {
	case l.State == rollup.OK, l.name == rollup.Daily && l.State == rollup.None && d.Raw.Rows == 0:
		return ""
	case l.Cause != "":
		return sentence + ": " + l.Cause
	case l.State == rollup.Missing:
		return sentence + ": nothing has arrived for this day, so the UV of every window that holds it is a lower bound."
	case l.State == rollup.Empty:
		return sentence + ": nothing happened on this day."
	case l.State == rollup.None && !e.ReadOnly && l.name == rollup.Daily:
		return sentence + ": " + keys.Rollup.Label() + " rolls it up."
	case l.State == rollup.None && !e.ReadOnly:
		return sentence + ": " + keys.Merge.Label() + " merges it."
	}
	return sentence + "."
}

func (e *Env) hours(detail rollup.DayDetail) look.Section {
	t := e.Theme
	note := ""
	if detail.Raw.NullRows > 0 {
		note = t.Muted("with nulls")
	}
	return look.Section{Title: t.Title("Rows by hour"), Note: note, Draw: func(area look.Rect) []string {
		if detail.Day == 0 {
			return nil
		}
		if e.Remote() && e.Status.Settings.Input.TimeColumn == "" {
			return look.Centered(area, []string{t.Muted("Hours need rolltop config --time-col.")})
		}
		if detail.RowsByHour == [24]int64{} {
			return look.Centered(area, []string{t.Muted("No row has a time of day.")})
		}
		hours := chart.Plot{Cursor: chart.NoCursor, Ink: t.Raw, Period: 6}
		for hour, rows := range detail.RowsByHour {
			hours.Points = append(hours.Points, chart.Point{Value: float64(rows), Label: fmt.Sprintf("%02dh", hour)})
		}
		return hours.Columns(t, area)
	}}
}

// volume charts the raw rows of the days around one.
func (e *Env) volume(around civil.Day) look.Section {
	t := e.Theme
	plot := chart.Plot{Cursor: int(around - e.calendar().First), Ink: t.Raw, Period: 7}
	for _, day := range e.Status.Days {
		plot.Points = append(plot.Points, chart.Point{Value: float64(day.Raw.Rows), Label: look.Date(day.Day), Odd: len(openWarnings(day)) > 0})
	}
	return look.Section{Title: t.Title("Rows by day"), Draw: func(area look.Rect) []string { return plot.Columns(t, area) }}
}

func (e *Env) heaviestLayout(detail rollup.DayDetail) table.Layout[rollup.HeavyUser] {
	layout := table.Layout[rollup.HeavyUser]{Columns: []table.Column[rollup.HeavyUser]{
		{Title: "USER", Min: 10, Max: 24, Fill: func(u rollup.HeavyUser, _ int) string { return look.Safe(u.User) }},
		{Title: "ROWS", Right: true, Cell: func(u rollup.HeavyUser) string { return look.Count(u.Rows) }},
		{Title: "SHARE", Right: true, Cell: func(u rollup.HeavyUser) string { return look.Share(u.Rows, detail.Raw.Rows) }},
		{Title: "SKUS", Right: true, Spare: 1, Cell: func(u rollup.HeavyUser) string { return look.Count(u.Skus) }},
		{Min: 16, Spare: 2, Fill: func(u rollup.HeavyUser, width int) string {
			return e.Theme.Raw(chart.Bar(u.Rows, detail.Heaviest[0].Rows, width))
		}},
	}}
	if detail.Day != 0 {
		layout.Empty = "Known once the day has a 1d."
	}
	return layout
}

func (e *Env) briefDeliveries() table.Layout[rollup.Delivery] {
	return table.Layout[rollup.Delivery]{Columns: []table.Column[rollup.Delivery]{
		{Title: "ID", Cell: func(d rollup.Delivery) string { return e.deliveryMark(d).Glyph() + " " + strconv.Itoa(int(d.ID)) }},
		{Title: "FILE", Fill: func(d rollup.Delivery, width int) string { return fileName(d.Path, width) }},
		{Title: "ROWS", Right: true, Cell: func(d rollup.Delivery) string { return look.Count(d.Rows) }},
	}}
}
