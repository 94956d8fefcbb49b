package db

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"rolltop/db/internal/pages"
)

// CheckObjects reads every block of the objects and returns, by id, why those that are damaged are.
func (s *Store) CheckObjects(ctx context.Context, objects []Object) (map[uint64]error, error) {
	ids, damaged := map[uint64]bool{}, map[uint64]error{}
	for _, object := range objects {
		ids[object.ID] = true
	}
	var buffer []byte
	err := s.eachObject(ctx, ids, func(id uint64, reader *Reader, failure error) error {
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
		r, err := s.root()
		if err != nil {
			return err
		}
		faults = s.checkCopies(metaBucket, rootName, 0, "the root")
		for _, name := range slices.Sorted(maps.Keys(r.Records)) {
			faults = append(faults, s.checkCopies(recordsBucket, name, r.Records[name].Generation, fmt.Sprintf("record %q", name))...)
		}
		for _, entry := range s.log(r, math.MaxUint64, math.MaxInt) {
			if entry.Body == nil {
				faults = append(faults, fmt.Sprintf("entry %d of the log fails its checksum", entry.Seq))
			}
		}
		if err := survive(s.checkPages); errors.Is(err, ErrDamaged) {
			faults = append(faults, "the file's pages are "+err.Error())
		} else if err != nil {
			return err
		}
		return nil
	})
	return faults, err
}

func (s *session) checkCopies(bucketName []byte, name string, generation uint64, what string) (faults []string) {
	bucket, err := s.bucket(bucketName)
	for n := 0; n < copies && err == nil; n++ {
		if _, ok := s.getSealed(bucket, copyKey(name, n), generation); !ok {
			faults = append(faults, fmt.Sprintf("copy %d of %s fails its checksum", n+1, what))
		}
	}
	return faults
}

// checkPages makes sure that each page is either free or in one tree.
func (s *session) checkPages() error {
	roots := []uint64{uint64(s.tx.Cursor().Bucket().Root())}
	for _, name := range allBuckets {
		bucket, err := s.bucket(name)
		if err != nil {
			return err
		}
		roots = append(roots, uint64(bucket.Root()))
	}
	used := pages.Set{0: true, 1: true}
	for _, root := range roots {
		if err := s.pages.CheckTree(root, nil, used); err != nil {
			return err
		}
	}
	objects := s.tx.Bucket(objectsBucket)
	err := objects.ForEachBucket(func(key []byte) error {
		return s.pages.CheckTree(uint64(objects.Bucket(key).Root()), nil, used)
	})
	if err != nil {
		return err
	}
	if err := s.pages.CheckFreelist(s.tx.ID(), used); err != nil {
		return err
	}
	if lost := int(s.pages.Size/s.pages.PageSize) - len(used); lost != 0 {
		return pages.Damagef("%d are neither free nor in use", lost)
	}
	return nil
}
