package worktree_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

// site is a repository and a stand-in for teamctl, which logs each call and
// exits with $VERDICT.
type site struct {
	*testing.T
	dir, binary, log string
}

func newSite(t *testing.T) site {
	t.Helper()
	dir := gittest.Repo(t)
	s := site{T: t, dir: dir, binary: filepath.Join(dir, "..", "it's bin", "teamctl"), log: filepath.Join(dir, "..", "log")}
	s.program(s.binary, `echo "guard $3" >>"$LOG"; case $3 in pre-commit) ;; *) sed 's/.* \(refs[^ ]*\).*/  \1/' >>"$LOG";; esac; exit ${VERDICT:-0}`)
	return s
}

func (s site) program(file, body string) {
	s.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte("#!/bin/sh\n"+body+"\n"), 0o777)); err != nil {
		s.Fatal(err)
	}
}

// try runs a shell script in dir and returns what the hooks logged.
func (s site) try(dir, script string) (log, output string, err error) {
	_ = os.Remove(s.log)
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LOG="+s.log)
	out, err := cmd.CombinedOutput()
	logged, _ := os.ReadFile(s.log)
	return string(logged), string(out), err
}

func (s site) sh(dir, script string) string {
	s.Helper()
	log, out, err := s.try(dir, script)
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return log
}

func (s site) checkout(dir string) git.Checkout {
	s.Helper()
	c, err := git.Discover(dir)
	if err != nil {
		s.Fatal(err)
	}
	return c
}

func (s site) install(dir string, full bool) git.Checkout {
	s.Helper()
	c := s.checkout(dir)
	if err := worktree.InstallHooks(s.Context(), c, worktree.HookOptions{Binary: s.binary, Full: full}); err != nil {
		s.Fatal(err)
	}
	if err := worktree.ProveHooks(s.Context(), c); err != nil {
		s.Fatal(err)
	}
	return c
}

func (s site) uninstall(c git.Checkout) {
	s.Helper()
	if err := worktree.UninstallHooks(s.Context(), c); err != nil {
		s.Fatal(err)
	}
}

func (s site) linked(name string) string {
	s.Helper()
	dir := filepath.Join(s.dir, "..", name)
	gittest.Run(s, s.dir, "worktree", "add", "-q", "-b", fmt.Sprintf("%x", name), dir)
	return dir
}

func (s site) read(file string) string {
	s.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		s.Fatal(err)
	}
	return string(content)
}

func (s site) wantOnce(log string, lines ...string) {
	s.Helper()
	for _, line := range lines {
		if n := strings.Count(log, line+"\n"); n != 1 {
			s.Errorf("%q ran %d times, want once:\n%s", line, n, log)
		}
	}
}

const commitSomething = `echo x >>f; git add f; git commit -qm x`

func TestGuardRunsInEveryKindOfCheckoutAndLeavesNoTrace(t *testing.T) {
	for name, script := range map[string]string{
		"main":                  `git clone -q repo it`,
		"linked":                `git -C repo worktree add -q ../it`,
		"submodule":             `git init -q top; git -C top -c protocol.file.allow=always submodule -q add ../repo sub; ln -s top/sub it`,
		"worktree of a bare":    `git clone -q --bare repo bare.git; git -C bare.git worktree add -q ../it`,
		"odd characters":        `d='é [a] *?\ "$x'"'"; git clone -q repo "$d"; git -C "$d" worktree add -q -b b "../$d]"; ln -s "$d]" it`,
		"a worktree's own path": `git -C repo worktree add -q ../it; cd it; git config extensions.worktreeConfig true; git config --worktree core.hooksPath mine`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.sh(filepath.Dir(s.dir), script)
			dir := filepath.Join(s.dir, "..", "it")
			c := s.checkout(dir)
			state := func() string {
				return s.sh(dir, `{ git config --list; cat "$(git rev-parse --git-common-dir)/config"; } >"$LOG"`)
			}
			before := state()
			s.install(dir, true)
			once := state()
			s.install(dir, true)
			if state() != once {
				t.Errorf("installing again changed\n%s\nto\n%s", once, state())
			}
			if strings.Count(once, "worktreeconfig") != strings.Count(before, "worktreeconfig") ||
				gittest.Run(t, dir, "status", "--porcelain", "--ignored") != "" {
				t.Errorf("installing left a trace:\n%s", once)
			}
			s.wantOnce(s.sh(dir, commitSomething), "guard pre-commit", "guard reference-transaction")
			s.uninstall(c)
			if state() != before {
				t.Errorf("uninstalling left\n%s\nwant\n%s", state(), before)
			}
			if err := worktree.CheckHooks(t.Context(), c); !errors.Is(err, worktree.ErrHooksAbsent) {
				t.Errorf("after uninstalling: %v", err)
			}
		})
	}
}

func TestOtherWorktreesAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.install(s.dir, true)
	s.install(s.linked("a"), true)
	if log := s.sh(s.linked("ab"), commitSomething); log != "" {
		t.Errorf("a worktree without the guard ran:\n%s", log)
	}
}

func TestParallelInstallsAllTake(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var checkouts []git.Checkout
	for i := range 8 {
		checkouts = append(checkouts, s.checkout(s.linked(fmt.Sprint("w", i))))
	}
	var group errgroup.Group
	for _, c := range checkouts {
		group.Go(func() error { return worktree.InstallHooks(t.Context(), c, worktree.HookOptions{Binary: s.binary}) })
	}
	err := group.Wait()
	for _, c := range checkouts {
		err = errors.Join(err, worktree.CheckHooks(t.Context(), c))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestUninstallAfterTheWorktreeIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	before := s.read(s.dir + "/.git/config")
	c := s.install(s.linked("a"), true)
	gittest.Run(t, s.dir, "worktree", "remove", c.Root)
	s.uninstall(c)
	if s.read(s.dir+"/.git/config") != before {
		t.Errorf("the configuration is now\n%s", s.read(s.dir+"/.git/config"))
	}
}

func TestGoStartsOnlyWhenThereIsSomethingToJudge(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	dir := s.linked("a")
	s.install(dir, true)
	if log := s.sh(dir, `echo y >README.md; git add .; git status; git stash; git stash pop; git tag v1
		git fetch -q . main:refs/remotes/o/main; git checkout -q --detach; git gc -q; git pack-refs --all`); log != "" {
		t.Errorf("teamctl was started:\n%s", log)
	}
	s.install(s.dir, false)
	if log := s.sh(s.dir, commitSomething+`; git push -q . main:other`); log != "guard pre-commit\n" {
		t.Errorf("the owner's checkout ran:\n%s", log)
	}
}

func TestOnlyARefusalStopsTheOwner(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mate := s.linked("a")
	s.install(s.dir, false)
	s.install(mate, true)
	s.sh(s.dir, `export VERDICT=1; `+commitSomething+`; if VERDICT=3 git commit --allow-empty -m y; then false; fi`)
	s.sh(mate, `if VERDICT=1 git commit --allow-empty -m y; then false; fi`)
}

func TestBinaryMovedOrGone(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("teamctl"); err == nil {
		t.Skip("a teamctl on PATH would take the place of the one that this test removes")
	}
	s := newSite(t)
	mate := s.linked("a")
	s.install(s.dir, false)
	c := s.install(mate, true)
	s.sh(s.dir, `mv "../it's bin" ../moved`)
	s.wantOnce(s.sh(mate, `PATH=$PWD/../moved:$PATH; `+commitSomething), "guard pre-commit")

	for _, script := range []string{commitSomething, `git commit --no-verify -m x`} {
		if _, out, err := s.try(mate, script); err == nil || !strings.Contains(out, "teamctl hooks install") {
			t.Errorf("%s without teamctl: %v\n%s", script, err, out)
		}
	}
	s.sh(mate, `git stash; git gc -q`)
	s.sh(s.dir, commitSomething)
	if err := worktree.ProveHooks(t.Context(), c); err == nil || !strings.Contains(err.Error(), "nor on PATH") {
		t.Errorf("the proof without teamctl: %v", err)
	}
}

func TestGuardOutlivesGoRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sh(s.dir, `mkdir -p ../go-build1/b001; mv "../it's bin" ../go-build1/b001/exe`)
	s.binary = filepath.Join(s.dir, "..", "go-build1/b001/exe/teamctl")
	c := s.install(s.dir, true)
	s.sh(s.dir, `rm -r ../go-build1`)
	if err := worktree.ProveHooks(t.Context(), c); err != nil {
		t.Error(err)
	}
}

func TestCheckHooksSaysHowTheGuardWasDisplaced(t *testing.T) {
	for want, script := range map[string]string{
		"replaced":       `echo true >.git/teamctl-hooks/pre-push`,
		"not executable": `chmod -x .git/teamctl-hooks/pre-commit`,
		"no such file":   `rm .git/teamctl-hooks/reference-transaction`,
		`is "theirs"`:    `printf '[core]\nhooksPath = theirs\n' >>.git/config`,
		"is missing":     `sed -i.bak '/includeIf/,$d' .git/config`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			c := s.install(s.dir, true)
			s.sh(s.dir, script)
			if err := worktree.ProveHooks(t.Context(), c); !errors.Is(err, worktree.ErrHooksDisplaced) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			s.install(s.dir, true)
		})
	}
}
