package worktree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func checkoutOf(t *testing.T, dir string) git.Checkout {
	t.Helper()
	c, err := git.Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func revision(t *testing.T, dir, rev string) git.Hash {
	t.Helper()
	return git.Hash(gittest.Run(t, dir, "rev-parse", rev))
}

func commitFile(t *testing.T, dir, name, content string) git.Hash {
	t.Helper()
	return git.Hash(gittest.Commit(t, dir, name, content))
}

// linked makes a working tree beside dir, on a new branch of that name.
func linked(t *testing.T, dir, name string) git.Checkout {
	t.Helper()
	c, _, err := worktree.Create(t.Context(), checkoutOf(t, dir),
		worktree.Spec{Path: filepath.Join(dir, "..", name), Branch: git.Branch(name), Start: revision(t, dir, "HEAD")})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantFile(t *testing.T, dir, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
		t.Errorf("%s = %q, %v; want %q", name, got, err, want)
	}
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s exists", path)
	}
}

func wantGit(t *testing.T, dir, want string, args ...string) {
	t.Helper()
	if got := gittest.Run(t, dir, args...); got != want {
		t.Errorf("git %s = %q, want %q", strings.Join(args, " "), got, want)
	}
}

func TestCreateWritesNoConfigurationAndUndoRemovesAll(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Run(t, dir, "config", "branch.autoSetupMerge", "always")
	config := gittest.Run(t, dir, "config", "--local", "--list")
	parent := filepath.Join(dir, "..", "a tëam")
	c, undo, err := worktree.Create(t.Context(), checkoutOf(t, dir),
		worktree.Spec{Path: filepath.Join(parent, "ann"), Branch: "team/x/ann", Start: revision(t, dir, "HEAD")})
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, c.Root, "team/x/ann", "branch", "--show-current")
	wantGit(t, dir, config, "config", "--local", "--list")
	undo()
	wantGone(t, parent)
	wantGone(t, c.GitDir)
	wantGit(t, dir, "* main", "branch")
}

func TestCreateUsesABranchThatExistsAndUndoKeepsIt(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	first := revision(t, dir, "HEAD")
	gittest.Run(t, dir, "branch", "old")
	c, undo, err := worktree.Create(t.Context(), checkoutOf(t, dir),
		worktree.Spec{Path: dir + "-old", Branch: "old", Start: commitFile(t, dir, "a", "a")})
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, c.Root, string(first), "rev-parse", "HEAD")
	undo()
	wantGit(t, dir, string(first), "rev-parse", "old")
}

func TestFailedCreateLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	start := revision(t, dir, "HEAD")
	gittest.Write(t, dir+"-full", "mine", "keep")
	gittest.Write(t, dir, ".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n")
	if err := os.Chmod(filepath.Join(dir, ".git/hooks/post-checkout"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, spec := range map[string]worktree.Spec{
		"occupied folder":    {Path: dir + "-full", Branch: "b"},
		"file in the way":    {Path: dir + "-full/mine", Branch: "b"},
		"branch checked out": {Path: dir + "-new/x", Branch: "main"},
		"bad branch name":    {Path: dir + "-new/x", Branch: "a..b"},
		"branch below one":   {Path: dir + "-new/x", Branch: "main/b"},
		"failing hook":       {Path: dir + "-new/x", Branch: "b"},
	} {
		spec.Start = start
		if _, _, err := worktree.Create(t.Context(), checkoutOf(t, dir), spec); err == nil {
			t.Errorf("%s: no error", name)
		}
		wantGone(t, dir+"-new")
		wantGone(t, filepath.Join(dir, ".git/worktrees/x"))
		wantGit(t, dir, "* main", "branch")
		wantFile(t, dir+"-full", "mine", "keep")
	}
}
