package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// meter shows a job's progress: on one line of a terminal, and elsewhere as a plain line now and then.
// Quick work shows nothing.
type meter struct {
	out      *os.File
	width    int // zero off a terminal
	interval time.Duration
	next     time.Time
	drawn    bool
}

func newMeter(out *os.File) *meter {
	m := &meter{out: out, interval: 2 * time.Second, next: time.Now().Add(time.Second)}
	if width, _, err := term.GetSize(int(out.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		m.width, m.interval, m.next = width, 100*time.Millisecond, time.Now().Add(200*time.Millisecond)
	}
	return m
}

func (m *meter) show(p model.Progress) {
	if time.Now().Before(m.next) {
		return
	}
	m.next = time.Now().Add(m.interval)
	what, amount := p.Days.String(), fmt.Sprintf("%d of %d", p.Done+1, p.Total)
	if p.Op == model.OpIngest {
		what, amount = filepath.Base(p.Path), humanize.Bytes(uint64(p.Done))
		if p.Total >= p.Done && p.Total > 0 {
			amount += " of " + humanize.Bytes(uint64(p.Total))
		}
	}
	line := fmt.Sprintf("%s %s: %s", p.Op, what, amount)
	switch p.Op {
	case model.OpRefresh:
		line = "looking at the warehouse"
	case model.OpAudit:
		line = "recounting in the warehouse"
	}
	if h := p.Waiting; h != nil {
		line = fmt.Sprintf("waiting for pid %d of %s on %s (%s)", h.PID, h.User, h.Host, h.Command)
	}
	line = text.Terminal(line)
	if m.width == 0 {
		_, _ = fmt.Fprintln(m.out, line)
		return
	}
	if p.Total > 0 {
		const cells = 20
		full := int(min(cells, cells*p.Done/p.Total))
		line = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + line
	}
	_, _ = fmt.Fprint(m.out, "\r"+ansi.Truncate(line, m.width-1, "…")+ansi.EraseLineRight)
	m.drawn = true
}

func (m *meter) finish() {
	if m.drawn {
		_, _ = fmt.Fprint(m.out, "\r"+ansi.EraseLineRight)
	}
}
