package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"teamctl/internal/sys/proc"
)

// ErrNeedsClient means that an agent cannot simply be run.
var ErrNeedsClient = errors.New("an agent that serves the Agent Client Protocol runs only as a spawned member")

// Serve runs the program of an agent that SpeaksACP until it exits or ctx ends.
// What it prints as errors goes to the log, and says why it failed.
func (a Agent) Serve(ctx context.Context, t Turn, in *os.File, out io.Writer) error {
	complained, errs := &tail{keep: longestTrace}, &Lines{To: cmp.Or(t.Log, io.Discard)}
	cmd := t.command(ctx, a.acpCommand(t))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, io.MultiWriter(complained, errs)
	err := proc.Watch(cmd, t.started)
	_ = errs.Flush() // a log that fails has failed the command already
	if err == nil {
		return nil
	}
	if setback := complaint(complained.String(), time.Now()); setback != nil && cmd.ProcessState.ExitCode() > 0 {
		return setback
	}
	if words := ending(complained.String()); words != "" {
		return fmt.Errorf("%w: %s", err, words)
	}
	return err
}

func (a Agent) acpCommand(t Turn) []string {
	args, _ := fill(a.ACP, "", "", t.Model)
	return args
}

// complaint finds a setback at the end of what a program printed as errors.
func complaint(text string, now time.Time) *Setback {
	return cmp.Or(Diagnose(ending(text), 0, now), Diagnose(ending(untraced(text)), 0, now))
}
