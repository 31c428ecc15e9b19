package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/git"
)

// Revert returns one commit on top of tip that takes back the changes, which tip
// must contain, oldest first. It moves no ref and touches no working tree.
func Revert(ctx context.Context, c git.Checkout, tip git.Hash, changes []Change, message string, opts TakeOptions) (git.Hash, error) {
	repo, undone := c.Repo(), tip
	for _, run := range slices.Backward(runs(changes)) {
		before, err := repo.TreeOf(ctx, run[0].Parents[0])
		if err != nil {
			return "", err
		}
		inverse, err := repo.CommitTree(ctx, git.NewCommit{Tree: before, Parents: []git.Hash{run[len(run)-1].Commit}, Message: message})
		if err != nil {
			return "", err
		}
		if undone, err = Combine(ctx, c, undone, []git.Hash{inverse}, opts.ForTrial()); err != nil {
			return "", err
		}
	}
	tree, err := repo.TreeOf(ctx, undone)
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parents: []git.Hash{tip}, Author: opts.Author, Message: message, Shared: true})
}

// runs groups the changes that are no merges into unbroken lines, each of which
// can be taken back in one step.
func runs(changes []Change) (lines [][]Change) {
	var last git.Hash
	for _, change := range changes {
		if len(change.Parents) != 1 {
			continue
		}
		if change.Parents[0] != last {
			lines = append(lines, nil)
		}
		lines[len(lines)-1], last = append(lines[len(lines)-1], change), change.Commit
	}
	return lines
}

// Park takes the changes, which must end at the tip of c's branch, off that
// branch and keeps them under ref. What they merged in stays. It changes
// nothing if an uncommitted file is in the way.
func Park(ctx context.Context, c git.Checkout, changes []Change, ref git.Ref, opts TakeOptions) error {
	repo, tip := c.Repo(), changes[len(changes)-1].Commit
	below := Below(changes)
	if len(below) == 0 {
		return git.ErrUnrelated
	}
	rest, err := Combine(ctx, c, below[0], below[1:], opts)
	if err != nil {
		return err
	}
	if err := repo.SetRef(ctx, ref, tip); err != nil {
		return err
	}
	if err := Reset(ctx, c, tip, rest); err != nil {
		_ = repo.DeleteRef(context.WithoutCancel(ctx), ref, tip) // the branch still has them
		return err
	}
	return nil
}

// Reset moves the branch checked out in c from one commit to any other. It keeps
// uncommitted changes, and changes nothing if one is in the way.
func Reset(ctx context.Context, c git.Checkout, from, to git.Hash) error {
	if err := spareIgnored(ctx, c, from, to); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	return move(ctx, c, from, to, func(repo git.Repo) error { return repo.Rewind(ctx, from, to) })
}

// spareIgnored refuses a move of c that would write over an ignored file, which
// Rewind does without a word.
func spareIgnored(ctx context.Context, c git.Checkout, from, to git.Hash) error {
	incoming, err := c.Repo().ChangedPaths(ctx, from, to)
	if err != nil {
		return err
	}
	ignored, err := c.Repo().Ignored(ctx)
	// A path that is free does no harm to the ignored folder around it.
	incoming = slices.DeleteFunc(incoming, func(path string) bool {
		_, err := os.Lstat(filepath.Join(c.Root, path))
		return errors.Is(err, fs.ErrNotExist)
	})
	if blocked := meeting(ignored, incoming); len(blocked) > 0 {
		return &ConflictError{Paths: blocked, Commit: to, Uncommitted: true}
	}
	return err
}
