package git

import (
	"context"
	"errors"
	"slices"
)

// Switch checks out a branch, carrying uncommitted changes along, and fails if
// that would overwrite any, or an ignored file. With a start it first makes the
// branch there. It runs no hook.
func (r Repo) Switch(ctx context.Context, branch Branch, start Hash) error {
	args := []string{"switch", "--quiet", "--no-overwrite-ignore", "--no-guess", string(branch)}
	if start != "" {
		args = []string{"switch", "--quiet", "--no-overwrite-ignore", "--no-track", "--create", string(branch), string(start)}
	}
	return r.WithoutHooks().do(ctx, args...)
}

// DeleteBranches deletes branches with their configuration, merged or not, except
// one that is checked out anywhere. It runs no hook.
func (r Repo) DeleteBranches(ctx context.Context, branches []Branch) (err error) {
	for some := range slices.Chunk(branches, 200) { // a command line has a limit
		args := []string{"branch", "--quiet", "--delete", "--force", "--"}
		for _, branch := range some {
			args = append(args, string(branch))
		}
		err = errors.Join(err, r.WithoutHooks().do(ctx, args...))
	}
	return err
}

// Attach moves a branch from old up to the detached HEAD, and checks it out. No file changes, and no hook runs.
func (r Repo) Attach(ctx context.Context, branch Branch, old, head Hash) error {
	if err := r.MoveRef(ctx, branch.Ref(), head, old); err != nil {
		return err
	}
	return r.Switch(ctx, branch, "")
}
