package worktree_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

// audited runs script on a branch off main and returns "subject: paths" for
// each of the branch's own commits.
func audited(t *testing.T, script string) []string {
	t.Helper()
	dir := gittest.Repo(t)
	cmd := exec.Command("sh", "-ec", `
		put() { mkdir -p "$(dirname "$1")"; echo "${2:-$1}" >"$1"; git add -A; git commit -qm "put"; }
		put old/a; put old/b; git switch -qc work
		onmain() { git switch -q main; "$@"; git switch -q work; }
		`+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	tip, base := git.Hash(gittest.Run(t, dir, "rev-parse", "work")), git.Hash(gittest.Run(t, dir, "rev-parse", "main"))
	changes, err := worktree.OwnChanges(t.Context(), git.At(dir), tip, []git.Hash{git.Hash(strings.Repeat("1", 40)), base})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, change := range changes {
		lines = append(lines, fmt.Sprintf("%s: %s", change.Subject, strings.Join(change.Paths, ",")))
	}
	return lines
}

func TestOwnChanges(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"nothing new": {``, nil},
		"oldest first, odd names": {`put "é [x]"; git commit -q --allow-empty --allow-empty-message -m ""; put "$(printf '\na')"`,
			[]string{"put: é [x]", ": ", "put: \na"}},
		"both names of a rename": {`git config diff.renames true; git mv old/a new; git commit -qm move`, []string{"move: new,old/a"}},
		"deletion and mode":      {`git rm -q old/a; chmod +x old/b; git commit -qam both`, []string{"both: old/a,old/b"}},
		"an ignored submodule":   {`git config diff.ignoreSubmodules all; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git update-ref HEAD $(git commit-tree -p HEAD -m link $(git write-tree))`, []string{"link: sub"}},
		"a clean merge":          {`put mine; onmain put theirs; git merge -qm merge main`, []string{"put: mine", "merge: "}},
		"an edit slipped in": {`put mine; onmain put theirs; git merge -q --no-commit main; put old/a x`,
			[]string{"put: mine", "put: old/a"}},
		"a merge that drops theirs": {`put mine; onmain put theirs; git merge -qm merge -s ours main`, []string{"put: mine", "merge: theirs"}},
		"a settled conflict":        {`put old/a 1; onmain put old/a 2; git merge -q main || put old/a 3`, []string{"put: old/a", "put: "}},
		"a file follows its folder": {`put old/c; onmain sh -c 'git mv old new; git commit -qm mv'; git merge -q main || git commit -qam merge`, []string{"put: old/c", "merge: "}},
		"a file stays behind":       {`put old/c; onmain sh -c 'git mv old new; git commit -qm mv'; git -c merge.directoryRenames=false merge -qm merge main`, []string{"put: old/c", "merge: "}},
		"an octopus":                {`git switch -qc side; put s; git switch -q main; put t; git switch -q work; put u; git merge -q --no-commit side main; put slipped; git switch -q main; git merge -qm both side work^`, []string{"put: slipped"}},
		"an unrelated root":         {`git config log.showRoot false; git switch -q --orphan root; put r; git switch -q work; git merge -qm merge --allow-unrelated-histories root`, []string{"put: r", "merge: "}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := audited(t, c.script); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOwnChangesFailsOnAMissingTip(t *testing.T) {
	if _, err := worktree.OwnChanges(t.Context(), git.At(gittest.Repo(t)), git.Hash(strings.Repeat("1", 40)), nil); err == nil {
		t.Error("a commit that is not there passed the audit")
	}
}
