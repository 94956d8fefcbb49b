package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rolltop/rollup"
)

// cancelledAfterRun is cancelled from the moment that a pipeline's first run has ended.
type cancelledAfterRun struct {
	context.Context
	pipeline *rollup.Pipeline
}

func (c cancelledAfterRun) Err() error {
	if run, _ := c.pipeline.LastRun(c.Context); run != nil {
		return context.Canceled
	}
	return nil
}

func TestASignalBetweenPipelinesIsNoSuccess(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	output, err := os.Create(filepath.Join(folder, "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = output.Close() }()
	a := &app{target: target{path: filepath.Join(folder, "rolltop.db")}, printer: printer{stdout: output, stderr: output}}
	for _, name := range []string{"buyers", "visitors"} {
		if _, err := a.store().Pipeline(name).Configure(t.Context(), func(*rollup.Settings) {}); err != nil {
			t.Fatal(err)
		}
	}

	err = a.onEveryPipeline(cancelledAfterRun{t.Context(), a.store().Pipeline("buyers")}, rollup.Job{Op: rollup.OpRun}, false)

	if run, readErr := a.store().Pipeline("visitors").LastRun(t.Context()); run != nil || readErr != nil {
		t.Fatalf("the second pipeline's run is %v, %v; want none", run, readErr)
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a pipeline was left out, and the error is %v", err)
	}
}
