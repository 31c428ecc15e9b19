package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Program is git, run for someone else: with their environment, streams and language.
type Program struct {
	Path string
	Env  []string // of two entries for one variable, the later counts
}

// WithEnv returns a Program that also gets these KEY=value variables.
func (p Program) WithEnv(vars ...string) Program {
	p.Env = append(slices.Clip(p.Env), vars...)
	return p
}

// Become replaces this process with git. On Windows, which cannot, it is Run.
func (p Program) Become(args ...string) (status int, err error) {
	if runtime.GOOS == "windows" {
		return p.Run(args...)
	}
	env := (&exec.Cmd{Env: p.Env}).Environ() // with each variable once
	return 0, syscall.Exec(p.Path, append([]string{"git"}, args...), env)
}

// Run waits for git and returns its exit status. An interrupt is left to git, so
// that the caller can finish what must follow.
func (p Program) Run(args ...string) (status int, err error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	cmd := exec.Command(p.Path, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Env, os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	return 0, err
}

// Ask returns what git prints, or "" if it fails.
func (p Program) Ask(ctx context.Context, args ...string) string {
	cmd := exec.CommandContext(ctx, p.Path, args...)
	cmd.Env = p.Env
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(out), "\n")
}
