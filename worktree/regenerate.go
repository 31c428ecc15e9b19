package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
)

// regenerate settles a merge whose conflicts are all in shared files, by running
// the configured command in a scratch working tree, and returns the new tree.
//
// Generators choke on conflict markers, so each file starts as one side has it.
// A file that the command leaves alone from both sides is not one that it
// generates, and choosing a side would drop the other's change: that stays a
// conflict.
func regenerate(ctx context.Context, c git.Checkout, merge git.NewCommit, conflicts []string, opts TakeOptions) (git.Hash, error) {
	conflict := &ConflictError{Paths: conflicts, Commit: merge.Parents[1]}
	unshared := func(path string) bool { return !opts.Shared(path) }
	if opts.Regenerate == "" || opts.Shared == nil || slices.ContainsFunc(conflicts, unshared) {
		return "", conflict
	}
	marked, err := c.Repo().CommitTree(ctx, merge)
	if err != nil {
		return "", err
	}
	scratch, discard, err := Scratch(ctx, c, marked)
	if err != nil {
		return "", err
	}
	defer discard()
	repo := scratch.Repo().WithoutHooks()
	for _, side := range merge.Parents {
		if err := repo.Restore(ctx, side, conflict.Paths); err != nil {
			return "", err
		}
		if err := RunShell(ctx, scratch.Root, opts.Regenerate, nil); err != nil {
			if failure, ok := errors.AsType[*CommandError](err); ok {
				conflict.Output = strings.TrimSpace(fmt.Sprintf("the command that regenerates them exited with status %d\n%s",
					failure.ExitCode, safetext.WithoutCommand(failure.Output, failure.Command, os.Environ())))
				return "", conflict
			}
			return "", err
		}
		status, _, err := ownStatus(ctx, scratch)
		if err != nil {
			return "", err
		}
		written := slices.DeleteFunc(slices.Concat(status.Changed, status.Untracked, conflicts), unshared)
		tree, err := repo.WriteTree(ctx, written)
		if err != nil {
			return "", err
		}
		rebuilt, err := repo.ChangedPaths(ctx, side, tree)
		if err != nil {
			return "", err
		}
		conflict.Paths = slices.DeleteFunc(slices.Clone(conflict.Paths), func(path string) bool { return slices.Contains(rebuilt, path) })
		if len(conflict.Paths) == 0 {
			return tree, nil
		}
	}
	conflict.Output = "the command that regenerates shared files does not rebuild " + someOf(conflict.Paths)
	return "", conflict
}
