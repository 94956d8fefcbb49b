package db

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// unnamedScratch makes a file that goes when its process does, unless it is linked. Not every file system can.
func unnamedScratch(name string) (*os.File, error) {
	fd, err := unix.Open(filepath.Dir(name), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, storeMode)
	if err != nil {
		return namedScratch(name)
	}
	file := os.NewFile(uintptr(fd), fmt.Sprint("/proc/self/fd/", fd))
	if _, err := os.Stat(file.Name()); err != nil {
		_ = file.Close()
		return namedScratch(name)
	}
	return file, nil
}

// link gives a scratch file its name, if it lacks that.
func link(file *os.File, name string) error {
	if file.Name() == name {
		return nil
	}
	return unix.Linkat(unix.AT_FDCWD, file.Name(), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}
