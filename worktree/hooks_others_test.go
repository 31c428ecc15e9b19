package worktree_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"teamctl/internal/testing/gittest"
	"teamctl/worktree"
)

func TestExistingHooksKeepTheirArgumentsInputAndVerdict(t *testing.T) {
	for name, c := range map[string]struct{ folder, configure string }{
		"default":  {".git/hooks", `true`},
		"relative": {"my hooks", `git config core.hooksPath "my hooks"`},
		"included": {"shared", `git config --file ../more core.hooksPath shared`},
		"absolute": {"../elsewhere", `git config core.hooksPath "$PWD/../elsewhere"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			mate := s.linked("a")
			gittest.Run(t, s.dir, "config", "include.path", "../../more")
			s.install(mate, true)
			s.sh(mate, commitSomething)
			// Hooks that come after the guard are found too.
			s.sh(s.dir, c.configure+`; git init -q --bare ../remote.git`)
			for _, hook := range []string{"pre-commit", "commit-msg", "pre-push", "reference-transaction", "post-checkout"} {
				s.program(filepath.Join(s.dir, c.folder, hook),
					`echo "${0##*/} $# ${1##*/} $(grep -c refs/heads)" >>'`+s.log+`'; [ "$FAIL" != "${0##*/}" ]`)
			}
			s.wantOnce(s.sh(mate, commitSomething+`; git push -q ../remote.git HEAD`),
				"guard pre-commit", "pre-commit 0  0", "commit-msg 1 COMMIT_EDITMSG 0", "guard pre-push", "pre-push 2 remote.git 1",
				"guard reference-transaction", "reference-transaction 1 prepared 1")
			s.sh(mate, `: >"$LOG"`)
			s.install(mate, true)
			if s.read(s.log) != "" {
				t.Errorf("installing ran the user's hooks:\n%s", s.read(s.log))
			}
			if _, _, err := s.try(mate, `export FAIL=commit-msg; `+commitSomething); err == nil {
				t.Error("the user's hook refused, but the commit was made")
			}
		})
	}
}

func TestAHookKeepsItsSettingOutOfOtherRepositories(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.program(s.dir+"/.git/hooks/post-commit", `git config core.hooksPath >>"$LOG"; unset GIT_DIR GIT_INDEX_FILE
		git init -q ../scratch; echo "scratch: $(git -C ../scratch config core.hooksPath)" >>"$LOG"`)
	s.install(s.dir, false)
	s.wantOnce(s.sh(s.dir, commitSomething), s.dir+"/.git/hooks", "scratch: ")
}

func TestPushToACheckedOutBranchStillUpdatesIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.install(s.dir, false)
	s.sh(s.dir, `git config receive.denyCurrentBranch updateInstead; git clone -q . ../other; cd ../other; `+
		commitSomething+`; git push -q; test -f ../repo/f`)
	s.program(s.dir+"/.git/hooks/push-to-checkout", `echo theirs >>"$LOG"`)
	s.wantOnce(s.sh(s.dir+"/../other", commitSomething+`; git push -q`), "theirs")
}

func TestAHookWrittenOverTheGuardRunsAfterItAndIsKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.install(s.dir, false)
	s.program(s.dir+"/.git/teamctl-hooks/pre-commit", `echo written >>"$LOG"`)
	s.sh(s.dir, `echo 'echo appended >>"$LOG"' >>.git/teamctl-hooks/commit-msg`)
	s.wantOnce(s.sh(s.dir, commitSomething), "guard pre-commit", "written", "appended")
	s.uninstall(c)
	if log := s.sh(s.dir, commitSomething); log != "written\nappended\n" {
		t.Errorf("after uninstalling, the hooks logged:\n%s", log)
	}
}

func TestACurrentGitMendsThePushGuardJustInTime(t *testing.T) {
	t.Parallel()
	if os.Getenv("TEAMCTL_TEST_GIT") == "" {
		t.Skip("TEAMCTL_TEST_GIT names no folder with a current git")
	}
	s := newSite(t)
	s.install(s.dir, true)
	s.program(s.dir+"/.git/teamctl-hooks/pre-push", `echo written >>"$LOG"`)
	s.wantOnce(s.sh(s.dir, `git init -q --bare ../remote.git; "$TEAMCTL_TEST_GIT/git" push -q ../remote.git HEAD`),
		"guard pre-push", "written")

	// It also mends when hooks are off for one command, and must not remember that.
	s.program(s.dir+"/.git/hooks/post-checkout", `echo own >>"$LOG"`)
	s.wantOnce(s.sh(s.dir, `"$TEAMCTL_TEST_GIT/git" -c core.hooksPath=/dev/null push -q ../remote.git HEAD:b; git checkout -q --detach`), "own")
}

func TestRealHookManagers(t *testing.T) {
	for program, c := range map[string]struct{ file, config, install, reinstall string }{
		"husky": {".husky/pre-commit", `echo managed >>"$LOG"`, `husky`, `husky`},
		"lefthook": {
			"lefthook.yml", "pre-commit:\n  commands:\n    log:\n      run: echo managed >>\"$LOG\"\n",
			`lefthook install`, `lefthook install`,
		},
		"pre-commit": {
			".pre-commit-config.yaml", "repos:\n- repo: local\n  hooks:\n  - {id: log, name: log, language: system, always_run: true, pass_filenames: false,\n" +
				"     entry: sh -c 'echo managed >>\"$LOG\"'}\n",
			`pre-commit install`, `if pre-commit install; then false; fi`,
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(program); err != nil {
				t.Skipf("%s is not on PATH", program)
			}
			s := newSite(t)
			gittest.Commit(t, s.dir, c.file, c.config+"\n")
			s.sh(s.dir, c.install)
			mate := s.linked("a")
			for dir, full := range map[string]bool{s.dir: false, mate: true} {
				checkout := s.install(dir, full)
				// A changed configuration makes lefthook rewrite its hooks during the commit.
				for _, before := range []string{`true`, `echo '# edited' >>` + c.file + `; git add .`, c.reinstall, c.reinstall} {
					s.wantOnce(s.sh(dir, before+"; "+commitSomething), "guard pre-commit", "managed")
					if err := worktree.ProveHooks(t.Context(), checkout); err != nil {
						t.Errorf("after %s: %v", before, err)
					}
				}
				if status := gittest.Run(t, dir, "status", "--porcelain"); status != "" {
					t.Errorf("git status shows:\n%s", status)
				}
			}
		})
	}
}

func TestABigCheckoutCallsOnlyTheHooksItNeeds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sh(s.dir, `awk -v blob=$(git rev-parse :README.md) 'BEGIN { for (i = 0; i < 4000; i++) printf "100644 %s\tbig/%0240d\n", blob, i }' |
		git update-index --index-info`)
	s.install(s.dir, true)
	if log := s.sh(s.dir, commitSomething); log != "guard reference-transaction\n  refs/heads/main\n" {
		t.Errorf("a commit ran:\n%s", log)
	}
	for _, hook := range []string{"pre-commit", "commit-msg"} {
		s.program(s.dir+"/.git/hooks/"+hook, `echo "own ${0##*/}" >>"$LOG"`)
	}
	s.wantOnce(s.sh(s.dir, commitSomething), "own pre-commit", "own commit-msg", "guard reference-transaction")
	s.wantOnce(s.sh(s.dir, commitSomething), "guard pre-commit", "own pre-commit", "own commit-msg")
}

// The test binary runs itself, because PATH is the whole process's.
func TestHooksOnCurrentGit(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	current := os.Getenv("TEAMCTL_TEST_GIT")
	if current == "" {
		t.Skip("TEAMCTL_TEST_GIT names no folder with a current git")
	}
	again := exec.Command(os.Args[0], "-test.run=^Test(RealHookManagers|ExistingHooks|GuardRunsIn|GoStartsOnly|OwnChanges|LFS|AHookAddedLater|NoShell)")
	again.Env = append(os.Environ(), "PATH="+current+string(os.PathListSeparator)+os.Getenv("PATH"))
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
