package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"teamctl/internal/sys/proc"
)

// detach gives git no console for SSH to prompt on.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	// The git on PATH is a wrapper around the real one, which in turn starts SSH.
	cmd.Cancel = func() error { return proc.KillGroup(cmd.Process.Pid) }
}
