package screens

import (
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// Choice is a row of a [Picker].
type Choice struct {
	Name, About string
	Pick        func()
}

// Picker offers a few choices.
type Picker struct {
	box
	title   string
	choices *widget.List[Choice, string]
	dismiss func()
}

// NewPicker returns a picker that calls dismiss before what was picked.
func NewPicker(t *widget.Theme, title string, choices []Choice, dismiss func()) *Picker {
	name := func(c Choice) string { return c.Name }
	d := &Picker{box{theme: t}, title, widget.NewList(name, name), dismiss}
	d.choices.SetRows(choices)
	return d
}

// Mover implements [Dialog].
func (d *Picker) Mover() widget.Mover { return d.choices }

// Actions implements [Dialog].
func (d *Picker) Actions() []keys.Action {
	choice, _ := d.choices.Selected()
	return []keys.Action{keys.On(keys.Open, "choose", func() {
		d.dismiss()
		choice.Pick()
	})}
}

// View implements [Dialog].
func (d *Picker) View(area widget.Rect) []string {
	t := d.theme
	layout := widget.Table[Choice]{NoHeader: true, Columns: []widget.Column[Choice]{
		{Max: 24, Cell: func(c Choice) string { return widget.Safe(c.Name) }},
		{Fill: func(c Choice, _ int) string { return t.Muted(widget.Safe(c.About)) }},
	}}
	return t.Popup(widget.Rect{W: min(inner(area), 64), H: min(area.H, d.choices.Len()+2)}, widget.Section{
		Title: t.Title(d.title),
		Draw:  func(r widget.Rect) []string { return layout.Draw(t, r, &d.choices.Cursor, d.choices.At) },
	})
}
