package tui

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"rolltop/rollup"
	"rolltop/tui/internal/dialog"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/keys"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/report"
)

// job is the one piece of work that this dashboard has running in the background.
type job struct {
	title    string
	cancel   context.CancelFunc
	stopping bool
	// watched means that no key was pressed since it began, so a dialog at its end interrupts nothing.
	watched  bool
	progress atomic.Pointer[progress]
}

// progress is the latest report, and when the stage that it belongs to began.
type progress struct {
	rollup.Progress
	since time.Time
}

func (j *job) stop() {
	j.stopping = true
	j.cancel()
}

func (j *job) report(p rollup.Progress) {
	since := time.Now()
	if last := j.progress.Load(); last != nil && last.Waiting == nil && last.Total == p.Total {
		since = last.since
	}
	j.progress.Store(&progress{p, since})
}

// Propose implements [screens.Host].
func (m *model) Propose(work rollup.Job) { m.propose(m.env.Pipeline, work, "") }

func (m *model) propose(pipeline *rollup.Pipeline, work rollup.Job, preface string) {
	if m.refuseSecondJob() {
		return
	}
	m.show(dialog.NewPlan(m.theme, m.runner, pipeline, dialog.Proposal{
		Job: work, Preface: preface, Dismiss: m.dismiss,
		Start: func(planned rollup.Job) { m.start(pipeline, planned) },
	}))
}

func (m *model) refuseSecondJob() bool {
	if m.job != nil {
		m.Tell("One job at a time: wait for this one, or cancel it with " + keys.Cancel.Label() + ".")
	}
	return m.job != nil
}

func (m *model) repair() { m.Propose(rollup.Job{Op: rollup.OpRun}) }

// refresh shows no plan: it changes no data, and planning it would scan the same partitions twice.
func (m *model) refresh() {
	if !m.refuseSecondJob() {
		m.start(m.env.Pipeline, rollup.Job{Op: rollup.OpRefresh})
	}
}

// background runs work as the dashboard's job. Its reply is told whether a dialog would be welcome.
func (m *model) background(title string, work func(context.Context, *job) func(watched bool)) {
	j := &job{title: title, watched: true}
	m.job = j
	j.cancel = m.runner.Write(func(ctx context.Context) fetch.Reply {
		finish := work(ctx, j)
		return func() {
			m.job = nil
			m.changes++
			if _, askingToQuit := m.dialog.(*dialog.Confirm); askingToQuit {
				m.dismiss()
			}
			finish(j.watched)
		}
	})
}

func (m *model) start(pipeline *rollup.Pipeline, work rollup.Job) {
	m.dismiss()
	m.background(dialog.JobTitle(work), func(ctx context.Context, j *job) func(bool) {
		result, err := pipeline.Do(ctx, work, j.report)
		return func(watched bool) { m.finish(pipeline, work, result, err, watched) }
	})
}

func (m *model) finish(pipeline *rollup.Pipeline, work rollup.Job, result rollup.Result, err error, watched bool) {
	t, title := m.theme, dialog.JobTitle(work)
	switch {
	case errors.Is(err, rollup.ErrPlanChanged) && m.dialog == nil && m.prompt == nil:
		work.Basis = 0
		m.propose(pipeline, work, "The pipeline changed in the meantime, so nothing was done.\nThis is the new plan.")
	case errors.Is(err, context.Canceled):
		done := "nothing was built"
		if len(result.Steps) > 0 {
			done = "it kept " + report.Tally(result.Steps)
		}
		m.Tell(t.Dotted(t.Warn("○ Cancelled: ")+title, done))
	case err != nil:
		m.complain(title+" failed", err)
	case len(result.Remaining) == 0:
		m.Tell(t.Dotted(t.Good("✓ Done: ")+title, gist(result), t.Muted(look.Took(result.Took))))
	// An ack makes no step necessary, and in a warehouse even a plan is a query that needs a key of its own.
	case watched && work.Op != rollup.OpAck && !m.env.Remote() && m.dialog == nil && m.prompt == nil:
		m.propose(pipeline, rollup.Job{Op: rollup.OpRun}, "✓ Done: "+title+". These steps bring the UVs up to date.")
	default:
		m.Tell(t.Dotted(t.Good("✓ Done: ")+title, t.Hint(keys.Repair.Label(), "does the "+report.Tally(result.Remaining)+" left")))
	}
}

func gist(result rollup.Result) string {
	var parts []string
	if len(result.Files) > 0 {
		parts = append(parts, look.Plural(len(result.Files), "file"))
	}
	if len(result.Steps) > 0 {
		parts = append(parts, report.Tally(result.Steps))
	}
	return strings.Join(parts, ", ")
}

// askIngest asks even during a job: a path typed after a refusal would be taken for keys.
func (m *model) askIngest() {
	m.Ask(dialog.Question{
		Title: "Ingest", Paths: true, Initial: m.env.Status.Settings.Source,
		Advice: "A log file or a folder of them. Tab completes; the plan comes next.",
		Submit: func(path string) error {
			// Standard input is the keyboard here.
			if path = strings.TrimSpace(path); path == "" || path == "-" {
				return errors.New("give the path of a file or a folder")
			}
			if m.job != nil {
				return errors.New("a job is still running: press enter again when it is done")
			}
			m.Propose(rollup.Job{Op: rollup.OpIngest, Paths: []string{dialog.ExpandHome(path)}})
			return nil
		},
	})
}

func (m *model) openDemo() {
	if m.refuseSecondJob() {
		return
	}
	build := m.opts.Demo
	m.background("Building the demo", func(ctx context.Context, _ *job) func(bool) {
		store, err := build(ctx)
		return func(bool) {
			switch {
			case errors.Is(err, context.Canceled):
			case err != nil:
				m.complain("The demo failed", err)
			default:
				m.inDemo = true
				m.enter(store, "")
			}
		}
	})
}
