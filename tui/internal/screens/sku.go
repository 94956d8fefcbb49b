package screens

import (
	"context"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// historyDays is more than the widest chart shows.
const historyDays = 240

// skuScreen shows a sku's UV, why it moved, and its visitors.
type skuScreen struct {
	base
	scope    rollup.Scope
	sku      string
	history  fetch.Query[rollup.SkuQuery, rollup.SkuHistory]
	visitors *pager[rollup.Visitor]
}

func newSku(env *Env, scope rollup.Scope, sku string) *skuScreen {
	pipeline := env.Pipeline
	return &skuScreen{base: newBase(env), scope: scope, sku: sku, visitors: newPager(
		func(v rollup.Visitor) string { return v.User },
		func(ctx context.Context, q pageQuestion) (page[rollup.Visitor], error) {
			found, err := pipeline.Users(ctx, rollup.UsersQuery{Scope: scope, Page: q.Page, Sku: sku, Only: q.only})
			return page[rollup.Visitor]{found.Coverage, found.Total, found.Rows, found.Recency}, err
		})}
}

func (s *skuScreen) Title() string { return look.Safe(s.sku) }

func (s *skuScreen) Sync() {
	question := rollup.SkuQuery{Scope: s.scope, Sku: s.sku, Days: min(historyDays, max(s.Body.W/2, 70))}
	if !s.cached(s.scope.Window) {
		question.Days = 2 * trendDays // resizing must not ask a warehouse again
	}
	s.history.Want(s.reads, question, s.revisionFor(s.scope.Window), s.Pipeline.Sku)
	s.visitors.sync(s.base)
}

func (s *skuScreen) Actions() []keys.Action {
	open := keys.On(keys.Open, "", s.visitors.fetchHere)
	if visitor, ok := s.visitors.selected(); ok {
		scope := s.scope
		if s.visitors.Question().only == rollup.Expired { // they are in the window of the day before
			scope.Day--
		}
		open = keys.On(keys.Open, "user", func() { s.Open(newUser(s.Env, scope, s.sku, visitor.User)) })
	} else if s.Remote() {
		open.Hint = "query"
	}
	next := map[rollup.Movement]rollup.Movement{"": rollup.Entered, rollup.Entered: rollup.Expired}[s.visitors.only]
	hint := "all visitors"
	if next != "" {
		hint = "only " + string(next)
	}
	return slices.Concat([]keys.Action{open, keys.On(keys.Focus, hint, func() {
		s.visitors.only = next
		s.visitors.Select(0)
	})}, s.filterActions(s.visitors, !s.Remote()))
}

func (s *skuScreen) Mover() table.Mover { return s.visitors }

// heading names a drill-down's subject and the window that it is counted over.
func (e *Env) heading(subject string, scope rollup.Scope, c rollup.Coverage, width int) string {
	t := e.Theme
	span := t.Dotted(t.Accent(scope.Day.String()), t.Muted(look.Window(scope.Window)))
	if c.Day == scope.Day {
		span = e.span(c)
	} else if c.Trust != "" {
		span = t.Dotted(span, t.Trust(c.Trust).String())
	}
	return t.Title(look.Clip(look.Safe(subject), max(12, width-look.Width(span)-4))) + "  " + span
}

func (s *skuScreen) coverageShown() rollup.Coverage {
	if s.visitors.Ready() {
		return s.visitors.Answer.Coverage
	}
	if days := s.history.Answer.Days; len(days) > 0 {
		return rollup.Coverage{Trust: days[len(days)-1].Trust}
	}
	return rollup.Coverage{}
}

func (s *skuScreen) View(area look.Rect) []string {
	t, history, recency := s.Theme, s.history.Answer, s.visitors.Answer.recency
	left, right := area, area
	if area.Wide() {
		left, right = area.SplitX(area.W * 3 / 5)
	}
	figures := look.Section{Title: s.heading(s.sku, s.scope, s.coverageShown(), left.Inner())}
	uv := s.uvChart(history)
	if !s.history.Ready() {
		uv.Draw = func(r look.Rect) []string { return s.pending(r, s.history.Err) }
	}
	if !area.Wide() {
		figures.Height, figures.Draw = 2, func(r look.Rect) []string {
			if !s.history.Ready() {
				return nil
			}
			return []string{s.equation(history), s.reachLine(recency, r.W)}
		}
		if uv.Height = max(6, area.H/3); area.H < 18 {
			return t.Stack(area, figures, s.visitorList())
		}
		return t.Stack(area, figures, uv, s.visitorList())
	}
	figures.Height, figures.Draw = 4, func(r look.Rect) []string {
		if !s.history.Ready() {
			return nil
		}
		sum, bars := r.SplitX(r.W * 2 / 5)
		return look.Beside(look.Fill(s.ledger(history, sum.W), sum.W, r.H), look.Fill(s.reachBars(recency, bars.W), bars.W, r.H))
	}
	charts := []look.Section{figures, uv}
	if area.H >= 30 {
		charts = append(charts, s.dailyChart(history))
	}
	people := []look.Section{s.visitorList()}
	if len(recency) > 1 {
		people = append(people, s.recencyChart(recency, max(5, area.H/5)))
	}
	return look.Beside(t.Stack(left, append(charts, s.caveat(s.coverageShown(), left.Inner())...)...), t.Stack(right, people...))
}

func (s *skuScreen) recencyChart(recency []int64, height int) look.Section {
	t := s.Theme
	plot := chart.Plot{Cursor: chart.NoCursor, Ink: t.Daily, Period: 7}
	for ago, visitors := range slices.Backward(recency) {
		plot.Points = append(plot.Points, chart.Point{Value: float64(visitors), Label: look.Date(s.scope.Day - civil.Day(ago))})
	}
	return look.Section{Title: t.Title("Visitors by the day last seen"), Height: height, Draw: func(r look.Rect) []string { return plot.Columns(t, r) }}
}

func (s *skuScreen) visitorList() look.Section {
	t := s.Theme
	title, empty := t.Title("Visitors"), "Nobody visited it in this window."
	if only := s.visitors.only; only != "" {
		title, empty = title+" "+t.Accent("who "+string(only)), "Nobody "+string(only)+" on this day. Press f for the others."
	}
	return pagedSection(s.Env, s.visitors, title, table.Layout[rollup.Visitor]{
		Empty: orNoMatch(s.visitors.filter, empty),
		Columns: activityColumns(t, s.visitors.Answer.rows, "USER",
			func(v rollup.Visitor) (string, rollup.Activity) { return v.User, v.Activity }),
	})
}

func pagedSection[Row any](e *Env, p *pager[Row], title string, layout table.Layout[Row]) look.Section {
	return e.listed(title, p.filter, p.Position(), func(r look.Rect) []string {
		switch {
		case p.unasked():
			return e.unasked(r, "this list")
		case !p.Ready() || p.Question().only != p.only:
			return e.pending(r, p.Err)
		}
		return layout.Draw(e.Theme, r, &p.Cursor, p.at)
	})
}

// activityColumns serve both a sku's visitors and a user's skus.
func activityColumns[Row any](t *look.Theme, near []Row, title string, split func(Row) (string, rollup.Activity)) []table.Column[Row] {
	activity := func(r Row) rollup.Activity { _, a := split(r); return a }
	var most int64
	for _, row := range near {
		most = max(most, activity(row).PV)
	}
	return []table.Column[Row]{
		{Title: title, Max: 32, Cell: func(r Row) string { id, _ := split(r); return look.Safe(id) }},
		{Title: "LAST SEEN", Cell: func(r Row) string {
			return activity(r).LastSeen.String() + t.Muted(activity(r).LastSeen.Format(" Mon"))
		}},
		{Title: "DAYS", Right: true, Cell: func(r Row) string { return look.Count(activity(r).ActiveDays) }},
		{Title: "PV", Right: true, Min: 4, Cell: func(r Row) string { return look.Count(activity(r).PV) }},
		{Min: 4, Spare: 1, Fill: func(r Row, width int) string { return t.Raw(chart.Bar(activity(r).PV, most, width)) }},
	}
}
