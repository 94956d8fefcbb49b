//go:build !unix

package observe

import "os/exec"

// inOwnGroup does nothing where there are no process groups, so a cancellation kills only the program itself.
func inOwnGroup(*exec.Cmd) (stopRest func()) { return func() {} }
