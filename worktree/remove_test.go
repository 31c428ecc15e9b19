package worktree_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

// halfDone runs a git command that is meant to stop at a conflict.
func halfDone(t *testing.T, dir string, args ...string) {
	t.Helper()
	if exec.Command("git", append([]string{"-C", dir}, args...)...).Run() == nil {
		t.Fatalf("git %v met no conflict", args)
	}
}

func withSubmodule(t *testing.T) (dir string, ann git.Checkout) {
	t.Helper()
	dir = gittest.Repo(t)
	gittest.Run(t, dir, "-c", "protocol.file.allow=always", "submodule", "add", gittest.Repo(t), "libs/sub")
	gittest.Run(t, dir, "commit", "-m", "add a submodule")
	ann = linked(t, dir, "ann")
	gittest.Run(t, ann.Root, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
	return dir, ann
}

func wantRefused(t *testing.T, c git.Checkout, work string) {
	t.Helper()
	_, err := worktree.Remove(t.Context(), c)
	if unsaved, ok := errors.AsType[*worktree.UnsavedError](err); !ok || !strings.HasPrefix(unsaved.Work.String(), work) {
		t.Fatalf("Remove = %v, want a refusal for %q", err, work)
	}
}

func TestRemoveRefusesEveryKindOfUnsavedWork(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Run(t, dir, "config", "status.showUntrackedFiles", "no")
	for want, act := range map[string]func(root string){
		"uncommitted changes: README.md": func(root string) { gittest.Write(t, root, "README.md", "x") },
		"untracked files: néw dir/a b":   func(root string) { gittest.Write(t, root, "néw dir/a b", "x") },
		"nested repositories: vendor/x":  func(root string) { gittest.Run(t, root, "init", "vendor/x") },
		"an unfinished git bisect":       func(root string) { gittest.Run(t, root, "bisect", "start") },
		"commits on no branch: ": func(root string) {
			gittest.Run(t, root, "switch", "--detach")
			commitFile(t, root, "a", "a")
		},
	} {
		c := linked(t, dir, strings.Fields(want)[0])
		act(c.Root)
		wantRefused(t, c, want)
	}
}

func TestRemoveKeepsTheBranchAndTheOnlyCopyOfIgnoredFiles(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commitFile(t, dir, ".gitignore", ".env*\nnode_modules\nnotes/\n")
	ann := linked(t, dir, "ann")
	tip := commitFile(t, ann.Root, "a", "a")
	for name, content := range map[string]string{".env": "mine", ".env.same": "same", "node_modules/x": "x",
		".venv/.gitignore": "*", ".venv/pyvenv.cfg": "", ".venv/lib/x": "x", "notes/idea": "idea", "README.md": "hidden"} {
		gittest.Write(t, ann.Root, name, content)
	}
	gittest.Write(t, dir, ".env", "lead")
	gittest.Write(t, dir, ".env.same", "same")
	gittest.Run(t, ann.Root, "update-index", "--assume-unchanged", "README.md")
	gittest.Write(t, ann.Root+".kept", ".env", "earlier")
	kept, err := worktree.Remove(t.Context(), ann)
	if err != nil || kept != ann.Root+".kept-2" {
		t.Fatalf("Remove = %q, %v", kept, err)
	}
	wantFile(t, kept, ".env", "mine")
	wantFile(t, kept, "notes/idea", "idea")
	wantFile(t, kept, "README.md", "hidden")
	wantFile(t, ann.Root+".kept", ".env", "earlier")
	for _, path := range []string{ann.Root, ann.GitDir, kept + "/node_modules", kept + "/.venv", kept + "/.env.same"} {
		wantGone(t, path)
	}
	wantGit(t, dir, string(tip), "rev-parse", "ann")
}

func TestRemoveKeepsARepositoryCommittedAsALink(t *testing.T) {
	t.Parallel()
	ann := linked(t, gittest.Repo(t), "ann")
	gittest.Run(t, ann.Root, "init", "inner")
	tip := commitFile(t, ann.Root+"/inner", "a", "a")
	gittest.Run(t, ann.Root, "add", "inner")
	gittest.Run(t, ann.Root, "commit", "-m", "link")
	if _, err := worktree.Remove(t.Context(), ann); err != nil {
		t.Fatal(err)
	}
	wantGit(t, ann.Root+".kept/inner", string(tip), "rev-parse", "HEAD")
}

func TestRemoveCopesWithSubmodulesButKeepsTheirUnpushedCommits(t *testing.T) {
	t.Parallel()
	_, ann := withSubmodule(t)
	sub := filepath.Join(ann.Root, "libs/sub")
	commitFile(t, sub, "a", "a")
	gittest.Run(t, ann.Root, "commit", "-am", "move the submodule on")
	wantRefused(t, ann, "nested repositories: libs/sub")
	gittest.Run(t, sub, "push", "origin", "HEAD:refs/heads/work")
	if _, err := worktree.Remove(t.Context(), ann); err != nil {
		t.Fatal(err)
	}
	wantGone(t, ann.Root)
}

func TestRemoveLeavesLockedMainAndForgottenWorktrees(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	locked, forgotten := linked(t, dir, "ann"), linked(t, dir, "bob")
	gittest.Run(t, dir, "worktree", "lock", locked.Root)
	if err := os.RemoveAll(forgotten.GitDir); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]git.Checkout{"locked": locked, "main worktree": checkoutOf(t, dir), "no longer knows": forgotten} {
		if _, err := worktree.Remove(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Remove = %v, want %q", err, want)
		}
		wantFile(t, c.Root, "README.md", "# scratch\n")
	}
}

