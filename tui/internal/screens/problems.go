package screens

import (
	"errors"
	"slices"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/civil"
	"rolltop/tui/internal/dialog"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
)

// problems are those of the status, with all the warnings of one day as one.
func (e *Env) problems() []rollup.Problem {
	var problems []rollup.Problem
	for _, problem := range e.Status.Problems {
		if n := len(problems); n > 0 && problem.Kind == rollup.ProblemWarning && problems[n-1].Kind == problem.Kind && problems[n-1].Days == problem.Days {
			problems[n-1].Message += "; " + strings.TrimPrefix(problem.Message, problem.Days.String()+": ")
		} else {
			problems = append(problems, problem)
		}
	}
	return problems
}

// gist shortens a problem's message by what the screen tells elsewhere, if it does not fit.
func (e *Env) gist(problem rollup.Problem, width int) string {
	message := look.Safe(problem.Message)
	if habit := message + "; for good: " + look.Safe(problem.Fix); problem.Lasting && look.Width(habit) <= width {
		return habit
	}
	if look.Width(message) <= width {
		return message
	}
	if day, ok := e.day(problem.Days.First); ok && problem.Kind == rollup.ProblemWarning {
		var briefs []string
		for _, warning := range openWarnings(day) {
			briefs = append(briefs, look.Safe(warning.Brief))
		}
		return day.Day.String() + ": " + e.Theme.DottedWithin(width-len("2006-01-02: "), briefs...)
	}
	before, aside, _ := strings.Cut(message, " (")
	_, after, _ := strings.Cut(aside, ")")
	return before + after
}

// Verdict says in a few words whether the numbers can be trusted and, if not, which key helps.
// It takes at most width, and offers a second key only within the smaller modest.
func (e *Env) Verdict(width, modest int) string {
	t, status := e.Theme, e.Status
	if len(status.Problems) == 0 {
		latest, _ := e.day(status.Latest)
		if latest.Rolling.Trust == "" {
			return t.State(rollup.OK).Glyph() + " " + t.Good("healthy")
		}
		age := look.DaysAgo(status.AgeDays)
		if status.AgeDays > 2 { // a dead feed has no problems, only old news
			age = t.Warn(age)
		} else {
			age = t.Muted(age)
		}
		trust := t.Trust(latest.Rolling.Trust)
		return t.DottedWithin(width, trust.String()+trust.Ink(" to "+look.Date(status.Latest)), age)
	}
	first := status.Problems[0]
	mark := e.problemMark(first.Kind)
	headline := mark.Word
	if missing := e.missingIn(first.Days); first.Kind == rollup.ProblemMissing && missing < first.Days.Len() {
		headline = look.Plural(missing, "day") + " " + headline
	} else if first.Days.Len() > 0 {
		headline = look.Dates(first.Days) + " " + headline
	}
	headline = t.Strong(mark.Ink(mark.Shape + " " + headline))
	more := ""
	if others := len(e.problems()) - 1; others > 0 {
		more = t.Muted(look.Count(others) + " more")
	}
	fix := t.DottedWithin(max(12, modest-look.Width(t.Dotted(headline, more))-len(" - ")), e.remedies(first.Kind)...)
	return t.DottedWithin(width, headline, fix, more)
}

func (e *Env) missingIn(days civil.Range) (missing int) {
	for day := range days.All() {
		if status, _ := e.day(day); status.Raw.State == rollup.Missing {
			missing++
		}
	}
	return missing
}

func (e *Env) problemMark(kind rollup.ProblemKind) look.Mark {
	t := e.Theme
	switch kind {
	case rollup.ProblemWarning:
		mark := t.Warning()
		mark.Word = "looks odd"
		return mark
	case rollup.ProblemUnbuilt:
		return look.Mark{Shape: "·", Word: "unbuilt", Ink: t.Warn}
	case rollup.ProblemNoData:
		return look.Mark{Shape: "○", Word: "no data", Ink: t.Muted}
	default: // the other kinds are named after a state
		return t.State(rollup.State(kind))
	}
}

