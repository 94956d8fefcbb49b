// Package quietterm keeps bubbletea from querying the terminal while the program starts, which stalls every command
// for five seconds on a terminal that does not answer. It must import nothing but syscall: that is what has it
// initialised before package os, and so before bubbletea.
package quietterm

import "syscall"

var term, wasSet = syscall.Getenv("TERM")

func init() { _ = syscall.Setenv("TERM", "dumb") }

// Restore puts TERM back. It is the first thing that main does.
func Restore() {
	if wasSet {
		_ = syscall.Setenv("TERM", term)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}
