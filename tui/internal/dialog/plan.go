package dialog

import (
	"context"
	"errors"
	"slices"

	"rolltop/rollup"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/report"
)

// Proposal is a job to be planned and, if the user agrees, run.
type Proposal struct {
	Job rollup.Job
	// Preface says why the plan is shown, if the user did not ask for it.
	Preface string
	// Start is given the job with the plan's basis.
	Start   func(rollup.Job)
	Dismiss func()
}

// Plan shows what a job would do and the command that does the same. Until it does, y has no effect.
type Plan struct {
	box
	Proposal
	pipeline *rollup.Pipeline
	reads    *fetch.Runner
	attempt  int
	query    fetch.Query[int, rollup.Plan]
}

// NewPlan returns the dialog for a proposal.
func NewPlan(t *look.Theme, runner *fetch.Runner, pipeline *rollup.Pipeline, proposal Proposal) *Plan {
	return &Plan{box: box{theme: t}, Proposal: proposal, pipeline: pipeline, reads: runner.Child()}
}

// Sync implements [Dialog]. A plan never changes under the reader: the job's basis catches a store that has.
func (d *Plan) Sync() {
	pipeline, job := d.pipeline, d.Job
	d.query.Want(d.reads, d.attempt, 0, func(ctx context.Context, _ int) (rollup.Plan, error) {
		plan, err := pipeline.Plan(ctx, job)
		if errors.Is(err, rollup.ErrFilesFailed) { // the plan names them
			err = nil
		}
		return plan, err
	})
}

// Close implements [Dialog].
func (d *Plan) Close() { d.reads.Close() }

func (d *Plan) replan(job rollup.Job) {
	d.Job, d.Preface = job, ""
	d.attempt++
}

// Actions implements [Dialog].
func (d *Plan) Actions() []keys.Action {
	return append(d.choices(), keys.On(keys.Back, "change nothing", d.Dismiss), keys.On(keys.Decline, "", d.Dismiss))
}

func (d *Plan) choices() []keys.Action {
	var actions []keys.Action
	if errors.Is(d.query.Err, rollup.ErrNotBuilt) {
		return append(actions, keys.On(keys.Repair, "repair all instead", func() { d.replan(rollup.Job{Op: rollup.OpRun}) }))
	}
	if !d.query.Answers(d.attempt) {
		return actions
	}
	if !d.idle() {
		actions = append(actions, keys.On(keys.Confirm, "go on", func() {
			job := d.Job
			job.Basis = d.query.Answer.Basis
			d.Start(job)
		}))
	}
	if slices.ContainsFunc(d.query.Answer.Files, isRewrite) {
		settle := func(way rollup.Rewrite) func() {
			return func() {
				job := d.Job
				job.OnRewrite = way
				d.replan(job)
			}
		}
		actions = append(actions, keys.On(keys.Append, "append", settle(rollup.Append)), keys.On(keys.Replace, "replace", settle(rollup.Replace)))
	}
	return actions
}

func isRewrite(file rollup.FileResult) bool { return file.Rewrite }

// idle reports whether the job would store nothing and build nothing.
func (d *Plan) idle() bool {
	plan := d.query.Answer
	stores := slices.ContainsFunc(plan.Files, func(f rollup.FileResult) bool {
		return f.Outcome == rollup.FileStored || f.Outcome == rollup.FileHealed
	})
	builds := slices.Contains([]rollup.Op{rollup.OpIngest, rollup.OpRun, rollup.OpRollup, rollup.OpMerge}, d.Job.Op)
	return builds && !stores && len(plan.Steps) == 0 && (d.Job.Op != rollup.OpRun || len(plan.Notes) == 0)
}

// View implements [Dialog].
func (d *Plan) View(area look.Rect) []string {
	t, width := d.theme, inner(area)
	var preface, body, foot, hints []string
	if d.Preface != "" {
		preface = look.Wrap(d.Preface, width, t.Muted)
	}
	switch {
	case d.query.Err != nil:
		body = look.Hang(t.State(rollup.Failed).Glyph()+" ", d.query.Err.Error(), width, t.Plain)
	case !d.query.Answers(d.attempt):
		body = []string{t.Muted("Working out the plan…")}
	default:
		body = d.effects(width)
		foot = look.AtMost(report.Command(t, width, d.query.Answer.Command), 4, width)
	}
	for _, action := range d.Actions() {
		if action.Hint != "" {
			hints = append(hints, t.Hint(action.Key.Label(), action.Hint))
		}
	}
	foot = append(foot, t.Dotted(hints...))
	return d.draw(area, width, JobTitle(d.Job), report.Paragraphs(preface, body), foot)
}

func (d *Plan) effects(width int) []string {
	t, plan := d.theme, d.query.Answer
	var idle, moves, after []string
	if d.idle() {
		idle = []string{"There is nothing to do."}
		if d.Job.Op == rollup.OpRun {
			idle = []string{t.State(rollup.OK).Glyph() + " Every partition is current: there is nothing to repair."}
		}
	}
	if len(plan.Changes) > 0 {
		moves = append([]string{t.Title("UVs that will move most on " + plan.Changes[0].Day.String())}, report.Changes(t, width, plan.Changes)...)
	}
	if len(plan.Remaining) > 0 && !d.idle() {
		after = look.Wrap("That leaves "+report.Tally(plan.Remaining)+" for a repair to do.", width, t.Muted)
	}
	notes := report.Sentences(t, width, plan.Notes)
	if len(notes) > 0 && !d.idle() { // they are worded as for the run log, as if done
		notes = append([]string{t.Title("If you go on:")}, notes...)
	}
	return report.Paragraphs(idle, report.Files(t, width, plan.Files), report.Steps(t, width, plan.Steps), notes, after, moves)
}

// JobTitle names a job in a few words.
func JobTitle(job rollup.Job) string {
	switch job.Op {
	case rollup.OpRun:
		return "Repair"
	case rollup.OpRollup:
		return "Roll up " + job.Days.String()
	case rollup.OpMerge:
		return "Merge " + job.Days.String()
	case rollup.OpMarkEmpty:
		return "Mark " + job.Days.String() + " empty"
	case rollup.OpAck:
		return "Accept the warnings of " + job.Days.String()
	case rollup.OpRetract:
		return "Retract delivery " + look.Count(int(job.Deliveries[0]))
	case rollup.OpRestore:
		return "Restore delivery " + look.Count(int(job.Deliveries[0]))
	case rollup.OpRefresh:
		return "List the warehouse's partitions"
	default:
		return "Ingest"
	}
}
