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
	top   *pages.Bucket
	// found and edited hold the top-level buckets that are open.
	found  map[string]*pages.Bucket
	edited map[string]*bolt.Bucket
	// free is the list of free pages, once it is known to be sound.
	free pages.Freelist

	format int
	layout layout
	root   root
	// onBadCopy, when set, has every copy of a value read, and hears of those that are damaged.
	onBadCopy func(name string, n int)
}

type step func(*session) error

func (s *Store) view(ctx context.Context, read step) error { return s.transact(ctx, false, read) }

func (s *Store) failpoint() error {
	if s.Failpoint == nil {
		return nil
	}
	return s.Failpoint()
}

func (s *Store) transact(ctx context.Context, writable bool, work step) error {
	return survive(func() (err error) {
		handle, file, err := s.openBolt(ctx, writable)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, handle.Close()) }()
		if handle.AllocSize = growStep; s.private { // a copy should be no bigger than it must
			handle.AllocSize = 0
		}
		var session *session
		run := func(tx *bolt.Tx) (err error) {
			if session, err = newSession(tx, file); err != nil {
				return err
			}
			if err := session.readRoot(); err != nil {
				return err
			}
			return work(session)
		}
		if !writable {
			return handle.View(run)
		}
		if err := handle.Update(run); err != nil {
			return err
		}
		// Without a seal, the next write only has more to check.
		_ = handle.View(func(tx *bolt.Tx) error { return pagesOf(tx, file).Seal(file, session.free) })
		return nil
	})
}

func pagesOf(tx *bolt.Tx, file *os.File) pages.File {
	f := pages.File{Bytes: file, PageSize: int64(tx.DB().Info().PageSize), Size: tx.Size(), Transaction: tx.ID()}
	if tx.Writable() {
		f.Transaction--
	}
	return f
}

func newSession(tx *bolt.Tx, file *os.File) (*session, error) {
	info, err := file.Stat()
	if err == nil && info.Size() < tx.Size() {
		err = lostf("the file is cut short: it has %d bytes of %d", info.Size(), tx.Size())
	}
	s := &session{tx: tx, file: info, pages: pagesOf(tx, file)}
	s.top = s.pages.Bucket(uint64(tx.Cursor().Bucket().Root()))
	s.found, s.edited = map[string]*pages.Bucket{}, map[string]*bolt.Bucket{}
	return s, err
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
		return nil, nil, lostf("the file is empty")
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
			return false, lostf("the file is not a store, or its header is lost (%v)", err)
		}
		return err == nil, err
	})
	return handle, file, err
}

// place is the path to a bucket: a top-level one and, unless key is nil, one within that.
type place struct {
	bucket string
	key    []byte
}

// find opens a bucket for reading, as of the last commit.
func (s *session) find(at place) (_ *pages.Bucket, err error) {
	if s.found[at.bucket] == nil {
		s.found[at.bucket], err = s.top.Child([]byte(at.bucket))
	}
	if err != nil || at.key == nil {
		return s.found[at.bucket], err
	}
	return s.found[at.bucket].Child(at.key)
}

// edit opens or makes a bucket for writing, once it has checked the pages that bbolt would trust.
func (s *session) edit(at place) (bucket *bolt.Bucket, err error) {
	parent, key := s.tx.Cursor().Bucket(), []byte(at.bucket)
	if at.key != nil {
		if parent, err = s.edit(place{bucket: at.bucket}); err != nil {
			return nil, err
		}
		key = at.key
	} else if bucket := s.edited[at.bucket]; bucket != nil {
		return bucket, nil
	}
	if _, err := s.find(at); err != nil && !errors.Is(err, pages.ErrNoBucket) {
		return nil, err
	}
	if bucket, err = parent.CreateBucketIfNotExists(key); err != nil {
		return nil, pages.Damagef("a bucket cannot be opened (%v)", err)
	}
	// Keys mostly grow, so full pages are seldom split again.
	if bucket.FillPercent = 1; bucket.Root() != 0 {
		err = s.pages.CheckBranches(uint64(bucket.Root()))
	}
	if at.key == nil && err == nil {
		s.edited[at.bucket] = bucket
	}
	return bucket, err
}

// remove deletes a bucket within a top-level one. It checks its pages first, as bbolt frees whatever they point at.
func (s *session) remove(at place) error {
	bucket, err := s.edit(at)
	if err == nil {
		err = s.pages.CheckTree(uint64(bucket.Root()), nil, pages.Set{})
	}
	if err != nil {
		return err
	}
	return s.edited[at.bucket].DeleteBucket(at.key)
}
