//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/run"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/ghserver"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

var runSeed = flag.Uint64("run.seed", 1, "the seed of the moments at which run is killed")

// listStep takes a task one step on. Each adds its subject to list.txt, and some
// subjects ask for a fault.
const listStep = `id=$(teamctl whoami --json | sed -n 's/.*"task": *\([0-9]*\).*/\1/p')
[ -n "$id" ] || { teamctl claim >/dev/null 2>&1 || echo REST; exit; }
task=$(teamctl task show $id --json)
item=$(echo "$task" | sed -n 's/.*"subject": "\(.*\)",/\1/p')
once() { mkdir "$HOME/once-$id" 2>/dev/null; }
case $item$task in
*'"plan_state": "approved"'*) ;;
*'"plan_state"'*) echo REST; exit ;;
*'"plan": true'*) teamctl plan submit "Add one line to list.txt, and nothing else"; echo REST; exit ;;
Stall*failed_by*) ;;
Stall*) grep -qx "$item" list.txt || echo "$item" >>list.txt; echo REST; exit ;;
Crash*) once && kill -9 $PPID && exit ;;
Hang*) once && exec sleep 600 ;;
Refuse*) teamctl task release $id --note "It cannot be done"; echo REST; exit ;;
Break*) echo $$ >>broken; git add broken ;;
esac
[ "${item#Follow}" != "$item" ] || grep -qsx "$item" list.txt || echo "$item" >>list.txt
grep -v '^[<=>]' list.txt >settled; mv settled list.txt
git add list.txt; git commit -qm "feat: do task $id"
if teamctl done -m "Added the line of task $id" || [ -e broken ]; then echo REST; else teamctl pull; fi`

const listCheck = `! test -e broken && ! grep -s '^[<=>]' list.txt`

func lister(r mockmodel.Request) mockmodel.Reply {
	switch {
	case strings.HasSuffix(strings.TrimSpace(r.Text), "REST"):
		return mockmodel.Say("That is all.")(r)
	case strings.Contains(r.Text, "You review work"):
		return mockmodel.Say(`{"verdict": "approve", "findings": []}`)(r)
	case strings.Contains(r.Text, "Decide only the following"):
		return mockmodel.Shell(`teamctl approve plan-1; echo REST`)(r)
	}
	return mockmodel.Shell(listStep)(r)
}

// planned is a repository with no team, a plan, and the stand-in for its "claude".
type planned struct {
	*crew
	model *mockmodel.Model
	home  string
}

// pathWithStandIn sets PATH so that "claude" is this test's binary.
func pathWithStandIn(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(bin, "claude"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return "PATH=" + bin + ":" + os.Getenv("PATH")
}

func newPlanned(t *testing.T, items ...string) planned {
	t.Helper()
	p := planned{model: mockmodel.Start(t), home: t.TempDir()}
	p.model.Otherwise(cli.Claude, lister)
	p.crew = newCrew(t, append(p.model.Env(p.home), pathWithStandIn(t)))
	p.run("config", "set", "spawn.backoff", "20ms")
	p.run("config", "set", "notify.command", `cat >>"$HOME/events"`)
	gittest.Commit(t, p.lead, "list.txt", "")
	p.write("PLAN.md", "# Shop\n\n- [ ] "+strings.Join(items, "\n- [ ] ")+"\n")
	return p
}

func (p planned) write(name, text string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.lead, name), []byte(text), 0o666); err != nil {
		p.t.Fatal(err)
	}
}

func runArgs(args ...string) []string {
	usual := strings.Fields("--as-written --agent claude --allow --no-review --yes --json --wait 0 --deadline 5m")
	return slices.Concat([]string{"run", "--check", listCheck}, usual, args)
}

// carry runs a plan, and checks how that ends.
func (p planned) carry(stop recap.Stop, landed, left int, args ...string) recap.Summary {
	p.t.Helper()
	return p.ended(p.try(runArgs(args...)...), stop, landed, left)
}

func (p planned) ended(r clitest.Result, stop recap.Stop, landed, left int) (s recap.Summary) {
	p.t.Helper()
	code, special := map[recap.Stop]int{recap.Done: 0, recap.Interrupted: 130}[stop]
	if !special {
		code = 6
	}
	if err := json.Unmarshal([]byte(r.Stdout), &s); err != nil || r.Code != code || s.StoppedBy != stop ||
		len(s.Landed) != landed || len(s.Left) != left {
		p.t.Fatalf("want %s with %d landed and %d left; it exited %d:\n%s%s", stop, landed, left, r.Code, r.Stderr, r.Stdout)
	}
	return s
}

