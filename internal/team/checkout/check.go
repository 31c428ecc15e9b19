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
	"teamctl/internal/words"
	"teamctl/worktree"
)

// UnwatchedLimit stands in for merge.timeout where nobody would see a check hang.
const UnwatchedLimit = time.Hour

// Checker runs one of the user's checks on commits, in the clone's warm worktrees.
type Checker struct {
	Command string
	Limit   time.Duration // on each run; zero for none
	// SetUpAt is a commit without the work that is checked. A worktree is set up
	// on it, unless that work changes what set-up goes by.
	SetUpAt  git.Hash
	Output   io.Writer    // gets the output as it comes; may be nil
	Progress func(string) // is told of the slow steps before a check; may be nil
}

// CheckFailure is a run that did not pass.
type CheckFailure struct {
	Reason     string // in teamctl's words alone, so it may go onto the bus
	Output     string // the end of it, which may hold secrets and must stay in the clone
	Unrunnable bool   // the shell found no such program, or could not start it
}

// Run checks a commit, unless its files have passed already, and returns nil if
// it passes. It tells started the ID of the check's process.
func (c *Checker) Run(ctx context.Context, s Site, commit git.Hash, started func(pid int)) (*CheckFailure, error) {
	if passed, err := c.HasPassed(ctx, s, commit); passed || err != nil {
		return nil, err
	}
	return c.Rerun(ctx, s, commit, started)
}

// HasPassed reports whether a commit's files have lately passed this check in this clone.
func (c *Checker) HasPassed(ctx context.Context, s Site, commit git.Hash) (bool, error) {
	fittings, err := fittingsOf(s)
	if err != nil {
		return false, err
	}
	pass, err := passOf(ctx, s.Here(), commit, c.Command, fittings)
	return err == nil && pass.stands(), err
}

// Rerun is Run whatever has passed before.
func (c *Checker) Rerun(ctx context.Context, s Site, commit git.Hash, started func(pid int)) (*CheckFailure, error) {
	fittings, err := fittingsOf(s)
	if err != nil {
		return nil, err
	}
	pass, err := passOf(ctx, s.Here(), commit, c.Command, fittings)
	if err != nil {
		return nil, err
	}
	slot, err := takeSlot(ctx, s, c.progress)
	if err != nil {
		return nil, err
	}
	defer slot.release()
	failure, err := c.prepare(ctx, s, slot, fittings, commit)
	if failure == nil && err == nil {
		failure, err = c.execute(ctx, s, slot, fittings, started)
	}
	if err == nil {
		pass.record(failure == nil)
	}
	return failure, err
}

func (c *Checker) progress(step string) {
	if c.Progress != nil {
		c.Progress(step)
	}
}

// prepare leaves the slot's worktree with the commit's files, what set-up has
// made, and nothing else.
func (c *Checker) prepare(ctx context.Context, s Site, slot *slot, f fittings, commit git.Hash) (*CheckFailure, error) {
	if slot.reuse(ctx, s.Here(), f, commit) {
		return nil, nil
	}
	setUpAt := c.SetUpAt
	if f.setup == "" || f.differ(ctx, s.Here(), setUpAt, commit) {
		setUpAt = commit
	}
	c.progress("setting up a worktree for checks")
	err := slot.setUp(ctx, s, f, setUpAt, c.Output)
	if failed, ok := errors.AsType[*worktree.CommandError](err); ok && setUpAt != c.SetUpAt {
		reason := fmt.Sprintf("set-up exited with status %d on its changes to what is installed", failed.ExitCode)
		return &CheckFailure{Reason: reason, Output: tidyOutput(s, slot.root, failed.Command, failed.Output)}, nil
	}
	if err != nil {
		slot.discard(ctx, s.Here())
		return nil, explainSetup(err)
	}
	if setUpAt != commit {
		_, err = worktree.Overwrite(ctx, slot.tree, commit, slot.made)
	}
	return nil, err
}

func (c *Checker) execute(ctx context.Context, s Site, slot *slot, f fittings, started func(pid int)) (*CheckFailure, error) {
	port, err := slot.port(s, f)
	if err != nil {
		return nil, err
	}
	limited, cancel := ctx, func() {}
	if c.Limit > 0 {
		limited, cancel = awake.WithTimeout(ctx, c.Limit)
	}
	defer cancel()
	output, err := worktree.WatchShell(limited, slot.root, c.Command, c.Output, started, port)
	if err == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	failure := &CheckFailure{Output: tidyOutput(s, slot.root, c.Command, output)}
	if exit, ok := errors.AsType[*worktree.CommandError](err); ok {
		failure.Reason = fmt.Sprintf("the check exited with status %d", exit.ExitCode)
		failure.Unrunnable = exit.ExitCode == 126 || exit.ExitCode == 127
		return failure, nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		failure.Reason = "the check timed out after " + words.Span(c.Limit) + " (merge.timeout)"
		return failure, nil
	}
	return nil, err
}

// tidyOutput readies output for an agent, who works in another folder and may
// quote what it reads. It hides the secrets that can be known, which are not all.
func tidyOutput(s Site, root, command, output string) string {
	output = safetext.WithoutCommand(output, command, os.Environ())
	home, _ := os.UserHomeDir() // without one there is none to hide
	for _, place := range [][2]string{{root, "."}, {s.Here().Root, "."}, {home, "~"}} {
		if dir := place[0]; dir != "" && filepath.Dir(dir) != dir {
			output = strings.NewReplacer(dir, place[1], filepath.ToSlash(dir), place[1]).Replace(output)
		}
	}
	return output
}
