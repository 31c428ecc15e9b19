//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/team/remote"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// paste runs in a shell the command of a hint that starts with the given words.
func paste(t *testing.T, dir string, shown clitest.Result, start string) clitest.Result {
	t.Helper()
	_, hint, _ := strings.Cut(shown.Stderr, "hint: ")
	_, rest, found := strings.Cut(hint, "`"+start)
	if !found {
		t.Fatalf("no hint has %q: %+v", start, shown)
	}
	rest, _, _ = strings.Cut(rest, "`")
	return shell(dir, start+rest)
}

func shell(dir, line string) clitest.Result {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = dir
	return clitest.Finish(cmd)
}

func mustPaste(t *testing.T, dir string, shown clitest.Result, start string) {
	t.Helper()
	if r := paste(t, dir, shown, start); r.Code != 0 {
		t.Fatalf("%s\npasted: %+v", shown.Stderr, r)
	}
}

// contrary sets what makes a plain git merge, pull or push fail.
func contrary(t *testing.T, dir string) {
	t.Helper()
	for key, value := range map[string]string{"merge.ff": "only", "pull.ff": "only", "pull.rebase": "true",
		"push.default": "nothing", "core.editor": "false"} {
		gittest.Run(t, dir, "config", key, value)
	}
}

func TestHintsNameExactlyTheFile(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	alice := clitest.Worktree(lead, "alice")
	clitest.Run(t, lead, "task", "add", "Own", "--owns", "own/**")
	clitest.Run(t, alice, "claim")
	gittest.Write(t, alice, "own/kept.txt", "x")
	gittest.Run(t, alice, "add", "own")
	below := filepath.Join(alice, "own")
	for _, name := range []string{"*", "-f.txt", "!a.txt", ":!b.txt", "[ab].txt", "a.go b.go", "a, {b}.txt",
		`it's "$HOME".txt`, "`id`.txt", "'c.txt'", "end.txt ", `a\b.txt`, "Makefile", "not|，.txt", "caf\xe9.txt"} {
		gittest.Write(t, alice, name, "x")
		stage := func() { gittest.Run(t, alice, "--literal-pathspecs", "add", "--", name) }
		stage()
		refusal := shell(below, "git commit -m 'feat: add a file'")
		mustPaste(t, below, refusal, "git restore")
		if staged := gittest.Run(t, alice, "diff", "--cached", "--name-only"); staged != "own/kept.txt" {
			t.Fatalf("%s\nleaves staged: %q", refusal.Stderr, staged)
		}
		mustPaste(t, below, refusal, "teamctl own take")
		stage()
		clitest.Run(t, alice, "check", "--staged")
		gittest.Run(t, alice, "--literal-pathspecs", "restore", "--staged", "--", name)
		for _, other := range []string{"a.txt", "b.txt", "c.txt", "a.go", "a", "end.txt"} {
			if clitest.Try(alice, "check", other).Code == 0 {
				t.Fatalf("%s\nalso takes %s", refusal.Stderr, other)
			}
		}
	}
}

