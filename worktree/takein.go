package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// TakeOptions governs the merges of TakeIn and Combine.
type TakeOptions struct {
	Author     string                 // named in merge commits
	ByUser     bool                   // the user is named instead, if git knows one
	Into       git.Branch             // named in their default message; HEAD if empty
	Messages   map[git.Hash]string    // the message for merging a commit, where the default will not do
	Shared     func(path string) bool // the files that Regenerate may rebuild; nil for none
	Regenerate string                 // a shell command, from local configuration, that rebuilds shared files
	Trial      bool                   // the merges will be on no branch, and so are not signed
}

// ForTrial returns the options for merges of which only the files are wanted.
func (opts TakeOptions) ForTrial() TakeOptions {
	opts.Trial = true
	return opts
}

// ConflictError means that commits cannot come in without a person's decision.
// Nothing has changed.
type ConflictError struct {
	Paths       []string
	Commit      git.Hash // the commit that would not merge
	Uncommitted bool     // the conflict is with files in the working tree, not with commits
	Output      string   // why regenerating failed, if it was tried
}

func (e *ConflictError) Error() string {
	if e.Uncommitted {
		return "uncommitted files would be overwritten: " + someOf(e.Paths)
	}
	return "conflict in " + someOf(e.Paths)
}

// TakeIn merges commits into the branch checked out in c, all or none, and
// returns those that it lacked. Uncommitted changes to other files stay as they
// are. It runs no hook, and at most one process when there is nothing to do.
func TakeIn(ctx context.Context, c git.Checkout, commits []git.Hash, opts TakeOptions) (merged []git.Hash, err error) {
	repo := c.Repo()
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || !slices.ContainsFunc(commits, func(commit git.Hash) bool { return commit != head }) {
		return nil, err
	}
	missing, err := repo.Beyond(ctx, commits, "HEAD")
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	if operation, err := c.Operation(ctx); err != nil {
		return nil, err
	} else if operation != "" {
		return nil, &UnsavedError{Path: c.Root, Work: Work{Operation: operation}}
	}
	if branch, err := repo.CurrentBranch(ctx); err != nil {
		return nil, err
	} else if branch == "" {
		return nil, fmt.Errorf("%s is on no branch; `git switch` back to one", c.Root)
	}
	tip, err := combine(ctx, c, head, commits, missing, repo.MergeTree, opts)
	if err == nil {
		err = fastForward(ctx, c, head, tip)
	}
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		if missing.Has(commit) && !slices.Contains(merged, commit) {
			merged = append(merged, commit)
		}
	}
	return merged, nil
}

// fastForward moves c from head to tip.
func fastForward(ctx context.Context, c git.Checkout, head, tip git.Hash) error {
	// Interrupted, git would leave the files half way between the two commits.
	ctx = context.WithoutCancel(ctx)
	return move(ctx, c, head, tip, func(repo git.Repo) error { return repo.FastForward(ctx, tip) })
}

// meeting returns the local files and folders that an incoming path is, holds or lies in.
func meeting(locals, incoming []string) (met []string) {
	for _, local := range locals {
		local = strings.TrimSuffix(local, "/")
		if slices.ContainsFunc(incoming, func(path string) bool {
			return strings.HasPrefix(path+"/", local+"/") || strings.HasPrefix(local, path+"/")
		}) {
			met = append(met, local)
		}
	}
	return met
}

// Advance moves a branch from old to its descendant tip, or creates it when old
// is empty. Where the branch is checked out the files follow, as in TakeIn.
func Advance(ctx context.Context, repo git.Checkout, branch git.Branch, old, tip git.Hash) error {
	c, found, err := repo.Holding(ctx, branch)
	switch {
	case err != nil:
		return err
	case found && c.Rebases(branch):
		return fmt.Errorf("%s is being rebased in %s; conclude or abort that first", branch, c.Root)
	case found:
		return fastForward(ctx, c, old, tip)
	}
	return repo.Repo().MoveRef(ctx, branch.Ref(), tip, old)
}
