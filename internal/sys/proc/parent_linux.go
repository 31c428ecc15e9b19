package proc

import (
	"os/exec"
	"syscall"
)

// endWithParent keeps a command from running on unwatched after kill -9.
func endWithParent(cmd *exec.Cmd) { attributes(cmd).Pdeathsig = syscall.SIGTERM }
