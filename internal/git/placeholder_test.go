//go:build unix

package git_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

func TestAKilledSandboxsPlaceholdersAreNobodysWork(t *testing.T) {
	root := gittest.Repo(t)
	gittest.Commit(t, root, ".gitignore", ".idea\n")
	placeholders := []string{".bashrc", ".idea", ".claude/settings.json", "api/.mcp.json", ".git/config.lock"}
	for _, name := range append(placeholders, "api/empty") {
		gittest.Write(t, root, name, "")
		if err := os.Chmod(filepath.Join(root, name), 0o444); err != nil {
			t.Fatal(err)
		}
	}
	gittest.Write(t, root, "api/.gitkeep", "")
	work := []string{"api/.gitkeep", "api/empty"}

	c, err := git.Discover(root)
	if err != nil {
		t.Fatal(err)
	}
	if status, err := c.Repo().Status(t.Context()); err != nil || !slices.Equal(status.Untracked, work) {
		t.Errorf("untracked: %q, %v", status.Untracked, err)
	}
	git.RemovePlaceholders(t.Context(), c)
	for _, name := range append(placeholders, work...) {
		if _, err := os.Lstat(filepath.Join(root, name)); (err == nil) != slices.Contains(work, name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
