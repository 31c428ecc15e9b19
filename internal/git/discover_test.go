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

func TestDiscoverAgreesWithGit(t *testing.T) {
	for _, entry := range gittest.Env(t.TempDir()) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	repo := gittest.Repo(t)
	top := filepath.Dir(repo)
	setup := exec.Command("sh", "-ec", `
		like() { mkdir -p "$1/objects" "$1/refs"; echo "$2" >"$1/HEAD"; }
		mkdir -p repo/empty/.git repo/plain/deep repo/blank repo/junk repo/lost repo/tofolder repo/device repo/dangling repo/onlyhead/.git
		: >repo/blank/.git; echo ../.git >repo/junk/.git; echo 'gitdir: nowhere' >repo/lost/.git; echo 'gitdir: ../plain' >repo/tofolder/.git
		ln -s /dev/null repo/device/.git; ln -s nowhere repo/dangling/.git; cp repo/.git/HEAD repo/onlyhead/.git
		like repo/badhead/.git 'ref: main'; like repo/lookalike hello; like repo/minimal/.git 'ref:refs/heads/x'
		like repo/detached/.git "$(git -C repo rev-parse HEAD)"
		git -C repo worktree add -q ../linked; mkdir -p linked/sub/.git crlf; printf 'gitdir: ../repo/.git\r\n' >crlf/.git
		git clone -q --bare repo p/.bare; echo 'gitdir: ./.bare' >p/.git; git -C p worktree add -q main main
		git clone -q --bare repo q/.git
		git clone -q --bare repo s/.git; git -C s worktree add -q main main; git -C s/main sparse-checkout set x
		git clone -q --separate-git-dir=apart.git repo apart; ln -s repo shortcut`)
	setup.Dir = top
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	compare := func(dir string) {
		t.Helper()
		dir = filepath.Join(top, dir)
		ask := func(what string) string {
			out, _ := exec.Command("git", "-C", dir, "rev-parse", "--path-format=absolute", what).Output()
			return strings.TrimSpace(string(out))
		}
		want := [3]string{ask("--show-toplevel"), ask("--git-dir"), ask("--git-common-dir")}
		c, err := git.Discover(dir)
		if got := [3]string{c.Root, c.GitDir, c.CommonDir}; got != want || (err != nil) != (want[1] == "") {
			t.Errorf("in %s with ceilings %q: found %q, %v; git finds %q", dir, os.Getenv("GIT_CEILING_DIRECTORIES"), got, err, want)
		}
	}
	t.Setenv("GIT_CEILING_DIRECTORIES", top)
	for dir := range strings.FieldsSeq(`repo repo/empty repo/empty/.git repo/blank repo/junk repo/lost repo/tofolder repo/device
		repo/dangling repo/onlyhead repo/badhead repo/lookalike repo/minimal repo/detached linked/sub crlf
		p p/.bare p/.bare/refs p/main q q/.git s s/main apart shortcut/plain`) {
		compare(dir)
	}
	for _, ceilings := range []string{repo, repo + "/", repo + "/plain", repo + "/plain/deep", repo + "/pla", "repo",
		top + "/shortcut", ":" + top + "/shortcut"} {
		t.Setenv("GIT_CEILING_DIRECTORIES", ceilings)
		compare("repo")
		compare("repo/plain/deep")
	}
}
