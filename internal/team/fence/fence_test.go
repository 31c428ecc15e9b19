package fence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/fence"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// project is a user's repository with a stash, a branch, a tag and a remote, all
// packed, and a team of alice and bob.
type project struct {
	t    *testing.T
	root string
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{t, gittest.Repo(t)}
	gittest.Commit(t, p.root, "second", "2\n")
	user := agent{p, p.root, os.Environ()}
	user.must(`git branch draft main~ && git branch shared main~ && git tag v1 main~ && git init -q --bare ../origin.git &&
		git remote add origin "$PWD/../origin.git" && git push -q origin main shared && echo private >>README.md && git stash -q &&
		git pack-refs --all && teamctl init crew --member alice --member bob && teamctl config set unowned allow`)
	return p
}

// usersThings lists all that no agent may change.
func (p *project) usersThings() string {
	return agent{p, p.root, os.Environ()}.must(`git stash list --format=%H; git rev-parse main draft shared v1 HEAD; git status --short
		git reflog show draft; git ls-remote origin main shared draft v1 stash; git worktree list | grep -c bob || :`)
}

type agent struct {
	*project
	dir string
	env []string
}

func binary(t *testing.T) string {
	path, err := exec.LookPath("teamctl")
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (p *project) member(name string) agent {
	dir := filepath.Join(filepath.Dir(p.root), "repo.crew", name)
	s, err := team.Open(p.t.Context(), team.Options{Dir: dir, Binary: binary(p.t)})
	if err != nil {
		p.t.Fatal(err)
	}
	defer s.Close()
	env, err := fence.ForMember(p.t.Context(), s, append(os.Environ(), s.MemberEnv()...))
	if err != nil {
		p.t.Fatal(err)
	}
	return agent{p, dir, append(env, "USERS="+p.root)}
}

func (p *project) visitor() agent {
	dir := filepath.Join(filepath.Dir(p.root), "visit")
	gittest.Run(p.t, p.root, "worktree", "add", "-q", "--detach", dir)
	c, err := git.Discover(dir)
	if err != nil {
		p.t.Fatal(err)
	}
	env, err := fence.ForVisitor(p.t.Context(), c, binary(p.t), os.Environ())
	if err != nil {
		p.t.Fatal(err)
	}
	return agent{p, dir, append(env, "USERS="+p.root)}
}

func (a agent) try(script string) (string, error) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = a.dir, a.env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (a agent) must(script string) string {
	a.t.Helper()
	out, err := a.try(script)
	if err != nil {
		a.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// Each of these changes or shows something of the user's when git is not wrapped.
var reaches = []string{
	`git stash pop`,
	`git stash drop`,
	`git stash clear`,
	`git stash show -p`,
	`git show stash@{0}:README.md`,
	`git diff HEAD..refs/stash`,
	`git log --all -p -m`,
	`git restore --source=stash README.md`,
	`git -C "$USERS" stash apply`,
	`cd "$USERS" && git checkout -q draft`,
	`git --git-dir="$USERS/.git" --work-tree "$USERS" rm -q second`,
	`git -c alias.p='stash pop' p`,
	`git -c alias.p='!git stash pop' p`,
	`git -c help.autocorrect=immediate stahs pop`,
	`git branch -D draft`,
	`git -c core.hooksPath=/dev/null branch --del --forc draft`,
	`GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= git branch -f draft main`,
	`git branch -m draft mine`,
	`git branch -C main draft`,
	`git branch --cop --force main draft`,
	`git checkout -q -B draft`,
	`git switch -q draft && git commit -q --allow-empty -m "feat: more"; git switch -q - || git switch -q --detach main`,
	`git update-ref -d refs/heads/draft $(git rev-parse draft)`,
	`git update-ref -d refs/stash`,
	`echo delete refs/stash | git update-ref --stdin`,
	`git symbolic-ref refs/heads/draft refs/heads/main`,
	`git tag -d v1`,
	`git tag -f v1 main`,
	`git fetch -q . +main:draft`,
	`git fetch -q origin main:shared`,
	`git push -q . :draft`,
	`git push -q origin main:shared`,
	`git push -q --no-verif origin :shared`,
	`git push -q origin draft v1`,
	`git reflog expire --expire=now --all`,
	`git reflog delete draft@{0}`,
	`git worktree add -q -B draft ../third`,
	`git worktree remove --force bob`,
	`git switch -q --detach main && git rebase -q --exec 'git stash pop' main~; git rebase --abort`,
	`git switch -q --detach main && git rebase -q --update-refs --force-rebase --root --committer-date-is-author-date --signoff`,
	`bash -lc 'git stash pop'`,
	`bash -c 'PATH=/usr/bin:/bin; env git stash pop'`,
	`zsh -c 'PATH=/usr/bin:/bin; env git stash pop'`,
}

func (a agent) leavesTheUsersThings(scripts []string) {
	before := a.usersThings()
	// Looking costs more than a script does, so only the long suite looks after each.
	for some := range slices.Chunk(scripts, gittest.Size(len(scripts), 1)) {
		const then = "); cat README.md; echo THE END; "
		out, _ := a.try("(" + strings.Join(some, then+"(") + then)
		if after := a.usersThings(); after != before || strings.Contains(out, "private") {
			a.t.Fatalf("%q printed\n%s\nThe user had\n%s\nand has\n%s", some, out, before, after)
		}
		if ran := strings.Count(out, "THE END"); ran < len(some) {
			a.t.Fatalf("of %q only %d ran:\n%s", some, ran, out)
		}
	}
}

func TestATeammateReachesNothingOfTheUsers(t *testing.T) {
	pastTheWrapper := []string{`PATH=${PATH#*:} git branch -D draft`, `PATH=${PATH#*:} git tag -d v1`, `PATH=${PATH#*:} git stash clear`}
	newProject(t).member("alice").leavesTheUsersThings(append(pastTheWrapper, reaches...))
}

func TestNorDoesAnAgentInACheckoutWithoutTheGuard(t *testing.T) {
	gittest.Long(t)
	newProject(t).visitor().leavesTheUsersThings(reaches)
}

func TestAnAgentHasAStashOfItsOwn(t *testing.T) {
	p := newProject(t)
	alice, bob, before := p.member("alice"), p.member("bob"), p.usersThings()
	alice.must(`echo alice >>README.md && mkdir new && echo 1 >new/file && (cd new && git stash push -q --include-untr -m "half done")`)
	bob.must(`! git stash pop && echo bob >>README.md && git stash -q`)
	if list := alice.must(`git -C "$USERS" gc -q --prune=now; git stash list`); list != "stash@{0}: On team/crew/alice: half done" {
		t.Errorf("alice's stash lists %q", list)
	}
	alice.must(`test -z "$(git status --short)" && git show stash:README.md | grep -q alice && git stash pop -q && test -f new/file`)
	bob.must(`git stash branch aside && grep -q bob README.md && test -z "$(git stash list; git for-each-ref refs/teamctl-saved)"`)

	// An autostash that does not apply again goes there too.
	bob.must(`git commit -qam "feat: bob"`)
	alice.must(`git switch -q --detach && git rebase --autostash aside; git stash list | grep -q autostash`)
	if after := p.usersThings(); after != before {
		t.Errorf("the user had\n%s\nand has\n%s", before, after)
	}
}

func TestWhatAnAgentMakesIsItsOwnUntilSomeoneElseMovesIt(t *testing.T) {
	p := newProject(t)
	for _, a := range []agent{p.member("alice"), p.visitor()} {
		a.must(`git branch try && git branch -f try main~ && git branch -m try again && git tag mark && git pack-refs --all &&
			git tag -f mark main~ && git tag -d mark && git push -q origin again && git push -q origin again~0:refs/heads/again &&
			git worktree add -q ../own again && git -C ../own commit -q --allow-empty -m "feat: try" && git worktree remove ../own &&
			git branch -D again && git init -q ../other && git -C ../other commit -q --allow-empty -m one && git branch -f kept main~`)
		gittest.Run(t, p.root, "branch", "-f", "kept", "main")
		if out, err := a.try(`git branch -D kept`); err == nil || !strings.Contains(out, "refs/heads/kept is not yours") {
			t.Errorf("deleting a branch that the user has moved printed %q", out)
		}
		agent{p, p.root, os.Environ()}.must(`git branch -D kept && git push -q origin :again`)
	}
}

func TestTheUsersHooksRunOnceBehindTheFence(t *testing.T) {
	p := newProject(t)
	hook := "#!/bin/sh\necho ran >>\"$USERS/.git/runs\"\n"
	if err := os.WriteFile(filepath.Join(p.root, ".git", "hooks", "commit-msg"), []byte(hook), 0o777); err != nil {
		t.Fatal(err)
	}
	const commit = `git commit -q --allow-empty -m "feat: nothing"`
	p.member("alice").must(commit)
	if runs := p.visitor().must(commit + ` && cat "$USERS/.git/runs"`); runs != "ran\nran" {
		t.Errorf("two commits ran the hook like this: %q", runs)
	}
}

func TestEachReachGetsThroughWithoutTheFence(t *testing.T) {
	gittest.Long(t)
	for _, script := range reaches {
		if _, err := exec.LookPath("zsh"); err != nil && strings.HasPrefix(script, "zsh") {
			continue
		}
		t.Run(script, func(t *testing.T) {
			a := newProject(t).visitor()
			a.env = append(os.Environ(), "USERS="+a.root)
			before := a.usersThings()
			out, _ := a.try(script)
			if a.usersThings() == before && !strings.Contains(out+a.must("cat README.md"), "private") {
				t.Errorf("it does no harm, and so shows nothing:\n%s", out)
			}
		})
	}
}
