//go:build unix

package tui

import (
	"context"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"rolltop/rollup"
)

// The terminal here never answers a query.
func TestEveryExitEndsTheJobAndRestoresTheTerminal(t *testing.T) {
	for _, exit := range []string{"quit", "signal", "panic"} {
		t.Run(exit, func(t *testing.T) {
			keyboard, tty := openTerminal(t)
			before := must(term.GetState(int(tty.Fd())))(t)
			ctx, signal := context.WithCancel(t.Context())
			defer signal()
			jobEnded := false
			demo := func(ctx context.Context) (*rollup.Store, error) {
				if exit == "panic" {
					panic("boom")
				}
				<-ctx.Done()
				jobEnded = true
				return nil, ctx.Err()
			}
			store, returned := newShop(t).store, make(chan error, 1)
			go func() { returned <- Run(ctx, store, Options{Demo: demo}) }()

			readUntil(t, keyboard, "try the demo")
			must(keyboard.WriteString("D"))(t)
			if exit != "panic" {
				readUntil(t, keyboard, "Building the demo")
			}
			switch exit {
			case "signal":
				signal()
			case "quit":
				must(keyboard.WriteString("qy"))(t)
			}
			readUntil(t, keyboard, ansi.ResetModeAltScreenSaveCursor)

			err := <-returned
			if panicked := err != nil && strings.Contains(err.Error(), "boom"); panicked != (exit == "panic") || (!panicked && (err != nil || !jobEnded)) {
				t.Errorf("Run returned %v; the job had ended: %v", err, jobEnded)
			}
			if after := must(term.GetState(int(tty.Fd())))(t); !reflect.DeepEqual(before, after) {
				t.Error("the terminal was left raw")
			}
		})
	}
}

func openTerminal(t *testing.T) (keyboard, tty *os.File) {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	if err := pty.Setsize(tty, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TERM", "xterm-256color")
	stdin, stdout := os.Stdin, os.Stdout
	os.Stdin, os.Stdout = tty, tty
	t.Cleanup(func() {
		os.Stdin, os.Stdout = stdin, stdout
		_, _ = keyboard.Close(), tty.Close()
	})
	return keyboard, tty
}

func readUntil(t *testing.T, keyboard *os.File, want string) {
	var seen strings.Builder
	for chunk := make([]byte, 4096); !strings.Contains(seen.String(), want); {
		seen.Write(chunk[:must(keyboard.Read(chunk))(t)])
	}
}
