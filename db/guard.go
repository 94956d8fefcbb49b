package db

import (
	"context"
	"os"
	"slices"
)

// A path need not stay the same file, and a lock file can be deleted. So a Writer remembers how it left the store,
// and looks again inside each of its transactions.

// revision tells one state of one file from every other.
type revision struct {
	file os.FileInfo
	// transaction is bbolt's own counter, which every write moves.
	transaction int
	// root tells two stores apart when one is copied over the other.
	root root
}

// guard holds the states in which a Writer may find the store. After a write that failed there are two,
// since the write may have landed. A guard without any accepts every file.
type guard []revision

// check must come before a transaction's changes.
func (g guard) check(s *session) error {
	if len(g) == 0 || slices.ContainsFunc(g, func(left revision) bool {
		return os.SameFile(left.file, s.file) && left.transaction == s.pages.Transaction && left.root == s.root
	}) {
		return nil
	}
	return ErrReplaced
}

// update is a transaction that writes, on the file as the writer left it.
func (w *Writer) update(ctx context.Context, write step) error {
	if err := w.store.failpoint(); err != nil {
		return err
	}
	err := w.store.transact(ctx, true, func(s *session) error {
		for _, do := range []step{w.guard.check, (*session).checkFreePages, write} {
			if err := do(s); err != nil {
				return err
			}
		}
		w.guard = append(w.guard, revision{s.file, s.tx.ID(), s.root})
		return nil
	})
	if err != nil {
		return err
	}
	w.guard = w.guard[len(w.guard)-1:]
	return w.store.failpoint()
}

func (w *Writer) checkUnchanged(ctx context.Context) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.store.view(ctx, w.guard.check)
}
