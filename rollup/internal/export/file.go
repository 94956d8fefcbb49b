package export

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"rolltop/rollup/internal/fault"
	"rolltop/rollup/internal/source"
)

// replaceFile makes path hold what write gives, whole or not at all, and leaves it untouched if it holds that already.
// The draft lies in a folder on the same disk, under a name that query engines pass over.
func replaceFile(path, draftFolder string, write func(io.Writer) error) (changed bool, err error) {
	prefix := "." + filepath.Base(path) + ".rolltop-"
	removeDrafts(draftFolder, prefix)
	draft, err := os.OpenFile(filepath.Join(draftFolder, prefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return false, cannotWrite(path, err)
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }()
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
	return true, cannotWrite(path, os.Rename(draft.Name(), path))
}

// removeDrafts clears away what a killed export left.
func removeDrafts(folder, prefix string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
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
	return fault.Errorf(err, "cannot write %s: %w; what was there is as it was, so mend that and export again", path, source.WithoutPath(err))
}
