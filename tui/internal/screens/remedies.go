package screens

import (
	"errors"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
)

// remedies are the keys that settle a problem: first what repairs it, then what only silences it.
func (e *Env) remedies(problem rollup.Problem) []keys.Action {
	accept := keys.On(keys.Accept, "accept", func() { e.accept(problem.Days) })
	var actions []keys.Action
	if problem.Remedy != nil {
		actions = append(actions, e.remedy(problem.Remedy))
	}
	switch problem.Kind {
	case rollup.ProblemRefused:
		actions[0].Hint = "settle"
		return append(actions, e.skip(problem.Remedy.Job().Paths...))
	case rollup.ProblemWarning, rollup.ProblemUnfinished:
		return append(actions, accept)
	case rollup.ProblemMissing:
		return append(actions, e.supply(problem.Days.First), keys.On(keys.MarkEmpty, "mark empty", func() { e.markEmpty(problem.Days) }))
	case rollup.ProblemDiffers:
		return append(actions, keys.On(keys.Fix, "rerun their job", func() { e.Propose(rollup.Job{Op: rollup.OpMerge, Days: problem.Days}) }))
	case rollup.ProblemDamaged, rollup.ProblemNoData:
		return append(actions, e.supply(0))
	}
	return actions
}

func (e *Env) remediesOf(problems []rollup.Problem) (actions []keys.Action) {
	for _, problem := range problems {
		actions = append(actions, e.remedies(problem)...)
	}
	return actions
}

// remedy gives a repair its key and its word.
func (e *Env) remedy(remedy *rollup.Remedy) keys.Action {
	job := remedy.Job()
	propose := func() { e.Propose(job) }
	switch {
	case job.Op == rollup.OpRun && len(job.Paths) == 0 && job.Input == nil && job.OnRewrite == "":
		return keys.On(keys.Repair, "repair", propose)
	case job.Op == rollup.OpRun:
		return keys.On(keys.Fix, "read again", propose)
	case job.Op == rollup.OpConfig:
		return keys.On(keys.Fix, "fix the setting", propose)
	case job.Op == rollup.OpExclude:
		return keys.On(keys.Exclude, "exclude", func() { e.proposeWithNote(job) })
	case job.Op == rollup.OpRetract:
		return keys.On(keys.Fix, "retract", func() { e.proposeWithNote(job) })
	}
	return keys.On(keys.Fix, string(job.Op), propose)
}

// supply brings in the rows of a day, or of any day if it is zero.
func (e *Env) supply(day model.Day) keys.Action {
	if e.Remote() {
		return keys.On(keys.Refresh, "look again", e.Refresh)
	}
	return keys.On(keys.Ingest, "ingest", func() { e.Ingest(day) })
}

func (e *Env) exclude(user string) keys.Action {
	return keys.On(keys.Exclude, "exclude", func() { e.proposeWithNote(rollup.Job{Op: rollup.OpExclude, Users: []string{user}}) })
}

func (e *Env) skip(paths ...string) keys.Action {
	return keys.On(keys.Skip, "skip", func() { e.Propose(rollup.Job{Op: rollup.OpSkip, Paths: paths}) })
}

// ProblemActions settle the most urgent problem of each kind, for when the cursor is on no such problem.
func (e *Env) ProblemActions() []keys.Action {
	none := func(key *keys.Binding, line string) keys.Action { return keys.On(key, "", func() { e.Tell(line) }) }
	return append(keys.Unannounced(e.remediesOf(e.Status.Problems)),
		none(keys.MarkEmpty, "No day of the latest window is missing."),
		none(keys.Accept, "The latest window has no warning to accept."),
		none(keys.Fix, "No problem has a fix of its own."),
		none(keys.Exclude, "There is no spike to exclude. To exclude a user, put the cursor on them."),
		none(keys.Skip, "No file was refused."))
}

// dayActions are the keys that change the given days, led by those that their state calls for.
func (e *Env) dayActions(days model.Range) (actions []keys.Action) {
	var warnings []rollup.Warning
	for day := range days.All() {
		status, _ := e.day(day)
		warnings = append(warnings, openWarnings(status)...)
	}
	for _, warning := range warnings {
		if warning.Remedy != nil {
			actions = append(actions, e.remedy(warning.Remedy))
		}
	}
	if e.missingIn(days) > 0 {
		actions = append(actions, e.supply(days.First), keys.On(keys.MarkEmpty, "mark empty", func() { e.markEmpty(days) }))
	}
	if len(warnings) > 0 {
		actions = append(actions, keys.On(keys.Accept, "accept", func() { e.accept(days) }))
	}
	for _, problem := range e.Status.Problems {
		if problem.Path != "" && problem.Days.Intersect(days).Len() > 0 {
			actions = append(actions, e.remedies(problem)...)
		}
	}
	return append(actions,
		keys.On(keys.Rollup, "rollup", func() { e.Propose(rollup.Job{Op: rollup.OpRollup, Days: days}) }),
		keys.On(keys.Merge, "merge", func() { e.Propose(rollup.Job{Op: rollup.OpMerge, Days: days}) }))
}

func (e *Env) markEmpty(days model.Range) {
	e.proposeWithNote(rollup.Job{Op: rollup.OpMarkEmpty, Days: days})
}

func (e *Env) accept(days model.Range) { e.proposeWithNote(rollup.Job{Op: rollup.OpAck, Days: days}) }

// proposeWithNote asks why first, for a job that overrules the logs.
func (e *Env) proposeWithNote(job rollup.Job) {
	advice, optional := "Say why, for whoever is on call next. The note goes in the run log; the plan comes next.", false
	if job.Op == rollup.OpRetract || job.Op == rollup.OpMarkEmpty || job.Exclusion != 0 {
		advice, optional = advice+" It may be left empty.", true
	}
	if job.Op == rollup.OpExclude && job.Exclusion == 0 {
		advice = "This applies to every pipeline, past and future, and " + keys.Exclusions.Label() + " can undo it. " + advice
	}
	e.Ask(Question{Title: JobTitle(job), Advice: advice, Submit: func(note string) error {
		if job.Note = strings.TrimSpace(note); job.Note == "" && !optional {
			return errors.New("write a few words for whoever is on call next")
		}
		e.Propose(job)
		return nil
	}})
}

// copying offers a text to the clipboard.
func (e *Env) copying(text string) keys.Action {
	return keys.On(keys.Copy, "copy", func() { e.Copy(text) })
}
