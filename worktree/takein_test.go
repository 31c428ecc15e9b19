package worktree_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func wantConflict(t *testing.T, err error, uncommitted bool, paths ...string) (output string) {
	t.Helper()
	conflict, ok := errors.AsType[*worktree.ConflictError](err)
	if !ok || conflict.Uncommitted != uncommitted || !slices.Equal(conflict.Paths, paths) {
		t.Fatalf("got %#v, want a conflict in %v (uncommitted: %v)", err, paths, uncommitted)
	}
	return conflict.Output
}

func TestTakeInMergesWhatIsMissingAndKeepsUncommittedChanges(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	root := revision(t, dir, "HEAD")
	ann, bob := linked(t, dir, "ann"), linked(t, dir, "bob")
	older, newer := commitFile(t, bob.Root, "b", "1"), commitFile(t, bob.Root, "b", "2")
	base := commitFile(t, dir, "m", "m")
	gittest.Write(t, ann.Root, "staged", "s")
	gittest.Run(t, ann.Root, "add", "staged")
	gittest.Write(t, ann.Root, "README.md", "edited")

	merged, err := worktree.TakeIn(t.Context(), ann, []git.Hash{root, base, older, newer, base}, worktree.TakeOptions{Author: "ann"})
	if want := []git.Hash{base, older, newer}; err != nil || !slices.Equal(merged, want) {
		t.Fatalf("TakeIn = %v, %v; want %v", merged, err, want)
	}
	wantGit(t, ann.Root, "ann "+string(base+" "+newer), "log", "-1", "--format=%an %P")
	wantGit(t, ann.Root, "M README.md\nA  staged", "status", "--short")
	wantFile(t, ann.Root, "b", "2")
	if merged, err := worktree.TakeIn(t.Context(), ann, []git.Hash{base, older}, worktree.TakeOptions{}); err != nil || merged != nil {
		t.Errorf("second TakeIn = %v, %v", merged, err)
	}
}

func TestTakeInIsAllOrNothing(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann, bob := linked(t, dir, "ann"), linked(t, dir, "bob")
	head := commitFile(t, ann.Root, "x y", "ann")
	_, err := worktree.TakeIn(t.Context(), ann, []git.Hash{commitFile(t, dir, "m", "m"), commitFile(t, bob.Root, "x y", "bob")},
		worktree.TakeOptions{})
	wantConflict(t, err, false, "x y")
	wantGit(t, ann.Root, string(head), "rev-parse", "HEAD")
	wantGit(t, ann.Root, "", "status", "--short")
}

func TestTakeInOverwritesNoLocalFile(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Run(t, dir, "config", "merge.autoStash", "true")
	ann := linked(t, dir, "ann")
	commitFile(t, dir, "new", "theirs")
	commitFile(t, dir, ".env", "theirs")
	base := commitFile(t, dir, "README.md", "theirs")
	gittest.Write(t, dir, ".git/info/exclude", ".env\n")
	for _, name := range []string{".env", "new", "README.md"} {
		gittest.Write(t, ann.Root, name, "mine")
		_, err := worktree.TakeIn(t.Context(), ann, []git.Hash{base}, worktree.TakeOptions{})
		wantConflict(t, err, true, name)
		wantFile(t, ann.Root, name, "mine")
		gittest.Run(t, ann.Root, "clean", "-fx")
	}
}

func TestTakeInLeavesNewFilesInARenamedFolder(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commitFile(t, dir, "old/a", "a")
	ann := linked(t, dir, "ann")
	commitFile(t, ann.Root, "old/b", "b")
	gittest.Run(t, dir, "mv", "old", "new")
	gittest.Run(t, dir, "commit", "-m", "move")
	if _, err := worktree.TakeIn(t.Context(), ann, []git.Hash{revision(t, dir, "HEAD")}, worktree.TakeOptions{}); err != nil {
		t.Fatal(err)
	}
	wantGit(t, ann.Root, "README.md\nnew/a\nold/b", "ls-files")
}

