package screens

import (
	"rolltop/rollup"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// span writes the days that an answer covers, and its trust.
func (e *Env) span(c rollup.Coverage) string {
	t := e.Theme
	return t.Dotted(t.Muted(c.FirstDay.String()+" → ")+t.Accent(c.Day.String()), t.Muted(look.Window(c.Window)), t.Trust(c.Trust).String())
}

// caveat is a section that says why an answer is not exact, or none.
func (e *Env) caveat(c rollup.Coverage, width int) []look.Section {
	if c.Trust == rollup.TrustExact || c.Reason == "" {
		return nil
	}
	mark := e.Theme.Trust(c.Trust)
	return []look.Section{look.Text(mark.String(), look.AtMost(look.Wrap(c.Reason, width, e.Theme.Plain), 2, width)...)}
}

// View implements [Screen].
func (s *Skus) View(area look.Rect) []string {
	t, ranking := s.Theme, s.ranking.Answer
	if s.asked != s.scope || !s.ranking.Ready() {
		return t.Stack(area, look.Section{Title: t.Title("SKUs") + "  " + t.Accent(s.chosenDay().String()), Draw: func(r look.Rect) []string {
			if s.asked != s.scope {
				return s.unasked(r, "this day over "+look.Window(s.scope.Window))
			}
			return s.pending(r, s.ranking.Err)
		}})
	}
	list := s.listed(t.Title("By "+s.order.String())+"  "+s.span(ranking.Coverage), s.rows.Filter(), s.rows.Position(),
		func(r look.Rect) []string { return s.layout().Draw(t, r, &s.rows.Cursor, s.rows.At) })
	if !s.ranking.Answers(s.asked) {
		list.Note = t.Muted("loading…")
	}
	if !s.hasPreview() || s.rows.Len() == 0 {
		return t.Stack(area, append([]look.Section{list}, s.caveat(ranking.Coverage, area.Inner())...)...)
	}
	left, right := area.SplitX(area.W - max(50, area.W/3))
	return look.Beside(
		t.Stack(left, append([]look.Section{list}, s.caveat(ranking.Coverage, left.Inner())...)...),
		t.Stack(right, s.aside()...))
}

func (s *Skus) aside() []look.Section {
	t := s.Theme
	if !s.preview.Ready() {
		return []look.Section{{Draw: func(r look.Rect) []string { return s.pending(r, s.preview.Err) }}}
	}
	history := s.preview.Answer
	why := look.Section{Title: t.Title(look.Safe(history.Sku)), Height: 4, Draw: func(r look.Rect) []string { return s.ledger(history, r.W) }}
	return []look.Section{why, s.uvChart(history), s.dailyChart(history)}
}

func (s *Skus) layout() table.Layout[*rollup.RankedSku] {
	t, ranking := s.Theme, s.ranking.Answer
	type row = *rollup.RankedSku
	return table.Layout[row]{
		Empty: orNoMatch(s.rows.Filter(), "No sku had a visitor in this window. Press [ for the day before."),
		Columns: []table.Column[row]{
			{Title: "#", Right: true, Cell: func(r row) string { return t.Muted(look.Count(r.Rank)) }},
			{Title: "SKU", Max: max(24, s.Body.W/4), Cell: func(r row) string { return look.Safe(r.Sku) }},
			{Title: "UV", Right: true, Cell: func(r row) string { return t.Strong(look.Count(r.UV)) }},
			{Min: 6, Spare: 1, Fill: func(r row, width int) string { return t.Rolling(chart.Bar(r.UV, ranking.Rows[0].UV, width)) }},
			{Title: "CHANGE", Right: true, Cell: func(r row) string {
				if !ranking.Compared {
					return t.Muted(look.Absent)
				}
				return t.Change(r.Change)
			}},
			{Title: "DAY UV", Right: true, Spare: 2, Cell: func(r row) string { return t.Quiet(r.DailyUV, t.Plain) }},
			{Title: "DAY PV", Right: true, Spare: 3, Cell: func(r row) string { return t.Quiet(r.PV, t.Plain) }},
			{Title: "TREND", Min: 10, Max: max(10, min(trendDays, s.calendar().Len())), Fill: func(r row, width int) string {
				return t.Trend(chart.Spark(s.trends.Answer[r.Sku], width))
			}},
		},
	}
}
