package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/clone"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// UnwatchedLimit stands in for merge.timeout where nobody would see a check hang.
const UnwatchedLimit = time.Hour

// Checker runs one of the user's checks on commits. It keeps one scratch
// worktree, so that what a build leaves in ignored folders speeds up the next.
type Checker struct {
	Command string
	Limit   time.Duration // on each run; zero for none
	SetUpAt git.Hash      // the commit on which the worktree is furnished
	Output  io.Writer     // gets the output as it comes; may be nil

	scratch git.Checkout
	discard func()
	extras  []string // what set-up made and git does not ignore
}

// CheckFailure is a run that did not pass. It has neither the command, which
// may hold a token, nor this machine's paths, and so may go onto the bus.
type CheckFailure struct {
	Reason     string
	Output     string // the end of it
	Unrunnable bool   // the shell found no such program, or could not start it
}

// Run checks a commit, and returns nil if it passes. It tells started the ID of
// the check's process.
func (c *Checker) Run(ctx context.Context, s Site, commit git.Hash, started func(pid int)) (*CheckFailure, error) {
	if err := c.prepare(ctx, s, commit); err != nil {
		return nil, err
	}
	port, err := clone.PortEnv(s.Here(), s.Team(), s.Me())
	if err != nil {
		return nil, err
	}
	limited, cancel := ctx, func() {}
	if c.Limit > 0 {
		limited, cancel = awake.WithTimeout(ctx, c.Limit)
	}
	defer cancel()
	output, err := worktree.WatchShell(limited, c.scratch.Root, c.Command, c.Output, started, port)
	if err == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	failure := &CheckFailure{Output: c.forOthers(s, output)}
	if exit, ok := errors.AsType[*worktree.CommandError](err); ok {
		failure.Reason, failure.Unrunnable = fmt.Sprintf("the check exited with status %d", exit.ExitCode), exit.ExitCode == 126 || exit.ExitCode == 127
		return failure, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		failure.Reason = "the check timed out after " + words.Span(c.Limit) + " (merge.timeout)"
		return failure, nil
	}
	return nil, err
}

func (c *Checker) prepare(ctx context.Context, s Site, commit git.Hash) (err error) {
	if c.discard == nil {
		if c.scratch, c.discard, err = worktree.Scratch(ctx, s.Here(), c.SetUpAt); err != nil {
			return err
		}
		if err := Furnish(ctx, s, c.scratch, "", c.Output); err != nil {
			return err
		}
		if c.extras, err = c.scratch.Repo().Extras(ctx); err != nil {
			return err
		}
	}
	return c.scratch.Repo().Overwrite(ctx, commit, c.extras...)
}

func (c *Checker) forOthers(s Site, output string) string {
	output = safetext.WithoutCommand(output, c.Command, os.Environ())
	home, _ := os.UserHomeDir() // without one there is none to hide
	for _, place := range [][2]string{{c.scratch.Root, "."}, {s.Here().Root, "."}, {home, "~"}} {
		if dir := place[0]; dir != "" && filepath.Dir(dir) != dir {
			output = strings.NewReplacer(dir, place[1], filepath.ToSlash(dir), place[1]).Replace(output)
		}
	}
	return output
}

// Close discards the scratch worktree, if a run has made one.
func (c *Checker) Close() {
	if c.discard != nil {
		c.discard()
	}
}
