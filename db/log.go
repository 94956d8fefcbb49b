package db

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
)

// Entry is an entry of the log. One that is damaged has a nil Body, and one that a salvage gave up an empty one.
type Entry struct {
	Seq  uint64
	Body []byte
}

// Log returns up to limit entries that come before the given one, newest first. Zero stands for the end of the log.
func (s *Store) Log(ctx context.Context, before uint64, limit int) (entries []Entry, err error) {
	err = s.view(ctx, func(s *session) error {
		entries = s.log(before, limit)
		return nil
	})
	return entries, err
}

func (s *session) log(before uint64, limit int) (entries []Entry) {
	bucket, err := s.bucket(logBucket)
	last := min(cmp.Or(before, math.MaxUint64), s.root.NextEntry) - 1
	for seq := last; seq >= s.root.FirstEntry && len(entries) < limit; seq-- {
		entry := Entry{Seq: seq}
		if err == nil {
			if body, ok := s.getSealed(bucket, numberKey(seq), 0); ok {
				entry.Body = append([]byte{}, body...)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

// putEntries drops the entries before trimTo, stores some, and moves the root's bounds to match.
func (s *session) putEntries(entries []Entry, trimTo uint64) error {
	bucket, err := s.bucket(logBucket)
	for r := &s.root; r.FirstEntry < min(trimTo, r.NextEntry) && err == nil; r.FirstEntry++ {
		err = bucket.Delete(numberKey(r.FirstEntry))
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		key := numberKey(entries[i].Seq)
		err = bucket.Put(key, seal(key, 0, entries[i].Body))
		s.root.NextEntry = max(s.root.NextEntry, entries[i].Seq+1)
	}
	return err
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
