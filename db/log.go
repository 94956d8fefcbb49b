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
	err = s.view(ctx, func(s *session) (err error) {
		entries, err = s.log(before, limit)
		return err
	})
	return entries, err
}

func (s *session) log(before uint64, limit int) (entries []Entry, err error) {
	last := min(cmp.Or(before, math.MaxUint64), s.root.NextEntry) - 1
	for seq := last; seq >= s.root.FirstEntry && len(entries) < limit && err == nil; seq-- {
		var value []byte
		value, err = s.get(place{bucket: logBucket}, numberKey(seq))
		entries = append(entries, Entry{seq, unseal(numberKey(seq), 0, value)})
	}
	return entries, err
}

// putEntries drops the entries before trimTo, stores some, and moves the root's bounds to match.
func (s *session) putEntries(entries []Entry, trimTo uint64) error {
	bucket, err := s.edit(place{bucket: logBucket})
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
