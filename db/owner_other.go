//go:build !unix

package db

import "io/fs"

func keepOwner(string, fs.FileInfo) error { return nil }
