package worktree_test

import (
	"cmp"
	"os/exec"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

// Each case starts on a branch with one commit of its own, while main has gained
// theirs.txt and changed the top of list.txt.
func TestWorkThatTakesBackWhatItsAuthorNeverHadIsFound(t *testing.T) {
	const list = "top\n1\n2\n3\n4\n5\nbottom\n"
	const ownEdit, sameLine = `sed s/bottom/mine/ list.txt >x && mv x list.txt`, `sed s/top/mine/ list.txt >x && mv x list.txt`
	for name, c := range map[string]struct {
		own, then        string
		paths, conflicts string
		squash           bool
	}{
		"soft reset": {ownEdit, `git reset --soft main && git commit -m squash`, "list.txt theirs.txt", "", true},
		"mixed reset": {ownEdit, `git reset main && echo more >new && git add -A && git commit -m squash`,
			"list.txt theirs.txt", "", true},
		"same line": {sameLine, `git reset --soft main && git commit -m squash`, "list.txt theirs.txt", "list.txt", false},
		"diff and apply": {ownEdit, `git diff main >../p && git checkout -B work main && git apply ../p && git commit -am all`,
			"list.txt theirs.txt", "", true},
		"merge ours":         {ownEdit, `git merge -s ours main -m merge`, "list.txt theirs.txt", "", false},
		"one side":           {sameLine, `git merge -X ours main -m merge`, "list.txt", "list.txt", false},
		"old copy":           {ownEdit, `git rebase main && git checkout ORIG_HEAD list.txt && git commit -m copy`, "list.txt", "", false},
		"squash after merge": {ownEdit, `git merge main -m merge && git reset --soft main && git commit -m squash`, "", "", false},
		"settled": {sameLine, `! git merge main; git show main:list.txt | sed s/theirs/both/ >list.txt; git commit -am merge`,
			"", "", false},
		"removed after pull": {ownEdit, `git merge main -m merge && git rm theirs.txt && git commit -m "drop it"`, "", "", false},
		"reverted":           {ownEdit, `git reset --hard main && git revert --no-edit main`, "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.Repo(t)
			gittest.Commit(t, dir, "list.txt", list)
			script := exec.Command("sh", "-ec", `git branch work; sed s/top/theirs/ list.txt >x; mv x list.txt; echo new >theirs.txt
				git add .; git commit -m theirs; git switch work; `+c.own+`; git commit -am mine; `+c.then)
			script.Dir = dir
			if out, err := script.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			checkout, _ := git.Discover(dir)
			changes, err := worktree.OwnChanges(t.Context(), checkout.Repo(), "work", []git.Hash{git.Hash(gittest.Run(t, dir, "rev-parse", "main"))})
			if err != nil {
				t.Fatal(err)
			}
			u, err := worktree.FindUndoing(t.Context(), checkout, changes, "", func(string) bool { return false })
			u = cmp.Or(u, &worktree.Undoing{})
			if err != nil || strings.Join(u.Paths, " ") != c.paths || strings.Join(u.Conflicts, " ") != c.conflicts || u.IsSquash != c.squash {
				t.Fatalf("found %+v, %v", u, err)
			}
			if !u.IsSquash {
				return
			}
			tip, err := u.Redo(t.Context(), checkout.Repo(), changes)
			if err != nil {
				t.Fatal(err)
			}
			if diff := gittest.Run(t, dir, "diff", "main", string(tip)); !strings.Contains(diff, "+mine") ||
				strings.Contains(diff, "-theirs") || strings.Contains(diff, "-new") {
				t.Errorf("made again, the work is\n%s", diff)
			}
		})
	}
}
