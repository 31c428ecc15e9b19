package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"teamctl/internal/git"
)

// Spec describes a new working tree.
type Spec struct {
	Path   string
	Branch git.Branch // empty for a detached HEAD
	Start  git.Hash   // where a new branch or a detached HEAD starts
}

// Create makes a working tree of repo, and its branch unless that exists. A new
// branch tracks nothing, so no configuration is written. On an error it leaves
// nothing behind; otherwise undo removes what it made. The caller serialises
// calls that may name the same path or branch.
func Create(ctx context.Context, repo git.Checkout, spec Spec) (git.Checkout, func(), error) {
	path, err := filepath.Abs(spec.Path)
	if err != nil {
		return git.Checkout{}, nil, err
	}
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && exists(path) {
		return git.Checkout{}, nil, fmt.Errorf("%s is in the way: a new worktree needs an empty or absent folder", path)
	}
	r, existing, madeBranch := repo.Repo(), path, false
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	// Undoing is best effort: it follows another error, which is the one to report.
	undo := func() {
		ctx := context.WithoutCancel(ctx)
		if exists(filepath.Join(path, ".git")) {
			_ = discard(ctx, repo, path)
		}
		if madeBranch {
			_ = r.DeleteRef(ctx, spec.Branch.Ref(), spec.Start)
		}
		for dir := path; dir != existing; dir = filepath.Dir(dir) {
			_ = os.Remove(dir)
		}
		_ = os.Mkdir(existing, 0o777) // git removes an empty folder that it was given
	}

	err = MakeFolder(repo, path)
	if err == nil && spec.Branch != "" {
		madeBranch, err = ensureBranch(ctx, r, spec)
	}
	if err == nil {
		err = alone(ctx, repo, func() error { return repo.AddWorktree(ctx, path, spec.Branch, spec.Start, true) })
	}
	var made git.Checkout
	if err == nil {
		made, err = git.Discover(path)
	}
	if err == nil {
		err = made.KeepMoves() // FindUndoing goes by them
	}
	if err != nil {
		undo()
		return git.Checkout{}, nil, err
	}
	return made, undo, nil
}

// Reregister makes the folder at root, whose registration git has pruned, a
// working tree of repo on branch again. It keeps the files as they are, and its
// leftovers stay nobody's work.
func Reregister(ctx context.Context, repo git.Checkout, root string, branch git.Branch) (c git.Checkout, err error) {
	err = alone(ctx, repo, func() error {
		if c, err = repo.Reregister(ctx, root, branch); err != nil {
			return err
		}
		if data, err := os.ReadFile(spareInventory(repo, root)); err == nil {
			return os.WriteFile(inventoryFile(c), data, 0o666)
		}
		return nil
	})
	return c, err
}

func ensureBranch(ctx context.Context, r git.Repo, spec Spec) (made bool, err error) {
	if !spec.Branch.Valid() {
		return false, fmt.Errorf("%q is not a valid branch name", spec.Branch)
	}
	if tip, err := r.Resolve(ctx, string(spec.Branch.Ref())); err != nil || tip != "" {
		return false, err
	}
	err = r.MoveRef(ctx, spec.Branch.Ref(), spec.Start, "")
	// An interrupted git may have made it all the same.
	return err == nil || ctx.Err() != nil, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// freePath returns path, or path with the lowest number that nothing has yet.
func freePath(path string) string {
	free := path
	for n := 2; exists(free); n++ {
		free = fmt.Sprintf("%s-%d", path, n)
	}
	return free
}

// IsBig reports whether c has so many files, some 12,000, that making or removing a working tree takes seconds.
func IsBig(c git.Checkout) bool {
	index, err := os.Stat(filepath.Join(c.GitDir, "index"))
	return err == nil && index.Size() >= 1<<20
}
