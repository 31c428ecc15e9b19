package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// RemoveWorktree removes a working tree that git finds clean and without submodules.
func (r Repo) RemoveWorktree(ctx context.Context, path string) error {
	return r.do(ctx, "worktree", "remove", "--", path)
}

// DiscardWorktree removes a working tree whatever it holds, unless it is locked.
func (r Repo) DiscardWorktree(ctx context.Context, path string) error {
	return r.do(ctx, "worktree", "remove", "--force", "--", path)
}

// RepairWorktree tells git that a working tree has been moved to path.
func (r Repo) RepairWorktree(ctx context.Context, path string) error {
	return r.do(ctx, "worktree", "repair", "--", path)
}

// StrandedAt reports whether the linked working tree lies at root, cut off by a
// move: of itself, of the repository or of both. RepairWorktree mends that.
func (c Checkout) StrandedAt(root string) bool {
	target, err := readPointer(filepath.Join(root, ".git"), gitfilePrefix)
	if err != nil || filepath.Base(target) != filepath.Base(c.GitDir) {
		return false
	}
	resolved, err := Canonical(target)
	return errors.Is(err, fs.ErrNotExist) || resolved == c.GitDir && RealPath(root) != RealPath(c.Root)
}

// Modules lists the git directories of the checkout's submodules at every
// depth, also of those that are no longer checked out.
func (c Checkout) Modules() ([]string, error) {
	var dirs []string
	err := filepath.WalkDir(filepath.Join(c.GitDir, "modules"), func(dir string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !entry.IsDir() || !isGitDir(dir) {
			return err
		}
		inner, err := Checkout{GitDir: dir}.Modules()
		dirs = append(append(dirs, dir), inner...)
		if err != nil {
			return err
		}
		return fs.SkipDir
	})
	return dirs, err
}

// Relocate tells a submodule's git directory where its files now are.
func (c Checkout) Relocate(ctx context.Context) error {
	return At(filepath.VolumeName(c.Root)+string(filepath.Separator)).
		do(ctx, "config", "--file", filepath.Join(c.GitDir, "config"), "core.worktree", c.Root)
}

// Detach lets go of the checkout's branch, leaving its index, its files and any
// operation in progress as they are.
func (c Checkout) Detach(ctx context.Context) error {
	repo := Inside(c.GitDir).WithoutHooks()
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == "" {
		return err
	}
	// A rebase or a bisection holds on to the branch that it will return to.
	for name, content := range map[string]string{
		"rebase-merge/head-name": "detached HEAD", "rebase-apply/head-name": "detached HEAD", "BISECT_START": string(head),
	} {
		if c.hasState(name) {
			if err := os.WriteFile(filepath.Join(c.GitDir, name), []byte(content+"\n"), 0o666); err != nil {
				return err
			}
		}
	}
	return repo.do(ctx, "update-ref", "--no-deref", "HEAD", string(head))
}

// Operation names the git command that is half done in the checkout, if any.
func (c Checkout) Operation(ctx context.Context) (string, error) {
	for _, state := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick"}, {"BISECT_LOG", "bisect"},
	} {
		if c.hasState(state[0]) {
			return state[1], nil
		}
	}
	if c.hasState("reftable") { // which keeps these two as refs, not as files
		for ref, operation := range map[string]string{"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
			if commit, err := Inside(c.GitDir).Resolve(ctx, ref); err != nil || commit != "" {
				return operation, err
			}
		}
	}
	return "", nil
}

// Rebases reports whether a rebase of branch is under way in the checkout. Its
// end would overwrite whatever had moved the branch meanwhile.
func (c Checkout) Rebases(branch Branch) bool {
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(dir string) bool {
		name, _ := os.ReadFile(filepath.Join(c.GitDir, dir, "head-name"))
		return Ref(bytes.TrimSpace(name)) == branch.Ref()
	})
}

// Holding finds the working tree in which a branch is checked out, or being rebased.
func (c Checkout) Holding(ctx context.Context, branch Branch) (holder Checkout, found bool, err error) {
	checkouts, err := c.Linked()
	if err != nil {
		return Checkout{}, false, err
	}
	if main, ok, err := c.Main(ctx); err != nil {
		return Checkout{}, false, err
	} else if ok {
		checkouts = slices.Insert(checkouts, 0, main)
	}
	for _, other := range checkouts {
		if _, err := os.Lstat(other.Root); err != nil || !other.hasState(".") {
			continue
		}
		repo := Inside(other.GitDir)
		repo.checkout = other // whose HEAD can then be read without a process
		if current, err := repo.CurrentBranch(ctx); err != nil || current == branch || other.Rebases(branch) {
			return other, err == nil, err
		}
	}
	return Checkout{}, false, nil
}

func (c Checkout) hasState(name string) bool {
	_, err := os.Stat(filepath.Join(c.GitDir, name))
	return err == nil
}

// Main returns the repository's main working tree, unless it is bare.
func (c Checkout) Main(ctx context.Context) (main Checkout, ok bool, err error) {
	if c.GitDir == c.CommonDir {
		return c, c.Root != "", nil
	}
	// A submodule's git directory names its working tree; any other lies inside it.
	root, err := Inside(c.CommonDir).run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		root = filepath.Dir(c.CommonDir)
	}
	main, err = Discover(root)
	if errors.Is(err, ErrNoRepository) || errors.Is(err, ErrDisconnected) {
		return Checkout{}, false, nil
	}
	return main, err == nil && main.GitDir == c.CommonDir && main.Root != "", err
}
