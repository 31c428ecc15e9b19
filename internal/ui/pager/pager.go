// Package pager shows long text through the program that git would use. It knows
// nothing of what the text is.
package pager

import (
	"bytes"
	"os"
	"os/exec"
	"os/signal"

	"teamctl/internal/sys/proc"
)

// Show runs a pager on text, through the shell and with git's defaults for less
// and lv, and returns once the reader has left it. Ctrl-C is the pager's meanwhile.
func Show(command string, text []byte, stdout, stderr *os.File) error {
	signal.Ignore(os.Interrupt)
	cmd := exec.Command("sh", "-c", command)
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // the last value of a name counts
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(text), stdout, stderr
	proc.Locate(cmd)
	return cmd.Run()
}
