package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// create makes an empty store.
func (s *Store) create(ctx context.Context) error {
	path := s.realPath()
	fill := func(scratch string) error {
		_, err := s.blank(ctx, scratch)
		return err
	}
	return s.publish(path, fill, func() error {
		if _, err := os.Stat(path); err == nil {
			return ErrReplaced
		}
		return nil
	})
}

// blank makes an empty store that no other process knows of.
func (s *Store) blank(ctx context.Context, path string) (*Writer, error) {
	handle, err := bolt.Open(path, storeMode, nil)
	if err != nil {
		return nil, err
	}
	handle.AllocSize = 0
	w := &Writer{store: &Store{Path: path, Failpoint: s.Failpoint, private: true}, root: root{format: Format, NextObject: 1, FirstEntry: 1, NextEntry: 1}}
	err = handle.Update(func(tx *bolt.Tx) error {
		for _, name := range allBuckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return nil
	})
	if err = errors.Join(err, handle.Close()); err != nil {
		return nil, err
	}
	return w, w.commit(ctx, w.root, Change{})
}

// contents is everything but the objects, as of one commit.
type contents struct {
	root    root
	records []Record
	entries []Entry
}

func (s *Store) contents(ctx context.Context) (c contents, err error) {
	err = s.view(ctx, func(s *session) (err error) {
		if c.root, err = s.root(); err != nil {
			return err
		}
		for name, record := range c.root.Records {
			body, err := s.getCopied(recordsBucket, name, record.Generation)
			if err != nil {
				return err
			}
			c.records = append(c.records, Record{Name: name, Body: body})
		}
		c.entries = s.log(c.root, math.MaxUint64, math.MaxInt)
		slices.Reverse(c.entries)
		return nil
	})
	return c, err
}

// patch is what a salvage puts in the copy in place of what is damaged.
type patch struct {
	records    []Record
	blocks     []Block
	nextObject uint64
}

// copyInto fills a blank store. Where a job replaces objects meanwhile, it goes on from the newer commit
// and keeps what it has copied.
func (s *Store) copyInto(ctx context.Context, target *Writer, mended patch) error {
	copied, changed := map[uint64]bool{}, mended.records
	for _, block := range mended.blocks {
		target.queue, target.queued = append(target.queue, block), target.queued+len(block.data)
		copied[block.object] = true
	}
	for {
		c, err := s.contents(ctx)
		if err != nil {
			return err
		}
		read := c.root.Generation
		c.root.Generation++
		c.root.NextObject = max(c.root.NextObject, mended.nextObject)
		for _, record := range changed {
			c.root.Records[record.Name], c.root.format = listed{c.root.Generation, listObjects(record.Objects)}, Format
		}
		c.records = append(c.records, changed...)

		if err = s.copyObjects(ctx, target, c.root.liveObjects(), copied); err == nil {
			target.root.FirstEntry = c.root.FirstEntry
			if err = target.commit(ctx, c.root, Change{Records: c.records, Entries: c.entries}); err != nil {
				return err
			}
			// bbolt falls back on the commit before when the last one's header is damaged: make it the same.
			return target.commit(ctx, c.root, Change{})
		}
		if now, readErr := s.Read(ctx, ""); !errors.Is(err, ErrDamaged) || readErr != nil || now.Generation == read {
			return err
		}
	}
}

func (s *Store) copyObjects(ctx context.Context, target *Writer, wanted, copied map[uint64]bool) error {
	maps.DeleteFunc(wanted, func(id uint64, _ bool) bool { return copied[id] })
	return s.eachObject(ctx, wanted, func(id uint64, reader *Reader, failure error) error {
		if failure != nil {
			return failure
		}
		builder := &Builder{w: target, id: id}
		for _, block := range reader.blocks[id] {
			data, err := reader.Read(block, nil)
			if err == nil {
				err = builder.Add(ctx, block.Keys, data)
			}
			if err != nil {
				return err
			}
		}
		builder.Finish()
		copied[id] = true
		return nil
	})
}

// eachObject opens objects a few at a time, so that the file is never locked for long.
func (s *Store) eachObject(ctx context.Context, ids map[uint64]bool, visit func(id uint64, reader *Reader, failure error) error) error {
	const atOnce = 64
	for group := range slices.Chunk(slices.Sorted(maps.Keys(ids)), atOnce) {
		objects := make([]Object, len(group))
		for i, id := range group {
			objects[i].ID = id
		}
		reader, failures, err := s.locate(ctx, nil, AllKeys, objects)
		if err != nil {
			return err
		}
		for i := 0; i < len(group) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = visit(group[i], reader, failures[group[i]])
			}
		}
		if err = errors.Join(err, reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Backup writes a checked, compact copy of the store as of one commit. It needs no more than read access,
// and holds up no job. Unless overwrite is set, a file that is already there gives [io/fs.ErrExist].
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) error {
	refuse := func() error {
		there, err := os.Stat(path)
		if err != nil {
			return nil
		}
		if own, err := os.Stat(s.Path); err == nil && os.SameFile(own, there) {
			return fmt.Errorf("%s is the store itself", path)
		}
		if !overwrite {
			return &fs.PathError{Op: "backup to", Path: path, Err: fs.ErrExist}
		}
		return nil
	}
	if err := refuse(); err != nil {
		return err
	}
	return s.publish(path, func(scratch string) error { return s.copyTo(ctx, scratch, patch{}) }, refuse)
}

func (s *Store) copyTo(ctx context.Context, path string, mended patch) error {
	target, err := s.blank(ctx, path)
	if err != nil {
		return err
	}
	return s.copyInto(ctx, target, mended)
}

// Compact replaces the file with a copy that has no free pages.
func (w *Writer) Compact(ctx context.Context) error { return w.rewrite(ctx, patch{}) }

// Salvage replaces the file with a copy of what is whole, since writing among damaged pages could spread the
// damage. mend returns the records that must change so that none lists a damaged object, and may build new
// objects for them in the draft.
func (w *Writer) Salvage(ctx context.Context, mend func(draft *Writer) ([]Record, error)) error {
	if err := w.checkUnchanged(ctx); err != nil {
		return err
	}
	draft := &Writer{store: w.store, draft: true, nextObject: w.root.NextObject}
	records, err := mend(draft)
	if err != nil {
		return err
	}
	if err := w.rewrite(ctx, patch{records, draft.queue, draft.nextObject}); err != nil {
		return err
	}
	w.ForgetDamage()
	return nil
}

// ForgetDamage withdraws the word that [Store.NoteDamage] left.
func (w *Writer) ForgetDamage() {
	if w.store.DamageNoted() {
		_ = os.Remove(w.store.realPath() + damageSuffix)
	}
}

func (w *Writer) rewrite(ctx context.Context, mended patch) error {
	path := w.store.realPath()
	// Opening it for writing keeps a user who may only read the store from replacing it.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	fill := func(scratch string) error {
		if err := w.store.copyTo(ctx, scratch, mended); err != nil {
			return err
		}
		return errors.Join(os.Chmod(scratch, info.Mode().Perm()), keepOwner(scratch, info))
	}
	renaming := false
	err = w.store.publish(path, fill, func() error {
		err := w.checkUnchanged(ctx)
		renaming = err == nil
		return err
	})
	if !renaming {
		return err
	}
	w.Abandon()
	return errors.Join(err, w.load(context.WithoutCancel(ctx)))
}
