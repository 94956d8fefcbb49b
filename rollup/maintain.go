package rollup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"

	"rolltop/db"
)

// Sizes are a store's bytes and those of the copy that was made of it.
type Sizes struct {
	Before int64 `json:"bytes_before"`
	After  int64 `json:"bytes_after"`
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// Compact gives the store's free space back to the disk, by replacing the file with a copy. It is a job like any other,
// readers go on meanwhile, and it needs room for that copy.
func (s *Store) Compact(ctx context.Context) (sizes Sizes, err error) {
	j := &session{task: task{op: OpCompact, command: s.command("compact")}}
	if err := j.lock(ctx, s, ""); err != nil {
		return sizes, s.explain(err)
	}
	defer j.w.Close()
	sizes.Before = fileSize(s.Path())
	if err := j.beginEntry(ctx, s); err != nil {
		return sizes, s.explain(err)
	}
	if err = s.explain(j.w.Compact(ctx)); err == nil {
		sizes.After = fileSize(s.Path())
		j.summary = fmt.Sprintf("%s to %s", humanize.Bytes(uint64(sizes.Before)), humanize.Bytes(uint64(sizes.After)))
	}
	return sizes, errors.Join(err, s.explain(j.endEntry(context.WithoutCancel(ctx), err)))
}

// Backup writes a whole, checked store to path, as of one moment. It needs only read access and holds up no job.
// Unless overwrite is set, a file that is already there gives [io/fs.ErrExist].
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) (Sizes, error) {
	if _, err := s.Pipelines(ctx); err != nil {
		return Sizes{}, err
	}
	err := s.db.Backup(ctx, path, overwrite)
	switch {
	case errors.Is(err, fs.ErrExist):
		return Sizes{}, errorf(fs.ErrExist, "%s already exists; choose another name, or give --force to overwrite it", path)
	case errors.Is(err, db.ErrDamaged) || errors.Is(err, db.ErrBusy):
		return Sizes{}, s.explain(err)
	case err != nil:
		return Sizes{}, fmt.Errorf("cannot back up to %s: %w", path, err)
	}
	sizes := Sizes{fileSize(s.Path()), fileSize(path)}

	// The run log hears of it only if the store can be written just now.
	impatient := Open(s.Path(), Options{Now: s.options.Now})
	j := &session{task: task{op: OpBackup, command: s.command("backup", path)}, summary: "wrote " + humanize.Bytes(uint64(sizes.After))}
	if j.lock(ctx, impatient, "") == nil {
		defer j.w.Close()
		if j.beginEntry(ctx, impatient) == nil {
			_ = j.endEntry(ctx, nil)
		}
	}
	return sizes, nil
}
