package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	bolt "go.etcd.io/bbolt"

	"rolltop/db/internal/pages"
)

// CheckObjects reads every block of the objects and returns, by id, why those that are damaged are.
func (s *Store) CheckObjects(ctx context.Context, objects []Object) (map[uint64]error, error) {
	ids, damaged := idSet{}, map[uint64]error{}
	for _, object := range objects {
		ids[object.ID] = true
	}
	var buffer []byte
	err := s.eachObject(ctx, ids, func(id uint64, reader *Reader) error {
		failure := reader.failures[id]
		for i := 0; i < len(reader.blocks[id]) && failure == nil && ctx.Err() == nil; i++ {
			buffer, failure = reader.Read(reader.blocks[id][i], buffer)
		}
		if errors.Is(failure, ErrDamaged) {
			damaged[id], failure = failure, nil
		}
		return failure
	})
	return damaged, errors.Join(err, ctx.Err())
}

// CheckFrame checks all but the objects' blocks: each copy of the root and the records, the log, and bbolt's
// own pages. It returns what is wrong, in words. [Writer.Salvage] mends all of it.
func (s *Store) CheckFrame(ctx context.Context) (faults []string, err error) {
	err = s.view(ctx, func(s *session) error {
		s.onBadCopy = func(name string, n int) {
			if fault := fmt.Sprintf("copy %d of %s fails its checksum", n+1, name); !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
		_, rootErr := s.layout.readRoot()
		names, err := s.layout.names()
		if err != nil || rootErr != nil {
			return cmp.Or(rootErr, err)
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			_, _ = s.layout.record(name) // whoever reads it next learns that both copies are lost
		}
		entries, err := s.log(0, math.MaxInt)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Body == nil {
				faults = append(faults, fmt.Sprintf("entry %d of the log fails its checksum", entry.Seq))
			}
		}
		if err = survive(s.checkPages); errors.Is(err, ErrDamaged) {
			faults, err = append(faults, "the file's pages are "+err.Error()), nil
		}
		return err
	})
	return faults, err
}

// checkFreePages makes sure that bbolt will write over no page that is in use. That takes a walk through every tree
// only if the list of free pages has changed since a commit sealed it.
func (s *session) checkFreePages() (err error) {
	if s.free, err = s.pages.Freelist(); err != nil || s.free.Sealed {
		return err
	}
	return s.checkPages()
}

// checkPages makes sure that each page is either free or in one tree.
func (s *session) checkPages() error {
	used := pages.Set{0: true, 1: true}
	claim := func(bucket *bolt.Bucket) error { return s.pages.CheckTree(uint64(bucket.Root()), nil, used) }
	if err := claim(s.tx.Cursor().Bucket()); err != nil {
		return err
	}
	for _, name := range append(s.layout.buckets(), metaBucket, logBucket) {
		if _, err := s.find(place{bucket: name}); err != nil {
			return err
		}
		bucket := s.tx.Bucket([]byte(name))
		err := claim(bucket)
		if err == nil {
			err = bucket.ForEachBucket(func(key []byte) error { return claim(bucket.Bucket(key)) })
		}
		if err != nil {
			return err
		}
	}
	return s.pages.CheckRest(used)
}
