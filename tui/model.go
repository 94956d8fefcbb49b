package tui

import (
	"context"
	"runtime/debug"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rolltop/rollup"
	"rolltop/tui/internal/dialog"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/look"
	"rolltop/tui/internal/screens"
	"rolltop/tui/internal/terminal"
)

// model is the root: it routes events to the screen or dialog on top, and draws what surrounds them.
type model struct {
	opts     Options
	theme    *look.Theme
	runner   *fetch.Runner
	listener terminal.Listener
	size     look.Rect

	*session
	dialog dialog.Dialog
	prompt *dialog.Prompt
	job    *job
	// notice is a line that shows until the next key.
	notice string
	inDemo bool
	// drawn is the last frame, kept so that an idle dashboard does not draw it again on every poll.
	drawn string
	// quietPolls counts the polls since anything else happened.
	quietPolls int

	// every starts the timers; tests that step through events leave them out.
	every         func(time.Duration, func(time.Time) tea.Msg) tea.Cmd
	beats         int
	beating       bool
	askBackground tea.Cmd
	// next holds the commands that keys asked for since the last update.
	next    []tea.Cmd
	failure error
}

// beat animates the spinner and the progress bar. It stops when nothing is going on.
type beat struct{}

const (
	beatInterval   = 100 * time.Millisecond
	pollsUntilIdle = 4
)

// releaseMemory returns what a big read left behind, which an idle process would hold for minutes.
func releaseMemory() tea.Msg {
	debug.FreeOSMemory()
	return nil
}

func newModel(ctx context.Context, store *rollup.Store, opts Options, colors terminal.Colors) *model {
	theme := look.NewTheme(colors.Profile, colors.Dark)
	m := &model{opts: opts, theme: &theme, runner: fetch.NewRunner(ctx), every: tea.Tick}
	m.listener.OnBackground = func(dark bool) { theme = look.NewTheme(colors.Profile, dark) }
	m.enter(store, opts.Pipeline)
	return m
}

func (m *model) Init() tea.Cmd {
	m.next = append(m.next, m.askBackground, m.poll())
	return m.settle()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, quiet := msg.(polled); !quiet {
		m.drawn, m.quietPolls = "", 0
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.size = look.Rect{W: msg.Width, H: msg.Height}
	case tea.KeyMsg:
		for _, key := range m.listener.Presses(msg) {
			m.press(key)
			m.sync()
		}
	case tea.MouseMsg:
		m.point(msg)
	case tea.ResumeMsg:
		m.next = append(m.next, tea.EnableMouseCellMotion)
		m.suspended = false
	case fetch.Reply:
		msg()
	case fetch.Panic:
		m.failure = msg.Err
		return m, tea.Quit
	case polled:
		m.notePoll(msg)
		m.next = append(m.next, m.poll())
		if m.quietPolls++; m.quietPolls == pollsUntilIdle {
			m.next = append(m.next, releaseMemory)
		}
	case beat:
		m.beats, m.beating = m.beats+1, false
	}
	return m, m.settle()
}

// sync lets everything in view ask for what it lacks.
func (m *model) sync() {
	if m.suspended {
		return
	}
	m.env.Body = m.body()
	m.syncStatus()
	if m.showsScreen() {
		m.screen().Sync()
	}
	if m.dialog != nil {
		m.dialog.Sync()
	}
	if m.prompt != nil {
		m.prompt.Sync()
	}
}

// settle ends an update, and returns all that it gave rise to.
func (m *model) settle() tea.Cmd {
	m.sync()
	if !m.runner.Busy() {
		m.beats = 0
	} else if !m.beating {
		m.beating = true
		m.next = append(m.next, m.every(beatInterval, func(time.Time) tea.Msg { return beat{} }))
	}
	cmds := append(m.runner.Drain(), m.next...)
	m.next = nil
	return tea.Batch(cmds...)
}

// Open implements [screens.Host].
func (m *model) Open(screen screens.Screen) { m.tabs[m.tab] = append(m.tabs[m.tab], screen) }

// Ask implements [screens.Host].
func (m *model) Ask(question dialog.Question) {
	m.prompt = dialog.NewPrompt(m.theme, m.runner, question)
}

// Tell implements [screens.Host].
func (m *model) Tell(line string) { m.notice = line }

func (m *model) show(d dialog.Dialog) {
	if m.dialog != nil {
		m.dialog.Close()
	}
	m.dialog = d
}

func (m *model) dismiss() { m.show(nil) }

// complain shows an error in full, unless that would take the keys from something else.
func (m *model) complain(title string, err error) {
	if m.dialog != nil || m.prompt != nil {
		m.Tell(m.theme.Bad("✕ "+title+": ") + look.Safe(err.Error()))
		return
	}
	m.show(dialog.NewNotice(m.theme, m.theme.Bad(title), err.Error(), m.dismiss))
}
