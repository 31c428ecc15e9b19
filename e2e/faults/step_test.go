//go:build unix

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/fail"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// eachStep calls attempt with a fault for each step of a command, until the
// command has no more steps. By default it takes only every so many.
func eachStep(t *testing.T, every int, kinds string, attempt func(t *testing.T, fault string) clitest.Result) {
	choose, every := random(0), size(every, 1)
	stride := every
	if every > 1 {
		stride *= gittest.Size(3, 1)
	}
	for kind := range strings.FieldsSeq(kinds) {
		injected := 0
		for step := 1 + choose.IntN(every); ; step += stride {
			var r clitest.Result
			if !t.Run(fmt.Sprint(kind, step), func(t *testing.T) {
				r = attempt(t, fmt.Sprintf("TEAMCTL_FAULT=%s:%d", kind, step))
			}) {
				return
			}
			if !strings.Contains(r.Stderr, "fault injected") {
				break
			}
			injected++
		}
		t.Logf("%s at %d steps", kind, injected)
		if injected == 0 {
			t.Errorf("no %s was injected", kind)
		}
	}
}

// inject runs a command with a fault, which the test's log names if it fails.
func inject(t *testing.T, fault, dir string, args ...string) clitest.Result {
	r := try(fault, dir, args...)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%v exited %d:\n%s", args, r.Code, r.Stderr)
		}
	})
	if strings.Contains(r.Stderr, "panic:") || r.Code != 0 && !strings.Contains(r.Stderr, "fault injected") {
		t.Fatal("it failed by itself")
	}
	return r
}

// disowned reports whether a command has said that it did nothing.
func disowned(r clitest.Result) bool {
	return r.Code > 0 && !strings.Contains(r.Stderr, "outcome is unknown")
}

func TestFaultAtEachStepOfAWrite(t *testing.T) {
	t.Parallel()
	for i, storage := range storages {
		t.Run(storage.name, func(t *testing.T) {
			lead := smallTeam(t, storage.remote, storage.initArgs...)
			var mail ledger
			eachStep(t, []int{1, 2, 9}[i], []string{"kill full", "kill error full"}[size(0, 1)], func(t *testing.T, fault string) clitest.Result {
				r := inject(t, fault, lead, "send", "alice", fault)
				if !disowned(r) {
					mail.note(fault, r)
				} else if strings.Contains(fault, "full") && !strings.Contains(r.Stderr, "no space left") {
					t.Error("the cause is not named")
				}
				clitest.Run(t, lead, "send", "alice", fault+" again")
				mail.note(fault+" again", clitest.Result{})
				return r
			})
			mail.audit(t, lead)
		})
	}
}

func TestFaultAtEachStepOfDeliveringTheOutbox(t *testing.T) {
	t.Parallel()
	lead := smallTeam(t, true)
	origin := filepath.Join(lead, "../origin.git")
	var mail ledger
	eachStep(t, 11, "kill error", func(t *testing.T, fault string) clitest.Result {
		gittest.Run(t, lead, "remote", "set-url", "origin", origin+".away")
		for _, body := range []string{fault, fault + " too"} {
			clitest.Run(t, lead, "send", "alice", body)
			mail.note(body, clitest.Result{})
		}
		gittest.Run(t, lead, "remote", "set-url", "origin", origin)
		r := inject(t, fault, lead, "sync")
		clitest.Run(t, lead, "sync")
		return r
	})
	mail.audit(t, lead)
}

// rewinder saves the folder that holds lead and its worktrees, and returns a
// function that puts it back.
func rewinder(t *testing.T, lead string) func(*testing.T) {
	live, saved := filepath.Dir(lead), filepath.Join(t.TempDir(), "saved")
	duplicate := func(t *testing.T, from, to string) {
		if out, err := exec.Command("cp", "-a", from, to).CombinedOutput(); err != nil {
			t.Fatalf("cp: %v: %s", err, out)
		}
	}
	duplicate(t, live, saved)
	return func(t *testing.T) {
		removeAll(t, live)
		duplicate(t, saved, live)
	}
}

// guarded checks that dir is a member's checkout, in which the guard fires.
func guarded(t *testing.T, dir string, name state.MemberName) {
	t.Helper()
	gittest.Write(t, dir, "unheld.txt", "x\n")
	gittest.Run(t, dir, "add", "unheld.txt")
	out, err := exec.Command("git", "-C", dir, "commit", "-m", "feat: stray").CombinedOutput()
	if me := clitest.JSON[insight.MemberInfo](t, dir, "whoami"); me.Name != name || err == nil ||
		!strings.Contains(string(out), "unheld.txt") {
		t.Fatalf("the checkout is %s's, and a stray commit gave %v: %s", me.Name, err, out)
	}
}

