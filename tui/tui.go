// Package tui is the dashboard: a terminal front on the calls of package rollup.
// It must not know how anything is stored or computed.
package tui

import (
	"context"
	"errors"
	"os"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"

	"rolltop/rollup"
	"rolltop/tui/internal/terminal"
)

// Options say what the dashboard opens on. The zero value is fine.
type Options struct {
	// Pipeline, when empty, is the default pipeline if the store has it, and else the store's first.
	// A store with several then opens on the overview.
	Pipeline string
	// ReadOnly removes every key that changes data.
	ReadOnly bool
	// Demo, if set, builds a store for an empty dashboard to offer in place of the user's.
	// The caller removes that store after [Run] returns.
	Demo func(context.Context) (*rollup.Store, error)
}

// Run shows the dashboard on the process's terminal until the user quits or ctx ends, neither of which is an error.
// It handles no signals. On every return a job that it started has ended and the terminal is as it was.
//
// The store should have a negative [rollup.Options.Wait], so that a job waits its turn until it is cancelled.
func Run(ctx context.Context, store *rollup.Store, opts Options) error {
	colors := terminal.Detect()
	m := newModel(ctx, store, opts, colors)
	m.out = os.Stdout
	defer m.runner.Shutdown()

	options := []tea.ProgramOption{
		tea.WithFPS(1), tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithoutSignalHandler(),
	}
	if term.IsTerminal(int(os.Stdin.Fd())) { // else bubbletea opens the terminal itself
		options = append(options, tea.WithInput(terminal.Keyboard(os.Stdin)))
	}
	program := tea.NewProgram(&terminal.Painter{Model: m, Out: os.Stdout}, options...)
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	if ctx.Err() != nil { // after a hang-up the terminal can only give errors
		err = nil
	}
	return errors.Join(m.failure, err)
}