func TestAFolderThatIsGoneStillHasItsIndexRescued(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	ann, bob := linked(t, dir, "ann"), linked(t, dir, "bob")
	gittest.Write(t, ann.Root, "a", "staged")
	gittest.Run(t, ann.Root, "add", "a")
	if err := errors.Join(os.RemoveAll(ann.Root), os.RemoveAll(bob.Root)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := worktree.Remove(t.Context(), bob); err != nil {
			t.Fatal(err)
		}
	}
	wantGone(t, bob.GitDir)
	wantRefused(t, ann, "uncommitted changes: a")
	saved, err := worktree.Rescue(t.Context(), ann, "refs/saved/ann")
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, dir, "staged", "show", string(saved.Files)+":a")
	if path, err := worktree.MoveAside(t.Context(), ann); path != "" || err != nil {
		t.Errorf("MoveAside = %q, %v", path, err)
	}
	wantGone(t, ann.GitDir)
}

func TestMoveAsideFreesPathAndBranchInTheMiddleOfARebase(t *testing.T) {
	t.Parallel()
	dir, ann := withSubmodule(t)
	commitFile(t, ann.Root, "x", "ann")
	commitFile(t, dir, "x", "lead")
	halfDone(t, ann.Root, "rebase", "main")
	gittest.Write(t, ann.Root, "libs/sub/new", "inside")
	before := gittest.Run(t, ann.Root, "status", "--short")

	moved, err := worktree.MoveAside(t.Context(), ann)
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, moved, before, "status", "--short")
	wantGit(t, moved+"/libs/sub", "?? new", "status", "--short")
	wantFile(t, linked(t, dir, "ann").Root, "x", "ann")
}

func TestRescueSavesHeadIndexAndFilesAndTouchesNothing(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commitFile(t, dir, "was-file", "f")
	ann := linked(t, dir, "ann")
	head := commitFile(t, ann.Root, "x", "ann")
	commitFile(t, dir, "x", "lead")
	halfDone(t, ann.Root, "merge", "main")
	gittest.Write(t, ann.Root, "README.md", "staged")
	gittest.Run(t, ann.Root, "add", "README.md")
	gittest.Write(t, ann.Root, "README.md", "edited")
	if err := os.Remove(ann.Root + "/was-file"); err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, ann.Root, "was-file/[n]ew", "new")
	gittest.Write(t, dir, ".git/info/exclude", ".env\n")
	gittest.Write(t, ann.Root, ".env", "secret")
	gittest.Run(t, ann.Root, "init", "empty")
	before := gittest.Run(t, ann.Root, "status", "--short")

	first, err := worktree.Rescue(t.Context(), ann, "refs/saved/ann")
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, ann.Root, before, "status", "--short")
	gittest.Write(t, ann.Root, "README.md", "later")
	second, err := worktree.Rescue(t.Context(), ann, "refs/saved/ann")
	if err != nil {
		t.Fatal(err)
	}
	wantGit(t, dir, string(head), "rev-parse", string(first.Head))
	wantGit(t, dir, "staged", "show", string(first.Index)+":README.md")
	wantGit(t, dir, "edited", "show", string(first.Files)+":README.md")
	wantGit(t, dir, "later", "show", string(second.Files)+":README.md")
	wantGit(t, dir, "README.md\nwas-file/[n]ew\nx", "ls-tree", "-r", "--name-only", string(first.Files))
}
