//go:build unix

package db

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a file the owner of the one that it replaces, so that a compact by root does not lock cron out.
// Other users may only keep the group.
func keepOwner(path string, replaced fs.FileInfo) error {
	owner, ok := replaced.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	err := os.Chown(path, int(owner.Uid), int(owner.Gid))
	if errors.Is(err, fs.ErrPermission) {
		_ = os.Chown(path, -1, int(owner.Gid))
		return nil
	}
	return err
}
