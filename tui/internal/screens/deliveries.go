package screens

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rolltop/rollup"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/report"
	"rolltop/tui/internal/table"
)

// Deliveries lists the ingested files, newest first.
type Deliveries struct {
	base
	query fetch.Query[whole, []rollup.Delivery]
	rows  *table.List[rollup.Delivery, rollup.DeliveryID]
}

// NewDeliveries returns the fourth screen.
func NewDeliveries(env *Env) *Deliveries {
	s := &Deliveries{base: newBase(env), rows: newDeliveryList()}
	s.query.Then = func() { s.rows.SetRows(reversed(s.query.Answer)) }
	return s
}

func newDeliveryList() *table.List[rollup.Delivery, rollup.DeliveryID] {
	return table.NewList(func(d rollup.Delivery) rollup.DeliveryID { return d.ID },
		func(d rollup.Delivery) string { return fmt.Sprint(d.ID, " ", d.Path, " ", d.Days, " ", d.State) })
}

func (e *Env) readDeliveries() func(context.Context, whole) ([]rollup.Delivery, error) {
	pipeline := e.Pipeline
	return func(ctx context.Context, _ whole) ([]rollup.Delivery, error) { return pipeline.Deliveries(ctx) }
}

// Title implements [Screen].
func (s *Deliveries) Title() string { return "Deliveries" }

// Sync implements [Screen].
func (s *Deliveries) Sync() {
	if !s.Remote() {
		s.query.Want(s.reads, whole{}, s.Anything, s.readDeliveries())
	}
}

// Actions implements [Screen].
func (s *Deliveries) Actions() []keys.Action {
	var actions []keys.Action
	if delivery, ok := s.rows.Selected(); ok {
		actions = append(s.deliveryActions(delivery), keys.On(keys.Open, "bad rows", func() { s.Open(newDelivery(s.Env, delivery)) }))
	}
	return slices.Concat(actions, s.filterActions(s.rows, true))
}

func (e *Env) deliveryActions(d rollup.Delivery) []keys.Action {
	propose := func(op rollup.Op) func() {
		return func() { e.Propose(rollup.Job{Op: op, Deliveries: []rollup.DeliveryID{d.ID}}) }
	}
	if d.State == rollup.Retracted {
		return []keys.Action{keys.On(keys.Restore, "restore", propose(rollup.OpRestore))}
	}
	actions := []keys.Action{keys.On(keys.Retract, "retract", propose(rollup.OpRetract))}
	if len(d.Superseded) > 0 {
		actions = append(actions, keys.On(keys.Restore, "restore", propose(rollup.OpRestore)))
	}
	return actions
}

// Mover implements [Screen].
func (s *Deliveries) Mover() table.Mover { return s.rows }

// View implements [Screen].
func (s *Deliveries) View(area look.Rect) []string {
	t := s.Theme
	empty := "No file has been ingested. Press i to ingest a file or a folder."
	switch {
	case s.Remote():
		empty = "This pipeline reads its raw partitions in the warehouse, so it has no deliveries."
	case s.ReadOnly:
		empty = "No file has been ingested."
	}
	sections := []look.Section{s.listed(t.Title("Deliveries"), s.rows.Filter(), s.rows.Position(), func(r look.Rect) []string {
		if !s.query.Ready() && !s.Remote() {
			return s.pending(r, s.query.Err)
		}
		return s.deliveryLayout(s.query.Answer, orNoMatch(s.rows.Filter(), empty)).Draw(t, r, &s.rows.Cursor, s.rows.At)
	})}
	if delivery, ok := s.rows.Selected(); ok {
		about := s.aboutDelivery(delivery, area.Inner())
		about.Height = 3
		sections = append(sections, about)
	}
	return t.Stack(area, sections...)
}

