package job

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"rolltop/db"
	"rolltop/rollup/internal/runlog"
	"rolltop/rollup/internal/txn"
	"rolltop/rollup/internal/wording"
	"rolltop/rollup/model"
)

// Sizes are a store's bytes and those of the copy that was made of it.
type Sizes struct{ Before, After int64 }

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// Compact replaces the file with a copy that has no free space.
func Compact(ctx context.Context, store *txn.Store) (sizes Sizes, err error) {
	_, err = Perform(ctx, store, Task{
		Intent: txn.Intent{Op: runlog.Compact, Command: store.Shell.Command("compact")},
		Work: func(ctx context.Context, tx *txn.Tx, _ *txn.Pipeline) error {
			sizes.Before = fileSize(store.DB.Path)
			if err := tx.Writer.Compact(ctx); err != nil {
				return err
			}
			sizes.After = fileSize(store.DB.Path)
			tx.Journal.Summary = wording.Compacted(sizes.Before, sizes.After)
			return nil
		},
	})
	return sizes, err
}

// Backup writes a copy of the store. The run log hears of it only if the store can be written just now.
func Backup(ctx context.Context, store *txn.Store, path string, overwrite bool) (Sizes, error) {
	if _, err := store.Pipelines(ctx); err != nil {
		return Sizes{}, err
	}
	switch err := store.DB.Backup(ctx, path, overwrite); {
	case errors.Is(err, fs.ErrExist):
		return Sizes{}, model.Errorf(fs.ErrExist, "%s already exists; choose another name, or give --force to overwrite it", path)
	case errors.Is(err, db.ErrDamaged) || errors.Is(err, db.ErrBusy):
		return Sizes{}, err
	case err != nil:
		return Sizes{}, model.Errorf(err, "cannot back up to %s: %w", path, err)
	}
	sizes := Sizes{fileSize(store.DB.Path), fileSize(path)}
	impatient := &txn.Store{DB: &db.Store{Path: store.DB.Path}, Now: store.Now}
	if tx, err := impatient.Begin(ctx, txn.Intent{Op: runlog.Backup, Command: store.Shell.Command("backup", path)}); err == nil {
		defer tx.Close()
		tx.Journal.Summary = wording.BackedUp(sizes.After)
		if tx.LogStart(ctx) == nil {
			_ = tx.LogEnd(ctx, nil)
		}
	}
	return sizes, nil
}
