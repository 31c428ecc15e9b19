package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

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
// live, unless that is nil. What it starts ends with it.
func RunShell(ctx context.Context, dir, command string, live io.Writer, env ...string) error {
	_, err := WatchShell(ctx, dir, command, live, func(int) {}, env...)
	return err
}

// WatchShell is RunShell for a caller that needs the ID of the process, and the
// end of its output however it ends.
func WatchShell(ctx context.Context, dir, command string, live io.Writer, started func(pid int), env ...string) (string, error) {
	output := &tail{live: live}
	cmd := shell(ctx, dir, command, output, env)
	err := proc.WatchAttached(cmd, started) // it may ask for a passphrase
	return output.String(), shellError(ctx, command, output, err)
}

// RunSetup is RunShell for the command that sets a working tree up. What it
// starts, such as a database, lives until the working tree is removed or set up again.
func RunSetup(ctx context.Context, c git.Checkout, command string, live io.Writer, env ...string) error {
	endServers(c.Root)
	// A server would die of writing to a pipe once this process has gone.
	log, err := os.OpenFile(filepath.Join(c.GitDir, "teamctl-setup.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	written, err := os.Open(log.Name())
	if err != nil {
		return err
	}
	defer written.Close()

	ended := make(chan error)
	go func() { ended <- proc.Keep(shell(ctx, c.Root, command, log, env), serversOf(c.Root)) }()
	output := &tail{live: live}
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(100 * time.Millisecond):
		}
		_, _ = io.Copy(output, written) // the command's fate does not depend on being watched
	}
	return shellError(ctx, command, output, err)
}

func serversOf(root string) proc.Mark { return proc.MarkOf(git.RealPath(root)) }

// endServers ends what RunSetup has left running for a working tree.
func endServers(root string) { proc.EndKept(serversOf(root)) }

func shell(ctx context.Context, dir, command string, output io.Writer, env []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env = dir, append(git.Environ(), env...)
	cmd.Stdout, cmd.Stderr = output, output
	return cmd
}

func shellError(ctx context.Context, command string, output *tail, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &CommandError{Command: command, ExitCode: exit.ExitCode(), Output: output.String()}
	}
	return err
}

// tail keeps the end of what is written to it, where a failure's cause usually is.
type tail struct {
	live io.Writer // gets all of it; may be nil
	end  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	t.end = append(t.end, p...)
	t.end = t.end[max(0, len(t.end)-kept):]
	if t.live != nil {
		return t.live.Write(p)
	}
	return len(p), nil
}

func (t *tail) String() string { return strings.ToValidUTF8(string(t.end), "?") }
