// Package git is the only code that runs the git program or parses its
// output. Each call is a typed function, a file per topic. It knows nothing of
// teams, messages or tasks.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teamctl/internal/sys/fault"
	"teamctl/internal/sys/proc"
)

// Repo runs git in one directory: a checkout, or a git directory.
type Repo struct {
	dir      string
	checkout Checkout // the one that git finds there, if that is known
	env      []string
	hookless bool
	detached bool // its commands get a session of their own

	supervised bool     // what its commands start ends with them
	lock       *os.File // its commands hold this open while they run
}

// At returns the repository that git finds from dir.
func At(dir string) Repo { return Repo{dir: dir} }

// Dir is the directory that git runs in.
func (r Repo) Dir() string { return r.dir }

// WithEnv returns a Repo whose commands also get these KEY=value variables.
func (r Repo) WithEnv(vars ...string) Repo {
	r.env = append(slices.Clip(r.env), vars...)
	return r
}

// Error is a git command that ran and failed, with git's own words.
type Error struct {
	Args     []string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s exited with status %d", e.subcommand(), e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.subcommand(), e.Stderr)
}

func (e *Error) subcommand() string {
	args := e.Args
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// exited reports whether err is a git command that ended with code.
func exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Environ is this process's environment without the variables by which git
// points a hook at one repository and index. Left in, they would redirect a
// command meant for another checkout.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE":
			return true
		case "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL":
			return value == "" // as some launchers pass on what is unset; git would not fall back on user.name
		}
		return false
	})
}

// untranslated points git at no folder of translations, whereupon it takes no
// language from the locale, for its own messages or the system's. The locale
// itself reaches the user's hooks, filters and merge drivers as it is.
const untranslated = "GIT_TEXTDOMAINDIR=" + os.DevNull

// command prepares git without starting it.
func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	if r.hookless {
		args = append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.dir
	cmd.Env = append(append(Environ(), untranslated, "GIT_OPTIONAL_LOCKS=0"), r.env...)
	if unattended.Load() {
		cmd.Env = slices.Concat(cmd.Env, noPrompts(), noAskpass())
	}
	// An interrupt lets git remove its lock files; the kill follows after WaitDelay.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	if r.detached {
		detach(cmd)
	}
	return cmd
}

// output runs git with stdin and returns what it printed, also when it failed.
func (r Repo) output(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	if err := fault.Step("git " + strings.Join(args, " ")); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if stdin == nil && r.lock != nil {
		cmd.Stdin = r.lock // as input it passes to no filter or daemon
	}
	run := cmd.Run
	if r.supervised {
		run = func() error { return proc.WatchAttached(cmd, func(int) {}) }
	}
	err := run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.Bytes(), nil
	}
	if cmd.ProcessState != nil && !cmd.ProcessState.Exited() && ctx.Done() != nil {
		// Ctrl-C reaches git too, and may end it before this process has heard.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	if ctx.Err() != nil {
		return stdout.Bytes(), ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return stdout.Bytes(), &Error{Args: args, ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return nil, fmt.Errorf("running git: %w", err)
}

// run runs git and returns its output without the final newline.
func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := r.output(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// do runs git for its effect.
func (r Repo) do(ctx context.Context, args ...string) error {
	_, err := r.output(ctx, nil, args...)
	return err
}

// test runs a git command that answers no by exiting 1.
func (r Repo) test(ctx context.Context, args ...string) (bool, error) {
	err := r.do(ctx, args...)
	if exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// split cuts git's output at sep, dropping empty items.
func split(out string, sep rune) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == sep })
}

// WithoutHooks returns a Repo whose commands run no git hook.
func (r Repo) WithoutHooks() Repo {
	r.hookless = true
	return r
}

// Uninterrupted returns a Repo whose commands the terminal's signals do not reach.
// They keep a locked file open, unless it is nil, also after this process has died.
func (r Repo) Uninterrupted(lock *os.File) Repo {
	r.detached, r.lock = true, lock
	return r
}

// WasKilled reports whether err is a git command that a signal ended.
func WasKilled(err error) bool { return exited(err, -1) }

// WithIndex returns a Repo that uses another index file.
func (r Repo) WithIndex(file string) Repo { return r.WithEnv("GIT_INDEX_FILE=" + file).WithoutHooks() }

// Says reports whether err is a failed git command whose message holds any of
// the phrases. They are never translated.
func Says(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && containsAny(failure.Stderr, phrases...)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
