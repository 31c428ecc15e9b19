package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/git"
)

// Combine returns a commit that descends from start and from all the commits,
// merging as TakeIn does. It moves no ref and touches no working tree.
func Combine(ctx context.Context, repo git.Checkout, start git.Hash, commits []git.Hash, opts TakeOptions) (git.Hash, error) {
	missing, err := repo.Repo().Beyond(ctx, commits, string(start))
	if err != nil {
		return "", err
	}
	return combine(ctx, repo, start, commits, missing, repo.Repo().MergeTree, opts)
}

// CombineMissing is Combine for a caller that has the commits' history beyond
// start. Its cost does not grow with what start has gained since they forked.
func CombineMissing(
	ctx context.Context, repo git.Checkout, start git.Hash, commits []git.Hash, missing git.Graph, opts TakeOptions,
) (git.Hash, error) {
	return combine(ctx, repo, start, commits, missing, func(ctx context.Context, ours, theirs git.Hash) (_ git.Merged, err error) {
		// Git finds the same merge bases from these parents, without the walk down to them.
		if ours == start {
			if ours, err = repo.Repo().StandIn(ctx, start, missing.From(theirs).Boundary()); err != nil {
				return git.Merged{}, err
			}
		}
		return repo.Repo().MergeTree(ctx, ours, theirs)
	}, opts)
}

type treeMerge func(ctx context.Context, ours, theirs git.Hash) (git.Merged, error)

// combine is given the commits' history beyond tip as missing.
func combine(
	ctx context.Context, c git.Checkout, tip git.Hash, commits []git.Hash, missing git.Graph, merge treeMerge, opts TakeOptions,
) (git.Hash, error) {
	// A commit that another contains comes with it, its conflicts already settled.
	todo := missing.Heads(commits...)
	for i, commit := range todo {
		if missing.From(commit).BuildsOn(tip) {
			tip, todo = commit, slices.Delete(todo, i, i+1)
			break
		}
	}
	// One commit may settle another's conflict, so each gets a turn after the rest.
	for failures := 0; len(todo) > 0; todo = todo[1:] {
		merged, err := mergeOne(ctx, c, tip, todo[0], merge, opts)
		if _, conflict := errors.AsType[*ConflictError](err); conflict && failures < len(todo)-1 {
			failures, todo = failures+1, append(todo, todo[0])
			continue
		}
		if err != nil {
			return "", err
		}
		tip, failures = merged, 0
	}
	return tip, nil
}

func mergeOne(ctx context.Context, c git.Checkout, ours, theirs git.Hash, merge treeMerge, opts TakeOptions) (git.Hash, error) {
	merged, err := merge(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	commit := git.NewCommit{Tree: merged.Tree, Parents: []git.Hash{ours, theirs}, Message: opts.Messages[theirs]}
	commit.Author, commit.ByUser = opts.Author, opts.ByUser
	if commit.Message == "" {
		// Linters of commit messages know a merge by the form "Merge … into …".
		commit.Message = fmt.Sprintf("Merge commit '%s' into %s", theirs.Short(), cmp.Or(opts.Into, "HEAD"))
	}
	if len(merged.Conflicts) > 0 {
		if commit.Tree, err = regenerate(ctx, c, commit, merged.Conflicts, opts); err != nil {
			return "", err
		}
	}
	commit.Shared = !opts.Trial
	return c.Repo().CommitTree(ctx, commit)
}
