package screens

import (
	"context"
	"fmt"
	"slices"

	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// deliveryScreen shows one delivery and the rows that it let through uncounted.
type deliveryScreen struct {
	base
	delivery model.Delivery
	all      widget.Query[whole, []model.Delivery]
	query    widget.Query[model.DeliveryID, []model.BadRow]
	rows     *widget.List[model.BadRow, int64]
}

func newDelivery(env *Env, delivery model.Delivery) *deliveryScreen {
	s := &deliveryScreen{base: newBase(env), delivery: delivery}
	s.rows = widget.NewList(func(r model.BadRow) int64 { return r.Line }, func(r model.BadRow) string {
		return r.Cause + " " + r.Text
	})
	s.query.Then = func() { s.rows.SetRows(s.query.Answer) }
	s.all.Then = func() {
		if at := slices.IndexFunc(s.all.Answer, func(d model.Delivery) bool { return d.ID == delivery.ID }); at >= 0 {
			s.delivery = s.all.Answer[at]
		}
	}
	return s
}

func (s *deliveryScreen) Title() string { return fmt.Sprintf("delivery %d", s.delivery.ID) }

func (s *deliveryScreen) Sync() {
	pipeline := s.Pipeline
	s.all.Want(s.reads, whole{}, s.Anything, func(ctx context.Context, _ whole) ([]model.Delivery, error) {
		return pipeline.Deliveries(ctx)
	})
	s.query.Want(s.reads, s.delivery.ID, s.Figures, s.Pipeline.BadRows)
}

func (s *deliveryScreen) Actions() []keys.Action {
	return slices.Concat(s.deliveryActions(s.delivery), s.filterActions(s.rows, true),
		[]keys.Action{s.copying(s.delivery.Path)})
}

func (s *deliveryScreen) Mover() widget.Mover { return s.rows }

func (s *deliveryScreen) View(area widget.Rect) []string {
	t, width := s.Theme, area.Inner()
	layout := widget.Table[model.BadRow]{
		Empty: orNoMatch(s.rows.Filter(), "Every row of this file could be read."),
		Columns: []widget.Column[model.BadRow]{
			{Title: "LINE", Right: true, Cell: func(r model.BadRow) string { return t.Muted(widget.Count(r.Line)) }},
			{Title: "CAUSE", Max: width / 2, Cell: func(r model.BadRow) string { return t.Warn(widget.Safe(r.Cause)) }},
			{Title: "TEXT", Fill: func(r model.BadRow, _ int) string { return widget.Safe(r.Text) }},
		},
	}
	sections := []widget.Section{
		s.aboutDelivery(s.delivery, width),
		s.listed(t.Title("Bad rows"), s.rows.Filter(), s.rows.Position(), func(r widget.Rect) []string {
			if !s.query.Ready() {
				return s.pending(r, s.query.Err)
			}
			return layout.Draw(t, r, &s.rows.Cursor, s.rows.At)
		}),
	}
	if row, ok := s.rows.Selected(); ok {
		lines := append(widget.Wrap(row.Cause, width, t.Warn), widget.Wrap(row.Text, width, t.Plain)...)
		detail := widget.Text(t.Title("Line "+widget.Count(row.Line)), widget.AtMost(lines, 4, width)...)
		detail.Height = 4
		sections = append(sections, detail)
	}
	return t.Stack(area, sections...)
}
