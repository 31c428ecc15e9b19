package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"teamctl/internal/git"
	"teamctl/internal/words"
)

// UnsavedError refuses to remove a working tree that holds work.
type UnsavedError struct {
	Path string
	Work Work
}

func (e *UnsavedError) Error() string { return fmt.Sprintf("%s has unsaved work (%s)", e.Path, e.Work) }

// Remove removes a linked working tree and leaves its branch. It refuses one
// with unsaved work, and stops at any error from git. Files that git does not
// watch and that exist nowhere else move to the folder kept, if there are any.
func Remove(ctx context.Context, c git.Checkout) (kept string, err error) {
	if err := checkRemovable(c); err != nil || !exists(c.GitDir) {
		return "", err
	}
	status, leftovers, err := ownStatus(ctx, c)
	if err != nil {
		return "", err
	}
	work, err := workIn(ctx, c, status)
	if err != nil {
		return "", err
	}
	if !work.Empty() {
		return "", &UnsavedError{Path: c.Root, Work: work}
	}
	endServers(c.Root) // before their files are moved
	if kept, err = keepIgnored(ctx, c, status, leftovers); err != nil {
		return kept, err
	}
	_ = os.Remove(spareInventory(c, c.Root)) // most have none
	// Git checks once more that the files are clean. It has to be overruled for
	// submodules, which it never removes, for leftovers, and once anything has
	// been moved out, since that may be a tracked path.
	if kept != "" || len(leftovers) > 0 || exists(filepath.Join(c.GitDir, "modules")) {
		return kept, discard(ctx, c, c.Root)
	}
	return "", alone(ctx, c, func() error { return git.Inside(c.CommonDir).RemoveWorktree(ctx, c.Root) })
}

func checkRemovable(c git.Checkout) error {
	switch {
	case c.GitDir == c.CommonDir:
		return fmt.Errorf("%s is the repository's main worktree", c.Root)
	case exists(filepath.Join(c.GitDir, "locked")):
		return errors.New(words.Sprintf("%s is locked; `git worktree unlock %[1]s` releases it", c.Root))
	case !exists(c.GitDir) && exists(c.Root):
		return fmt.Errorf("git no longer knows %s as a worktree, so its files were left alone", c.Root)
	}
	return nil
}

// MoveAside renames a linked working tree to a free name beside it and detaches
// it from its branch. It stays a working tree, with every file, its index and
// any operation in progress. If the folder is gone, git forgets it and the new
// path is empty: call Rescue first.
func MoveAside(ctx context.Context, c git.Checkout) (newPath string, err error) {
	if err := checkRemovable(c); err != nil || !exists(c.GitDir) {
		return "", err
	}
	if !exists(c.Root) {
		unpublished, err := unpublishedModules(ctx, c)
		if err == nil && len(unpublished) > 0 {
			err = &UnsavedError{Path: c.GitDir, Work: Work{Nested: unpublished}}
		}
		if err != nil {
			return "", err
		}
		return "", discard(ctx, c, c.Root)
	}
	// Git's own move refuses submodules. At the same depth, their relative
	// pointers to their git directories stay right.
	endServers(c.Root)
	moved := c
	moved.Root = freePath(c.Root + savedSuffix)
	if err := os.Rename(c.Root, moved.Root); err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	if err := git.Inside(c.CommonDir).RepairWorktree(ctx, moved.Root); err != nil {
		return "", errors.Join(err, os.Rename(moved.Root, c.Root))
	}
	return moved.Root, errors.Join(moved.Detach(ctx), relocateModules(ctx, moved))
}

func relocateModules(ctx context.Context, c git.Checkout) error {
	unwatched, err := c.Repo().Unwatched(ctx)
	if err != nil {
		return err
	}
	for _, path := range unwatched.Submodules {
		module, linked := moduleAt(c, path)
		if !linked {
			continue
		}
		if err := module.Relocate(ctx); err != nil {
			return err
		}
		if err := relocateModules(ctx, module); err != nil {
			return err
		}
	}
	return nil
}

// moduleAt finds the submodule that is checked out at path, and reports whether
// its git directory lies outside its files.
func moduleAt(c git.Checkout, path string) (module git.Checkout, linked bool) {
	root := filepath.Join(c.Root, path)
	module, err := git.Discover(root)
	return module, err == nil && module.Root == root && module.GitDir != filepath.Join(root, ".git")
}
