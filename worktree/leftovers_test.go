package worktree_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	if err := worktree.RunShell(t.Context(), dir, "set -e\n"+script, nil); err != nil {
		t.Fatal(err)
	}
}

func wantUnsaved(t *testing.T, c git.Checkout, want string) {
	t.Helper()
	if work, err := worktree.Unsaved(t.Context(), c); err != nil || strings.Join(work.Paths(), " ") != want {
		t.Fatalf("unsaved: %q, %v; want %q", work, err, want)
	}
}

func takeMain(t *testing.T, dir string, c git.Checkout) error {
	t.Helper()
	_, err := worktree.TakeIn(t.Context(), c, []git.Hash{revision(t, dir, "main")}, worktree.TakeOptions{})
	return err
}

// Each case leaves the file f looking changed to git.
func TestLeftoversAreNoWorkUntilEdited(t *testing.T) {
	thenAttribute := func(attribute string) string {
		return "git add f; git commit -qm f; echo 'f " + attribute + "' >.gitattributes; git add .gitattributes"
	}
	for name, c := range map[string]struct{ project, setup string }{
		"stored with CRLF":       {project: `printf 'a\r\n' >f;` + thenAttribute("text eol=lf")},
		"stored with mixed ends": {project: `printf 'a\r\nb\n' >f;` + thenAttribute("text eol=crlf")},
		"stored before a filter": {project: `echo a >f; git config filter.up.clean 'tr a A';` + thenAttribute("filter=up")},
		"made by set-up":         {setup: "echo a >f"},
		"staged by set-up":       {setup: "echo a >f; git add f"},
		"rewritten by set-up":    {project: "echo a >f; git add f", setup: "echo b >f"},
		"removed by set-up":      {project: "echo a >f; git add f", setup: "rm f"},
		"made executable":        {project: "echo a >f; git add f", setup: "chmod +x f"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Repo(t)
			shell(t, dir, c.project+"\ngit commit -q --allow-empty -m project")
			furnished := func(name string) git.Checkout {
				tree := linked(t, dir, name)
				if c.setup == "" {
					shell(t, tree.Root, "touch -t 203001010000 f")
				} else {
					shell(t, tree.Root, c.setup)
					if _, err := worktree.Settle(t.Context(), tree, dir); err != nil {
						t.Fatal(err)
					}
				}
				if gittest.Run(t, tree.Root, "--no-optional-locks", "status", "--porcelain") == "" {
					t.Fatal("git shows no change")
				}
				wantUnsaved(t, tree, "")
				return tree
			}
			idle, merging, editing := furnished("idle"), furnished("merging"), furnished("editing")
			if kept, err := worktree.Remove(t.Context(), idle); err != nil || kept != "" {
				t.Fatalf("Remove = %q, %v", kept, err)
			}
			gittest.Write(t, editing.Root, "f", "mine\n")
			wantUnsaved(t, editing, "f")
			wantRefused(t, editing, "un")

			gittest.Commit(t, dir, "f", "new\n")
			if err := takeMain(t, dir, merging); err != nil {
				t.Fatal(err)
			}
			shell(t, merging.Root, `grep new f; test -z "$(git status --porcelain)"`)
			if conflict, ok := errors.AsType[*worktree.ConflictError](takeMain(t, dir, editing)); !ok || !conflict.Uncommitted {
				t.Fatalf("a merge over an edit gave %v", conflict)
			}
			shell(t, editing.Root, "grep mine f")
		})
	}
}

func TestRefusedMergeNamesOnlyWorkAndKeepsLeftovers(t *testing.T) {
	dir := gittest.Repo(t)
	ann := linked(t, dir, "ann")
	gittest.Write(t, ann.Root, "lock", "set-up")
	if _, err := worktree.Settle(t.Context(), ann, dir); err != nil {
		t.Fatal(err)
	}
	shell(t, ann.Root, "echo mine >secret; echo secret >>"+filepath.Join(ann.CommonDir, "info", "exclude"))
	shell(t, dir, "echo 1 >lock; echo 1 >secret; git add -f .; git commit -qm both")
	if err := takeMain(t, dir, ann); err == nil || !strings.HasSuffix(err.Error(), "overwritten: secret") {
		t.Fatalf("TakeIn = %v", err)
	}
	shell(t, ann.Root, `grep set-up lock; grep mine secret; test "$(git status --porcelain)" = '?? lock'`)
}

func TestMergeLeavesNoWorkInASubmodule(t *testing.T) {
	dir, ann := withSubmodule(t)
	for range 2 {
		shell(t, dir, "git -C libs/sub commit -q --allow-empty -m next; git commit -qam bump")
		if err := takeMain(t, dir, ann); err != nil {
			t.Fatal(err)
		}
		wantUnsaved(t, ann, "")
	}
	gittest.Write(t, ann.Root, "libs/sub/README.md", "mine")
	wantUnsaved(t, ann, "libs/sub")
	shell(t, dir, "git -C libs/sub commit -q --allow-empty -m next; git commit -qam bump")
	if err := takeMain(t, dir, ann); err != nil {
		t.Fatal(err)
	}
	wantUnsaved(t, ann, "libs/sub")
}

func TestFileThatAMergeStopsIgnoringIsNoWorkButIsKept(t *testing.T) {
	dir := gittest.Repo(t)
	gittest.Commit(t, dir, ".gitignore", "*.log\n")
	ann := linked(t, dir, "ann")
	shell(t, ann.Root, "echo only >run.log; echo mine >draft")
	gittest.Commit(t, dir, ".gitignore", "*.tmp\n")
	if err := takeMain(t, dir, ann); err != nil {
		t.Fatal(err)
	}
	wantUnsaved(t, ann, "draft")
	shell(t, ann.Root, "rm draft")
	kept, err := worktree.Remove(t.Context(), ann)
	if data, _ := os.ReadFile(filepath.Join(kept, "run.log")); err != nil || string(data) != "only\n" {
		t.Fatalf("Remove = %q, %v; it kept %q", kept, err, data)
	}
}
