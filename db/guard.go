package db

import (
	"context"
	"os"
)

// A path need not stay the same file, and a lock file can be deleted. So a Writer remembers how it left the store,
// and looks again inside each of its transactions.

// revision tells one state of one file from every other.
type revision struct {
	file os.FileInfo
	// transaction is bbolt's own counter, which every write moves.
	transaction int
	// root is the root's checksum. It tells two stores apart when one is copied over the other.
	root [sealSize]byte
}

// revision returns the state that the file has, or will have once this transaction is written.
func (s *session) revision() revision {
	r := revision{file: s.file, transaction: s.tx.ID()}
	if meta, err := s.bucket(metaBucket); err == nil {
		copy(r.root[:], meta.Get(copyKey(rootName, 0)))
	}
	return r
}

// guard holds the states in which a Writer may find the store. After a write that failed there are two,
// since the write may have landed. A guard without any accepts every file.
type guard []revision

// check must come before a transaction's changes.
func (g guard) check(s *session) error {
	if len(g) == 0 {
		return nil
	}
	found := s.revision()
	if s.tx.Writable() {
		found.transaction--
	}
	for _, left := range g {
		if os.SameFile(left.file, found.file) && left.transaction == found.transaction && left.root == found.root {
			return nil
		}
	}
	return ErrReplaced
}

// update is [Store.update] on the file as the writer left it.
func (w *Writer) update(ctx context.Context, write func(*session) error) error {
	err := w.store.update(ctx, func(s *session) error {
		if err := w.guard.check(s); err != nil {
			return err
		}
		if err := write(s); err != nil {
			return err
		}
		w.guard = append(w.guard, s.revision())
		return nil
	})
	if err == nil {
		w.guard = w.guard[len(w.guard)-1:]
	}
	return err
}

func (w *Writer) checkUnchanged(ctx context.Context) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.store.view(ctx, w.guard.check)
}
