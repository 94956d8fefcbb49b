//go:build unix

package observe

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "a program")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArgumentsMeetNoShellAndBothStreamsAreKept(t *testing.T) {
	output, err := runProgram(t.Context(), script(t, `echo "$1"; echo "$2" >&2; exit 3`), "$(date)", "a; b")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || !slices.Equal(output, []string{"$(date)", "a; b"}) {
		t.Errorf("it said %q, and ended with %v", output, err)
	}
}

func TestOnlyTheEndOfLongOutputIsKept(t *testing.T) {
	output, err := runProgram(t.Context(), script(t, `i=0; while [ $i -lt 9000 ]; do i=$((i+1)); echo $i; done`))
	if err != nil || len(output) != 41 || output[0] != "…" || output[40] != "9000" {
		t.Errorf("it said %q, and ended with %v", output, err)
	}
}

func TestCancellingStopsTheProgramsChildrenToo(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	childEnded := make(chan error)
	go func() {
		// This opens once the child has, and reads until the child has gone.
		held, err := os.Open(pipe)
		if cancel(); err == nil {
			_, err = io.ReadAll(held)
			err = errors.Join(err, held.Close())
		}
		childEnded <- err
	}()
	output, err := runProgram(ctx, script(t, `echo begun; sleep 3600 >"$1" & wait`), pipe)
	if !errors.Is(err, context.Canceled) || !slices.Equal(output, []string{"begun"}) {
		t.Errorf("it said %q, and ended with %v", output, err)
	}
	if err := <-childEnded; err != nil {
		t.Error(err)
	}
}
