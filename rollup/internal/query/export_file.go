package query

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// ErrExportBusy means that another export is writing to the same place. Try again with a fresh state, as the other's
// may be newer than this one's.
var ErrExportBusy = errors.New("another export is writing there")

// exportTarget is a file or a folder that one export has to itself.
// Its side files have names that query engines pass over.
type exportTarget struct {
	lock *flock.Flock
	// draft is where a file is written before it is renamed.
	draft string
}

// claim locks a name within a folder. The target must be released.
func claim(folder, name string) (*exportTarget, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, cannotWrite(folder, err)
	}
	prefix := filepath.Join(folder, "."+name+".rolltop-")
	t := &exportTarget{flock.New(prefix+"lock", flock.SetPermissions(0o644)), prefix + "draft"}
	locked, err := t.lock.TryLock()
	if err != nil {
		return nil, cannotWrite(filepath.Join(folder, name), err)
	}
	// The last holder deletes the lock file, and a lock on a deleted file keeps nobody out.
	held, _ := t.lock.Stat()
	if named, _ := os.Stat(t.lock.Path()); !locked || !os.SameFile(held, named) {
		_ = t.lock.Close()
		return nil, ErrExportBusy
	}
	_ = os.Remove(t.draft) // a killed export may have left one
	return t, nil
}

func (t *exportTarget) release() {
	err := os.Remove(t.lock.Path())
	if _ = t.lock.Close(); err != nil { // Windows deletes only a file that nobody has open
		_ = os.Remove(t.lock.Path())
	}
}

// replace makes path hold what write gives, whole or not at all, and leaves it untouched if it holds that already.
func (t *exportTarget) replace(path string, write func(io.Writer) error) (changed bool, err error) {
	draft, err := os.OpenFile(t.draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return false, cannotWrite(path, err)
	}
	defer func() { _, _ = draft.Close(), os.Remove(t.draft) }()
	written := xxh3.New()
	out := &watchedWriter{to: io.MultiWriter(draft, written)}
	if err := write(out); out.err != nil || err != nil {
		return false, cmp.Or(cannotWrite(path, out.err), err)
	}
	if holds(path, written.Sum128()) {
		return false, nil
	}
	if info, err := os.Stat(path); err == nil {
		_ = draft.Chmod(info.Mode().Perm())
	}
	if err := errors.Join(draft.Sync(), draft.Close(), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return false, cannotWrite(path, err)
	}
	return true, cannotWrite(path, os.Rename(t.draft, path))
}

// checkReplaceable refuses a path that leads to anything but an export or an empty file.
func checkReplaceable(path string, format model.ExportFormat) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotWrite(path, err)
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return cannotWrite(path, err)
		}
		defer func() { _ = file.Close() }()
		if info.Size() == 0 || isExport(io.NewSectionReader(file, 0, info.Size()), format) {
			return nil
		}
	}
	return model.Errorf(fs.ErrExist, "%s is not an export, so it stays; give another --out, or move it away", path)
}

func holds(path string, sum xxh3.Uint128) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	held := xxh3.New()
	_, err = io.Copy(held, file)
	return err == nil && held.Sum128() == sum
}

// watchedWriter tells a failure to write apart from a failure to count.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	return model.Errorf(err, "cannot write %s: %w; what was there is as it was, so mend that and export again",
		path, source.WithoutPath(err))
}
