package merge

import (
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
	"teamctl/worktree"
)

// checker runs merge's check command, in one scratch worktree for the whole run
// so that what a build leaves in ignored folders speeds up the next.
type checker struct {
	scratch git.Checkout
	discard func()
	extras  []string // what set-up made and git does not ignore
	passed  git.Hash // the last commit that did
}

func (c *checker) used() bool { return c.discard != nil }

func (c *checker) close() {
	if c.used() {
		c.discard()
	}
}

// run returns a *worktree.CommandError if the check fails on commit.
func (c *checker) run(ctx context.Context, m *merger, commit git.Hash, step string) error {
	local, err := m.s.Local()
	if err != nil || local.Merge.Check == "" {
		return err
	}
	m.progressf("%s: running %s", step, local.Merge.Check)
	if !c.used() {
		// Set-up runs on the branch as it is, so that its failure is never a task's.
		if c.scratch, c.discard, err = worktree.Scratch(ctx, m.s.Here(), m.tip); err != nil {
			return err
		}
		if err := checkout.Furnish(ctx, m.s, c.scratch, "", m.opts.Output); err != nil {
			return err
		}
		if c.extras, err = c.scratch.Repo().Extras(ctx); err != nil {
			return err
		}
	}
	if err := c.scratch.Repo().Overwrite(ctx, commit, c.extras...); err != nil {
		return err
	}
	if err = worktree.RunShell(ctx, c.scratch.Root, local.Merge.Check, m.opts.Output); err == nil {
		c.passed = commit
	}
	return err
}
