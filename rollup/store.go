package rollup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"rolltop/db"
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
	db      *db.Store
	options Options
	// commitEveryStep lets tests fail a job between any two steps.
	commitEveryStep bool
}

// Open names a store without touching it. The first job that has something to store makes the file.
func Open(path string, options Options) *Store {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Store{db: &db.Store{Path: path, Wait: options.Wait}, options: options}
}

// Path returns the store's file.
func (s *Store) Path() string { return s.db.Path }

// Now reads the store's clock.
func (s *Store) Now() time.Time { return s.options.Now() }

// Version is equal to an earlier one only if nothing that the store reports has changed in between.
type Version struct {
	stamp  db.Stamp
	minute int64 // days end and fall due with no write
}

// Version is cheap enough to poll, and waits for no lock.
func (s *Store) Version() Version { return Version{s.db.Stamp(), s.Now().Unix() / 60} }

// Pipelines lists the store's pipelines in order of name.
func (s *Store) Pipelines(ctx context.Context) ([]string, error) {
	snapshot, err := s.db.Read(ctx, "")
	return snapshot.Names, s.explain(err)
}

// holder returns the running job, or nil.
func (s *Store) holder() *Holder {
	announcement, running := s.db.Job()
	var holder Holder
	if !running || json.NewDecoder(strings.NewReader(string(announcement))).Decode(&holder) != nil {
		return nil
	}
	return &holder
}

// explain turns the file's errors into this package's, with what to do about each.
func (s *Store) explain(err error) error {
	var known kindError
	switch path := s.Path(); {
	case err == nil || errors.As(err, &known):
		return err
	case errors.Is(err, db.ErrBusy):
		return &BusyError{s.holder()}
	case errors.Is(err, db.ErrNewer):
		return errorf(ErrNewerFormat, "%s is of a %w; upgrade rolltop", path, err)
	case errors.Is(err, db.ErrDamaged):
		return s.explainDamage(err)
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return errorf(fs.ErrPermission, "no access to the store: %w; queries need read access to %s, and jobs write access to it and its folder", err, path)
	case isFull(err):
		return fmt.Errorf("the disk has no room for %s (%w); the store is as it was before this step, so free some space and run again", path, err)
	case errors.Is(err, fs.ErrNotExist) && !exists(filepath.Dir(path)):
		return errorf(ErrNoStore, "there is no folder %s for the store; make it, or name another store with --db", filepath.Dir(path))
	case errors.Is(err, fs.ErrNotExist) && !exists(path):
		return errorf(ErrNoStore, "there is no store at %s; make one with `%s`, name another with --db, or try `rolltop demo`", path, s.command("run", "LOGS"))
	}
	return err
}

func (s *Store) explainDamage(cause error) error {
	if _, err := s.db.Read(context.Background(), ""); errors.Is(err, db.ErrDamaged) {
		return errorf(ErrDamaged, "%s is %w; restore it from a backup, or move it away and ingest the logs again", s.Path(), cause)
	}
	s.db.NoteDamage()
	return errorf(ErrDamaged, "%s is %w; `%s` says what is affected, and `%s` rebuilds what it can", s.Path(), cause, s.command("fsck"), s.command("run"))
}

// isFull goes by the text as well, since bbolt does not wrap the errors of growing its file.
func isFull(err error) bool {
	for _, code := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), code.Error()) {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