func (e *Env) deliveryMark(d rollup.Delivery) look.Mark {
	t := e.Theme
	switch {
	case d.State == rollup.Retracted:
		return look.Mark{Shape: "○", Word: string(d.State), Ink: t.Muted}
	case d.Damaged:
		return t.State(rollup.Damaged)
	case d.Pruned:
		return t.State(rollup.Pruned)
	case len(d.Superseded) >= max(1, d.Days.Len()):
		return look.Mark{Shape: "–", Word: "replaced", Ink: t.Muted}
	}
	return look.Mark{Shape: "●", Word: string(d.State), Ink: t.Good}
}

// fileName keeps the folder only where that is what names the day.
func fileName(path string, width int) string {
	name := filepath.Base(path)
	if folder := filepath.Base(filepath.Dir(path)); strings.Contains(folder, "=") {
		name = folder + "/" + name
	}
	return look.ClipPath(name, width)
}

func (e *Env) deliveryLayout(all []rollup.Delivery, empty string) table.Layout[rollup.Delivery] {
	t := e.Theme
	type row = rollup.Delivery
	nameWidth := min(max(12, e.Body.W-50), 56)
	var most int64
	for _, delivery := range all {
		most = max(most, delivery.Rows)
	}
	return table.Layout[row]{Empty: empty, Columns: []table.Column[row]{
		{Title: "ID", Right: true, Cell: func(d row) string { return t.Muted(strconv.Itoa(int(d.ID))) }},
		{Title: "STATE", Cell: func(d row) string { return e.deliveryMark(d).String() }},
		{Title: "FILE", Max: nameWidth, Cell: func(d row) string { return fileName(d.Path, nameWidth) }},
		{Title: "DAYS", Cell: func(d row) string { return look.Dates(d.Days) }},
		{Title: "ROWS", Right: true, Cell: func(d row) string { return look.Count(d.Rows) }},
		{Min: 12, Max: 36, Spare: 4, Fill: func(d row, width int) string {
			if d.State == rollup.Retracted {
				return t.Faint(chart.Bar(d.Rows, most, width))
			}
			return t.Raw(chart.Bar(d.Rows, most, width))
		}},
		{Title: "NULLS", Right: true, Spare: 1, Cell: func(d row) string { return t.Quiet(d.NullRows, t.Plain) }},
		{Title: "BAD", Right: true, Cell: func(d row) string { return t.Quiet(d.BadRows, t.Warn) }},
		{Title: "INGESTED", Spare: 2, Cell: func(d row) string { return t.Muted(e.clock(d.At)) }},
		{Title: "NOTES", Min: 12, Spare: 3, Fill: func(d row, width int) string {
			var briefs []string
			for _, warning := range e.warningsOf(d) {
				briefs = append(briefs, t.Warn(look.Safe(warning.Brief)))
			}
			return t.DottedWithin(width, briefs...)
		}},
	}}
}

// warningsOf gives the open warnings of a delivery's day, if it has only the one.
func (e *Env) warningsOf(d rollup.Delivery) []rollup.Warning {
	if d.Days.Len() != 1 || d.State != rollup.Active {
		return nil
	}
	day, _ := e.day(d.Days.First)
	return openWarnings(day)
}

func (e *Env) aboutDelivery(d rollup.Delivery, width int) look.Section {
	t := e.Theme
	lines := []string{
		look.ClipPath(d.Path, width),
		t.DottedWithin(width, d.Days.String(), look.Plural(d.Rows, "row"), t.Muted(look.Share(d.NullRows, d.Rows+d.NullRows)+" null"),
			t.Muted(look.Safe(d.Format)), t.Muted("ingested "+e.clock(d.At))),
	}
	switch warnings := e.warningsOf(d); {
	case d.Damaged:
		lines = append(lines, t.Bad("Its rows are damaged. Ingest the same file again to heal them."))
	case len(d.Superseded) > 0:
		lines = append(lines, t.Muted("A later delivery replaced it on "+report.Days(d.Superseded)))
	case len(warnings) > 0:
		lines = append(lines, t.Warning().Glyph()+" "+t.Muted("Its day: ")+look.Safe(warnings[0].Message))
	}
	return look.Text(t.Title(fmt.Sprintf("Delivery %d", d.ID))+"  "+e.deliveryMark(d).String(), lines...)
}
