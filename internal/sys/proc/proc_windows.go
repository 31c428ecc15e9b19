package proc

import (
	"os/exec"
	"strconv"

	"golang.org/x/sys/windows"
)

func ownGroup(cmd *exec.Cmd) { attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP }

// Detach makes cmd outlive this process and its terminal.
func Detach(cmd *exec.Cmd) {
	Locate(cmd)
	attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW | breakaway()
}

// End ends a process. Windows has no way to ask first.
func End(pid int) error { return KillGroup(pid) }

// start puts the command in a job, unless what it starts is to be kept.
func (f *family) start(cmd *exec.Cmd) (release func(), err error) {
	if err := cmd.Start(); err != nil || f.kept {
		return func() {}, err
	}
	return adoptGroup(cmd.Process.Pid), nil
}

func (*family) askToEnd(root int) error { return KillGroup(root) }

// end leaves it to the job.
func (*family) end() {}

// KillGroup kills a process and its descendants.
func KillGroup(leader int) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run()
}
