package worktree

import (
	"context"

	"teamctl/internal/git"
)

// Switch checks out a branch in c, and with create first makes it at tip, where
// it must otherwise be. Uncommitted changes come along; if one is in the way
// nothing changes, and the error is a *ConflictError. It runs no hook.
func Switch(ctx context.Context, c git.Checkout, branch git.Branch, tip git.Hash, create bool) error {
	var start git.Hash
	if create {
		start = tip
	}
	// Interrupted, git would leave the files half way between the two commits.
	ctx = context.WithoutCancel(ctx)
	return move(ctx, c, "HEAD", tip, func(repo git.Repo) error { return repo.Switch(ctx, branch, start) })
}