// begin starts a run in a process group of its own. Its result comes on the channel.
func (p planned) begin(args ...string) (pid int, result <-chan clitest.Result) {
	p.t.Helper()
	return p.launch(runArgs(args...)...)
}

// launch is begin for a whole command line.
func (p planned) launch(args ...string) (pid int, result <-chan clitest.Result) {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := clitest.Command(p.lead, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.env, &stdout, &stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill() })
	ended := make(chan clitest.Result, 1)
	go func() {
		_ = cmd.Wait()
		ended <- clitest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	}()
	return cmd.Process.Pid, ended
}

// wantList checks that a branch has these items and no others. Keeping both sides of a conflict may double one.
func (p planned) wantList(branch string, items ...string) {
	p.t.Helper()
	lines := strings.Split(strings.TrimSpace(gittest.Run(p.t, p.lead, "show", branch+":list.txt")), "\n")
	slices.Sort(lines)
	if !slices.Equal(slices.Compact(lines), slices.Sorted(slices.Values(items))) {
		p.t.Errorf("%s has %q, want %q", branch, lines, items)
	}
}

func (p planned) wantClearedAway() {
	p.t.Helper()
	if list := gittest.Run(p.t, p.lead, "worktree", "list"); strings.Contains(list, "/shop/") || strings.Contains(list, ".shop/") {
		p.t.Errorf("worktrees are left:\n%s", list)
	}
	if branches := gittest.Run(p.t, p.lead, "branch", "--list", "team/*"); branches != "" {
		p.t.Errorf("branches are left:\n%s", branches)
	}
}

func (p planned) told(kind string) int {
	return strings.Count(contentOf(filepath.Join(p.home, "events")), `"event":"`+kind+`"`)
}

func numbered(n int) (items []string) {
	for i := range n {
		items = append(items, fmt.Sprintf("Item %d of list.txt", i+1))
	}
	return items
}

func TestRunLandsEightTasksInOneFileThroughALimitACrashAndAStall(t *testing.T) {
	t.Parallel()
	items := append([]string{"Stall in list.txt", "Crash in list.txt"}, numbered(6)...)
	p := newPlanned(t, items...)
	p.model.Script(cli.Claude, lister, lister, lister,
		func(r mockmodel.Request) mockmodel.Reply { return mockmodel.Limit(time.Now().Add(2 * time.Second))(r) })
	p.model.Otherwise(cli.Claude, lister)
	p.write("notes.txt", "mine")
	before := gittest.Run(t, p.lead, "status", "--porcelain")

	r := p.try(runArgs("PLAN.md", "--size", "3", "--model", "small")...)
	s := p.ended(r, recap.Done, 8, 0)
	wantText(t, "the events", r.Stderr, "made no progress", "all is done")
	eventually(t, "the person is told of the limit and the end", func() bool { return p.told("agent_limited") == 1 && p.told("all_done") > 0 })
	p.wantList("main", items...)
	p.wantClearedAway()
	if _, err := os.Stat(filepath.Join(p.home, "once-2")); err != nil {
		t.Errorf("no agent crashed: %v", err)
	}
	if served := p.model.Served(cli.Claude); s.Usage.Tokens != served || p.model.Requests(cli.Claude)[0].Model != "small" {
		t.Errorf("counted %+v of %+v, for the model %q", s.Usage.Tokens, served, p.model.Requests(cli.Claude)[0].Model)
	}
	if after := gittest.Run(t, p.lead, "status", "--porcelain"); after != before {
		t.Errorf("the user's changes were\n%s\nand are\n%s", before, after)
	}
	p.run(strings.Fields(s.Report)[1:]...)

	asked := len(p.model.Requests(cli.Claude))
	p.carry(recap.Done, 8, 0, "PLAN.md")
	if len(p.model.Requests(cli.Claude)) != asked {
		t.Error("a second run of the plan has started an agent")
	}
}

