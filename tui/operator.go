package tui

import (
	"context"
	"errors"
	"strings"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/screens"
	"rolltop/tui/internal/widget"
)

// operator takes a job from its plan to its outcome, one job at a time.
type operator struct {
	*overlays
	job       *job
	summaryOf func(pipeline string) screens.Summary
	copyText  func(string)
	// changed tells that a job has ended, so that the store is read again.
	changed func()
}

func (o *operator) propose(pipeline *rollup.Pipeline, work, next model.Operation, preface string) {
	if o.refuseSecondJob() {
		return
	}
	o.show(screens.NewPlanDialog(o.theme, o.runner, pipeline, screens.Proposal{
		Operation: work, Next: next, Preface: preface, Watched: o.summaryOf(pipeline.Name()).Watched(),
		Dismiss: o.dismiss, Ask: o.Ask, Copy: o.copyText,
		Start: func(planned model.Planned, next model.Operation) { o.start(pipeline, planned, next) },
	}))
}

func (o *operator) refuseSecondJob() bool {
	if o.job != nil {
		o.Tell("One job at a time: wait for this one, or cancel it with " + keys.Cancel.Label() + ".")
	}
	return o.job != nil
}

// background runs work as the dashboard's job. Its reply is told whether a dialog would be welcome.
func (o *operator) background(title string, work func(context.Context, *job) func(watched bool)) {
	j := &job{title: title, watched: true}
	o.job = j
	j.cancel = o.runner.Write(func(ctx context.Context) widget.Reply {
		finish := work(ctx, j)
		return func() {
			o.job = nil
			o.changed()
			if _, askingToQuit := o.dialog.(*screens.Confirm); askingToQuit {
				o.dismiss()
			}
			finish(j.watched)
		}
	})
}

func (o *operator) start(pipeline *rollup.Pipeline, work, next model.Operation) {
	o.dismiss()
	o.background(screens.Title(work), func(ctx context.Context, j *job) func(bool) {
		result, err := pipeline.Do(ctx, work, j.report)
		return func(watched bool) { o.finish(pipeline, work, next, result, err, watched) }
	})
}

func (o *operator) finish(
	pipeline *rollup.Pipeline, work, next model.Operation, result model.Result, err error, watched bool,
) {
	t, title := o.theme, screens.Title(work)
	// In a warehouse even a plan is a query, which needs a key of its own.
	mayGoOn := watched && o.summaryOf(pipeline.Name()).Status.Settings.Warehouse == nil && !o.modal()
	built := err == nil || errors.Is(err, model.ErrFilesFailed) && len(result.Steps) > 0
	switch {
	case errors.Is(err, model.ErrPlanChanged) && !o.modal():
		o.propose(pipeline, work.(model.Planned).Operation, next,
			"The pipeline changed in the meantime, so nothing was done.\nThis is the new plan.")
	case errors.Is(err, context.Canceled):
		done := "nothing was built"
		if len(result.Steps) > 0 {
			done = "it kept " + screens.TallySteps(result.Steps)
		}
		o.Tell(t.Dotted(t.Warn("○ Cancelled: ")+title, done))
	case built && next != nil && mayGoOn:
		o.propose(pipeline, next, nil, "✓ Done: "+title+".")
	case built && next != nil:
		o.Tell(t.Dotted(t.Good("✓ Done: ")+title, t.Hint(keys.Exclude.Label(), "can now exclude the spike")))
	case built && err != nil:
		o.Tell(t.Dotted(t.Good("✓ Done: ")+title, gist(result), t.Warn("a file is still refused")))
	case err != nil:
		o.complain(title+" failed", err)
	case mayGoOn && model.OpOf(work) == model.OpConfig && len(result.Notes) > 0:
		o.propose(pipeline, model.Repair, nil, "✓ Done: "+title+". This reads the files again, in the new way.")
	case len(result.Remaining) == 0:
		o.Tell(t.Dotted(t.Good("✓ Done: ")+title, gist(result), t.Muted(widget.Took(result.Took))))
	case mayGoOn && model.OpOf(work) != model.OpAck: // an ack makes no step necessary
		o.propose(pipeline, model.Repair, nil, "✓ Done: "+title+". These steps bring the UVs up to date.")
	default:
		o.Tell(t.Dotted(t.Good("✓ Done: ")+title,
			t.Hint(keys.Repair.Label(), "does the "+screens.TallySteps(result.Remaining)+" left")))
	}
}

func gist(result model.Result) string {
	var parts []string
	if len(result.Files) > 0 {
		parts = append(parts, widget.Plural(len(result.Files), "file"))
	}
	if len(result.Steps) > 0 {
		parts = append(parts, screens.TallySteps(result.Steps))
	}
	return strings.Join(parts, ", ")
}
