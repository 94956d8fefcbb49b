// Package db keeps checksummed records, objects and a log in one bbolt file that many processes share.
// It knows nothing of days, windows or UV.
//
// A record is a small named document. An object is an immutable list of blocks, which lives for as long as
// a record lists it. The file is opened for each operation and never held, so no reader keeps a writer waiting.
package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"rolltop/db/internal/pages"
)

// Format is the version of the store's layout that this release writes. It reads all earlier ones too.
const Format = 3

// Errors that callers act on. A store that does not exist matches [io/fs.ErrNotExist].
var (
	// ErrDamaged means that a checksum failed or that the file is not a store. What was read
	// through an old [Snapshot] may instead have been replaced: compare generations to tell.
	ErrDamaged = pages.ErrDamaged
	// ErrLost is damage that no salvage can mend. It matches ErrDamaged too.
	ErrLost = fmt.Errorf("%w", ErrDamaged)
	// ErrNewer means that the file has a later Format.
	ErrNewer = errors.New("newer format")
	// ErrBusy means that a lock was not to be had within the wait.
	ErrBusy = errors.New("busy")
	// ErrReplaced means that the file is not as the Writer left it: someone put another in its place, or wrote to it.
	ErrReplaced = errors.New("replaced")
)

func lostf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLost, fmt.Sprintf(format, args...))
}

// Store names a file. It is safe for concurrent use.
type Store struct {
	// Path is the file, which need not exist yet.
	Path string
	// Wait bounds each wait for a lock. A negative Wait lasts until the context ends.
	Wait time.Duration
	// Failpoint, when set, is called before and after each write. Its error fails that write.
	Failpoint func() error

	private     bool // a file under construction, which nobody queues for
	gateStuckAt atomic.Int64
}

// The files that lie beside a store. None holds data, and each may be deleted while nothing runs.
const (
	jobSuffix    = ".lock"
	gateSuffix   = ".gate"
	damageSuffix = ".damaged"
)

// realPath follows links, so that every name for a store shares its side files.
func (s *Store) realPath() string {
	if resolved, err := filepath.EvalSymlinks(s.Path); err == nil {
		return resolved
	}
	return s.Path
}

// Stamp is equal to an earlier one only if the store and its job have not moved in between.
type Stamp struct {
	size, modified, announced int64
	mode                      os.FileMode
	locked                    bool
}

// Stamp costs a few system calls and takes no lock on the store.
func (s *Store) Stamp() Stamp {
	var stamp Stamp
	if info, err := os.Stat(s.Path); err == nil {
		stamp.size, stamp.modified, stamp.mode = info.Size(), info.ModTime().UnixNano(), info.Mode()
	}
	if info, err := os.Stat(s.realPath() + jobSuffix); err == nil {
		stamp.announced = info.ModTime().UnixNano()
		_, stamp.locked = s.Job()
	}
	return stamp
}

// NoteDamage leaves word, if the folder allows, that the next job should check the whole store.
func (s *Store) NoteDamage() {
	if errors.Is(s.view(context.Background(), guard{}.check), ErrLost) { // no job can start, and it may be no store
		return
	}
	note, err := os.OpenFile(s.realPath()+damageSuffix, os.O_CREATE|os.O_EXCL|os.O_WRONLY, sideFileMode)
	if err == nil {
		_ = note.Close()
	}
}

// DamageNoted reports whether there is word from [Store.NoteDamage] that no [Writer.Salvage] has answered.
// The note is empty. A file of that name with content is someone else's, such as a damaged store that was moved aside.
func (s *Store) DamageNoted() bool {
	info, err := os.Lstat(s.realPath() + damageSuffix)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}
