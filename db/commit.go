package db

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"rolltop/db/internal/pages"
)

// Record is a named document, with the objects that it keeps alive.
type Record struct {
	Name    string
	Body    []byte
	Objects []Object
}

// Change is what one commit does, wholly or not at all.
type Change struct {
	// Records are of the current [Format], so storing any gives the file that format.
	Records []Record
	// Entries are put in the log, over any that have the same Seq. A new one takes [Writer.NextEntry].
	Entries []Entry
	// TrimLog drops the log's entries before this one.
	TrimLog uint64
	// Drop names the records to delete.
	Drop []string
}

// NextEntry returns the Seq that the log's next entry must have.
func (w *Writer) NextEntry() uint64 { return w.root.NextEntry }

// Commit makes a change durable, and deletes every object that no record lists afterwards.
func (w *Writer) Commit(ctx context.Context, change Change) error {
	if w.draft {
		return nil
	}
	next := w.root
	next.Generation++
	next.NextObject = w.nextObject
	next.FirstEntry = min(max(next.FirstEntry, change.TrimLog), next.NextEntry)
	next.Records = map[string]listed{}
	maps.Copy(next.Records, w.root.Records)
	for _, record := range change.Records {
		next.Records[record.Name] = listed{next.Generation, listObjects(record.Objects)}
	}
	for _, name := range change.Drop {
		delete(next.Records, name)
	}
	if len(change.Records) > 0 {
		next.format = Format
	}
	for _, entry := range change.Entries {
		next.NextEntry = max(next.NextEntry, entry.Seq+1)
	}
	return w.commit(ctx, next, change)
}

// Abandon forgets every object since the last commit. After a failed write, nothing else succeeds until it is called.
func (w *Writer) Abandon() {
	w.startBatch()
	if !errors.Is(w.broken, ErrDamaged) && !errors.Is(w.broken, ErrReplaced) {
		w.broken = nil
	}
}

func (w *Writer) commit(ctx context.Context, next root, change Change) error {
	var live map[uint64]bool
	var dropped []uint64
	if len(change.Records)+len(change.Drop) > 0 {
		live = next.liveObjects()
		for id := range w.root.liveObjects() {
			if !live[id] {
				dropped = append(dropped, id)
			}
		}
	}
	w.queue = slices.DeleteFunc(w.queue, func(b Block) bool { return !live[b.object] })
	err := w.write(ctx, 0, func(s *session) error {
		if err := s.sweep(dropped, w.root.NextObject, live); err != nil {
			return err
		}
		for _, record := range change.Records {
			if err := s.putCopied(recordsBucket, record.Name, next.Records[record.Name].Generation, record.Body); err != nil {
				return err
			}
		}
		for _, name := range change.Drop {
			if err := s.deleteCopied(recordsBucket, name); err != nil {
				return err
			}
		}
		if err := s.putEntries(change.Entries, w.root.FirstEntry, next.FirstEntry); err != nil {
			return err
		}
		return s.putRoot(next)
	})
	if err != nil {
		// The commit may have landed before the error, and the next one must build on what is there.
		_ = w.store.view(ctx, func(s *session) error {
			if stored, err := s.root(); err == nil && w.guard.check(s) == nil && stored.Generation == next.Generation {
				w.root = stored
			}
			return nil
		})
		return err
	}
	w.root = next
	return nil
}

func (w *Writer) startBatch() {
	w.queue, w.queued, w.unwritten, w.straddling = nil, 0, nil, nil
	w.batch++
}

// write puts the queue in the file, if it holds atLeast bytes, and does more in the same transaction.
func (w *Writer) write(ctx context.Context, atLeast int, more func(*session) error) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.mu.Lock()
	blocks := w.queue
	if w.queued < atLeast || w.broken != nil {
		w.mu.Unlock()
		return w.broken
	}
	w.startBatch()
	w.mu.Unlock()

	// bbolt takes quadratic time over keys that are out of order.
	slices.SortFunc(blocks, func(a, b Block) int { return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.seq, b.seq)) })
	w.broken = w.update(ctx, func(s *session) error {
		if !w.swept { // a job that died may have left objects with the ids that come next
			if err := s.sweep(nil, w.root.NextObject, nil); err != nil {
				return err
			}
		}
		if err := s.putBlocks(blocks); err != nil || more == nil {
			return err
		}
		return more(s)
	})
	w.swept = w.swept || w.broken == nil
	return w.broken
}

func (s *session) putBlocks(blocks []Block) error {
	parent, err := s.bucket(objectsBucket)
	if err != nil {
		return err
	}
	var bucket *bolt.Bucket
	for i, block := range blocks {
		if i == 0 || block.object != blocks[i-1].object {
			if bucket, err = parent.CreateBucketIfNotExists(numberKey(block.object)); err != nil {
				return err
			}
			bucket.FillPercent = 1
		}
		if err := bucket.Put(blockKey(block.object, block.seq), block.data); err != nil {
			return err
		}
	}
	return nil
}

// sweep deletes the dropped objects, and those from the id fresh on that are not live.
func (s *session) sweep(dropped []uint64, fresh uint64, live map[uint64]bool) error {
	parent, err := s.bucket(objectsBucket)
	if err != nil {
		return err
	}
	cursor := parent.Cursor()
	for key, _ := cursor.Seek(numberKey(fresh)); key != nil; key, _ = cursor.Next() {
		if id := keyNumber(key); id >= fresh && !live[id] {
			dropped = append(dropped, id)
		}
	}
	slices.Sort(dropped)
	for _, id := range slices.Backward(dropped) {
		bucket, err := s.object(parent, id)
		if err == nil {
			err = s.pages.CheckTree(uint64(bucket.Root()), nil, pages.Set{})
		}
		if err == nil {
			err = parent.DeleteBucket(numberKey(id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) putEntries(entries []Entry, trimFrom, trimTo uint64) error {
	bucket, err := s.bucket(logBucket)
	for seq := trimFrom; seq < trimTo && err == nil; seq++ {
		err = bucket.Delete(numberKey(seq))
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		key := numberKey(entries[i].Seq)
		err = bucket.Put(key, seal(key, 0, entries[i].Body))
	}
	return err
}
