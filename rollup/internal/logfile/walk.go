package logfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const stdinPath = "-"

// ErrEmptyFolder is the failure of a folder that was named and has nothing to read.
var ErrEmptyFolder = errors.New("the folder has no files (names that start with _ or . are skipped)")

// Walk lists the files that paths name: files, "-" for stdin, and everything under folders,
// in name order and without names that start with _ or a dot. A file reached twice is listed once.
func Walk(paths []string, stdin io.Reader) (files []File, failures []error) {
	w := walker{listed: map[identity]int{}, entered: map[identity]bool{}}
	for _, path := range paths {
		if path == stdinPath {
			w.list(File{Path: stdinPath, Stdin: stdin, Named: true}, stdinPath)
		} else {
			w.walkNamed(path)
		}
	}
	return w.files, w.failures
}

// identity tells files apart. The partition is part of it, as links may offer one file for two days.
type identity struct{ realPath, partitionName string }

type walker struct {
	files    []File
	failures []error
	listed   map[identity]int  // to the index in files
	entered  map[identity]bool // folders, to whether they hold anything
}

func (w *walker) walkNamed(name string) {
	path, err := filepath.Abs(name)
	if err != nil || name == "" {
		w.fail(fmt.Sprintf("%q", name), errors.Join(err, fs.ErrNotExist))
		return
	}
	info, realPath, err := resolve(path)
	switch {
	case err != nil:
		w.fail(name, err)
	case !info.IsDir():
		w.list(describe(path, info, true), realPath)
	case !w.walkFolder(path, realPath):
		w.fail(name, ErrEmptyFolder)
	}
}

// walkFolder reports whether it came upon any file or failure.
func (w *walker) walkFolder(folder, realFolder string) (found bool) {
	id := identity{realFolder, filepath.Base(partitionOf(folder))}
	if found, again := w.entered[id]; again {
		return found
	}
	w.entered[id] = false
	entries, err := os.ReadDir(folder)
	if err != nil {
		w.fail(folder, err)
		found = true
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
			continue
		}
		path, realPath := filepath.Join(folder, name), filepath.Join(realFolder, name)
		info, err := entry.Info()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, realPath, err = resolve(path)
		}
		switch {
		case err != nil:
			w.fail(path, err)
			found = true
		case info.IsDir():
			found = !contains(realPath, realFolder) && w.walkFolder(path, realPath) || found
		case info.Mode().IsRegular(): // a pipe that nobody named could block for ever
			w.list(describe(path, info, false), realPath)
			found = true
		}
	}
	w.entered[id] = found
	return found
}

func (w *walker) list(file File, realPath string) {
	id := identity{realPath, filepath.Base(file.Partition)}
	if i, again := w.listed[id]; again {
		w.files[i].Named = w.files[i].Named || file.Named
		return
	}
	w.listed[id], file.RealPath = len(w.files), realPath
	w.files = append(w.files, file)
}

func (w *walker) fail(path string, err error) {
	w.failures = append(w.failures, fmt.Errorf("%s: %w", path, withoutPath(err)))
}

// resolve follows symbolic links.
func resolve(path string) (info fs.FileInfo, realPath string, err error) {
	if info, err = os.Stat(path); err != nil {
		return nil, "", err
	}
	if realPath, err = filepath.EvalSymlinks(path); err != nil {
		realPath = path // a shell's /dev/fd/63 links to a pipe that has no path
	}
	return info, realPath, nil
}

// contains reports whether inner is the folder outer or lies under it.
func contains(outer, inner string) bool {
	rel, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rel)
}

func describe(path string, info fs.FileInfo, named bool) File {
	return File{Path: path, Size: info.Size(), ModTime: info.ModTime(), Named: named, Partition: partitionOf(filepath.Dir(path))}
}

// partitionOf returns the nearest ds= or dt= folder at or above folder.
func partitionOf(folder string) string {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		key, _, isPair := strings.Cut(filepath.Base(folder), "=")
		if isPair && (strings.EqualFold(key, "ds") || strings.EqualFold(key, "dt")) {
			return folder
		}
	}
	return ""
}

// withoutPath drops the path from a file system error, for messages that already name it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
