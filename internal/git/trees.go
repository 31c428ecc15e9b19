package git

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// FilesInHead lists, in order, at least those files of HEAD that are at or under
// the given paths; "" is the root. A submodule counts as a file, because git
// tracks it as one path. Before the first commit there are none.
func (r Repo) FilesInHead(ctx context.Context, under []string) ([]string, error) {
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return nil, err
	}
	return r.FilesIn(ctx, head, under)
}

// FilesIn is FilesInHead for any commit.
func (r Repo) FilesIn(ctx context.Context, commit Hash, under []string) ([]string, error) {
	if len(under) > 100 || slices.Contains(under, "") { // too many for a command line
		under = nil
	}
	out, err := r.literal().run(ctx, append([]string{"ls-tree", "-z", "-r", "--name-only", "--full-tree", string(commit), "--"}, under...)...)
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

// File is a path as one commit has it.
type File struct {
	Commit Hash
	Path   string
}

// Differing returns those of the files whose content is not the same in another
// commit. It passes over a name that is not one plain line.
func (r Repo) Differing(ctx context.Context, other Hash, files []File) (differing []File, err error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !fs.ValidPath(f.Path) || strings.ContainsAny(f.Path, "\r\n") })
	if len(files) == 0 {
		return nil, nil
	}
	var stdin strings.Builder
	for _, f := range files {
		fmt.Fprintf(&stdin, "%s:%s\n%s:%[2]s\n", f.Commit, f.Path, other)
	}
	out, err := r.output(ctx, strings.NewReader(stdin.String()), "cat-file", "--batch-check=%(objectname)", "--buffer")
	lines := split(string(out), '\n')
	for i := 0; i+1 < len(lines); i += 2 {
		if bothAbsent := strings.HasSuffix(lines[i], " missing") &&
			strings.HasSuffix(lines[i+1], " missing"); lines[i] != lines[i+1] && !bothAbsent {
			differing = append(differing, files[i/2])
		}
	}
	return differing, err
}

// Entries lists what a commit has directly in a folder, by name. The root is "".
func (r Repo) Entries(ctx context.Context, commit Hash, folder string) ([]string, error) {
	out, err := r.run(ctx, "ls-tree", "-z", "--name-only", "--full-tree", string(commit)+":"+folder)
	return split(out, 0), err
}

// Version returns a file as a commit stores it, or if filtered as a checkout would write it.
func (r Repo) Version(ctx context.Context, commit Hash, path string, filtered bool) ([]byte, error) {
	form := "blob"
	if filtered {
		form = "--filters"
	}
	return r.output(ctx, nil, "cat-file", form, string(commit)+":"+path)
}

// TreeOf returns a commit's tree.
func (r Repo) TreeOf(ctx context.Context, commit Hash) (Hash, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", string(commit)+"^{tree}")
	return Hash(out), err
}

// literal returns a Repo that takes paths as they are spelled, not as patterns.
func (r Repo) literal() Repo { return r.WithEnv("GIT_LITERAL_PATHSPECS=1") }

// Text returns a file of a commit or a tree. It is not found if it is absent, or no text.
func (r Repo) Text(ctx context.Context, files Hash, path string) (text string, found bool) {
	out, err := r.output(ctx, nil, "cat-file", "blob", string(files)+":"+path)
	return string(out), err == nil && !slices.Contains(out, 0)
}
