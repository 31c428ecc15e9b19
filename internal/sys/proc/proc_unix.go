//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// Locate does nothing here. On Windows it finds sh, and what is behind a batch file.
func Locate(*exec.Cmd) {}

func ownGroup(cmd *exec.Cmd) { attributes(cmd).Setpgid = true }

// Detach makes cmd outlive this process, its terminal and its owner. Call it after setting cmd.Env.
func Detach(cmd *exec.Cmd) {
	Disown(cmd)
	attributes(cmd).Setsid = true
}

// End asks one process to end.
func End(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) }

// KillGroup kills a process that leads a group, and the rest of that group.
func KillGroup(leader int) error { return syscall.Kill(-leader, syscall.SIGKILL) }
