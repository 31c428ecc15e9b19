package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Staged lists the paths in which the index differs from a commit or a tree, or
// from HEAD if that is empty. In a hook it reads the index that git is
// committing, which for `commit -a` and `commit PATH` is a temporary one.
func (r Repo) Staged(ctx context.Context, from Hash) ([]string, error) {
	args := everyPath("diff", "--cached")
	if from != "" {
		args = append(args, string(from), "--")
	}
	out, err := r.committing().run(ctx, args...)
	return split(out, 0), err
}

// committing makes git, in a hook, read the index that is being committed.
func (r Repo) committing() Repo {
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		return r.WithEnv("GIT_INDEX_FILE=" + index)
	}
	return r
}

// MergeParents lists the parents that the merge in progress will have, HEAD
// first. Outside a merge it is empty and starts no process.
func (c Checkout) MergeParents(ctx context.Context) ([]Hash, error) {
	others, err := os.ReadFile(filepath.Join(c.GitDir, "MERGE_HEAD"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	head, err := c.Repo().Resolve(ctx, "HEAD")
	return append([]Hash{head}, hashesIn(string(others))...), err
}

// Squashing reports whether the next commit concludes a `git merge --squash`.
func (c Checkout) Squashing() bool { return c.hasState("SQUASH_MSG") }

// FilesUnder lists the files below a folder that are tracked or could be.
func (r Repo) FilesUnder(ctx context.Context, folder string) ([]string, error) {
	out, err := r.literal().run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate", "--", folder)
	return split(out, 0), err
}
