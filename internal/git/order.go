package git

import (
	"context"
	"slices"
)

// InOrder returns commits so that each comes after those of them that it descends from.
func (r Repo) InOrder(ctx context.Context, commits []Hash) ([]Hash, error) {
	args := []string{"rev-list", "--topo-order", "--reverse"}
	for _, commit := range commits {
		args = append(args, string(commit))
	}
	// Without a common ancestor the whole history is walked, which is only slower.
	if oldest, _ := r.CommonAncestor(ctx, commits); oldest != "" {
		args = append(args, "--not", string(oldest)+"^@")
	}
	out, err := r.run(ctx, append(args, "--")...)
	var ordered []Hash
	for _, line := range split(out, '\n') {
		if slices.Contains(commits, Hash(line)) {
			ordered = append(ordered, Hash(line))
		}
	}
	return ordered, err
}

// HasReverted reports whether a commit between tip and another says, as git revert words it, that it reverts that one.
func (r Repo) HasReverted(ctx context.Context, tip, commit Hash) bool {
	out, err := r.run(ctx, "rev-list", "-1", "--grep=^This reverts commit "+string(commit), string(commit)+".."+string(tip), "--")
	return err == nil && len(out) > 0
}
