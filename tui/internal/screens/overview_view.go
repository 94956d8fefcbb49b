package screens

import (
	"fmt"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/chart"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/table"
)

// Health marks how far a pipeline's latest UVs can be trusted.
func (s Summary) Health(t *look.Theme) look.Mark {
	latest, _ := dayOf(s.Status, s.Status.Latest)
	switch trust := latest.Rolling.Trust; {
	case s.Err != nil:
		return t.State(rollup.Failed).Named("unreadable")
	case trust != "" && (trust != rollup.TrustExact || len(s.Status.Problems) == 0):
		return t.Trust(trust)
	case len(s.Status.Problems) > 0:
		return problemMark(t, s.Status.Problems[0].Kind)
	}
	return t.State(rollup.OK).Named("healthy")
}

// Verdict says in a few words how many pipelines need attention.
func (s *Overview) Verdict() string {
	t, troubled := s.Theme, 0
	for _, pipeline := range s.pipelines.Rows() {
		if pipeline.NeedsAttention() {
			troubled++
		}
	}
	if troubled == 0 {
		return t.State(rollup.OK).Named("all healthy").String()
	}
	verb := "need"
	if troubled == 1 {
		verb = "needs"
	}
	return t.Strong(t.Warning().Named(fmt.Sprintf("%d of %d %s attention", troubled, s.pipelines.Len(), verb)).String())
}

// View implements [Screen].
func (s *Overview) View(area look.Rect) []string {
	t := s.Theme
	pipelines := s.listed(t.Title("Pipelines"), "", "", func(r look.Rect) []string {
		return s.pipelineLayout().Draw(t, r, &s.pipelines.Cursor, s.pipelines.At)
	})
	pipelines.Height = 1 + min(s.pipelines.Len(), area.H*2/5)
	sections := []look.Section{pipelines}
	if n := s.problems.Len(); n > 0 {
		problems := s.listed(t.Title(look.Plural(n, "problem")), "", "", func(r look.Rect) []string {
			return s.problemLayout().Draw(t, r, &s.problems.Cursor, s.problems.At)
		})
		if problems.Height = min(n, max(2, (area.H-pipelines.Height)/3)); problems.Height < n {
			problems.Note = t.Muted(s.problems.Position())
		}
		sections = append(sections, problems)
	}
	problem, onProblem := s.problem()
	if !area.Wide() || area.H-look.StackHeight(sections...) < 16 {
		if onProblem {
			return t.Stack(area, append(sections, s.advice(problem, area.Inner()).Filling())...)
		}
		return t.Stack(area, append(sections, s.shopChart(0))...)
	}
	if onProblem {
		sections = append(sections, s.advice(problem, area.Inner()))
	}
	top, bottom := area.SplitY(look.StackHeight(sections...))
	left, right := bottom.SplitX(bottom.W * 3 / 5)
	day := problem.Days.First
	if !onProblem {
		day = 0
	}
	return append(t.Stack(top, sections...), look.Beside(t.Stack(left, s.shopChart(day), s.volume(day)), t.Stack(right, s.shopWindows(day, right.Inner()), s.topSkus()))...)
}

func (s *Overview) topSkus() look.Section {
	t, top := s.Theme, s.top.Answer
	section := look.Section{Title: t.Title("Top skus"), Draw: func(look.Rect) []string { return nil }}
	if !s.top.Answers(s.Pipeline) {
		return section
	}
	type row = rollup.RankedSku
	spikes := s.spikes(rollup.Scope{Day: top.Day, Window: top.Window})
	section.Note = t.Dotted(t.Muted(look.Window(top.Window)+" to "+look.Date(top.Day)), t.Trust(top.Trust).String())
	section.Draw = func(area look.Rect) []string {
		return table.Layout[row]{Columns: []table.Column[row]{
			{Title: "#", Right: true, Cell: func(r row) string { return t.Muted(look.Count(r.Rank)) }},
			{Title: "SKU", Max: area.W / 2, Cell: func(r row) string { return spikes.flag(t, r.Sku, skuAndName(r.Sku, r.Name)) }},
			{Title: "UV", Right: true, Cell: func(r row) string { return t.Strong(look.Count(r.UV)) }},
			{Min: 4, Fill: func(r row, width int) string { return t.Rolling(chart.Bar(r.UV, top.Rows[0].UV, width)) }},
		}}.Plain(t, area.W, top.Rows)
	}
	return section
}

