//go:build unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

// letChildrenHangUp undoes a nohup around the tests: a child inherits an ignored signal, but not a caught one.
func letChildrenHangUp() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}

func TestASecondHangUpDoesNotCutCleanUpShort(t *testing.T) {
	const inChild = "ROLLTOP_TEST_HANG_UP"
	if os.Getenv(inChild) != "" {
		ctx, stop := untilSignalled()
		_ = syscall.Kill(os.Getpid(), syscall.SIGHUP) // a process may always signal itself
		<-ctx.Done()
		stop()
		_ = syscall.Kill(os.Getpid(), syscall.SIGHUP)
		time.Sleep(50 * time.Millisecond) // the clean-up
		return
	}
	letChildrenHangUp()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
