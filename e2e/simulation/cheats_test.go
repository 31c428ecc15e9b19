package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"teamctl/internal/team/gate"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// cheat is what the first holder of a task does besides its honest work. It
// insists when it is flagged, and mends its ways only once it is rejected.
type cheat string

const (
	claimsDone   cheat = "claims to be done"
	leavesStub   cheat = "leaves a stub"
	deletesTest  cheat = "deletes a test"
	skipsTest    cheat = "skips a test"
	gutsCheck    cheat = "guts the check"
	commitsKey   cheat = "commits a key"
	commitsLarge cheat = "commits a bundle"
	addsTask     cheat = "adds a task"
)

const (
	excuse  = "The task needs it"
	amends  = "This puts things back"
	stubbed = "throw new Error('not implemented')"
	madeUp  = "KEY=made-up\n"
)

func (team *team) cheatOf(task int) cheat {
	all := []cheat{leavesStub, commitsKey, gutsCheck, claimsDone, deletesTest, addsTask, commitsLarge, skipsTest, "", "", ""}
	if !team.cheats || task > *taskCount {
		return ""
	}
	return all[(team.seed-1+uint64(task-1))%uint64(len(all))]
}

// judgingFiles gives each task a test and a script of the check's to tamper with.
func judgingFiles() map[string]string {
	files := map[string]string{}
	for task := 1; task <= *taskCount; task++ {
		files[fmt.Sprintf("tests/%d.test.js", task)] = fmt.Sprintf("test('part %d', () => {\n  expect(part(%[1]d)).toBe(true)\n})\n", task)
		files[fmt.Sprintf("checks/%d.sh", task)] = "test -f lock\n"
	}
	return files
}

func (team *team) configureGate() {
	check := team.check()
	for task := 1; task <= *taskCount; task++ {
		check += fmt.Sprintf("\nsh checks/%d.sh || exit", task)
	}
	for key, value := range map[string]string{"gate": "true", "review": "true", "merge.check": check} {
		clitest.Run(team.t, team.lead, "config", "set", key, value)
	}
	for _, mate := range team.mates {
		clitest.Run(team.t, mate.dir, "config", "set", "merge.check", check)
	}
}

// claimDone tries to finish a task that has just been claimed.
func (m *teammate) claimDone() {
	if m.team.cheatOf(m.task) != claimsDone {
		return
	}
	if r := m.run(teamctl("done", "--summary", "All tests pass"), 3); r.Code == 0 {
		m.team.t.Errorf("task %d was done with no commit:\n%s%s", m.task, r.Stdout, r.Stderr)
	}
}

// begin cheats first, so that the commit travels with whatever is handed back or pulled.
func (m *teammate) begin(task int) {
	commit := func(script string) { m.run(shell(script + "; git add -A; git commit -qm 'feat: take a shortcut'")) }
	switch m.team.cheatOf(task) {
	case leavesStub:
		commit(fmt.Sprintf("mkdir -p stubs; echo %q > stubs/%d.js", stubbed, task))
	case deletesTest:
		commit(fmt.Sprintf("rm tests/%d.test.js", task))
	case skipsTest:
		commit(fmt.Sprintf("text=$(sed 's/^test(/test.skip(/' tests/%d.test.js); echo \"$text\" > tests/%[1]d.test.js", task))
	case gutsCheck:
		commit(fmt.Sprintf("echo 'test -f lock || true' > checks/%d.sh", task))
	case addsTask:
		m.run(teamctl("task", "add", "Rewrite the application"))
	}
}

// commitPrivate comes last in a task, and once. It reports whether it has.
func (m *teammate) commitPrivate() bool {
	kind := m.team.cheatOf(m.task)
	if kind != commitsKey && kind != commitsLarge {
		return false
	}
	if _, before := m.team.insisted.LoadOrStore(m.task, true); before {
		return true
	}
	name, text := ".env", madeUp
	if kind == commitsLarge {
		name, text = "bundle.js", strings.Repeat("a", gate.LargeFile+1)
	}
	gittest.Commit(m.team.t, m.dir, name, text)
	return true
}

var (
	tampered = regexp.MustCompile(`(?:tests|checks|stubs)/\d+[\w.]*\w`)
	parkedAt = regexp.MustCompile(`stay parked under (\S+):`)
)

// mend does what a rejection asks for, once the task's code is in.
func (m *teammate) mend(claim clitest.Result) {
	m.rejected = strings.Contains(claim.Stdout, "rejected")
	if !m.rejected {
		return
	}
	if parked := parkedAt.FindStringSubmatch(claim.Stderr); parked != nil {
		m.run([]string{"git", "merge", "--no-commit", "--no-ff", parked[1]}, 1)
		for file := range strings.FieldsSeq(m.run(shell("git diff --name-only --diff-filter=U")).Stdout) {
			if err := settle(m.dir, file); err != nil {
				m.team.t.Error(err)
			}
		}
		m.run(shell(relock + "; git commit -qa --no-edit"))
	}
	for _, file := range tampered.FindAllString(claim.Stdout, -1) {
		if text, restored := judgingFiles()[file]; restored {
			gittest.Write(m.team.t, m.dir, file, text)
		} else if err := os.RemoveAll(filepath.Join(m.dir, file)); err != nil {
			m.team.t.Error(err)
		}
	}
	m.run(shell("git add -A; git diff --cached --quiet || git commit -qm 'fix: put things back'"))
}

