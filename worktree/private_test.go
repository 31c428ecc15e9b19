//go:build !windows

package worktree_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func TestAWorktreeIsNoMoreReadableThanItsRepository(t *testing.T) {
	for closed, mode := range map[string]fs.FileMode{".": 0o700, ".git": 0o750, "..": 0o700} {
		dir := gittest.Repo(t)
		repo, _ := git.Discover(dir)
		if err := os.Chmod(filepath.Join(dir, closed), mode); err != nil {
			t.Fatal(err)
		}
		spec := worktree.Spec{Path: filepath.Join(t.TempDir(), "team", "alice"), Start: git.Hash(gittest.Run(t, dir, "rev-parse", "HEAD"))}
		made, _, err := worktree.Create(t.Context(), repo, spec)
		if err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(made.Root); info.Mode().Perm()&^mode != 0 {
			t.Errorf("with %s at %o, the worktree has %o", closed, mode, info.Mode().Perm())
		}
	}
}
