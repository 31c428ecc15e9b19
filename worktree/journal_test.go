//go:build unix

package worktree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/git"
)

// moveLab is a checkout whose branch "next" changes a.txt, deletes b.txt, adds
// c/new.txt, turns the file d into a folder, and last changes the filtered z.dat.
type moveLab struct {
	t *testing.T
	git.Checkout
	old, tip git.Hash
}

func newMoveLab(t *testing.T) *moveLab {
	t.Parallel()
	lab := &moveLab{t: t, Checkout: git.Checkout{Root: t.TempDir()}}
	lab.sh(`git init -q -b main; git config user.name T; git config user.email t@example.com
		echo '*.dat filter=f' >.gitattributes; for f in a.txt b.txt d mine z.dat; do echo old >$f; done; git add .; git commit -qm old
		git switch -qc next; git rm -q b.txt d; mkdir c d; for f in a.txt c/new.txt d/in z.dat; do echo new >$f; done; git add .; git commit -qm new
		git switch -q main; echo draft >>mine; git config filter.f.required true; git config filter.f.clean cat`)
	var err error
	if lab.Checkout, err = git.Discover(lab.Root); err != nil {
		t.Fatal(err)
	}
	lab.old, lab.tip = git.Hash(lab.sh("git rev-parse main")), git.Hash(lab.sh("git rev-parse next"))
	return lab
}

func (lab *moveLab) sh(script string) string {
	lab.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = lab.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		lab.t.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func (lab *moveLab) wantStatus(want string) {
	lab.t.Helper()
	if got := lab.sh("git status --short -uall | xargs"); got != want {
		lab.t.Errorf("the status is %q, want %q", got, want)
	}
	if exists(journalDir(lab.Checkout)) || exists(filepath.Join(lab.GitDir, "index.lock")) {
		lab.t.Error("the journal or git's lock is left")
	}
}

func (lab *moveLab) advance() error {
	return Advance(lab.t.Context(), lab.Checkout, "main", lab.old, lab.tip)
}

func TestAMoveThatFailsHalfWayIsTakenBack(t *testing.T) {
	for name, trouble := range map[string]string{
		"a filter fails":       "git config filter.f.smudge false",
		"git is killed":        `git config filter.f.smudge 'kill -9 $PPID'`,
		"the branch is locked": "git config filter.f.smudge cat; touch .git/refs/heads/main.lock",
	} {
		t.Run(name, func(t *testing.T) {
			lab := newMoveLab(t)
			lab.sh(trouble)
			err := lab.advance()
			if _, blamesUser := errors.AsType[*ConflictError](err); err == nil || blamesUser {
				t.Fatalf("the error is %v", err)
			}
			lab.wantStatus("M mine")
			lab.sh("git config filter.f.smudge cat; rm -f .git/refs/heads/main.lock")
			if err := lab.advance(); err != nil {
				t.Fatal(err)
			}
			lab.wantStatus("M mine")
		})
	}
}

func TestRecoveryKeepsWhatTheUserHasDoneSince(t *testing.T) {
	lab := newMoveLab(t)
	j := journal{From: lab.old, To: lab.tip, Paths: strings.Fields(lab.sh("git diff --name-only --no-renames main next"))}
	if err := j.write(lab.Checkout); err != nil {
		t.Fatal(err)
	}
	lab.sh(`git config filter.f.smudge 'kill -9 $PPID'; git merge -q next || true; git config filter.f.smudge cat
		echo edited >>a.txt; printf ne >c/new.txt`)
	if tookBack, err := Recover(t.Context(), lab.Checkout, 0); !tookBack || err != nil {
		t.Fatalf("it took back: %v, %v", tookBack, err)
	}
	lab.wantStatus("M a.txt M mine")
}

func TestARefusedMoveRemovesNoFileOfTheUsers(t *testing.T) {
	lab := newMoveLab(t)
	lab.sh("mkdir c; echo new >c/new.txt")
	if _, refused := errors.AsType[*ConflictError](lab.advance()); !refused {
		t.Error("it was not refused")
	}
	if _, err := os.Stat(filepath.Join(lab.Root, "c/new.txt")); err != nil {
		t.Error(err)
	}
}
