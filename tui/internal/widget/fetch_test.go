package widget

import (
	"context"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func upper(_ context.Context, question string) (string, error) { return strings.ToUpper(question), nil }

func finish(cmd tea.Cmd) { cmd().(Reply)() }

func TestASlowReplyNeverOverwritesALaterOne(t *testing.T) {
	runner := NewRunner(t.Context())
	var query Query[string, string]
	var firstEnded error
	query.Want(runner, "first", 0, func(ctx context.Context, _ string) (string, error) {
		firstEnded = ctx.Err()
		return "FIRST", nil
	})
	query.Want(runner, "second", 0, upper)
	cmds := runner.Drain()
	finish(cmds[1])
	finish(cmds[0])
	if query.Answer != "SECOND" || firstEnded == nil || runner.Busy() {
		t.Errorf("answer %q, the first read's context %v, busy %v", query.Answer, firstEnded, runner.Busy())
	}
}

func TestAStoreThatKeepsChangingIsStillShown(t *testing.T) {
	runner := NewRunner(t.Context())
	var query Query[string, string]
	for revision := range Revision(5) {
		query.Want(runner, "a", revision, upper)
	}
	cmds := runner.Drain()
	finish(cmds[0])
	if len(cmds) != 1 || !query.Answers("a") {
		t.Fatalf("%d reads, answer %q", len(cmds), query.Answer)
	}
	for _, want := range []int{1, 0} { // one read catches up, and then none is needed
		query.Want(runner, "a", 4, upper)
		if cmds = runner.Drain(); len(cmds) != want {
			t.Fatalf("%d reads, want %d", len(cmds), want)
		}
		for _, cmd := range cmds {
			finish(cmd)
		}
	}
}

func TestAPanicBecomesAMessage(t *testing.T) {
	runner := NewRunner(t.Context())
	runner.Write(func(context.Context) Reply { panic("boom") })
	if msg, ok := runner.Drain()[0]().(Panic); !ok || !strings.Contains(msg.Err.Error(), "boom") {
		t.Errorf("got %v", msg)
	}
	runner.Shutdown()
}

func TestShutdownWaitsForAWriteAndStartsNoOther(t *testing.T) {
	runner := NewRunner(t.Context())
	started, ended, lateRan := make(chan struct{}), false, false
	runner.Write(func(ctx context.Context) Reply {
		close(started)
		<-ctx.Done()
		ended = true
		return func() {}
	})
	runner.Write(func(context.Context) Reply { lateRan = true; return func() {} })
	cmds := runner.Drain()
	go cmds[0]()
	<-started
	runner.Shutdown()
	if finish(cmds[1]); !ended || lateRan {
		t.Errorf("the running write ended: %v; the queued one ran: %v", ended, lateRan)
	}
}
