package git

import (
	"context"
	"slices"
)

// FilesInHead lists, in order, at least those files of HEAD that are at or under
// the given paths; "" is the root. A submodule counts as a file, because git
// tracks it as one path. Before the first commit there are none.
func (r Repo) FilesInHead(ctx context.Context, under []string) ([]string, error) {
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return nil, err
	}
	if len(under) > 100 || slices.Contains(under, "") { // too many for a command line
		under = nil
	}
	out, err := r.literal().run(ctx, append([]string{"ls-tree", "-z", "-r", "--name-only", "--full-tree", string(head), "--"}, under...)...)
	files := split(out, 0)
	slices.Sort(files)
	return files, err
}

// ChangedPaths lists the paths that differ between two commits or trees, with
// both names of a rename.
func (r Repo) ChangedPaths(ctx context.Context, from, to Hash) ([]string, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(from), string(to), "--")
	return split(out, 0), err
}

// TreeOf returns a commit's tree.
func (r Repo) TreeOf(ctx context.Context, commit Hash) (Hash, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", string(commit)+"^{tree}")
	return Hash(out), err
}

// literal returns a Repo that takes paths as they are spelled, not as patterns.
func (r Repo) literal() Repo { return r.WithEnv("GIT_LITERAL_PATHSPECS=1") }
