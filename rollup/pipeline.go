package rollup

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/embedded"
	"rolltop/rollup/internal/engine"
	"rolltop/rollup/internal/warehouse"
)

// Pipeline is one log with its settings. It is safe for concurrent use.
type Pipeline struct {
	store *Store
	name  string
}

// Pipeline names a pipeline without touching the store. An empty name is [DefaultPipeline].
func (s *Store) Pipeline(name string) *Pipeline {
	if name == "" {
		name = DefaultPipeline
	}
	return &Pipeline{s, name}
}

// Name returns the pipeline's name.
func (p *Pipeline) Name() string { return p.name }

// state is a pipeline as of one commit, or as a job has it so far.
type state struct {
	*catalog.View
	pipeline *Pipeline
	source   db.Source
	// changes holds the days that have a Change, the latest change first. It is made on first use.
	changes []dayChange
	// remote is the engine of a warehouse pipeline, also made on first use.
	remote *warehouse.Engine
}

func (p *Pipeline) stateOf(c *catalog.Catalog, source db.Source) (*state, error) {
	zone, err := time.LoadLocation(c.Settings.Zone)
	if err != nil {
		return nil, fmt.Errorf("the zone of pipeline %s: %w", p.name, err)
	}
	return &state{View: c.View(p.store.Now().In(zone)), pipeline: p, source: source}, nil
}

func (s *state) engine() engine.Engine {
	if s.Settings.Warehouse != nil {
		return s.warehouse()
	}
	return embedded.New(s.source, s.View)
}

func (p *Pipeline) decode(snapshot db.Snapshot) (*catalog.Catalog, error) {
	switch {
	case snapshot.Record != nil:
		return catalog.Decode(snapshot.Record)
	case len(snapshot.Names) == 0:
		return nil, errorf(ErrNoPipeline, "%s has no data yet; ingest some with `%s`", p.store.Path(), p.command("run", "LOGS"))
	}
	return nil, errorf(ErrNoPipeline, "%s has no pipeline %q; pick one with --pipeline: %s", p.store.Path(), p.name, strings.Join(snapshot.Names, ", "))
}

// consistently runs work on the latest commit. Readers hold no lock, so a job may replace what work is reading,
// which looks like damage; then it starts again on the newer commit.
func consistently[T any](ctx context.Context, s *Store, name string, work func(db.Snapshot) (T, error)) (result T, err error) {
	snapshot, err := s.db.Read(ctx, name)
	for err == nil {
		if result, err = work(snapshot); !errors.Is(err, db.ErrDamaged) {
			break
		}
		latest, readErr := s.db.Read(ctx, name)
		if readErr != nil || latest.Generation != snapshot.Generation {
			snapshot, err = latest, errors.Join(readErr, ctx.Err())
		}
	}
	return result, s.explain(err)
}

// query runs work on one consistent state of the pipeline.
func query[T any](ctx context.Context, p *Pipeline, work func(*state) (T, error)) (T, error) {
	return consistently(ctx, p.store, p.name, func(snapshot db.Snapshot) (result T, err error) {
		c, err := p.decode(snapshot)
		if err != nil {
			return result, err
		}
		s, err := p.stateOf(c, p.store.db)
		if err != nil {
			return result, err
		}
		return work(s)
	})
}
