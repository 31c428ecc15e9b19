// Package proc starts and ends whole process trees, which each system does in
// its own way. It knows nothing of what the processes are for.
package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a process may take to clean up after it was asked to end.
const grace = 3 * time.Second

// Run is WatchAttached in a process group of its own. Whatever is left of that
// group when the command exits is killed.
func Run(cmd *exec.Cmd) error { return Watch(cmd, func(int) {}) }

// Watch is Run for a caller that needs the ID of the process.
func Watch(cmd *exec.Cmd, started func(pid int)) error {
	ownGroup(cmd)
	killRest := func() {}
	defer func() { killRest() }()
	return WatchAttached(cmd, func(pid int) {
		killRest = adoptGroup(pid)
		started(pid)
	})
}

// WatchAttached runs cmd, which must come from exec.CommandContext, where it can
// use this process's terminal. Cancelling asks it and its descendants to end,
// and kills those that are still there a moment later.
func WatchAttached(cmd *exec.Cmd, started func(pid int)) error {
	Locate(cmd)
	endWithParent(cmd)
	finish := func() {}
	cmd.Cancel = func() (err error) {
		finish, err = endTree(cmd.Process.Pid)
		return err
	}
	cmd.WaitDelay = grace
	if err := cmd.Start(); err != nil {
		return err
	}
	started(cmd.Process.Pid)
	err := cmd.Wait()
	finish()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // it succeeded, and left a child that holds its output open
	}
	return err
}

// EndOrphan ends a process whose parent has died, with its descendants and the
// group that it may lead. They get a moment to clean up.
func EndOrphan(pid int) {
	finish, _ := endTree(pid) // it may be gone already
	for deadline := time.Now().Add(grace); lives(pid) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	finish()
	if p, err := os.FindProcess(pid); err == nil {
		_, _ = p.Kill(), p.Release()
	}
	_ = KillGroup(pid)
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