// advice is a problem in full, with its commands.
func (s *Overview) advice(problem pipelineProblem, width int) look.Section {
	t, mark := s.Theme, problemMark(s.Theme, problem.Kind)
	lines := look.AtMost(look.Wrap(look.WithoutFolders(problem.Message), width, t.Plain), 4, width)
	for _, part := range []struct {
		label, text string
		ink         look.Ink
	}{{"advice", problem.Advice, t.Plain}, {"fix", problem.Fix, t.Accent}, {"silence", problem.Dismiss, t.Muted}} {
		if part.text != "" {
			lines = append(lines, look.AtMost(look.Hang(t.Muted(look.Left(part.label, 9)), part.text, width, part.ink), 2, width)...)
		}
	}
	return look.Text(t.Dotted(t.Title(look.Safe(problem.pipeline)), mark.String(), t.Muted(problem.Days.String())), lines...)
}

func (s *Overview) pipelineLayout() table.Layout[Summary] {
	t := s.Theme
	return table.Layout[Summary]{Columns: []table.Column[Summary]{
		{Title: "PIPELINE", Max: max(12, s.Body.W/8), Cell: func(p Summary) string { return t.Strong(look.Safe(p.Name)) }},
		{Title: "HEALTH", Cell: func(p Summary) string {
			if p.Watched() && s.Body.Wide() {
				return t.Dotted(p.Health(t).String(), t.Accent("watched"))
			}
			return p.Health(t).String()
		}},
		{Title: "PROBLEMS", Right: true, Spare: 5, Cell: func(p Summary) string { return t.Quiet(int64(len(p.Status.Problems)), t.Warn) }},
		{Title: "LATEST", Cell: func(p Summary) string {
			if p.Status.Latest == 0 {
				return t.Muted(look.Absent)
			}
			return freshness(t, p.Status, look.Date(p.Status.Latest))
		}},
		{Title: "WINDOW", Right: true, Spare: 6, Cell: func(p Summary) string { return t.Muted(look.Window(p.Status.Window)) }},
		{Title: "SHOP UV", Right: true, Cell: func(p Summary) string { return t.Strong(look.Optional(p.Status.ShopUV)) }},
		{Title: "CHANGE", Right: true, Spare: 4, Cell: func(p Summary) string { return shopGrowth(t, p.Status) }},
		{Title: "TREND", Min: 6, Max: 16, Spare: 3, Fill: func(p Summary, width int) string { return t.Rolling(chart.Spark(shopTrend(p.Status), width, 0.1)) }},
		{Title: "DAYS", Min: 7, Max: 45, Spare: 2, Fill: func(p Summary, width int) string { return strip(t, p.Status, width) }},
		{Title: "LAST RUN", Spare: 1, Cell: s.lastRun},
	}}
}

func (s *Overview) lastRun(p Summary) string {
	t := s.Theme
	if p.LastRun == nil {
		return t.Muted("never")
	}
	mark, age := t.Outcome(p.LastRun.Outcome), look.Age(s.Now().Sub(p.LastRun.Started))
	if !s.Body.Wide() {
		return mark.Glyph() + " " + t.Muted(age)
	}
	return t.Dotted(mark.String(), t.Muted(age+" ago"))
}

func (s *Overview) problemLayout() table.Layout[pipelineProblem] {
	t := s.Theme
	selected, onProblem := s.problem()
	return table.Layout[pipelineProblem]{NoHeader: true, Columns: []table.Column[pipelineProblem]{
		{Max: max(12, s.Body.W/8), Cell: func(p pipelineProblem) string { return t.Muted(look.Safe(p.pipeline)) }},
		{Fill: func(p pipelineProblem, width int) string {
			// Keys are named only where pressing them now would act on that problem.
			var hints []string
			if at := slices.Index(s.Status.Problems, p.Problem); onProblem && p == selected {
				hints = s.keysFor(p.Problem, nil)
			} else if !onProblem && at >= 0 && p.pipeline == s.Status.Pipeline {
				hints = s.keysFor(p.Problem, s.Status.Problems[:at])
			}
			return problemLine(t, p.Problem, hints, width)
		}},
	}}
}
