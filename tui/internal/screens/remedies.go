package screens

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// Title is an operation's title, made fit for the screen.
func Title(operation model.Operation) string { return widget.Clip(widget.Safe(operation.Title()), 60) }

// offer gives an operation its key and its word. It leaves out those that are nil.
func (e *Env) offer(operations ...model.Operation) (actions []keys.Action) {
	for _, operation := range operations {
		key, hint, start := keys.Fix, "", func() { e.proposeWithNote(operation) }
		switch op := operation.(type) {
		case nil:
			continue
		case model.Job:
			if hint = "read again"; op.IsRepair() {
				key, hint = keys.Repair, "repair"
			}
		case model.Refresh:
			key, hint, start = keys.Refresh, "look again", e.Refresh
		case model.Config:
			hint = "fix the setting"
		case model.Exclude:
			key = keys.Exclude
		case model.Ack:
			key, hint = keys.Accept, "accept"
		case model.MarkEmpty:
			key, hint = keys.MarkEmpty, "mark empty"
		case model.Skip:
			key = keys.Skip
		}
		actions = append(actions, keys.On(key, cmp.Or(hint, string(model.OpOf(operation))), start))
	}
	return actions
}

// remedies are the keys that settle a problem: first what repairs it, then what only silences it.
func (e *Env) remedies(problem model.Finding) []keys.Action {
	actions := e.offer(problem.Fix.Operation)
	switch problem.Kind {
	case model.ProblemRefused:
		actions[0].Hint = "settle"
	case model.ProblemMissing, model.ProblemDamaged, model.ProblemNoData:
		supply := e.supply(problem.Days.First)
		if !slices.ContainsFunc(actions, func(a keys.Action) bool { return a.Key == supply.Key }) {
			actions = append(actions, supply)
		}
	case model.ProblemDiffers:
		actions = append(actions, keys.On(keys.Fix, "rerun their job", func() {
			e.Propose(model.Merge{Days: problem.Days})
		}))
	}
	return append(actions, e.offer(problem.Dismiss.Operation)...)
}

func (e *Env) remediesOf(problems []model.Finding) (actions []keys.Action) {
	for _, problem := range problems {
		actions = append(actions, e.remedies(problem)...)
	}
	return actions
}

// supply brings in the rows of a day, or of any day if it is zero.
func (e *Env) supply(day model.Day) keys.Action {
	if e.Remote() {
		return e.offer(model.Refresh{})[0]
	}
	return keys.On(keys.Ingest, "ingest", func() { e.Ingest(day) })
}

func (e *Env) exclude(user string) keys.Action {
	return e.offer(model.Exclude{People: model.People{Users: []string{user}}})[0]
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
	var warnings []model.Finding
	for day := range days.All() {
		status, _ := e.day(day)
		warnings = append(warnings, openWarnings(status)...)
	}
	for _, warning := range warnings {
		actions = append(actions, e.offer(warning.Fix.Operation)...)
	}
	if e.missingIn(days) > 0 {
		actions = append(append(actions, e.supply(days.First)), e.offer(model.MarkEmpty{Days: days})...)
	}
	if len(warnings) > 0 {
		actions = append(actions, e.offer(model.Ack{Days: days})...)
	}
	for _, problem := range e.Status.Problems {
		if problem.Path != "" && problem.Days.Intersect(days).Len() > 0 {
			actions = append(actions, e.remedies(problem)...)
		}
	}
	return append(actions,
		keys.On(keys.Rollup, "rollup", func() { e.Propose(model.Rollup{Days: days}) }),
		keys.On(keys.Merge, "merge", func() { e.Propose(model.Merge{Days: days}) }))
}

// proposeWithNote first asks why, if the operation keeps a reason.
func (e *Env) proposeWithNote(operation model.Operation) {
	annotated, ok := operation.(model.Annotated)
	if !ok {
		e.Propose(operation)
		return
	}
	advice := "Say why, for whoever is on call next. The note goes in the run log; the plan comes next."
	if annotated.WithNote("").Validate() == nil {
		advice += " It may be left empty."
	}
	if _, excludes := operation.(model.Exclude); excludes {
		advice = "This applies to every pipeline, past and future, and " + keys.Exclusions.Label() +
			" can undo it. " + advice
	}
	e.Ask(Question{Title: Title(operation), Advice: advice, Submit: func(note string) error {
		noted := annotated.WithNote(strings.TrimSpace(note))
		if noted.Validate() != nil {
			return errors.New("write a few words for whoever is on call next")
		}
		e.Propose(noted)
		return nil
	}})
}

// copying offers a text to the clipboard.
func (e *Env) copying(text string) keys.Action {
	return keys.On(keys.Copy, "copy", func() { e.Copy(text) })
}
