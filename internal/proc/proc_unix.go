//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

func ownGroup(cmd *exec.Cmd) { attributes(cmd).Setpgid = true }

// Detach makes cmd outlive this process and its terminal.
func Detach(cmd *exec.Cmd) { attributes(cmd).Setsid = true }

// End asks one process to end.
func End(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) }

// KillGroup kills a process that leads a group, and the rest of that group.
func KillGroup(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }

func lives(pid int) bool { return syscall.Kill(pid, 0) == nil }
