package worktree_test

import (
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func squash(t *testing.T, dir string, commit git.Hash) {
	t.Helper()
	gittest.Run(t, dir, "merge", "--squash", string(commit))
	gittest.Run(t, dir, "commit", "-m", "squashed")
}

func wantLanded(t *testing.T, dir string, commit git.Hash, want bool) {
	t.Helper()
	if got, err := worktree.Landed(t.Context(), git.At(dir), commit, revision(t, dir, "HEAD")); err != nil || got != want {
		t.Fatalf("Landed = %v, %v; want %v", got, err, want)
	}
}

func TestLandedRecognisesASquashEvenAfterLaterEdits(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	wantLanded(t, dir, revision(t, dir, "HEAD"), true)
	ann := linked(t, dir, "ann")
	first, tip := commitFile(t, ann.Root, "a", "1"), commitFile(t, ann.Root, "b", "1")
	commitFile(t, dir, "other", "x")
	wantLanded(t, dir, tip, false)
	gittest.Run(t, dir, "cherry-pick", string(first))
	wantLanded(t, dir, tip, false)
	squash(t, dir, tip)
	wantLanded(t, dir, tip, true)
	commitFile(t, dir, "a", "2")
	wantLanded(t, dir, tip, true)
	gittest.Run(t, dir, "rm", "b")
	gittest.Run(t, dir, "commit", "-m", "drop b")
	wantLanded(t, dir, tip, true)
	wantLanded(t, dir, commitFile(t, ann.Root, "c", "1"), false)
}

func TestCommitsThatCancelOutAreNotLanded(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	commitFile(t, ann.Root, "experiment", "only copy")
	gittest.Run(t, ann.Root, "revert", "--no-edit", "HEAD")
	commitFile(t, dir, "other", "x")
	wantLanded(t, dir, revision(t, ann.Root, "HEAD"), false)
}

func TestABridgeLetsWorkBuiltOnASquashMerge(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	landed, next := commitFile(t, ann.Root, "a", "1"), commitFile(t, ann.Root, "a", "2")
	squash(t, dir, landed)
	base := commitFile(t, dir, "other", "x")
	_, err := worktree.Combine(t.Context(), ann, next, []git.Hash{base}, worktree.TakeOptions{})
	wantConflict(t, err, false, "a")

	bridge, err := worktree.Bridge(t.Context(), ann.Repo(), base, landed)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := worktree.TakeIn(t.Context(), ann, []git.Hash{base, bridge}, worktree.TakeOptions{}); err != nil {
		t.Fatal(err)
	}
	wantFile(t, ann.Root, "a", "2")
	wantFile(t, ann.Root, "other", "x")

	// A second squash is found although the first one's lines have changed again.
	commitFile(t, dir, "a", "3")
	later := linked(t, dir, "bob")
	gittest.Run(t, later.Root, "reset", "--hard", string(landed))
	tip := commitFile(t, later.Root, "b", "1")
	second := commitFile(t, dir, "b", "1")
	wantLanded(t, dir, tip, false)
	if found, err := worktree.LandedSince(t.Context(), ann.Repo(), tip, second, bridge); err != nil || !found {
		t.Fatalf("LandedSince = %v, %v", found, err)
	}
}
