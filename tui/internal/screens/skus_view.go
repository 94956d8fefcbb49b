package screens

import (
	"cmp"
	"slices"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/rollup/sheet"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// coverageTitle writes the days that an answer covers, and its trust.
func coverageTitle(t *look.Theme, c rollup.Coverage) string {
	return t.Dotted(t.Muted(c.FirstDay.String()+" → ")+t.Accent(c.Day.String()), t.Muted(look.Window(c.Window)), t.Trust(c.Trust).String())
}

// caveat is a section that says why an answer is not exact, or none.
func caveat(t *look.Theme, c rollup.Coverage, width int) []look.Section {
	if c.Trust == rollup.TrustExact || c.Reason == "" {
		return nil
	}
	mark := t.Trust(c.Trust)
	return []look.Section{look.Text(mark.String(), look.AtMost(look.Wrap(c.Reason, width, t.Plain), 2, width)...)}
}

// View implements [Screen].
func (s *Skus) View(area look.Rect) []string {
	t, shown := s.Theme, s.shown()
	if s.rows.unasked() || !s.rows.Ready() {
		return t.Stack(area, s.rows.section(s.Env, t.Title(s.Title())+"  "+t.Accent(s.chosenDay().String()), table.Layout[ranked]{}))
	}
	title := "By UV"
	if order := s.rows.Question().key.order; order != rollup.ByUV {
		title = "By " + string(order)
	}
	list := s.rows.section(s.Env, t.Title(title)+"  "+coverageTitle(t, shown.Coverage), s.layout())
	rows := list.Draw
	list.Draw = func(r look.Rect) []string {
		_, below := r.SplitY(1)
		return append([]string{s.totals(r.W)}, rows(below)...)
	}
	if !s.hasPreview() || s.rows.Len() == 0 {
		return t.Stack(area, append([]look.Section{list}, caveat(t, shown.Coverage, area.Inner())...)...)
	}
	left, right := area.SplitX(area.W - s.asideWidth())
	return look.Beside(
		t.Stack(left, append([]look.Section{list}, caveat(t, shown.Coverage, left.Inner())...)...),
		t.Stack(right, s.aside()...))
}

// totals is the line of figures that are unions, and so cannot be had by adding up the rows.
func (s *Skus) totals(width int) string {
	t, shown := s.Theme, s.shown()
	var together, shop, versus string
	switch uv := s.togetherUV(); {
	case shown.groups != nil:
	case len(s.marked) > 0:
		together = uv + t.Accent(" on "+look.Plural(len(s.marked), "marked sku"))
	case s.rows.key.in.Column != "" && !s.Remote():
		together = uv + t.Muted(" in ") + look.Clip(s.Title(), 20)
	}
	if shown.ShopUV != nil {
		shop = t.Strong(look.Count(*shown.ShopUV)) + t.Muted(" in the whole shop")
	}
	if shown.Versus != "" {
		versus = t.Muted("against ") + look.Clip(look.Safe(shown.Versus), 12) + " " + t.Trust(shown.VersusTrust).String()
	}
	return "  " + look.Spread(t.DottedWithin(width-look.Width(versus)-4, together, shop), versus, width-2)
}

func (s *Skus) togetherUV() string {
	switch t := s.Theme; {
	case s.together.Answers(s.togetherQuestion()):
		return t.Strong(look.Count(s.together.Answer.UV))
	case s.together.Loading():
		return t.Muted("counting…")
	default:
		return t.Muted("not counted")
	}
}

func (s *Skus) asideWidth() int { return max(48, s.Body.W*3/10) }

func (s *Skus) aside() []look.Section {
	t := s.Theme
	if !s.preview.Ready() {
		return []look.Section{{Draw: func(r look.Rect) []string { return s.pending(r, s.preview.Err) }}}
	}
	story := story{s.Env, s.preview.Answer, nil, s.preview.Question().Day}
	why := look.Section{Title: t.Title(story.subject()), Height: 4, Draw: func(r look.Rect) []string { return story.ledger(r.W) }}
	return []look.Section{why, story.uvChart(), story.dailyChart()}
}

type rankedColumn = table.Column[ranked]

func (s *Skus) layout() table.Layout[ranked] {
	t, shown := s.Theme, s.shown()
	var most int64
	if rows := s.rows.Answer.rows; len(rows) > 0 {
		most = slices.MaxFunc(rows, func(a, b ranked) int { return cmp.Compare(a.UV, b.UV) }).UV
	}
	columns := slices.Concat(s.subjectColumns(), s.windowColumns(), []rankedColumn{
		{Min: 8, Max: 48, Spare: 13, Fill: func(r ranked, width int) string { return t.Rolling(chart.Bar(r.UV, most, width)) }},
		{Title: "CHANGE", Right: true, Spare: 1, Cell: func(r ranked) string {
			if !shown.Compared {
				return t.Muted(look.Absent)
			}
			return t.Change(r.Change)
		}},
	})
	if shown.Versus != "" {
		columns = append(columns,
			rankedColumn{Title: look.Clip(look.Safe(strings.ToUpper(shown.Versus)), 10), Right: true, Cell: func(r ranked) string { return look.Optional(r.VersusUV) }},
			rankedColumn{Title: "RATE", Right: true, Cell: func(r ranked) string { return t.Accent(look.Share(*r.VersusUV, r.UV)) }})
	}
	if shown.groups != nil {
		columns = append(columns, rankedColumn{Title: "SKUS", Right: true, Cell: func(r ranked) string { return look.Count(r.skus) }})
	} else {
		columns = append(columns,
			rankedColumn{Title: "DAY UV", Right: true, Spare: 12, Cell: func(r ranked) string { return t.Quiet(r.DailyUV, t.Plain) }},
			rankedColumn{Title: "DAY PV", Right: true, Spare: 14, Cell: func(r ranked) string { return t.Quiet(r.PV, t.Plain) }},
			rankedColumn{Title: "TREND", Min: 7, Max: trendDays / 2, Spare: 11, Fill: func(r ranked, width int) string {
				return t.Daily(chart.Spark(s.trends.Answer[r.Sku], width, 0.5))
			}})
	}
	return table.Layout[ranked]{
		Columns: columns, Marked: func(r ranked) bool { return shown.groups == nil && s.marked[r.Sku] },
		Empty: orNoMatch(s.rows.filter, "No sku had a visitor in this window. Press [ for the day before."),
	}
}

// subjectColumns say what each row is.
func (s *Skus) subjectColumns() []rankedColumn {
	t, shown := s.Theme, s.shown()
	rank := rankedColumn{Title: "#", Right: true, Cell: func(r ranked) string { return t.Muted(look.Count(r.Rank)) }}
	if shown.groups != nil {
		return []rankedColumn{rank, {Title: look.Clip(look.Safe(strings.ToUpper(shown.groups.By)), 16), Max: s.Body.W / 4, Cell: func(r ranked) string {
			return look.Safe(sheet.GroupName(r.Sku).Shown)
		}}}
	}
	spikes := s.spikes(shown.scope())
	flagged := func(r ranked, text string) string { return spikes.flag(t, r.Sku, look.Safe(text)) }
	if s.products.Answer.NameColumn == "" {
		return []rankedColumn{rank, {Title: "SKU", Max: max(24, s.Body.W/4), Cell: func(r ranked) string { return flagged(r, r.Sku) }}}
	}
	return []rankedColumn{rank,
		{Title: "SKU", Max: s.Body.W / 6, Cell: func(r ranked) string { return look.Safe(r.Sku) }},
		{Title: "NAME", Min: max(min(18, s.Body.W/4), s.Body.W/6), Max: 36, Fill: func(r ranked, _ int) string { return flagged(r, r.Name) }},
	}
}

// windowColumns has one for each standing window, marked with its own trust, and for the window that the list is sorted by.
func (s *Skus) windowColumns() (columns []rankedColumn) {
	t, shown := s.Theme, s.shown()
	own := rankedColumn{Title: "UV", Right: true, Cell: func(r ranked) string { return t.Strong(look.Count(r.UV)) }}
	if !slices.ContainsFunc(shown.Windows, func(c rollup.Coverage) bool { return c.Window == shown.Window }) {
		columns = append(columns, own)
	}
	for i, covered := range shown.Windows {
		column := own
		if covered.Window != shown.Window {
			column.Spare, column.Cell = 2+i, func(r ranked) string {
				uv, _ := r.Windows.Of(covered.Window)
				return t.Muted(look.Count(uv))
			}
		}
		if column.Title = covered.Window.String() + "D"; covered.Window == civil.AllTime {
			column.Title = "ALL"
		}
		if covered.Trust != rollup.TrustExact {
			column.Title = t.Trust(covered.Trust).Glyph() + column.Title
		}
		columns = append(columns, column)
	}
	return columns
}
