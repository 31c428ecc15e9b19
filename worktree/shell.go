package worktree

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/sys/proc"
	"teamctl/internal/words"
)

// CommandError is a shell command that ran and failed.
type CommandError struct {
	Command  string
	ExitCode int
	Output   string // the end of what it printed
}

func (e *CommandError) Error() string {
	return strings.TrimSpace(words.Sprintf("`%s` exited with status %d\n%s", e.Command, e.ExitCode, e.Output))
}

// RunShell runs a command from the user's own configuration with sh in dir,
// with no input and these extra KEY=value variables. Its output is copied to
// live, unless that is nil.
func RunShell(ctx context.Context, dir, command string, live io.Writer, env ...string) error {
	_, err := WatchShell(ctx, dir, command, live, func(int) {}, env...)
	return err
}

// WatchShell is RunShell for a caller that needs the ID of the process, and the
// end of its output however it ends.
func WatchShell(ctx context.Context, dir, command string, live io.Writer, started func(pid int), env ...string) (string, error) {
	var output tail
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout = dir, append(git.Environ(), env...), &output
	if live != nil {
		cmd.Stdout = io.MultiWriter(&output, live)
	}
	cmd.Stderr = cmd.Stdout
	err := proc.WatchAttached(cmd, started) // it may ask for a passphrase, or leave a server running
	text := strings.ToValidUTF8(string(output), "?")
	if ctx.Err() != nil {
		return text, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return text, &CommandError{Command: command, ExitCode: exit.ExitCode(), Output: text}
	}
	return text, err
}

// tail keeps the end of what is written to it, where a failure's cause usually is.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}
