package worktree_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func TestLFSTakenUpLaterPushesItsObjects(t *testing.T) {
	const filters = `git lfs install --local --skip-repo`
	for name, c := range map[string]struct {
		installIn, install, pushFrom string
	}{
		"by the owner":            {"repo", `git lfs install --local`, "repo"},
		"by the owner, for all":   {"repo", `git lfs install --local`, "a"},
		"by a teammate":           {"a", `git lfs install --local; git lfs install --local --force`, "a"},
		"by a teammate, for all":  {"a", `git lfs install --local`, "repo"},
		"by tracking alone":       {"a", filters, "a"},
		"after a new hooks path":  {"repo", `mkdir ../mine; git config core.hooksPath "$PWD/../mine"; git lfs install --local`, "repo"},
		"on a disk without links": {"repo", `git lfs install --local`, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("git-lfs"); err != nil {
				t.Skip("git-lfs is not on PATH")
			}
			s := newSite(t)
			mate := s.linked("a")
			if strings.HasSuffix(name, "without links") {
				// A file in the link's place fails it just as such a disk does.
				gittest.Write(t, s.dir, ".git/teamctl-hooks/here", "")
				gittest.Write(t, s.dir, ".git/worktrees/a/teamctl-hooks/here", "")
			}
			s.install(s.dir, false)
			guarded := s.install(mate, true)
			s.sh(filepath.Join(s.dir, "..", c.installIn), c.install)
			log := s.sh(filepath.Join(s.dir, "..", c.pushFrom), `git init -q --bare ../o.git; git remote add origin "file://$(cd ../o.git; pwd)"
				git lfs track '*.bin'; echo picture >logo.bin; git add .; git commit -qm logo; git push -q origin HEAD
				grep -rq picture ../o.git/lfs/objects`)
			if c.pushFrom == "a" {
				s.wantOnce(log, "guard pre-commit", "guard pre-push")
			}
			if err := worktree.CheckHooks(t.Context(), guarded); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNoShellStartsForTheOwnersFetchRebaseAndCheckout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sh(s.dir, `git checkout -qb topic; `+commitSomething+`; git checkout -q main; git commit -qm y --allow-empty`)
	s.install(s.dir, false)
	hooksRunBy := func(script string) int {
		return strings.Count(s.sh(s.dir, `export GIT_TRACE=$LOG; `+script), "teamctl-hooks")
	}
	const work = `git fetch -qf . 'refs/heads/*:refs/remotes/o/*'; git checkout -q topic; git rebase -qf main; git checkout -q main`
	if n := hooksRunBy(work); n != 0 {
		t.Errorf("git ran hooks:\n%s", s.read(s.log))
	}
	// A hook that came and went leaves no cost behind.
	s.program(s.dir+"/.git/hooks/post-checkout", `true`)
	if hooksRunBy(commitSomething+`; git checkout -q main`) == 0 {
		t.Error("the trace shows no hook where there is one")
	}
	s.sh(s.dir, `rm .git/hooks/post-checkout; git reset -q --hard HEAD^; git commit -qm z --allow-empty`)
	if n := hooksRunBy(work); n != 0 {
		t.Errorf("git ran hooks:\n%s", s.read(s.log))
	}
}

func TestAHookAddedLaterRunsAtOnceAndFindsItsNeighbours(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mate := s.linked("a")
	s.sh(s.dir, `rm -r .git/hooks`)
	owner := s.install(s.dir, false)
	s.install(mate, true)
	// An installer that asks git where hooks go, and leaves an existing one alone.
	s.sh(mate, `file=$(git rev-parse --git-path hooks)/post-checkout; test ! -e "$file"
		printf '#!/bin/sh\necho installed >>"$LOG"\n' >"$file"; chmod +x "$file"`)
	s.program(s.dir+"/.git/hooks/reference-transaction", `[ "$1" != committed ] || ! grep -q refs/tags || echo tagged >>"$LOG"`)
	for _, dir := range []string{s.dir, mate} {
		s.wantOnce(s.sh(dir, `git tag "${PWD##*/}"; git checkout -q HEAD`), "installed", "tagged")
	}
	s.program(s.dir+"/.git/hooks/post-commit", `. "$(dirname "$0")/library"`)
	s.program(s.dir+"/.git/hooks/library", `echo neighbour >>"$LOG"`)
	for _, dir := range []string{s.dir, mate} {
		s.wantOnce(s.sh(dir, commitSomething), "neighbour")
	}
	s.uninstall(owner)
	if left, err := os.ReadDir(s.dir + "/.git/hooks"); err != nil || len(left) != 4 {
		t.Errorf("the user's four files are now %v (%v)", left, err)
	}
}

func TestABranchIsJudgedAnywhereInALongTransaction(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.install(s.dir, true)
	for _, tags := range []string{"0", "10", "11", "40"} {
		script := `awk 'BEGIN { for (i = 0; i < ` +
			tags + `; i++) print "create refs/a/" i " HEAD"; print "create refs/heads/b HEAD" }' | VERDICT=3 git update-ref --stdin`
		if log, _, err := s.try(s.dir, script); err == nil || !strings.Contains(log, "  refs/heads/b\n") {
			t.Errorf("after %s other refs: %v\n%s", tags, err, log)
		}
	}
}

func TestLefthookCannotDisplaceTheOwnersGuard(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("lefthook"); err != nil {
		t.Skip("lefthook is not on PATH")
	}
	s := newSite(t)
	s.install(s.dir, false)
	var config strings.Builder
	for _, hook := range []string{"pre-commit", "commit-msg", "post-commit"} {
		config.WriteString(hook + ":\n  commands:\n    log:\n      run: echo managed " + hook + " >>\"$LOG\"\n")
	}
	gittest.Write(t, s.dir, "lefthook.yml", config.String())
	s.wantOnce(s.sh(s.dir, `lefthook install; `+commitSomething), "guard pre-commit", "managed pre-commit",
		"managed commit-msg", "managed post-commit")
}
