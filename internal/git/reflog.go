package git

import (
	"context"
	"slices"
	"strings"
)

// reflogDepth is how far back reflogs are read.
const reflogDepth = "--max-count=1000"

// FormerTips lists where a branch and its upstream are now, and where their
// reflogs say that they have been.
func (r Repo) FormerTips(ctx context.Context, branch Branch) (now, former []Hash, err error) {
	f, err := r.follows(ctx, branch)
	args := []string{"rev-list", "--walk-reflogs", reflogDepth}
	if f.tip != "" {
		now, args = append(now, f.tip), append(args, string(branch.Ref()))
	}
	if f.upstream != "" {
		now, args = append(now, f.upstream), append(args, string(f.tracking))
	}
	if err != nil || len(now) == 0 {
		return nil, nil, err
	}
	out, err := r.run(ctx, append(args, "--")...)
	return now, hashesIn(out), err
}

// MadeHere lists the commits that were made in this checkout, and not brought
// into it, as far as its reflog tells.
func (r Repo) MadeHere(ctx context.Context) ([]Hash, error) {
	out, err := r.run(ctx, "log", "--walk-reflogs", reflogDepth, "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	var made []Hash
	for _, line := range split(out, '\n') {
		commit, entry, _ := strings.Cut(line, " ")
		action, _, _ := strings.Cut(entry, ": ")
		// As in "commit (amend)" or "pull --rebase (pick)".
		command, step, _ := strings.Cut(strings.TrimSuffix(action, ")"), " (")
		if slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, command) ||
			slices.Contains([]string{"pick", "reword", "edit", "squash", "fixup", "continue"}, step) {
			made = append(made, Hash(commit))
		}
	}
	return made, err
}
