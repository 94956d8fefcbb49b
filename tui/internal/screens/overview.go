package screens

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/rollup/sheet"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// Summary is what the overview knows of one pipeline.
type Summary struct {
	Name    string
	Status  model.Status
	LastRun *model.Run
	// Err is why it has no status.
	Err error
}

// NeedsAttention reports whether the pipeline has a problem, or cannot be read.
func (s Summary) NeedsAttention() bool { return s.Err != nil || len(s.Status.Problems) > 0 }

// Watched reports whether someone else builds the pipeline's tables.
func (s Summary) Watched() bool {
	return s.Status.Settings.Warehouse != nil && s.Status.Settings.Warehouse.Watch
}

// pipelineProblem is a row of the overview's problems.
type pipelineProblem struct {
	model.Finding
	pipeline string
}

// Overview shows every pipeline above all their problems. One cursor runs through both lists.
type Overview struct {
	// Env is that of the pipeline that [Overview.Selected] names. The dashboard keeps it so.
	*Env
	// open leaves the overview for the selected pipeline, and for one of its days if that is not zero.
	open       func(model.Day)
	pipelines  *widget.List[Summary, string]
	problems   *widget.List[pipelineProblem, string]
	onProblems bool
	top        widget.Query[*rollup.Pipeline, model.Ranking]
}

// NewOverview returns the overview.
func NewOverview(open func(model.Day)) *Overview {
	name := func(s Summary) string { return s.Name }
	id := func(p pipelineProblem) string { return fmt.Sprint(p.pipeline, p.Kind, p.Days, p.Brief) }
	return &Overview{open: open, pipelines: widget.NewList(name, name), problems: widget.NewList(id, id)}
}

// Show replaces the pipelines.
func (s *Overview) Show(pipelines []Summary) {
	var problems []pipelineProblem
	for _, pipeline := range pipelines {
		for _, problem := range pipeline.Status.Problems {
			problems = append(problems, pipelineProblem{problem, pipeline.Name})
		}
	}
	slices.SortStableFunc(problems, func(a, b pipelineProblem) int {
		return cmp.Compare(slices.Index(model.ProblemKinds, a.Kind), slices.Index(model.ProblemKinds, b.Kind))
	})
	s.pipelines.SetRows(pipelines)
	s.problems.SetRows(problems)
	s.onProblems = s.onProblems && len(problems) > 0
}

// Select puts the cursor on a pipeline.
func (s *Overview) Select(name string) {
	s.onProblems = false
	s.pipelines.SelectID(name)
}

// Selected names the pipeline under the cursor, or that of the problem under it.
func (s *Overview) Selected() string {
	if problem, ok := s.problem(); ok {
		return problem.pipeline
	}
	pipeline, _ := s.pipelines.Selected()
	return pipeline.Name
}

func (s *Overview) problem() (pipelineProblem, bool) {
	problem, ok := s.problems.Selected()
	return problem, ok && s.onProblems
}

// Title implements [Screen].
func (s *Overview) Title() string { return "Overview" }

// Sync implements [Screen].
func (s *Overview) Sync() {
	s.pipelines.Blurred, s.problems.Blurred = s.onProblems, !s.onProblems
	s.pipelines.SelectID(s.Selected())
	if limit := s.Body.H; s.Body.Wide() && s.Status.Latest != 0 {
		s.top.Want(s.Runner, s.Pipeline, s.Figures,
			func(ctx context.Context, pipeline *rollup.Pipeline) (model.Ranking, error) {
				return pipeline.Top(ctx, model.TopQuery{Limit: limit})
			})
	}
}

// Close implements [Screen].
func (s *Overview) Close() {}

// Actions implements [Screen].
func (s *Overview) Actions() []keys.Action {
	actions := []keys.Action{keys.On(keys.Open, "open", func() { s.open(0) })}
	copied, remedies := s.Selected(), keys.Unannounced(s.remediesOf(s.Status.Problems))
	if problem, ok := s.problem(); ok {
		copied, remedies = cmp.Or(problem.Fix.Line, problem.Message), s.remedies(problem.Finding)
		actions[0] = keys.On(keys.Open, "go to the day", func() { s.open(problem.Days.First) })
		if problem.Kind == model.ProblemRefused && !s.ReadOnly {
			actions[0] = keys.On(keys.Open, "settle", remedies[0].Do)
			remedies[0].Hint = ""
		}
	}
	if s.problems.Len() > 0 {
		actions = append(actions, keys.On(keys.Problem, "next problem", s.nextProblem))
	}
	return append(slices.Concat(actions, remedies), s.copying(copied))
}

func (s *Overview) nextProblem() {
	next := 0
	if s.onProblems {
		next = (s.problems.Index() + 1) % s.problems.Len()
	}
	s.onProblems = true
	s.problems.Select(next)
}

// Mover implements [Screen].
func (s *Overview) Mover() widget.Mover {
	return chainedLists{twoLists{&s.pipelines.Cursor, &s.problems.Cursor, &s.onProblems}}
}

// Export implements [Screen].
func (s *Overview) Export() Export {
	if s.problems.Len() == 0 {
		return Export{}
	}
	var names []string
	var sheets []sheet.Sheet
	for _, pipeline := range s.pipelines.Rows() {
		names, sheets = append(names, pipeline.Name), append(sheets, sheet.Problems(pipeline.Status.Problems))
	}
	return exported("problems", "pipeline kind days message advice fix dismiss", sheet.Join("pipeline", names, sheets))
}