func TestFaultAtEachStepOfAdd(t *testing.T) {
	t.Parallel()
	lead := smallTeam(t, false)
	rewind, bob := rewinder(t, lead), clitest.Worktree(lead, "bob")
	eachStep(t, 9, "kill error", func(t *testing.T, fault string) clitest.Result {
		rewind(t)
		r := inject(t, fault, lead, "add", "bob")
		added := len(clitest.JSON[[]insight.MemberInfo](t, lead, "members")) == 3
		if _, err := os.Stat(bob); r.Code == 0 && !added ||
			disowned(r) && (added || err == nil || gittest.Run(t, lead, "branch", "--list", "team/*") != "") {
			t.Fatalf("bob is a member: %t; his worktree: %v", added, err)
		}
		if !added {
			clitest.Run(t, lead, "add", "bob")
		}
		guarded(t, bob, "bob")
		fsck(t, lead)
		return r
	})
}

func TestFaultAtEachStepOfJoin(t *testing.T) {
	t.Parallel()
	lead := smallTeam(t, true)
	far := filepath.Join(lead, "../far")
	gittest.Run(t, lead, "clone", "-q", "../origin.git", far)
	rewind := rewinder(t, lead)
	eachStep(t, 23, "kill error", func(t *testing.T, fault string) clitest.Result {
		rewind(t)
		r := inject(t, fault, far, "join", "crew", "dana")
		clitest.Run(t, far, "join", "crew", "dana")
		guarded(t, far, "dana")
		fsck(t, far)
		return r
	})
}

// worked makes a team whose members have each completed a task, and returns
// the lead's checkout and their commits.
func worked(t *testing.T, names ...string) (lead string, commits []string) {
	lead = repo(t)
	clitest.Run(t, lead, "init", "crew", "--member", strings.Join(names, ","))
	for _, name := range names {
		dir := clitest.Worktree(lead, name)
		clitest.Run(t, lead, "task", "add", "Work for "+name, "--owns", name)
		clitest.Run(t, dir, "claim")
		commits = append(commits, gittest.Commit(t, dir, name+"/work.txt", name+"\n"))
		clitest.Run(t, dir, "done", "--summary", "Wrote "+name+"/work.txt")
	}
	return lead, commits
}

func TestFaultAtEachStepOfMerge(t *testing.T) {
	t.Parallel()
	lead, _ := worked(t, "alice", "bob")
	rewind := rewinder(t, lead)
	eachStep(t, 19, "kill error", func(t *testing.T, fault string) clitest.Result {
		rewind(t)
		r := inject(t, fault, lead, "merge")
		if dirty := gittest.Run(t, lead, "status", "--porcelain"); dirty != "" {
			t.Errorf("the lead's checkout was left with\n%s", dirty)
		}
		clitest.Run(t, lead, "merge")
		files, trees := gittest.Run(t, lead, "ls-tree", "-r", "--name-only", "main"), gittest.Run(t, lead, "worktree", "list")
		if unlanded := clitest.JSON[insight.Status](t, lead, "status").Unlanded; unlanded != 0 ||
			files != "README.md\nalice/work.txt\nbob/work.txt" || strings.Count(trees, "\n") != 2 {
			t.Errorf("%d handovers are unlanded; main has\n%s\nand the worktrees are\n%s", unlanded, files, trees)
		}
		fsck(t, lead)
		return r
	})
}

func TestFaultAtEachStepOfDelete(t *testing.T) {
	t.Parallel()
	lead, commits := worked(t, "alice", "bob")
	clitest.Run(t, lead, "add", "carol")
	gittest.Write(t, clitest.Worktree(lead, "bob"), "draft.txt", "unsaved\n")
	rewind := rewinder(t, lead)
	eachStep(t, 17, "kill error", func(t *testing.T, fault string) clitest.Result {
		rewind(t)
		r := inject(t, fault, lead, "delete", "--force")
		if again := clitest.Try(lead, "delete", "--force", "--json"); again.Code != 0 &&
			decode[fail.Error](again.Stderr).Code != fail.TeamDeleted.Code {
			t.Fatalf("deleting again exited %d: %s", again.Code, again.Stderr)
		}
		for _, commit := range commits {
			if gittest.Run(t, lead, "branch", "--contains", commit) == "" {
				t.Errorf("no branch has %s", commit)
			}
		}
		if gittest.Run(t, lead, "branch", "--list", "team/crew/carol") != "" {
			t.Error("a branch with no work of its own is left")
		}
		drafts, _ := filepath.Glob(filepath.Join(lead+"*", "*", "draft.txt"))
		if saved := gittest.Run(t, lead, "log", "--glob=refs/teamctl-saved/*", "--format=%H", "--", "draft.txt"); len(drafts) != 1 ||
			saved == "" {
			t.Errorf("the unsaved file is at %q and in the commits %q", drafts, saved)
		}
		for _, name := range []string{"alice", "bob"} {
			if _, err := os.Stat(clitest.Worktree(lead, name)); err == nil {
				t.Errorf("%s's worktree is still there", name)
			}
		}
		gittest.Commit(t, lead, "alice/more.txt", "no hook is left to refuse this\n")
		clitest.Run(t, lead, "init", "crew", "--member", "alice,bob")
		fsck(t, lead)
		return r
	})
}