func TestTakeInRefusesADetachedHeadAndAnUnfinishedOperation(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	base := []git.Hash{commitFile(t, dir, "m", "m")}
	for want, args := range map[string][]string{"no branch": {"switch", "--detach"}, "bisect": {"bisect", "start"}} {
		gittest.Run(t, ann.Root, args...)
		if _, err := worktree.TakeIn(t.Context(), ann, base, worktree.TakeOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		gittest.Run(t, ann.Root, "bisect", "reset")
		gittest.Run(t, ann.Root, "switch", "ann")
	}
}

func TestTakeInRegeneratesSharedFiles(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	commitFile(t, ann.Root, "deps/a", "a\n")
	head := commitFile(t, ann.Root, "lock", "a\n")
	commitFile(t, dir, "deps/m", "m\n")
	base := []git.Hash{commitFile(t, dir, "lock", "m\n")}
	takeIn := func(command string) error {
		_, err := worktree.TakeIn(t.Context(), ann, base,
			worktree.TakeOptions{Shared: func(path string) bool { return path == "lock" }, Regenerate: command})
		return err
	}
	for command, want := range map[string]string{"": "", "true": "does not rebuild lock", "echo no network; exit 7": "status 7\nno network"} {
		if output := wantConflict(t, takeIn(command), false, "lock"); !strings.Contains(output, want) {
			t.Errorf("%q: output %q, want %q", command, output, want)
		}
		wantGit(t, ann.Root, string(head), "rev-parse", "HEAD")
	}
	if err := takeIn("! grep -q '<<<' lock && cat deps/* > lock && echo junk | tee README.md build.log"); err != nil {
		t.Fatal(err)
	}
	wantFile(t, ann.Root, "lock", "a\nm\n")
	wantGit(t, ann.Root, "deps/m\nlock", "diff", "--name-only", string(head))
	if others, _ := ann.Linked(); len(others) != 1 {
		t.Errorf("scratch worktrees are left: %v", others)
	}
}

func TestRegeneratingAcceptsAResultEqualToOneSide(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	commitFile(t, ann.Root, "lock", "a\n")
	opts := worktree.TakeOptions{Shared: func(string) bool { return true }, Regenerate: "echo a > lock"}
	if _, err := worktree.TakeIn(t.Context(), ann, []git.Hash{commitFile(t, dir, "lock", "m\n")}, opts); err != nil {
		t.Fatal(err)
	}
	wantFile(t, ann.Root, "lock", "a\n")
}

func TestSweepDiscardsOnlyAbandonedScratchWorktrees(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	c := checkoutOf(t, dir)
	live, discard, err := worktree.Scratch(t.Context(), c, revision(t, dir, "HEAD"))
	if err != nil {
		t.Fatal(err)
	}
	defer discard()
	dead := dir + "/../teamctl-scratch-1/scratch"
	gittest.Run(t, dir, "worktree", "add", "--detach", "--lock", dead)
	gittest.Write(t, dead, "../lock", "")
	worktree.SweepScratch(t.Context(), c)
	wantGone(t, dead)
	if _, err := os.Stat(live.Root); err != nil {
		t.Error(err)
	}
}

func TestFilesInHeadAreNamedFromTheRoot(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commitFile(t, dir, "app/[id]/page.tsx", "")
	commitFile(t, dir, "src/v1.2/Makefile", "")
	got, err := git.At(dir+"/app").FilesInHead(t.Context(),
		[]string{"src", "src/v1.2", "src/v1.2/Makefile", "app/[id]", "none", "README.md/x"})
	if want := []string{"app/[id]/page.tsx", "src/v1.2/Makefile"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("FilesInHead = %v, %v; want %v", got, err, want)
	}
}

func TestScratchWorktreesComeAndGoSideBySide(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	c, head := checkoutOf(t, dir), revision(t, dir, "HEAD")
	var users sync.WaitGroup
	for range 8 {
		users.Go(func() {
			for range 5 {
				_, discard, err := worktree.Scratch(t.Context(), c, head)
				if err != nil {
					t.Error(err)
					return
				}
				discard()
			}
		})
	}
	users.Wait()
	if left, _ := c.Linked(); len(left) > 0 {
		t.Errorf("scratch worktrees are left: %v", left)
	}
}
