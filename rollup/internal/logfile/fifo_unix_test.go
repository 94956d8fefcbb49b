//go:build unix

package logfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rolltop/rollup/internal/source"
)

func TestNamedPipes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(0, syscall.Mkfifo(path, 0o600))
	files := source.List(t.Context(), []string{path}, nil, nil).Files

	go func() { must(0, os.WriteFile(path, []byte(sample), 0o600)) }()
	wantRows(t, files[0], Options{}, sampleWant...)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		silent := must(os.OpenFile(path, os.O_WRONLY, 0))
		cancel()
		<-t.Context().Done()
		must(0, silent.Close())
	}()
	if _, err := Read(ctx, files[0], completed(Options{}), ignore); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
