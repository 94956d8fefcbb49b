package db

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A new store or a copy is written to a scratch file and then renamed, so a kill never leaves half of a store.
// The scratch file has a random name, so that no file of anyone else's is ever taken for one.
const scratchInfix = ".scratch-"

// scratchName matches a scratch file, and also a pointer: a file beside the store that holds a scratch file's path.
var scratchName = regexp.MustCompile(`^(.*)(\.scratch-[0-9a-f]{24})(\.path)?$`)

func namedScratch(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, storeMode)
	if err != nil {
		return nil, err
	}
	return file, file.Close()
}

// publish has fill write a scratch file, and then gives that the name path, unless stillWanted objects.
func (s *Store) publish(path string, fill func(scratch string) error, stillWanted func() error) error {
	var random [12]byte
	_, _ = rand.Read(random[:]) // it never fails
	suffix, create := fmt.Sprintf("%s%x", scratchInfix, random), namedScratch
	name := path + suffix
	// What a kill leaves holds user ids, so the file gets a name only if that can be found again.
	if pointer := s.realPath() + suffix + ".path"; path != s.realPath() {
		if whole, err := filepath.Abs(name); err != nil || os.WriteFile(pointer, []byte(whole), storeMode) != nil {
			create = unnamedScratch
		}
		defer func() { _ = os.Remove(pointer) }()
	}
	file, err := create(name)
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(name) }()
	err = fill(file.Name())
	rename := func() error { return os.Rename(name, path) }
	for _, step := range []func() error{s.failpoint, stillWanted, func() error { return link(file, name) }, rename} {
		if err == nil {
			err = step()
		}
	}
	if err != nil {
		return err
	}
	// Not every system can sync a folder; there the rename is as durable as it gets.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return s.failpoint()
}

// RemoveScratches deletes every unfinished copy that could hold the store's bytes: those in its folder, and those of
// its backups in any other. A backup that is still running then fails.
func (w *Writer) RemoveScratches() error { return w.store.removeScratches(true) }

// removeScratches deletes what killed jobs left. Backups take no lock, so theirs may be in use, and go only if asked.
func (s *Store) removeScratches(ofBackups bool) (err error) {
	folder, store := filepath.Split(s.realPath())
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		parts := scratchName.FindStringSubmatch(entry.Name())
		if parts == nil {
			continue
		}
		switch isOwn, isPointer := parts[1] == store, parts[3] != ""; {
		case !isPointer && (isOwn || ofBackups):
			_ = os.Remove(folder + entry.Name())
		case isPointer && isOwn && ofBackups:
			err = errors.Join(err, removeThrough(folder+entry.Name(), parts[2]))
		}
	}
	return err
}

// removeThrough deletes a pointer and its scratch file, whose name must have the same random suffix.
func removeThrough(pointer, suffix string) error {
	scratch, err := os.ReadFile(pointer)
	if strings.HasSuffix(string(scratch), suffix) {
		err = os.Remove(string(scratch))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("a killed backup left a copy of the store (%v); delete the file named in %s", err, pointer)
	}
	_ = os.Remove(pointer)
	return nil
}
