package screens

import (
	"context"
	"errors"
	"slices"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// Proposal is an operation to be planned and, if the user agrees, run.
type Proposal struct {
	Operation model.Operation
	// Preface says why the plan is shown, if the user did not ask for it.
	Preface string
	// Watched means that the operation may audit, or start someone else's job, and so does something without any step.
	Watched bool
	// Next, if set, is to be proposed once the operation is done.
	Next    model.Operation
	Start   func(planned model.Planned, next model.Operation)
	Dismiss func()
	Ask     func(Question)
	Copy    func(string)
}

// PlanDialog shows what a job would do and the command that does the same. Until it does, y has no effect.
type PlanDialog struct {
	box
	Proposal
	pipeline *rollup.Pipeline
	reads    *widget.Runner
	attempt  int
	query    widget.Query[int, model.Plan]
	// picker, when set, shows in the plan's place.
	picker *Picker
}

// NewPlanDialog returns the dialog for a proposal.
func NewPlanDialog(t *widget.Theme, runner *widget.Runner, pipeline *rollup.Pipeline, proposal Proposal) *PlanDialog {
	d := &PlanDialog{box: box{theme: t}, Proposal: proposal, pipeline: pipeline, reads: runner.Child()}
	d.query.Then = d.allowOnlyTheBadRowsFound
	return d
}

// Sync implements [Dialog]. A plan never changes under the reader: its basis catches a store that has.
func (d *PlanDialog) Sync() {
	if _, excludes := d.Operation.(model.Exclude); excludes && errors.Is(d.query.Err, model.ErrNotBuilt) {
		d.repairFirst()
	}
	pipeline, operation := d.pipeline, d.Operation
	d.query.Want(d.reads, d.attempt, 0, func(ctx context.Context, _ int) (model.Plan, error) {
		plan, err := pipeline.Plan(ctx, operation)
		if errors.Is(err, model.ErrFilesFailed) { // the plan names them
			err = nil
		}
		return plan, err
	})
}

func (d *PlanDialog) repairAll() { d.replan(model.Repair) }

// repairFirst keeps a spike's exclusion, with its note, for after the repair that it needs.
func (d *PlanDialog) repairFirst() {
	d.Next = d.Operation
	d.repairAll()
	d.Preface = "A spike's users are known only once every day is rolled up, so this repair comes first. The plan to " +
		"exclude them follows."
}

// Close implements [Dialog].
func (d *PlanDialog) Close() { d.reads.Close() }

// Mover implements [Dialog].
func (d *PlanDialog) Mover() widget.Mover {
	if d.picker != nil {
		return d.picker.Mover()
	}
	return d.box.Mover()
}

func (d *PlanDialog) replan(operation model.Operation) {
	d.Operation, d.Preface = operation, ""
	d.attempt++
}

// job is the operation if it reads files, and otherwise the zero Job.
func (d *PlanDialog) job() model.Job {
	job, _ := d.Operation.(model.Job)
	return job
}

// Actions implements [Dialog].
func (d *PlanDialog) Actions() []keys.Action {
	if d.picker != nil {
		return append(d.picker.Actions(), keys.On(keys.Back, "back", d.picker.dismiss))
	}
	return append(d.choices(), keys.On(keys.Back, "change nothing", d.Dismiss), keys.On(keys.Decline, "", d.Dismiss))
}

func (d *PlanDialog) choices() []keys.Action {
	var actions []keys.Action
	if errors.Is(d.query.Err, model.ErrNotBuilt) {
		return append(actions, keys.On(keys.Repair, "repair all instead", d.repairAll))
	}
	if !d.query.Answers(d.attempt) {
		return actions
	}
	if !d.idle() {
		actions = append(actions, keys.On(keys.Confirm, "go on", func() {
			d.Start(model.Planned{Operation: d.Operation, Basis: d.query.Answer.Basis}, d.Next)
		}))
	}
	actions = append(actions, d.settlements(d.query.Answer.Files)...)
	return append(actions, keys.On(keys.Copy, "", func() { d.Copy(d.query.Answer.Command) }))
}

// idle reports whether the job would store nothing and build nothing.
func (d *PlanDialog) idle() bool {
	plan := d.query.Answer
	stores := slices.ContainsFunc(plan.Files, func(f model.FileResult) bool { return f.Outcome.Stores() })
	// What it would build has nothing to do with them.
	if !stores && len(d.job().Paths) > 0 && len(refusedOf(plan.Files)) > 0 {
		return true
	}
	builds := slices.Contains([]model.Op{model.OpIngest, model.OpRun, model.OpRollup, model.OpMerge},
		model.OpOf(d.Operation))
	return builds && !d.Watched && !stores && len(plan.Steps) == 0 &&
		(d.job().Op != model.OpRun || len(plan.Notes) == 0)
}

// View implements [Dialog].
func (d *PlanDialog) View(area widget.Rect) []string {
	if d.picker != nil {
		return d.picker.View(area)
	}
	t, width := d.theme, inner(area)
	var preface, body, foot, hints []string
	if d.Preface != "" {
		preface = widget.Wrap(d.Preface, width, t.Muted)
	}
	switch {
	case d.query.Err != nil:
		body = widget.Hang(t.State(model.Failed).Glyph()+" ", d.query.Err.Error(), width, t.Plain)
	case !d.query.Answers(d.attempt):
		body = []string{t.Muted("Working out the plan…")}
	default:
		body = d.effects(width)
		foot = widget.AtMost(commandLines(t, width, d.query.Answer.Command), 4, width)
	}
	for _, action := range d.Actions() {
		if action.Hint != "" {
			hints = append(hints, t.Hint(action.Key.Label(), action.Hint))
		}
	}
	if d.query.Answers(d.attempt) {
		hints = append(hints, t.Hint(keys.Copy.Label(), "copy"))
	}
	foot = append(foot, t.DottedWithin(width, hints...))
	return d.draw(area, width, Title(d.Operation), Paragraphs(preface, body), foot)
}

func (d *PlanDialog) effects(width int) []string {
	t, plan := d.theme, d.query.Answer
	var idle, moves, after []string
	if d.idle() {
		idle = []string{"There is nothing to do."}
		if len(refusedOf(plan.Files)) > 0 {
			return fileList(t, width, plan.Files)
		} else if d.job().IsRepair() {
			idle = []string{t.State(model.OK).Glyph() + " Every partition is current: there is nothing to repair."}
		}
	}
	if len(plan.Changes) > 0 {
		moves = append([]string{t.Title("UVs that will move most on " + plan.Changes[0].Day.String())},
			changeLines(t, width, plan.Changes)...)
	}
	if len(plan.Remaining) > 0 && !d.idle() {
		after = widget.Wrap("That leaves "+TallySteps(plan.Remaining)+" for a repair to do.", width, t.Muted)
	}
	notes := bullets(t, width, plan.Notes)
	if len(notes) > 0 && !d.idle() { // they are worded as for the run log, as if done
		notes = append([]string{t.Title("Nothing has changed yet.") + " If you go on, the run log will say:"}, notes...)
	}
	return Paragraphs(idle, fileList(t, width, plan.Files), bullets(t, width, plan.Reading),
		stepLines(t, width, plan.Steps), notes, after, moves)
}
