package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui/internal/screens"
)

// Ingest implements [screens.Host]. It asks even during a job: a path typed after a refusal would be taken for keys.
func (m *dashboard) Ingest(missing model.Day) {
	pipeline := m.env.Pipeline
	m.Ask(screens.Question{
		Title: "Ingest", Paths: true, Initial: m.env.Status.Settings.Source,
		Advice:  "A log file or a folder of them. Tab completes; the plan comes next.",
		Suggest: func(ctx context.Context) string { return logOf(ctx, pipeline, missing) },
		Submit: func(path string) error {
			// Standard input is the keyboard here.
			if path = strings.TrimSpace(path); path == "" || path == "-" {
				return errors.New("give the path of a file or a folder")
			}
			if m.job != nil {
				return errors.New("a job is still running: press enter again when it is done")
			}
			m.Propose(model.Job{Op: model.OpIngest, Paths: []string{screens.ExpandHome(path)}})
			return nil
		},
	})
}

func (m *dashboard) firstMissingDay() model.Day {
	for _, problem := range m.env.Status.Problems {
		if problem.Kind == model.ProblemMissing {
			return problem.Days.First
		}
	}
	return 0
}

// logOf looks for a day's log where the latest deliveries came from: at their paths, with that day in place of theirs.
func logOf(ctx context.Context, pipeline *rollup.Pipeline, day model.Day) string {
	const latest = 50
	if day == 0 {
		return ""
	}
	deliveries, _ := pipeline.Deliveries(ctx) // without them there is only no suggestion
	for _, delivery := range slices.Backward(deliveries[max(0, len(deliveries)-latest):]) {
		for _, layout := range []string{time.DateOnly, "20060102"} {
			theirs, path := delivery.Days.First.Format(layout), delivery.Path
			if strings.Contains(filepath.Base(filepath.Dir(path)), theirs) { // a day's folder is taken whole
				path = filepath.Dir(path)
			}
			guess := strings.ReplaceAll(path, theirs, day.Format(layout))
			if _, err := os.Stat(guess); err == nil && guess != path {
				return guess
			}
		}
	}
	return ""
}
