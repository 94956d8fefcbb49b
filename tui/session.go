package tui

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"rolltop/rollup"
	"rolltop/tui/internal/fetch"
	"rolltop/tui/internal/screens"
)

const (
	pollInterval = 400 * time.Millisecond
	// A locked store is reported after this long, and tried again.
	statusDeadline = 2 * time.Second
	// Neither a new permission, a released lock nor a job's death need change the store's version.
	retryInterval = 2 * time.Second
)

const (
	partitionsTab = iota
	reductionTab
	skusTab
	deliveriesTab
	runsTab
	tabCount
)

// session is the dashboard's view of one pipeline of one store.
type session struct {
	store *rollup.Store
	// wanted is the pipeline that the user named, if any.
	wanted string
	env    *screens.Env
	// Each tab is a screen and the drill-downs opened from it.
	tabs       [tabCount][]screens.Screen
	tab        int
	partitions *screens.Partitions

	status    fetch.Query[*rollup.Store, snapshot]
	changes   fetch.Revision
	version   rollup.Version
	readAt    time.Time
	suspended bool
}

// snapshot is what one reading of the store found. It is filled in as far as the reading got.
type snapshot struct {
	version   rollup.Version
	pipelines []string
	pipeline  *rollup.Pipeline
	status    rollup.Status
	zone      *time.Location
	err       error
}

// enter starts afresh on a store and a pipeline.
func (m *model) enter(store *rollup.Store, pipeline string) {
	tab := partitionsTab
	if m.session != nil {
		m.env.Runner.Close()
		m.status.Reset()
		tab = m.tab
	}
	s := &session{store: store, wanted: pipeline, tab: tab, env: &screens.Env{
		Host: m, Theme: m.theme, Runner: m.runner.Child(), ReadOnly: m.opts.ReadOnly, Now: store.Now, Zone: time.UTC,
		Pipeline: store.Pipeline(cmp.Or(pipeline, rollup.DefaultPipeline)),
	}}
	s.partitions = screens.NewPartitions(s.env)
	s.tabs = [tabCount][]screens.Screen{
		{s.partitions}, {screens.NewReduction(s.env)}, {screens.NewSkus(s.env)}, {screens.NewDeliveries(s.env)}, {screens.NewRuns(s.env)},
	}
	s.status.Then = s.adopt
	m.session = s
}

func (s *session) screen() screens.Screen { return s.tabs[s.tab][len(s.tabs[s.tab])-1] }

// closeTo leaves the current tab with so many screens.
func (s *session) closeTo(depth int) {
	for len(s.tabs[s.tab]) > depth {
		s.screen().Close()
		s.tabs[s.tab] = s.tabs[s.tab][:len(s.tabs[s.tab])-1]
	}
}

// busy returns why the store cannot be read for the moment, or nil.
func (s *session) busy() *rollup.BusyError {
	busy, _ := errors.AsType[*rollup.BusyError](s.status.Answer.err)
	return busy
}

// known reports whether there is a status to show. The last one stays while the store is locked.
func (s *session) known() bool { return s.env.Status.Pipeline != "" }

func (s *session) showsScreen() bool {
	return s.known() && (len(s.env.Status.Days) > 0 || s.tab >= deliveriesTab)
}

func (s *session) syncStatus() {
	wanted := s.wanted
	s.status.Want(s.env.Runner, s.store, s.changes, func(ctx context.Context, store *rollup.Store) (snapshot, error) {
		return readSnapshot(ctx, store, wanted), nil
	})
}

func readSnapshot(ctx context.Context, store *rollup.Store, wanted string) snapshot {
	ctx, cancel := context.WithTimeout(ctx, statusDeadline)
	defer cancel()
	found := snapshot{version: store.Version(), zone: time.UTC}
	if found.pipelines, found.err = store.Pipelines(ctx); found.err != nil {
		return found
	}
	if wanted == "" && len(found.pipelines) > 0 && !slices.Contains(found.pipelines, rollup.DefaultPipeline) {
		wanted = found.pipelines[0]
	}
	found.pipeline = store.Pipeline(cmp.Or(wanted, rollup.DefaultPipeline))
	found.status, found.err = found.pipeline.Status(ctx)
	if zone, err := time.LoadLocation(found.status.Settings.Zone); err == nil {
		found.zone = zone
	}
	return found
}

// adopt hands a new snapshot to the screens.
func (s *session) adopt() {
	found, env := s.status.Answer, s.env
	s.version, s.readAt = found.version, time.Now()
	if s.busy() != nil {
		return
	}
	if found.err != nil {
		found.status = rollup.Status{}
	} else {
		// Once chosen, the pipeline stays, whatever others appear.
		s.wanted, env.Pipeline = found.pipeline.Name(), found.pipeline
	}
	if !reflect.DeepEqual(found.status.Days, env.Status.Days) || !reflect.DeepEqual(found.status.Settings, env.Status.Settings) {
		env.Figures++
	}
	env.Status, env.Zone = found.status, found.zone
	env.Anything++
}

// polled carries a store's version.
type polled struct {
	store   *rollup.Store
	version rollup.Version
}

func (m *model) poll() tea.Cmd {
	store := m.store
	return m.every(pollInterval, func(time.Time) tea.Msg { return polled{store, store.Version()} })
}

func (s *session) notePoll(poll polled) {
	retry := (s.status.Answer.err != nil || s.env.Status.Job != nil) && time.Since(s.readAt) > retryInterval
	if poll.store == s.store && !s.status.Loading() && (poll.version != s.version || retry) {
		s.changes++
	}
}
