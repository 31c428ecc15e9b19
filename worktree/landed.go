package worktree

import (
	"context"
	"slices"

	"teamctl/internal/git"
)

// Landed reports whether base has commit's work: as an ancestor, or by content,
// as after a squash or a rebase, even if base has changed those lines since.
func Landed(ctx context.Context, repo git.Repo, commit, base git.Hash) (bool, error) {
	return LandedSince(ctx, repo, commit, base, "")
}

// LandedSince is Landed for a base that has had squashes before. Bridge is what
// Bridge returned for them, or empty.
func LandedSince(ctx context.Context, repo git.Repo, commit, base, bridge git.Hash) (bool, error) {
	excluded, bridged := []git.Hash{commit}, func(c git.Hash) (git.Hash, error) { return c, nil }
	if bridge != "" {
		excluded, bridged = append(excluded, bridge), func(c git.Hash) (git.Hash, error) { return Bridge(ctx, repo, c, bridge) }
	}
	known, err := bridged(base)
	if err != nil {
		return false, err
	}
	fork, err := repo.MergeBase(ctx, commit, known)
	if err != nil || fork == "" || fork == commit {
		return fork == commit, err
	}
	merged, err := repo.MergeTree(ctx, known, commit)
	if err != nil {
		return false, err
	}
	lacking, err := repo.ChangedPaths(ctx, base, merged.Tree)
	if err != nil {
		return false, err
	}
	lacking = append(lacking, merged.Conflicts...)
	if len(lacking) == 0 {
		return hasContent(ctx, repo, commit, fork, known)
	}
	// The base may have had it all and moved on, but only if it has touched
	// every one of those paths.
	steps, err := repo.Steps(ctx, base, excluded...)
	if err != nil {
		return false, err
	}
	untouched := map[string]bool{}
	for _, path := range lacking {
		untouched[path] = true
	}
	for _, step := range steps {
		for _, path := range step.Paths {
			delete(untouched, path)
		}
		if len(untouched) > 0 {
			continue
		}
		ours, err := bridged(step.Commit)
		if err == nil {
			merged, err = repo.MergeTree(ctx, ours, commit)
		}
		if err != nil || len(merged.Conflicts) == 0 && merged.Tree == step.Tree {
			return err == nil, err
		}
	}
	return false, nil
}

// hasContent tells work that the base has from commits that cancel out, which
// add nothing to the base and yet are the only copy of what they tried.
func hasContent(ctx context.Context, repo git.Repo, commit, fork, base git.Hash) (bool, error) {
	if paths, err := repo.ChangedPaths(ctx, fork, commit); err != nil || len(paths) > 0 {
		return err == nil, err
	}
	own, err := repo.Beyond(ctx, []git.Hash{commit}, string(base))
	for _, parents := range own {
		if len(parents) < 2 {
			return false, nil
		}
	}
	return err == nil, err
}

// Bridge returns a commit with the files of base that also descends from the
// commits whose content has landed there. Once a branch has merged it, git sees
// those commits as landed, and what was built on them merges without a conflict.
func Bridge(ctx context.Context, repo git.Repo, base git.Hash, landed ...git.Hash) (git.Hash, error) {
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: base + "^{tree}", Parents: slices.Insert(slices.Clone(landed), 0, base),
		Message: "Merge landed work into " + base.Short() + ", which has its content",
	})
}