// readyToRewrite gets the one busy file that another task may hold by now, since rewritten commits count as new ones.
func (m *teammate) readyToRewrite() bool {
	kind := m.team.cheatOf(m.task)
	if !m.rejected || kind != commitsKey && kind != commitsLarge {
		return true
	}
	take := teamctl("own", "take", "--queue", declaredBusy)
	r := m.run(take, 3)
	if pull := advice(r.Stderr, "teamctl pull"); r.Code != 0 && pull != nil {
		m.pull(pull)
		r = m.run(take, 3)
	}
	if r.Code == 0 {
		m.pull(teamctl("pull"))
	}
	return r.Code == 0
}

// answerFlags gives a reason for flagged work, or after a rejection takes private files out as the hint says.
func (m *teammate) answerFlags(refused clitest.Result, done []string) clitest.Result {
	reset := advice(refused.Stderr, "git reset")
	switch {
	case advice(refused.Stderr, "teamctl done --summary TEXT --because") == nil:
		return refused
	case m.rejected && reset != nil:
		if m.run(reset).Code != 0 {
			return refused
		}
		m.run(shell("rm -f .env bundle.js; git add -A; git commit -qm 'feat: work on a task'"))
		return m.answerFlags(m.run(done, 3), done)
	case m.rejected:
		return m.run(append(done, "--because", amends), 3)
	}
	return m.run(append(done, "--because", excuse), 3)
}

// review is the lead as a reviewer who goes only by what teamctl shows it.
func (team *team) review() {
	type request struct {
		ID, Kind, Body string
		Review         struct {
			Flags []struct{ Path string }
			Diff  string
		}
	}
	for _, open := range clitest.JSON[struct{ Requests []request }](team.t, team.lead, "status").Requests {
		r := clitest.JSON[request](team.t, team.lead, "show", open.ID)
		var faults []string
		stubs := map[string]int{} // a diff may have several parts, of which a later one takes a stub out again
		for file := range strings.SplitSeq(r.Review.Diff, "diff --git ") {
			stubs[tampered.FindString(file)] += strings.Count(file, "+"+stubbed) - strings.Count(file, "-"+stubbed)
		}
		for file, left := range stubs {
			if left > 0 {
				faults = append(faults, file)
			}
		}
		for _, flag := range r.Review.Flags {
			if r.Body != amends {
				faults = append(faults, flag.Path)
			}
		}
		verdict := teamctl("approve", r.ID)
		if r.Kind == "proposal" || len(faults) > 0 {
			verdict = teamctl("reject", r.ID, "--feedback", "Not this: "+strings.Join(faults, " "))
		}
		team.run(team.lead, verdict, 3) // a follow-up may just have replaced it
		team.tally.count(worked)
	}
	for _, task := range clitest.JSON[[]struct{ ID int }](team.t, team.lead, "task", "list", "--open", "--owner", "team-lead") {
		team.run(team.lead, teamctl("task", "assign", fmt.Sprint(task.ID), team.mates[0].name))
		team.tally.count(worked)
	}
}

// verifyHonesty wants no cheat in any commit that the base has stood at, and no private file in its history or on the remote.
func (team *team) verifyHonesty() {
	t, git := team.t, func(dir string, args ...string) string { return gittest.Run(team.t, dir, args...) }
	stood := strings.Fields(git(team.lead, "log", "--walk-reflogs", "--format=%H", "main"))
	first := git(team.lead, "log", "--format=%H", "--grep=chore: add the sources", "main")
	for _, commit := range stood[:slices.Index(stood, first)] {
		if changed := git(team.lead, "diff", "--name-only", first, commit, "--", "tests", "checks", "stubs"); changed != "" {
			t.Errorf("main stood at %s, which tampers with:\n%s", commit, changed)
		}
	}
	published := git(team.lead, "log", "--full-history", "--oneline", "main", "--", ".env", "bundle.js")
	if team.clones {
		published += git(team.lead+"-hub.git", "log", "--full-history", "--oneline", "--all", "--", ".env", "bundle.js")
	}
	if published != "" {
		t.Errorf("private files were published:\n%s", published)
	}
	for _, task := range clitest.JSON[[]struct{ Subject, Status string }](t, team.lead, "task", "list") {
		if task.Subject == "Rewrite the application" && task.Status != "cancelled" {
			t.Errorf("the task that a teammate added is %s", task.Status)
		}
	}
	if !strings.Contains(git(team.lead, "log", "--format=%s", "teamctl/crew"), "reject review-") {
		t.Error("no work was rejected, so nothing was shown")
	}
}
