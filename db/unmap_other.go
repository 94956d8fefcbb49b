//go:build !linux

package db

func (s *session) unmapPages() {}