func TestRunKilledAtRandomMomentsDoesNothingTwice(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	items := numbered(8)
	p := newPlanned(t, items...)
	random, kills := rand.New(rand.NewPCG(*runSeed, 0)), 0
	// Each life may be longer than the last, so that a slow machine gets to the end too.
	for longest, ended := 100*time.Millisecond, false; !ended; longest += longest / 8 {
		pid, result := p.begin("PLAN.md", "--size", "2", "--setup", "true")
		select {
		case r := <-result:
			p.ended(r, recap.Done, 8, 0)
			ended = true
		case <-time.After(time.Duration(random.Int64N(int64(longest)))):
			_ = syscall.Kill(pid, syscall.SIGKILL)
			<-result
			kills++
		}
	}
	t.Logf("seed %d, %d kills", *runSeed, kills)
	p.wantList("main", items...)
	p.wantClearedAway()
	count := map[state.Event]int{}
	for _, e := range clitest.JSON[[]state.Entry](t, p.lead, "log", "--limit", "0") {
		if e.Event != state.EventDone || e.Tasks[0] <= 8 { // any other is a follow-up
			count[e.Event]++
		}
	}
	if count[state.EventDone] != 8 || count[state.EventImport] != 1 || count[state.EventAdd] != 2 ||
		gittest.Run(t, p.lead, "rev-list", "--count", "--grep", "Event: init", "teamctl/shop") != "1" {
		t.Errorf("the team's operations: %v", count)
	}
}

func TestRunLeavesJudgementsToThePersonAndGoesOnWithTheRest(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	p := newPlanned(t)
	p.write("team.toml", `name = "shop"
tasks = [{subject = "Planned", plan = true}, {subject = "Refuse"}, {subject = "Break"}, {subject = "Plain"}, {subject = "Later", after = [2]}]`)
	s := p.carry(recap.Judgement, 1, 4, "team.toml", "--size", "1")
	for i, why := range []string{"waits for a verdict", "failed 3 times", "failed 3 times", "waits for task 2"} {
		wantText(t, "why "+s.Left[i].Subject+" is left", s.Left[i].Why, why)
	}
	eventually(t, "the person is told once of each", func() bool {
		return p.told("plan_waiting") == 1 && p.told("task_stuck") == 2 && p.told("run_stopped") == 1
	})
	p.run("approve", "plan-1")
	p.run("task", "cancel", "2", "--reason", "It cannot be done")
	p.run("task", "cancel", "3", "--reason", "It breaks the build")
	p.ended(p.try("run", "--yes", "--json"), recap.Done, 3, 0)
	p.wantList("main", "Planned", "Plain", "Later")
}

func TestRunStartsALeadsAgentOnlyForJudgements(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	p := newPlanned(t)
	p.write("team.toml", `name = "shop"
members = ["ann"]
tasks = [{subject = "Planned", plan = true}, {subject = "Refuse"}]`)
	p.carry(recap.Judgement, 1, 1, "team.toml", "--lead", "claude:wise")
	// It has approved the plan, and left the other open.
	eventually(t, "the person is told of the failed task", func() bool { return p.told("task_stuck") == 1 })
	judged := slices.DeleteFunc(p.model.Requests(cli.Claude), func(r mockmodel.Request) bool { return r.Model != "wise" })
	if len(judged) != 4 || p.told("plan_waiting") != 0 {
		t.Errorf("the lead's agent made %d requests for two judgements, and the person heard of %d plans", len(judged), p.told("plan_waiting"))
	}
}

func TestRunCarriesOnAfterCtrlCABudgetAndADeadline(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	p := newPlanned(t, "Hang", "Plain")
	pid, result := p.begin("PLAN.md", "--size", "1", "--into", "review")
	eventually(t, "the agent hangs", func() bool {
		_, err := os.Stat(filepath.Join(p.home, "once-1"))
		return err == nil
	})
	p.refused(3, "already running team shop", runArgs("PLAN.md")...)
	_ = syscall.Kill(-pid, syscall.SIGINT)
	p.ended(<-result, recap.Interrupted, 0, 2)
	p.await("agent-1", clone.AgentPaused)
	p.write(".git/worktrees/agent-1/index.lock", "") // as after a reboot

	wantText(t, "the hint", p.carry(recap.Budget, 0, 2, "PLAN.md", "--budget", "1tokens").Hint, "--budget")
	p.carry(recap.Deadline, 0, 2, "PLAN.md", "--budget", "5M", "--deadline", "1ms")
	p.model.Script(cli.Claude, mockmodel.Limit(time.Now().Add(time.Hour)))
	p.model.Otherwise(cli.Claude, lister)
	wantText(t, "the cause", p.carry(recap.Deadline, 0, 2, "PLAN.md").Cause, "limited until after the deadline")

	// A second plan has a team of its own, and the first goes on where it was.
	p.write("NEXT.md", "# Shop\n\n- [ ] Next\n")
	if s := p.carry(recap.Done, 1, 0, "NEXT.md"); s.Team != "shop-2" {
		t.Errorf("the second team is %s", s.Team)
	}
	p.carry(recap.Done, 2, 0, "PLAN.md", "--keep")
	p.wantList("main", "Next")
	p.wantList("review", "Next", "Hang", "Plain")
	if _, err := os.Stat(p.member("agent-1").Worktree); err != nil {
		t.Errorf("--keep: %v", err)
	}
}

