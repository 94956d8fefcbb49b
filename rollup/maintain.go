package rollup

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"rolltop/db"
	"rolltop/rollup/internal/store"
	"rolltop/rollup/model"
	"rolltop/rollup/text"
)

// Check reads every checksum in the store and changes nothing in it.
// If it finds damage, the next job mends what it can.
func (s *Store) Check(ctx context.Context) (model.Checkup, error) {
	found, err := store.Check(ctx, s.file)
	return found, s.file.Explain(err)
}

// Compact gives the store's free space back to the disk, by replacing the file with a copy. It is a job like any other,
// readers go on meanwhile, and it needs room for that copy.
func (s *Store) Compact(ctx context.Context) (sizes model.Sizes, err error) {
	_, err = s.perform(ctx, task{
		Intent: store.Intent{Op: model.OpCompact, Command: s.file.Shell.Command("compact")},
		work: func(ctx context.Context, tx *store.Tx, _ *store.Pipeline) error {
			sizes.Before = fileSize(s.Path())
			err := tx.Writer.Compact(ctx)
			sizes.After = fileSize(s.Path())
			tx.Journal.Summary = text.Bytes(sizes.Before) + " to " + text.Bytes(sizes.After)
			return err
		},
	})
	return sizes, err
}

// Backup writes a whole, checked store to path, as of one moment. It needs only read access and holds up no job.
// Unless overwrite is set, a file that is already there gives [io/fs.ErrExist].
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) (model.Sizes, error) {
	if _, err := s.Pipelines(ctx); err != nil {
		return model.Sizes{}, err
	}
	switch err := s.file.DB.Backup(ctx, path, overwrite); {
	case errors.Is(err, fs.ErrExist):
		return model.Sizes{},
			model.Errorf(fs.ErrExist, "%s already exists; choose another name, or give --force to overwrite it", path)
	case errors.Is(err, db.ErrDamaged) || errors.Is(err, db.ErrBusy):
		return model.Sizes{}, s.file.Explain(err)
	case err != nil:
		return model.Sizes{}, model.Errorf(err, "cannot back up to %s: %w", path, err)
	}
	sizes := model.Sizes{Before: fileSize(s.Path()), After: fileSize(path)}
	// The run log hears of it only if the store can be written just now.
	impatient := Open(s.Path(), Options{Now: s.Now}).file
	if tx, err := impatient.Begin(ctx,
		store.Intent{Op: model.OpBackup, Command: s.file.Shell.Command("backup", path)}); err == nil {
		defer tx.Close()
		tx.Journal.Summary = "wrote " + text.Bytes(sizes.After)
		if tx.LogStart(ctx) == nil {
			_ = tx.LogEnd(ctx, nil)
		}
	}
	return sizes, nil
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