func TestHintsNameAnOddBranchAndOverruleGitSettings(t *testing.T) {
	t.Parallel()
	const branch = "x;touch${IFS}RAN'`id`"
	lead := clitest.Team(t, "alice")
	contrary(t, lead)
	clitest.Run(t, lead, "add", "bob", "--branch", branch)
	gittest.Run(t, lead, "tag", branch)
	bob := clitest.Worktree(lead, "bob")
	clitest.Run(t, lead, "task", "add", "API", "--owns", "api/**")
	clitest.Run(t, bob, "claim")

	gittest.Run(t, bob, "switch", "-qc", "other")
	mustPaste(t, bob, clitest.Try(bob, "pull"), "git switch")
	gittest.Commit(t, bob, "api/own", "x")
	gittest.Run(t, bob, "switch", "-q", "other")
	gittest.Commit(t, bob, "api/strayed", "x")
	mustPaste(t, bob, clitest.Try(bob, "done", "-m", "The API lists users"), "git switch")
	if files := gittest.Run(t, bob, "ls-tree", "--name-only", "refs/heads/"+branch+":api"); files != "own\nstrayed" {
		t.Errorf("the branch has %q", files)
	}

	// Only the files in the way are set aside, be they untracked or ignored.
	gittest.Write(t, lead, "api/*", "base")
	gittest.Write(t, lead, "api/built", "base")
	gittest.Run(t, lead, "add", "api")
	gittest.Run(t, lead, "-c", "core.hooksPath=/dev/null", "commit", "-qm", "feat: add files")
	gittest.Write(t, lead, ".git/info/exclude", "built\n")
	for _, name := range []string{"api/*", "api/built", "api/draft"} {
		gittest.Write(t, bob, name, "bob")
	}
	refusal := clitest.Try(bob, "pull")
	mustPaste(t, filepath.Join(bob, "api"), refusal, "git stash")
	mustPaste(t, bob, refusal, "teamctl pull")
	if _, err := os.Stat(filepath.Join(bob, "api/draft")); err != nil {
		t.Error(err)
	}
}

func TestHintsAndPushWorkWithAnyRemote(t *testing.T) {
	t.Parallel()
	const origin = "up$tream"
	lead := clitest.Team(t, "alice")
	alice, bare, other := clitest.Worktree(lead, "alice"), t.TempDir(), t.TempDir()
	contrary(t, lead)
	gittest.Run(t, lead, "clone", "-q", "--bare", ".", bare)
	gittest.Run(t, lead, "clone", "-q", "-b", "main", bare, other)
	gittest.Run(t, lead, "remote", "add", origin, bare)
	clitest.Run(t, lead, "merge", "--push")
	pushElsewhere := func(name string) {
		gittest.Run(t, other, "pull", "-q", "--ff-only")
		gittest.Commit(t, other, name, "x")
		gittest.Run(t, other, "push", "-q")
	}

	pushElsewhere("ahead")
	clitest.Run(t, lead, "merge", "--push")

	pushElsewhere("diverged")
	gittest.Commit(t, lead, "local", "x")
	clitest.Run(t, lead, "task", "add", "API", "--owns", "api/**")
	clitest.Run(t, alice, "claim")
	gittest.Commit(t, alice, "api/users", "x")
	clitest.Run(t, alice, "done", "-m", "The API lists users")
	clitest.Run(t, lead, "config", "set", "merge.check", "! test -e diverged")
	if r := clitest.Try(lead, "merge", "--push"); !strings.Contains(r.Stderr, "fails the check once merged") {
		t.Fatalf("a merge that fails the check: %+v", r)
	}
	clitest.Run(t, lead, "config", "unset", "merge.check")
	clitest.Run(t, lead, "merge", "--push")
	if files := strings.Fields(gittest.Run(t, bare, "ls-tree", "--name-only", "main")); !slices.Equal(files,
		[]string{"README.md", "ahead", "api", "diverged", "local"}) {
		t.Errorf("the remote has %v", files)
	}

	// The base is reset, follows nothing, and gains a commit.
	gittest.Run(t, lead, "reset", "-q", "--hard", gittest.Run(t, lead, "rev-list", "--max-parents=0", "main"))
	gittest.Run(t, lead, "branch", "--unset-upstream")
	gittest.Commit(t, lead, "later", "x")
	mustPaste(t, lead, clitest.Try(lead, "merge"), "git pull")
	clitest.Run(t, lead, "merge")

	gittest.Run(t, lead, "push", "-q", origin, "main") // or its commit would keep the team from being published
	mustPaste(t, lead, clitest.Try(lead, "remote", "unset"), "teamctl remote set")
	if got := clitest.JSON[struct{ Remote remote.Status }](t, lead, "remote", "show").Remote.Name; got != origin {
		t.Errorf("the team is on %q", got)
	}
}