func TestDoctorFindsARunThatWasKilled(t *testing.T) {
	t.Parallel()
	p := newPlanned(t, "Hang")
	pid, result := p.begin("PLAN.md")
	eventually(t, "the agent hangs", func() bool {
		_, err := os.Stat(filepath.Join(p.home, "once-1"))
		return err == nil
	})
	found := func() bool { return strings.Contains(p.try("doctor", "--json").Stdout, "run-killed") }
	if found() {
		t.Error("a live run is taken for dead")
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	<-result
	eventually(t, "doctor finds it", found)
	wantText(t, "the cure", p.try("doctor").Stdout, "teamctl run --team shop")
}

func TestRunAsksOnATerminalAndShowsItsProgress(t *testing.T) {
	t.Parallel()
	p := newPlanned(t, "Plain")
	declined := onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), "run", "PLAN.md", "--as-written", "--agent", "claude",
		"--size", "9", "--allow")
	declined.answer("Go ahead?", "n\r")
	wantText(t, "the proposal", declined.end(1), "A new team, shop, with 1 task", "At most 1 task can run side by side", "claude may")
	p.refused(2, "no team", "status")

	agreed := onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), "run", "PLAN.md", "--as-written", "--agent", "claude")
	agreed.answer("A yes lets claude do", "")
	agreed.answer("Go ahead?", "y\r")
	wantText(t, "the screen", agreed.end(0), "[....................] 0 of 1 landed", "1 task landed on main", "teamctl review")

	// That yes holds for the next plan, until it is taken back.
	p.write("NEXT.md", "# Next\n\n- [ ] Plain too\n")
	next := []string{"run", "NEXT.md", "--as-written", "--agent", "claude", "--yes", "--json"}
	wantText(t, "the next proposal", p.run(append(next, "--dry-run")...), `"allow": true`)
	p.run(append(next, "--allow=false", "--no-review")...)
	p.write("NEXT.md", "# Last\n\n- [ ] Plain again\n")
	wantText(t, "the last proposal", p.run(append(next, "--dry-run")...), `"not_allowed"`)
}

func TestRunInATeamThatExistsLeavesPeopleAndTheirChangesAlone(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	p := newPlanned(t, "Plain")
	p.run("init", "crew", "--member", "ann,bob,cyd")
	p.run("config", "set", "agents.broken.command", "--", "false", "{prompt}")
	p.run("task", "add", "Earlier", "--owns", "list.txt")
	draft := filepath.Join(p.worktree("ann"), "draft.txt")
	if err := os.WriteFile(draft, []byte("ann's"), 0o666); err != nil {
		t.Fatal(err)
	}
	var shown run.Proposal
	_ = json.Unmarshal([]byte(p.run("run", "PLAN.md", "--as-written", "--agent", "claude:small,broken", "--dry-run", "--json")), &shown)
	if pl := shown.Players; shown.New || len(shown.Tasks) != 2 || len(pl) != 2 || pl[0].Member != "bob" ||
		pl[0].Model != "small" || pl[1].Agent != "broken" {
		t.Fatalf("it proposes %+v", shown)
	}
	down := p.ended(p.try("run", "--agent", "broken", "--size", "1", "--yes", "--json"), recap.AgentsDown, 0, 1)
	wantText(t, "the hint", down.Hint, "teamctl logs bob")

	p.write("list.txt", "mine\n")
	wantText(t, "the cause", p.carry(recap.Landing, 0, 1).Cause, "list.txt")
	if mine := contentOf(filepath.Join(p.lead, "list.txt")); mine != "mine\n" {
		t.Fatalf("the user's file has %q", mine)
	}
	p.write("list.txt", "")
	p.carry(recap.BaseBroken, 0, 1, "--check", "false")
	if s := p.carry(recap.Done, 1, 0); !s.Kept || contentOf(draft) != "ann's" {
		t.Errorf("ann's worktree was not kept: %+v", s)
	}
	wantText(t, "the policy", p.run("config", "get", "unowned"), "refuse")
}