// remedies are the keys that settle a kind of problem.
func (e *Env) remedies(kind rollup.ProblemKind) []string {
	var hints []string
	offer := func(key *keys.Binding, does string) {
		if !key.Writes || !e.ReadOnly {
			hints = append(hints, e.Theme.Hint(key.Label(), does))
		}
	}
	switch kind {
	case rollup.ProblemFailed, rollup.ProblemStale, rollup.ProblemUnbuilt:
		offer(keys.Repair, "repairs")
	case rollup.ProblemWarning:
		offer(keys.Problem, "shows it")
		offer(keys.Accept, "accepts")
	case rollup.ProblemMissing, rollup.ProblemDamaged, rollup.ProblemNoData:
		if e.Remote() {
			offer(keys.Refresh, "looks again")
		} else {
			offer(keys.Ingest, "ingests")
		}
		if kind == rollup.ProblemMissing {
			offer(keys.MarkEmpty, "marks empty")
		}
	}
	return hints
}

// problemLines gives each problem a line, with the keys that settle it.
func (e *Env) problemLines(width, most int) []string {
	t, problems := e.Theme, e.problems()
	var lines []string
	for i, problem := range problems {
		if i == most-1 && len(problems) > most {
			more := t.Muted("  and " + look.Plural(len(problems)-i, "more problem"))
			return append(lines, look.Spread(more, t.Hint(keys.Problem.Label(), "visits each"), width))
		}
		fix := t.Dotted(e.remedies(problem.Kind)...)
		lines = append(lines, look.Spread(e.problemMark(problem.Kind).Glyph()+" "+e.gist(problem, width-look.Width(fix)-4), fix, width))
	}
	return lines
}

// ProblemActions settle the most urgent missing days or warnings, for when the cursor is on neither.
func (e *Env) ProblemActions() []keys.Action {
	first := func(kind rollup.ProblemKind, none string, settle func(civil.Range)) func() {
		return func() {
			at := slices.IndexFunc(e.Status.Problems, func(p rollup.Problem) bool { return p.Kind == kind })
			if at < 0 {
				e.Tell(none)
				return
			}
			settle(e.Status.Problems[at].Days)
		}
	}
	return []keys.Action{
		keys.On(keys.MarkEmpty, "", first(rollup.ProblemMissing, "No day of the latest window is missing.", e.markEmpty)),
		keys.On(keys.Accept, "", first(rollup.ProblemWarning, "The latest window has no warning to accept.", e.accept)),
	}
}

// dayActions are the keys that change the given days, led by those that their state calls for.
func (e *Env) dayActions(days civil.Range) []keys.Action {
	warned := false
	for day := range days.All() {
		status, _ := e.day(day)
		warned = warned || len(openWarnings(status)) > 0
	}
	var actions []keys.Action
	if e.missingIn(days) > 0 {
		actions = append(actions, keys.On(keys.MarkEmpty, "mark empty", func() { e.markEmpty(days) }))
	}
	if warned {
		actions = append(actions, keys.On(keys.Accept, "accept", func() { e.accept(days) }))
	}
	return append(actions,
		keys.On(keys.Rollup, "rollup", func() { e.Propose(rollup.Job{Op: rollup.OpRollup, Days: days}) }),
		keys.On(keys.Merge, "merge", func() { e.Propose(rollup.Job{Op: rollup.OpMerge, Days: days}) }))
}

func (e *Env) markEmpty(days civil.Range) { e.Propose(rollup.Job{Op: rollup.OpMarkEmpty, Days: days}) }

func (e *Env) accept(days civil.Range) {
	e.Ask(dialog.Question{
		Title:  "Accept the warnings of " + days.String(),
		Advice: "Say why the data is right as it is. The note stays with the day and in the run log.",
		Submit: func(note string) error {
			if strings.TrimSpace(note) == "" {
				return errors.New("write a few words for whoever is on call next")
			}
			e.Propose(rollup.Job{Op: rollup.OpAck, Days: days, Note: note})
			return nil
		},
	})
}

func openWarnings(day rollup.DayStatus) []rollup.Warning {
	return slices.DeleteFunc(slices.Clone(day.Warnings), func(w rollup.Warning) bool { return w.Accepted })
}
