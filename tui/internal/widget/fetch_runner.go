package widget

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Reply is the message that finished work sends. The update loop calls it, so it may change models.
type Reply func()

// Panic is the message that work sends in place of a [Reply] when it panics.
type Panic struct{ Err error }

// Work runs on another goroutine, and must not touch any model.
type Work func(context.Context) Reply

// Runner queues work for the update loop to start. Its methods are for that loop alone.
type Runner struct {
	*crew
	ctx    context.Context
	cancel context.CancelFunc
}

type crew struct {
	queued  []tea.Cmd
	pending int
	// Work holds one of these shared. Unlike a WaitGroup, that allows for commands that bubbletea never starts.
	reads, writes sync.RWMutex
}

// NewRunner returns a runner whose work ends with ctx.
func NewRunner(ctx context.Context) *Runner { return (&Runner{crew: &crew{}, ctx: ctx}).Child() }

// Child returns a runner on the same queue whose work can be cancelled apart from the rest.
func (r *Runner) Child() *Runner {
	ctx, cancel := context.WithCancel(r.ctx)
	return &Runner{r.crew, ctx, cancel}
}

// Close cancels the runner's work and that of its children.
func (r *Runner) Close() { r.cancel() }

// Read queues work that changes nothing.
func (r *Runner) Read(work Work) context.CancelFunc { return r.queue(&r.reads, work) }

// Write queues work that [Runner.Shutdown] must wait for.
func (r *Runner) Write(work Work) context.CancelFunc { return r.queue(&r.writes, work) }

func (r *Runner) queue(gate *sync.RWMutex, work Work) context.CancelFunc {
	ctx, cancel := context.WithCancel(r.ctx)
	r.pending++
	r.queued = append(r.queued, func() (msg tea.Msg) {
		defer cancel()
		// bubbletea would print the stack on the alternate screen, where it is lost.
		defer func() {
			if cause := recover(); cause != nil {
				msg = Panic{fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())}
			}
		}()
		gate.RLock()
		defer gate.RUnlock()
		reply := func() {}
		if r.ctx.Err() == nil {
			reply = work(ctx)
		}
		return Reply(func() {
			r.pending--
			reply()
		})
	})
	return cancel
}

// Drain hands over the work that was queued since the last call.
func (r *Runner) Drain() []tea.Cmd {
	queued := r.queued
	r.queued = nil
	return queued
}

// Busy reports whether any work has yet to reply.
func (r *Runner) Busy() bool { return r.pending > 0 }

// Shutdown cancels all work and waits for the writes to end. Reads get a moment too, to stop what they
// started on a server.
func (r *Runner) Shutdown() {
	r.cancel()
	select {
	case <-released(&r.reads):
	case <-time.After(time.Second):
	}
	<-released(&r.writes)
}

func released(gate *sync.RWMutex) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		gate.Lock()
		defer gate.Unlock()
		close(done)
	}()
	return done
}
