package worktree_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func TestAWorktreesWholeLifeInEveryKindOfRepository(t *testing.T) {
	clone := func(args ...string) func(*testing.T) string {
		return func(t *testing.T) string {
			origin := gittest.Repo(t)
			commitFile(t, origin, "far/away", "x")
			gittest.Run(t, origin, "config", "uploadpack.allowFilter", "true")
			gittest.Run(t, origin, append([]string{"clone", "file://" + origin, origin + " clöne"}, args...)...)
			return origin + " clöne"
		}
	}
	for name, open := range map[string]func(*testing.T) string{
		"shallow":            clone("--depth=1"),
		"partial and sparse": clone("--filter=blob:none", "--sparse"),
		"bare":               clone("--bare"),
		"sha256":             func(t *testing.T) string { return gittest.Repo(t, "--object-format=sha256") },
		"submodule": func(t *testing.T) string {
			dir, _ := withSubmodule(t)
			return filepath.Join(dir, "libs/sub")
		},
		"reftable": func(t *testing.T) string {
			t.Setenv("PATH", os.Getenv("TEAMCTL_TEST_GIT")+string(os.PathListSeparator)+os.Getenv("PATH"))
			if exec.Command("git", "init", "--ref-format=reftable", t.TempDir()).Run() != nil {
				t.Skip("this git has no reftable; set TEAMCTL_TEST_GIT to a folder with a current one")
			}
			return gittest.Repo(t, "--ref-format=reftable")
		},
	} {
		t.Run(name, func(t *testing.T) { liveAndGo(t, open(t)) })
	}
}

func liveAndGo(t *testing.T, dir string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, base := t.Context(), revision(t, dir, "main")
	ann, bob := linked(t, dir, "ann"), linked(t, dir, "bob")
	commitFile(t, ann.Root, "a", "a")
	fromBob := commitFile(t, bob.Root, "b", "b")

	// From here on git has no identity, and is told to sign without a key.
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"} {
		t.Setenv(name, "")
		must(os.Unsetenv(name))
	}
	gittest.Run(t, dir, "config", "user.useConfigOnly", "true")
	gittest.Run(t, dir, "config", "commit.gpgsign", "yes")
	gittest.Run(t, dir, "config", "gpg.program", "false")

	_, err := worktree.TakeIn(ctx, ann, []git.Hash{fromBob}, worktree.TakeOptions{Author: "ann"})
	if _, unsigned := errors.AsType[*git.SignerError](err); !unsigned {
		t.Fatalf("with a signer that fails, the error is %v", err)
	}
	gittest.Run(t, dir, "config", "commit.gpgsign", "no")
	_, err = worktree.TakeIn(ctx, ann, []git.Hash{fromBob}, worktree.TakeOptions{Author: "ann"})
	must(err)
	must(worktree.Advance(ctx, bob, "main", base, revision(t, ann.Root, "HEAD")))
	wantLanded(t, dir, fromBob, true)
	if checkoutOf(t, dir).Root != "" {
		wantFile(t, dir, "b", "b")
	}
	_, err = worktree.Remove(ctx, bob)
	must(err)
	wantGone(t, bob.Root)

	gittest.Write(t, ann.Root, "new/file", "draft")
	saved, err := worktree.Rescue(ctx, ann, "refs/saved/ann")
	must(err)
	wantGit(t, dir, "A\tnew/file", "diff", "--name-status", string(saved.Head), string(saved.Files))
	moved, err := worktree.MoveAside(ctx, ann)
	must(err)
	wantGit(t, moved, "?? new/", "status", "--short")
	gittest.Run(t, dir, "branch", "-D", "ann")
}

func TestMergeCommitsAreSignedWhenTheUserSigns(t *testing.T) {
	dir := gittest.Repo(t)
	key := filepath.Join(t.TempDir(), "key")
	if err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run(); err != nil {
		t.Skip("needs ssh-keygen:", err)
	}
	ann := linked(t, dir, "ann")
	commitFile(t, ann.Root, "a", "a")
	base := commitFile(t, dir, "m", "m")
	public, err := os.ReadFile(key + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, dir, "signers", "* "+string(public))
	for name, value := range map[string]string{"commit.gpgsign": "on", "gpg.format": "ssh", "user.signingKey": key,
		"gpg.ssh.allowedSignersFile": dir + "/signers"} {
		gittest.Run(t, dir, "config", name, value)
	}
	if _, err := worktree.TakeIn(t.Context(), ann, []git.Hash{base}, worktree.TakeOptions{}); err != nil {
		t.Fatal(err)
	}
	wantGit(t, ann.Root, "G", "log", "-1", "--format=%G?")
}
