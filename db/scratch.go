package db

import (
	"crypto/rand"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// A new or compacted store is written to a scratch file and then renamed. The scratch file has a random name,
// so that no file of anyone else's is ever taken for one.
const (
	scratchInfix = ".scratch-"
	scratchBytes = 12
)

// newScratch makes an empty file beside path.
func newScratch(path string) (string, error) {
	var random [scratchBytes]byte
	_, _ = rand.Read(random[:]) // it never fails
	name := path + scratchInfix + hex.EncodeToString(random[:])
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, storeMode)
	if err != nil {
		return "", err
	}
	return name, file.Close()
}

// removeScratches deletes the scratch files that killed jobs left beside path.
func removeScratches(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)+scratchInfix)
		if random, err := hex.DecodeString(suffix); ours && err == nil && len(random) == scratchBytes {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

// publish has fill write a scratch file, and then gives that the name path, unless stillWanted objects.
// A kill therefore never leaves half of a store.
func (s *Store) publish(path string, fill func(scratch string) error, stillWanted func() error) error {
	scratch, err := newScratch(path)
	if err != nil {
		return err
	}
	steps := []func() error{func() error { return fill(scratch) }, s.failpoint, stillWanted, func() error { return os.Rename(scratch, path) }}
	for _, step := range steps {
		if err := step(); err != nil {
			_ = os.Remove(scratch)
			return err
		}
	}
	// Not every system can sync a folder; there the rename is as durable as it gets.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return s.failpoint()
}
