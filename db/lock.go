package db

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	// Side files hold no ids, and whoever may read the store must be able to lock them.
	sideFileMode = 0o644
	storeMode    = 0o600

	// boardStart keeps an announcement clear of the lock file's first byte. Windows lets no rival read a locked byte.
	boardStart = 1
	// longestAnnouncement is less than any store, so that one with the lock file's name is never written over.
	longestAnnouncement = 12 << 10

	pollInterval = time.Millisecond
	// Other processes hold locks for moments, so even a caller that will not wait for a job waits this long.
	shortestJobWait  = 50 * time.Millisecond
	shortestFileWait = 5 * time.Second
	gatePatience     = 200 * time.Millisecond
	gateHoliday      = 10 * time.Second
)

// poll calls try until it succeeds, and gives ErrBusy once wait or the context's deadline has passed.
func poll(ctx context.Context, wait time.Duration, try func() (bool, error)) error {
	began := time.Now()
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		waited := time.Since(began)
		if wait >= 0 && waited > wait || errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return ErrBusy
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		time.Sleep(min(pollInterval+waited/20, 20*pollInterval))
	}
}

func (s *Store) waitAtLeast(shortest time.Duration) time.Duration {
	if s.Wait < 0 {
		return s.Wait
	}
	return max(s.Wait, shortest)
}

// enterGate makes those who want the file take turns: a writer that comes straight back for more
// queues behind the reader that is already waiting. The gate is only a courtesy, so it is
// skipped when it cannot be opened, or when a suspended process is standing in it.
func (s *Store) enterGate(ctx context.Context, create bool) (leave func()) {
	flags := os.O_RDONLY
	if create {
		flags |= os.O_CREATE
	}
	gate := flock.New(s.realPath()+gateSuffix, flock.SetFlag(flags), flock.SetPermissions(sideFileMode))
	if time.Since(time.Unix(0, s.gateStuckAt.Load())) > gateHoliday {
		if err := poll(ctx, gatePatience, gate.TryLock); errors.Is(err, ErrBusy) {
			s.gateStuckAt.Store(time.Now().UnixNano())
		}
	}
	return func() { _ = gate.Close() }
}

// jobLock admits one writer at a time. The kernel drops it when its process dies.
type jobLock struct {
	lock  *flock.Flock
	board *os.File // the same file, for announcements; nil when it belongs to another user
}

func (s *Store) lockJob(ctx context.Context, waiting func()) (*jobLock, error) {
	path := s.realPath() + jobSuffix
	if info, err := os.Stat(path); err == nil && info.Size() > boardStart+longestAnnouncement {
		return nil, fmt.Errorf("%s is needed for the store's lock, and holds something else; move that file away", path)
	}
	job := &jobLock{lock: flock.New(path, flock.SetPermissions(sideFileMode))}
	began := time.Now()
	err := poll(ctx, s.waitAtLeast(shortestJobWait), func() (bool, error) {
		locked, err := job.lock.TryLock()
		if !locked && err == nil && waiting != nil && time.Since(began) > shortestJobWait {
			waiting()
		}
		return locked, err
	})
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.Path); err == nil {
		// Those who share the store for writing must be able to announce their jobs too.
		_ = os.Chmod(path, sideFileMode|info.Mode().Perm())
	}
	job.board, _ = os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	return job, nil
}

func (j *jobLock) announce(text []byte) {
	if j.board != nil {
		text = text[:min(len(text), longestAnnouncement)]
		_, _ = j.board.WriteAt(text, boardStart)
		_ = j.board.Truncate(boardStart + int64(len(text)))
	}
}

func (j *jobLock) release() {
	if j.board != nil {
		j.announce(nil)
		_ = j.board.Close()
	}
	_ = j.lock.Close()
}

// Job reports whether a [Writer] holds the store, in any process, and what it last announced.
// An announcement that is being replaced may be followed by the tail of the one before.
func (s *Store) Job() (announcement []byte, running bool) {
	path := s.realPath() + jobSuffix
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Close()
	if free || err != nil {
		return nil, false
	}
	if board, err := os.Open(path); err == nil {
		announcement, _ = io.ReadAll(io.NewSectionReader(board, boardStart, longestAnnouncement))
		_ = board.Close()
	}
	return announcement, true
}
