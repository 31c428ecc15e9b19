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

func endTree(root int) (finish func(), err error) { return func() {}, KillGroup(root) }

// KillGroup kills a process and its descendants.
func KillGroup(leader int) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader)).Run()
}

// lives is asked only of a process that has been killed.
func lives(int) bool { return false }
