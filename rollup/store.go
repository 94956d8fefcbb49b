package rollup

import (
	"context"
	"time"

	"rolltop/db"
	"rolltop/rollup/internal/txn"
)

// StoreFormat is the version of the store's layout that this release writes.
const StoreFormat = db.Format

// Options tune a [Store]. The zero value is fine.
type Options struct {
	// Wait is how long a job waits for another before it gives a [BusyError]. Negative waits until its context ends.
	Wait time.Duration
	// Now is the clock, which decides what today is. It defaults to [time.Now].
	Now func() time.Time
	// NameInCommands adds --db to the command lines that plans, problems and errors suggest.
	NameInCommands bool
}

// Store is one file of pipelines. It holds nothing open, so it needs no closing, and is safe for concurrent use.
type Store struct {
	txn *txn.Store
}

// Open names a store without touching it. The first job that has something to store makes the file.
func Open(path string, options Options) *Store {
	if options.Now == nil {
		options.Now = time.Now
	}
	store := &txn.Store{DB: &db.Store{Path: path, Wait: options.Wait}, Now: options.Now}
	if options.NameInCommands {
		store.Shell.Store = path
	}
	return &Store{store}
}

// Path returns the store's file.
func (s *Store) Path() string { return s.txn.DB.Path }

// Now reads the store's clock.
func (s *Store) Now() time.Time { return s.txn.Now() }

// Version is equal to an earlier one only if nothing that the store reports has changed in between.
type Version struct {
	stamp  db.Stamp
	minute int64 // days end and fall due with no write
}

// Version is cheap enough to poll, and waits for no lock.
func (s *Store) Version() Version { return Version{s.txn.DB.Stamp(), s.Now().Unix() / 60} }

// Pipelines lists the store's pipelines in order of name.
func (s *Store) Pipelines(ctx context.Context) ([]string, error) {
	names, err := s.txn.Pipelines(ctx)
	return names, s.public(err)
}