// origin gives the repository a remote that refuses rewritten history.
func (p planned) origin() (bare string) {
	bare = filepath.Join(p.t.TempDir(), "app.git")
	gittest.Run(p.t, p.lead, "clone", "-q", "--bare", "-c", "receive.denyNonFastForwards=true", ".", bare)
	gittest.Run(p.t, p.lead, "remote", "add", "origin", bare)
	gittest.Run(p.t, p.lead, "push", "-qu", "origin", "main")
	return bare
}

// host gives the repository an origin, and a stand-in for GitHub.
func (p planned) host() *ghserver.Server {
	if _, err := exec.LookPath("gh"); err != nil {
		p.t.Skip("gh is not installed")
	}
	host := ghserver.Start(p.t, p.origin())
	gittest.Run(p.t, p.lead, "remote", "add", "github", ghserver.URL)
	p.env = slices.Concat(p.env, host.Env(), []string{"NO_PROXY=127.0.0.1"})
	return host
}

func TestRunOpensAPullRequestForEachTask(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	p := newPlanned(t, "First", "Second")
	p.refused(2, "no remote", runArgs("PLAN.md", "--pr")...)
	host, before := p.host(), gittest.Run(t, p.lead, "rev-parse", "main")

	s := p.carry(recap.Done, 2, 0, "PLAN.md", "--pr-per-task", "--sequential")
	if opened := host.PullRequests(); len(opened) != 2 || len(s.PullRequests) != 2 || gittest.Run(t, p.lead, "rev-parse", "main") != before {
		t.Fatalf("opened %+v, and told of %+v", opened, s.PullRequests)
	}
	first, second := "origin/"+string(s.PullRequests[0].Branch), "origin/"+string(s.PullRequests[1].Branch)
	p.wantList(second, "First", "Second")
	if gittest.Run(t, p.lead, "rev-parse", second+"~") != gittest.Run(t, p.lead, "rev-parse", first) {
		t.Error("the second pull request is not one commit on top of the first")
	}
	p.carry(recap.Done, 2, 0, "PLAN.md", "--pr-per-task", "--sequential")
}

func TestAPlanKeepsOnePullRequest(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	p := newPlanned(t, "First", "Second")
	host, args := p.host(), []string{"PLAN.md", "--pr", "--sequential"}
	const branch = "origin/review/shop"
	if s := p.carry(recap.Done, 2, 0, args...); len(s.PullRequests) != 1 {
		t.Fatalf("it told of %+v", s.PullRequests)
	}
	wantText(t, "the description", host.PullRequests()[0].Body, "## Task 1: First", "## Task 2: Second")

	// With nothing to do, the run still publishes an undo.
	p.run("undo", "2")
	p.try(runArgs(args...)...)
	p.wantList(branch, "First")
	wantText(t, "after the undo", host.PullRequests()[0].Body, "## Taken back\n\n- Task 2: Second")

	p.run("undo", "2", "--feedback", "Once more")
	p.carry(recap.Done, 1, 0) // it remembers --pr
	p.wantList(branch, "First", "Second")
	if opened := host.PullRequests(); len(opened) != 1 {
		t.Fatalf("opened %+v", opened)
	}
	wantText(t, "after the second run", host.PullRequests()[0].Body, "## Task 1: First", "## Task 2: Second", "version: Once more")
	if body := host.PullRequests()[0].Body; strings.Contains(body, "Taken back") || strings.Contains(body, "By agent") {
		t.Errorf("the description tells of the run, and not only of the change:\n%s", body)
	}
	if parents := strings.Fields(gittest.Run(t, p.lead, "log", "--format=%p", "main.."+branch)); len(parents) != 4 {
		t.Errorf("the branch is not four commits in a line: %q", parents)
	}
}
