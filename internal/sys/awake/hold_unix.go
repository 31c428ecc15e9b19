//go:build unix

package awake

import (
	"os/exec"
	"runtime"
	"syscall"
)

// Hold keeps the machine from falling asleep until release is called or this
// process dies. Where the system does not offer that, or refuses, it does nothing.
func Hold(why string) (release func()) {
	// Each holds off sleep for as long as cat runs, which is until its input closes. The screen still locks.
	cmd := exec.Command("systemd-inhibit", "--what=sleep", "--who=teamctl", "--why="+why, "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that it has no terminal to ask for a password at
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	go func() { _ = cmd.Wait() }()
	return func() { _ = input.Close() }
}
