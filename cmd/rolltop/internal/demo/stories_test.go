//go:build unix

package demo

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"rolltop/rollup"
	"rolltop/rollup/model"
	"rolltop/tui"
)

// screen is a real terminal with the dashboard on it.
type screen struct {
	*testing.T
	keyboard *os.File

	mu      sync.Mutex
	written []byte
}

func sitDown(t *testing.T, store *rollup.Store) *screen {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	if err := pty.Setsize(tty, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TERM", "xterm-256color")
	s, stdin, stdout := &screen{T: t, keyboard: keyboard}, os.Stdin, os.Stdout
	os.Stdin, os.Stdout = tty, tty
	ended := make(chan error)
	go func() { ended <- tui.Run(t.Context(), store, tui.Options{}) }()
	go func() { _, _ = io.Copy(s, keyboard) }() // it ends when the terminal closes
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
		os.Stdin, os.Stdout = stdin, stdout
		_, _ = tty.Close(), keyboard.Close()
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = append(s.written, p...)
	return len(p), nil
}

var lineStart = regexp.MustCompile(`\x1b\[(\d*)(;1)?H`)

// text relies on the dashboard painting whole lines.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	lines, written := make([]string, 24), string(s.written)
	pieces := lineStart.Split(written, -1)
	for i, start := range lineStart.FindAllStringSubmatch(written, -1) {
		row, _ := strconv.Atoi(start[1])
		if line := ansi.Strip(pieces[i+1]); ansi.StringWidth(line) >= 80 {
			lines[max(row, 1)-1] = line
		}
	}
	return strings.Join(lines, "\n")
}

// sees has a deadline only to end a test that would hang.
func (s *screen) sees(pattern string) {
	s.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); !wanted.MatchString(s.text()); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("never saw %q:\n%s", pattern, s.text())
		}
	}
}

// step is one key, after a note if there is one, and what it must lead to.
type step struct{ note, key, sees string }

func TestEachIncidentTakesAtMostFiveKeys(t *testing.T) {
	const enter, exact = "\r", `visits +● exact`
	for _, story := range []struct {
		name      string
		incidents []Incident
		first     string
		steps     []step
	}{
		{"a late file", []Incident{LateFile}, `stale.*R repair`, []step{{"", "R", `UVs that will move(?s).*y go on`}, {"", "y", exact}}},
		{"a missing day", []Incident{MissingDay}, `2026-03-16 is missing +i ingest`, []step{
			{"", "i", `enter takes .*web-2026-03-16`}, {"", enter, `y go on`}, {"", "y", `These steps(?s).*y go on`}, {"", "y", exact},
		}},
		{"a refused file", []Incident{RefusedFile}, `web-2026-03-26.csv rewrites.*F settle`, []step{
			{"", "F", `UVs that will move(?s).*--replace.*y go on.*append`}, {"", "y", exact},
		}},
		{"a bot", []Incident{Bot}, `10100.*X exclude`, []step{
			{"", "X", `Say why`}, {"a bot", enter, `UVs that will move(?s).*10100 .* −800 .*rolltop exclude .*--spike`}, {"", "y", `These steps(?s).*y go on`}, {"", "y", exact},
		}},
		{"a bot while a late file waits", []Incident{Bot, LateFile}, `10100.*X exclude`, []step{
			{"", "X", `Say why`}, {"a bot", enter, `repair comes first(?s).*y go on`}, {"", "y", `10100 .* −800 (?s).*--note 'a bot'.*y go on`},
			{"", "y", `These steps(?s).*y go on`}, {"", "y", exact},
		}},
	} {
		t.Run(story.name, func(t *testing.T) {
			now := time.Date(2026, time.March, 29, 9, 0, 0, 0, time.UTC)
			path, err := Build(t.Context(), t.TempDir(), now, 30, story.incidents...)
			if err != nil {
				t.Fatal(err)
			}
			store := rollup.Open(path, rollup.Options{Now: func() time.Time { return now }})
			s := sitDown(t, store)
			s.sees(strconv.Itoa(len(story.incidents)) + ` problems? (?s).*` + story.first)
			for _, step := range story.steps[:min(5, len(story.steps))] {
				if _, err := s.keyboard.WriteString(step.note + step.key); err != nil {
					t.Fatal(err)
				}
				s.sees(step.sees)
			}
			s.sees(`all healthy`)
			if recount, err := store.Pipeline("").Verify(t.Context(), model.Only(model.DayOf(now)-1), nil); err != nil || !recount[0].Agree {
				t.Errorf("the recount gives %+v, %v", recount, err)
			}
		})
	}
}
