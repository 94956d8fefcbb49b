// Package txn gives readers one consistent state of a store, and gives a job the store to itself:
// it locks, commits and rolls back, for any number of pipelines at once. It knows nothing of what jobs do.
package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/catalog"
	"rolltop/rollup/internal/engines"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Store is a file with its clock.
type Store struct {
	DB  *db.Store
	Now func() time.Time
	// Shell writes the commands that messages suggest.
	Shell wording.Shell
	// CommitEveryStep lets tests fail a job between any two steps.
	CommitEveryStep bool
}

// Pipelines lists the pipelines in order of name.
func (s *Store) Pipelines(ctx context.Context) ([]string, error) {
	names, err := s.DB.Names(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == catalog.SharedName }), err
}

// Shared returns the record that all pipelines share, as of the latest commit.
func (s *Store) Shared(ctx context.Context) (*catalog.Shared, error) {
	snapshot, err := s.DB.Read(ctx, catalog.SharedName)
	if err != nil {
		return nil, err
	}
	return catalog.DecodeShared(snapshot.Record)
}

// Catalog returns a pipeline's catalog as of the latest commit.
func (s *Store) Catalog(ctx context.Context, pipeline string) (*catalog.Catalog, error) {
	snapshot, err := s.DB.Read(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	return s.decode(ctx, snapshot, pipeline)
}

func (s *Store) decode(ctx context.Context, snapshot db.Snapshot, pipeline string) (*catalog.Catalog, error) {
	if snapshot.Record == nil || pipeline == catalog.SharedName {
		names, err := s.Pipelines(ctx)
		return nil, cmp.Or(err, wording.NoPipeline(s.Shell.For(pipeline), s.DB.Path, names))
	}
	return catalog.Decode(snapshot.Record, catalog.RunID(snapshot.LastEntry))
}

// Consistently runs work on the latest commit. Readers hold no lock, so a job may replace what work is reading,
// which looks like damage. Then it starts again on the newer commit.
func (s *Store) Consistently(ctx context.Context, record string, work func(db.Snapshot) error) error {
	snapshot, err := s.DB.Read(ctx, record)
	for err == nil {
		err = work(snapshot)
		if !errors.Is(err, db.ErrDamaged) {
			break
		}
		latest, readErr := s.DB.Read(ctx, record)
		if readErr != nil || latest.Generation != snapshot.Generation {
			snapshot, err = latest, errors.Join(readErr, ctx.Err())
		}
	}
	return err
}

// Read runs work on one consistent state of a pipeline.
func (s *Store) Read(ctx context.Context, pipeline string, work func(*State) error) error {
	return s.Consistently(ctx, pipeline, func(snapshot db.Snapshot) error {
		c, err := s.decode(ctx, snapshot, pipeline)
		if err != nil {
			return err
		}
		zone, err := zoneOf(c, pipeline)
		if err != nil {
			return err
		}
		reread := func(ctx context.Context) (*catalog.Catalog, error) { return s.Catalog(ctx, pipeline) }
		shared := sync.OnceValues(func() (*catalog.Shared, error) { return s.Shared(ctx) })
		return work(newState(c.View(s.Now().In(zone)), engines.Setup{Source: s.DB, Shell: s.Shell.For(pipeline), Shared: shared, Reread: reread}))
	})
}

// Explain says what to do about an error of the file. After damage, it leaves word for the next job.
func (s *Store) Explain(err error) error {
	if err == nil || model.IsExplained(err) {
		return err
	}
	if errors.Is(err, db.ErrDamaged) {
		s.DB.NoteDamage()
	}
	return wording.StoreError(s.Shell, s.DB.Path, err)
}
