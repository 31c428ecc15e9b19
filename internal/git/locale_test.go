package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

func TestHooksGetTheUsersLocaleAndGitStaysReadable(t *testing.T) {
	for _, entry := range append(gittest.Env(t.TempDir()), "LC_ALL=C.UTF-8", "LANGUAGE=de") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	repo := git.At(gittest.Repo(t))
	hook := filepath.Join(repo.Dir(), ".git", "hooks", "post-merge")
	if err := os.WriteFile(hook, []byte("#!/bin/sh\necho $LC_ALL $LANGUAGE\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	if seen, err := repo.RunHook(t.Context(), "post-merge"); seen != "C.UTF-8 de" {
		t.Errorf("the hook saw %q (%v)", seen, err)
	}

	if out, _ := exec.Command("git", "-C", "absent", "status").CombinedOutput(); strings.Contains(string(out), "No such file") {
		t.Skip("this system has no German messages")
	}
	if _, err := repo.Includes(t.Context(), hook); !git.Says(err, "bad config line") {
		t.Errorf("git's own message: %v", err)
	}
	if err := repo.AddInclude(t.Context(), "absent/config", git.IncludeFor("/a", "b")); !git.Says(err, "No such file or directory") {
		t.Errorf("the system's message: %v", err)
	}
}
