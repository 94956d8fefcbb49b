package db

import "syscall"

// unmapPages takes the file's pages out of the process's memory. They stay cached, and come back when touched.
func (s *session) unmapPages() {
	// Only memory depends on it, so a failure is no error.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, s.base, uintptr(s.pages.size), syscall.MADV_DONTNEED)
}
