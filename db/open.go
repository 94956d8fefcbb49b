package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"rolltop/db/internal/pages"
)

const (
	growStep = 64 << 10
	// mapHeadroom spares a writer the remapping that would copy all it has put so far.
	mapHeadroom = 256 << 20
)

// session is one transaction on the briefly opened file.
type session struct {
	tx    *bolt.Tx
	file  os.FileInfo
	pages pages.File
}

func (s *Store) view(ctx context.Context, read func(*session) error) error {
	return s.transact(ctx, false, read)
}

func (s *Store) update(ctx context.Context, write func(*session) error) error {
	if err := s.failpoint(); err != nil {
		return err
	}
	if err := s.transact(ctx, true, write); err != nil {
		return err
	}
	return s.failpoint()
}

func (s *Store) failpoint() error {
	if s.Failpoint == nil {
		return nil
	}
	return s.Failpoint()
}

func (s *Store) transact(ctx context.Context, writable bool, work func(*session) error) error {
	return survive(func() (err error) {
		handle, file, err := s.openBolt(ctx, writable)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, handle.Close()) }()
		if handle.AllocSize = growStep; s.private { // a copy should be no bigger than it must
			handle.AllocSize = 0
		}
		run := func(tx *bolt.Tx) error {
			info, err := file.Stat()
			if err != nil {
				return err
			}
			if info.Size() < tx.Size() {
				return pages.Damagef("the file is cut short: it has %d bytes of %d", info.Size(), tx.Size())
			}
			return work(&session{tx: tx, file: info, pages: pages.File{Bytes: file, PageSize: int64(handle.Info().PageSize), Size: tx.Size()}})
		}
		if writable {
			return handle.Update(run)
		}
		return handle.View(run)
	})
}

// survive turns the panics and memory faults that bbolt meets in a damaged file into errors.
func survive(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = pages.Damagef("its pages cannot be followed (%v)", cause)
		}
	}()
	return work()
}

func (s *Store) openBolt(ctx context.Context, writable bool) (handle *bolt.DB, file *os.File, err error) {
	info, err := os.Stat(s.Path)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a file", s.Path)
	case info.Size() == 0:
		return nil, nil, pages.Damagef("the file is empty")
	}
	options := &bolt.Options{
		ReadOnly:     !writable,
		Timeout:      time.Nanosecond, // one try: bbolt's own retries are 50 ms apart
		FreelistType: bolt.FreelistMapType,
		NoStatistics: true,
		OpenFile: func(name string, flag int, _ os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag&^os.O_CREATE, 0)
			return file, err
		},
	}
	if writable && runtime.GOOS != "windows" {
		options.InitialMmapSize = int(info.Size()) + mapHeadroom
	}
	defer s.enterGate(ctx, writable && !s.private)()
	err = poll(ctx, s.waitAtLeast(shortestFileWait), func() (_ bool, err error) {
		handle, err = bolt.Open(s.Path, storeMode, options)
		var system syscall.Errno
		var path *fs.PathError
		switch {
		case errors.Is(err, bolterrors.ErrTimeout):
			return false, nil
		case err != nil && !errors.As(err, &system) && !errors.As(err, &path):
			return false, pages.Damagef("the file is not a store, or its header is lost (%v)", err)
		}
		return err == nil, err
	})
	return handle, file, err
}

// bucket opens a top-level bucket once its pages are known to be safe to search.
func (s *session) bucket(name []byte) (*bolt.Bucket, error) {
	top := s.tx.Cursor().Bucket()
	if err := s.pages.CheckBranches(uint64(top.Root())); err != nil {
		return nil, err
	}
	return s.child(top, name, "bucket "+string(name))
}

func (s *session) child(parent *bolt.Bucket, key []byte, what string) (*bolt.Bucket, error) {
	bucket := parent.Bucket(key)
	if bucket == nil {
		return nil, pages.Damagef("%s is missing", what)
	}
	// Keys only ever grow, so full pages are never split again.
	bucket.FillPercent = 1
	if bucket.Root() == 0 {
		return bucket, s.pages.CheckInline(uint64(parent.Root()), key)
	}
	return bucket, s.pages.CheckBranches(uint64(bucket.Root()))
}
