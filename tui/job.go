package tui

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"rolltop/rollup/model"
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
	model.Progress
	since time.Time
}

func (j *job) stop() {
	j.stopping = true
	j.cancel()
}

func (j *job) report(p model.Progress) {
	since := time.Now()
	if last := j.progress.Load(); last != nil && last.Waiting == nil && last.Total == p.Total {
		since = last.since
	}
	j.progress.Store(&progress{p, since})
}

// Propose implements [screens.Host].
func (m *dashboard) Propose(work model.Operation) { m.propose(m.env.Pipeline, work, nil, "") }

func (m *dashboard) repair() { m.Propose(model.Repair) }

// Refresh implements [screens.Host]. It shows no plan: it changes no data, and planning it would scan the same
// partitions twice.
func (m *dashboard) Refresh() {
	if !m.refuseSecondJob() {
		m.start(m.env.Pipeline, model.Refresh{}, nil)
	}
}

func (m *dashboard) openDemo() {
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
				m.openStore(store, "")
			}
		}
	})
}
