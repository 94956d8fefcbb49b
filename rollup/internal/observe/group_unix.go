//go:build unix

package observe

import (
	"os/exec"
	"syscall"
)

// inOwnGroup has a cancellation ask the program and all of its children to stop.
// It returns what kills any that have not.
func inOwnGroup(cmd *exec.Cmd) (stopRest func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}
}
