//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
)

// A process that is killed cannot end what it started, so each command has a
// reaper: a shell that waits on a pipe which only this process writes to. If the
// pipe closes, the shell runs this program again with reapArgument.
const reapArgument = "--end-orphans"

// Any program that uses this package can be a reaper, a test's binary too.
func init() {
	if len(os.Args) != 4 || os.Args[1] != reapArgument {
		return
	}
	mark, markErr := strconv.ParseUint(os.Args[2], 16, 64)
	group, groupErr := strconv.Atoi(os.Args[3])
	if markErr != nil || groupErr != nil {
		os.Exit(2)
	}
	(&family{mark: Mark(mark), group: group}).end()
	os.Exit(0)
}

// postReaper does its best: without a reaper the command runs all the same.
func postReaper(f *family) (dismiss func()) {
	self, err := os.Executable()
	if err != nil {
		return func() {}
	}
	const script = `read -r _; exec "$PROGRAM" "$@"`
	cmd := exec.Command("/bin/sh", "-c", script, "reaper", reapArgument, f.mark.String(), strconv.Itoa(f.group))
	cmd.Dir, cmd.Env = "/", []string{"PROGRAM=" + self, "PATH=" + os.Getenv("PATH")}
	Detach(cmd)
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // this closes the pipe
	}
}
