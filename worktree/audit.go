package worktree

import (
	"context"
	"slices"

	"teamctl/internal/git"
)

// Change is what one commit's author changed.
type Change struct {
	Commit  git.Hash
	Subject string
	Parents []git.Hash
	Paths   []string // both names of a rename
}

// OwnChanges lists, oldest first, every commit of tip that is no ancestor of a
// trusted one. Trusted commits that this clone lacks are ignored. A merge
// counts by how it differs from the automatic merge.
func OwnChanges(ctx context.Context, repo git.Repo, tip git.Hash, trusted []git.Hash) ([]Change, error) {
	commits, err := repo.CommitsBeyond(ctx, tip, trusted)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(commits))
	for i, c := range commits {
		changes[i] = Change{Commit: c.Commit, Subject: c.Subject, Parents: c.Parents, Paths: c.Paths}
		if len(c.Parents) > 1 {
			if changes[i].Paths, err = mergeEdits(ctx, repo, c.Parents, func(automatic git.Hash) ([]string, error) {
				return repo.ChangedPaths(ctx, automatic, c.Commit)
			}); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// Below lists the commits that the changes were made on or merged in, each once.
func Below(changes []Change) (below []git.Hash) {
	seen := map[git.Hash]bool{}
	for _, change := range changes {
		seen[change.Commit] = true
	}
	for _, change := range changes {
		for _, parent := range change.Parents {
			if !seen[parent] {
				below, seen[parent] = append(below, parent), true
			}
		}
	}
	return below
}

// StagedChanges lists the paths that OwnChanges would give for the commit that
// is about to be made in c.
func StagedChanges(ctx context.Context, c git.Checkout) ([]string, error) {
	repo := c.Repo()
	parents, err := c.MergeParents(ctx)
	if err != nil {
		return nil, err
	}
	if len(parents) == 0 {
		return repo.Staged(ctx, "")
	}
	return mergeEdits(ctx, repo, parents, func(automatic git.Hash) ([]string, error) { return repo.Staged(ctx, automatic) })
}

// mergeEdits lists the paths in which a result differs from the automatic merge
// of parents. Settling a conflict is no edit: both sides changed that path, and
// the merge could not be concluded otherwise.
func mergeEdits(
	ctx context.Context, repo git.Repo, parents []git.Hash, differs func(automatic git.Hash) ([]string, error),
) ([]string, error) {
	departures := func(followFolders bool) ([]string, error) {
		automatic, err := repo.Remerge(ctx, parents, followFolders)
		if err != nil {
			return nil, err
		}
		paths, err := differs(automatic.Tree)
		return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(automatic.Conflicts, path) }), err
	}
	edits, err := departures(false)
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	// Whether files follow a renamed folder was the merger's setting. Either is automatic.
	others, err := departures(true)
	slices.Sort(others)
	return slices.DeleteFunc(edits, func(path string) bool {
		_, both := slices.BinarySearch(others, path)
		return !both
	}), err
}
