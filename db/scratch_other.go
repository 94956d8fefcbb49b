//go:build !linux

package db

import "os"

func unnamedScratch(name string) (*os.File, error) { return namedScratch(name) }

func link(*os.File, string) error { return nil }
