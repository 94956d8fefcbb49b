package screens

import (
	"context"
	"errors"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/widget"
)

// Proposal is a job to be planned and, if the user agrees, run.
type Proposal struct {
	Job rollup.Job
	// Preface says why the plan is shown, if the user did not ask for it.
	Preface string
	// Watched means that the job may audit, or start someone else's, and so does something without any step.
	Watched bool
	// Next, if set, waits for this job, and is to be proposed once it is done.
	Next *rollup.Job
	// Start is given the job with the plan's basis.
	Start   func(job rollup.Job, next *rollup.Job)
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
	query    widget.Query[int, rollup.Plan]
	// picker, when set, shows in the plan's place.
	picker *Picker
}

// NewPlanDialog returns the dialog for a proposal.
func NewPlanDialog(t *widget.Theme, runner *widget.Runner, pipeline *rollup.Pipeline, proposal Proposal) *PlanDialog {
	d := &PlanDialog{box: box{theme: t}, Proposal: proposal, pipeline: pipeline, reads: runner.Child()}
	d.query.Then = d.allowOnlyTheBadRowsFound
	return d
}

// Sync implements [Dialog]. A plan never changes under the reader: the job's basis catches a store that has.
func (d *PlanDialog) Sync() {
	if d.Job.Spike.Sku != "" && errors.Is(d.query.Err, rollup.ErrNotBuilt) {
		d.repairFirst()
	}
	pipeline, job := d.pipeline, d.Job
	d.query.Want(d.reads, d.attempt, 0, func(ctx context.Context, _ int) (rollup.Plan, error) {
		plan, err := pipeline.Plan(ctx, job)
		if errors.Is(err, rollup.ErrFilesFailed) { // the plan names them
			err = nil
		}
		return plan, err
	})
}

func (d *PlanDialog) repairAll() { d.replan(func(j *rollup.Job) { *j = rollup.Job{Op: rollup.OpRun} }) }

// repairFirst keeps a spike's exclusion, with its note, for after the repair that it needs.
func (d *PlanDialog) repairFirst() {
	d.Next = new(d.Job)
	d.repairAll()
	d.Preface = "A spike's users are known only once every day is rolled up, so this repair comes first. The plan to exclude them follows."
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

func (d *PlanDialog) replan(change func(*rollup.Job)) {
	change(&d.Job)
	d.Preface = ""
	d.attempt++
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
	if errors.Is(d.query.Err, rollup.ErrNotBuilt) {
		return append(actions, keys.On(keys.Repair, "repair all instead", d.repairAll))
	}
	if !d.query.Answers(d.attempt) {
		return actions
	}
	if !d.idle() {
		actions = append(actions, keys.On(keys.Confirm, "go on", func() {
			job := d.Job
			job.Basis = d.query.Answer.Basis
			d.Start(job, d.Next)
		}))
	}
	actions = append(actions, d.settlements(d.query.Answer.Files)...)
	return append(actions, keys.On(keys.Copy, "", func() { d.Copy(d.query.Answer.Command) }))
}

// idle reports whether the job would store nothing and build nothing.
func (d *PlanDialog) idle() bool {
	plan := d.query.Answer
	stores := slices.ContainsFunc(plan.Files, func(f rollup.FileResult) bool {
		return f.Outcome == rollup.FileStored || f.Outcome == rollup.FileHealed
	})
	if !stores && len(d.Job.Paths) > 0 && len(refusedOf(plan.Files)) > 0 { // what it would build has nothing to do with them
		return true
	}
	builds := slices.Contains([]rollup.Op{rollup.OpIngest, rollup.OpRun, rollup.OpRollup, rollup.OpMerge}, d.Job.Op)
	return builds && !d.Watched && !stores && len(plan.Steps) == 0 && (d.Job.Op != rollup.OpRun || len(plan.Notes) == 0)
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
		body = widget.Hang(t.State(rollup.Failed).Glyph()+" ", d.query.Err.Error(), width, t.Plain)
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
	return d.draw(area, width, JobTitle(d.Job), Paragraphs(preface, body), foot)
}

func (d *PlanDialog) effects(width int) []string {
	t, plan := d.theme, d.query.Answer
	var idle, moves, after []string
	if d.idle() {
		idle = []string{"There is nothing to do."}
		if len(refusedOf(plan.Files)) > 0 {
			return fileList(t, width, plan.Files)
		} else if d.Job.Op == rollup.OpRun && len(d.Job.Paths) == 0 {
			idle = []string{t.State(rollup.OK).Glyph() + " Every partition is current: there is nothing to repair."}
		}
	}
	if len(plan.Changes) > 0 {
		moves = append([]string{t.Title("UVs that will move most on " + plan.Changes[0].Day.String())}, changeLines(t, width, plan.Changes)...)
	}
	if len(plan.Remaining) > 0 && !d.idle() {
		after = widget.Wrap("That leaves "+TallySteps(plan.Remaining)+" for a repair to do.", width, t.Muted)
	}
	notes := bullets(t, width, plan.Notes)
	if len(notes) > 0 && !d.idle() { // they are worded as for the run log, as if done
		notes = append([]string{t.Title("Nothing has changed yet.") + " If you go on, the run log will say:"}, notes...)
	}
	return Paragraphs(idle, fileList(t, width, plan.Files), stepLines(t, width, plan.Steps), notes, after, moves)
}
