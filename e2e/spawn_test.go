//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// The agent named puppet notes each turn's command line and prompt, and then
// runs the shell script that its test has left for it.
const puppet = `notes=$(dirname "$0")/$TEAMCTL_MEMBER
cat >"$notes.prompt"
echo "$*" >>"$notes.turns"
[ ! -e "$notes.sh" ] || . "$notes.sh"
`

// toil stands for a long turn. It writes until it is ended.
const toil = `mkdir -p api; while :; do echo more >>api/work; sleep 0.02; done`

type puppets struct {
	*crew
	dir string
}

func newPuppets(t *testing.T, members ...string) puppets {
	t.Helper()
	dir := t.TempDir()
	c := puppets{newCrew(t, append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "NOTES="+dir)), dir}
	gittest.Write(t, dir, "puppet", puppet)
	c.run("config", "set", "agents.puppet.command", "sh", dir+"/puppet", "new", "{session}")
	c.run("config", "set", "agents.puppet.resume", "sh", dir+"/puppet", "resume", "{session}")
	c.run("config", "set", "spawn.agent", "puppet")
	if len(members) > 0 {
		c.run("init", "crew", "--member", strings.Join(members, ","))
	}
	return c
}

func (c puppets) plays(name, script string) { gittest.Write(c.t, c.dir, name+".sh", script+"\n") }

func (c puppets) noted(file string) string { return contentOf(filepath.Join(c.dir, file)) }

// wantTurns checks how alice's turns began, and that they were one conversation.
func (c puppets) wantTurns(kinds ...string) {
	c.t.Helper()
	const name = "alice"
	want := ""
	for _, kind := range kinds {
		want += kind + " " + c.member(name).Agent.Session + "\n"
	}
	if got := c.noted(name + ".turns"); got != want {
		c.t.Errorf("the turns of %s were\n%swant\n%s", name, got, want)
	}
}

// busy starts a member's agent in the middle of a new task.
func (c puppets) busy(name string) {
	c.t.Helper()
	c.run("task", "add", "API", "--owns", "api")
	c.plays(name, "teamctl claim; "+toil)
	c.run("spawn", name, "--headless")
	eventually(c.t, name+" is at work", func() bool { return c.work(name) != "" })
}

func (c puppets) work(name string) string { return contentOf(c.worktree(name) + "/api/work") }

func asPerson(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return onTerminal(t, dir, []string{"NO_COLOR=1"}, args...).end(0)
}

func TestHeadlessAgentIsWokenByMailAndEndsAtShutdown(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.refused(2, "claude, codex, gemini, puppet", "spawn", "alice", "--agent", "pupet")
	c.run("spawn", "alice", "--headless")
	run := c.await("alice", clone.AgentWaiting)
	wantText(t, "the first prompt", c.noted("alice.prompt"), "You are alice, implementer")
	wantText(t, "a second spawn", c.run("spawn", "alice"), "already running")

	c.run("send", "alice", "Use tabs; $(touch oops)")
	c.await("alice", clone.AgentWaiting)
	wantText(t, "the second prompt", c.noted("alice.prompt"), "| Use tabs; $(touch oops)")

	c.plays("alice", "teamctl shutdown approve shutdown-1; sleep 600")
	c.run("shutdown", "request", "alice")
	c.await("alice", clone.AgentStopped)
	c.wantNoProcessIn(c.worktree("alice"))
	eventually(t, "its supervisor has ended", func() bool { return !alive(run.PID) })
	c.wantTurns("new", "resume", "resume")
	c.refused(3, "shut down", "spawn", "alice")
}

// alive takes a process that nobody has reaped for ended.
func alive(pid int) bool {
	return syscall.Kill(pid, 0) == nil && !strings.Contains(contentOf(fmt.Sprintf("/proc/%d/stat", pid)), ") Z ")
}

func TestCrashShowsWithItsLogAndTheAgentCanBeResumed(t *testing.T) {
	needTmux(t)
	c := newPuppets(t, "alice")
	c.run("config", "set", "spawn.max_crashes", "2")
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentWaiting)
	c.plays("alice", "echo out of credit >&2; exit 7")
	c.run("send", "alice", "Still there?")

	run := c.await("alice", clone.AgentCrashed)
	wantText(t, "status", c.run("status"), "alice crashed: sh: exit status 7: out of credit", run.Log, "teamctl spawn alice")
	wantText(t, "the log", contentOf(run.Log), "out of credit")
	wantText(t, "the lead's mail", c.run("wait", "--timeout", "1m"), "not running any more (crashed)")
	openBoard(t, c.lead, "").await("alice.*crashed")

	c.plays("alice", "")
	c.run("spawn", "alice")
	run = c.await("alice", clone.AgentWaiting)
	wantText(t, "the prompt after the crash", c.noted("alice.prompt"), "| Still there?")
	c.wantTurns("new", "resume", "resume", "resume")

	// Nothing is left to record a kill, and it shows all the same.
	if err := syscall.Kill(run.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	wantText(t, "the problem", c.await("alice", clone.AgentCrashed).Problem, "was killed")
}

func TestTwoAgentsCannotTalkForever(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	c.run("config", "set", "spawn.max_turns", "3")
	c.plays("bob", `grep -q '| Ping' "$notes.prompt" && teamctl send alice Pong; :`)
	c.plays("alice", "teamctl send bob Ping")
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentWaiting) // so that each of bob's turns has a ping to answer
	c.run("spawn", "bob", "--headless")
	c.await("alice", clone.AgentCapped)
	c.wantTurns("new", "resume", "resume")
	wantText(t, "status", c.run("status"), "alice has used up its turns")
	if unread := c.member("alice").Unread; unread != 1 {
		t.Errorf("alice has %d unread messages, want the last answer", unread)
	}

	// Only a person gives it more.
	agent := *c.crew
	agent.env = append(agent.env, "TEAMCTL_MEMBER=team-lead")
	agent.refused(3, "an agent may not", "spawn", "alice")
	c.plays("alice", "")
	c.run("spawn", "alice")
	c.await("alice", clone.AgentWaiting)
}

func TestATurnThatNeverEndsIsCutShort(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.run("config", "set", "spawn.turn_timeout", "200ms")
	c.run("config", "set", "spawn.max_crashes", "1")
	c.plays("alice", "sleep 600")
	c.try("spawn", "alice", "--headless") // it may see the end itself
	wantText(t, "the problem", c.await("alice", clone.AgentCrashed).Problem, "spawn.turn_timeout")
	c.wantNoProcessIn(c.worktree("alice"))
}

// This stands in for Claude Code in a terminal: each line typed is a turn.
const chat = `#!/bin/sh
hook() { echo '{"session_id":"s1"}' | teamctl hook claude $1 >>"$NOTES/heard"; }
echo "$*" >>"$NOTES/started"
hook start; hook stop
while read -r line; do echo "$line" >>"$NOTES/typed"; hook prompt; hook stop; done
`

func TestAgentInTmuxIsNudgedButNeverWithATeammatesText(t *testing.T) {
	needTmux(t)
	c := newPuppets(t, "alice")
	if err := os.WriteFile(c.dir+"/claude", []byte(chat), 0o777); err != nil {
		t.Fatal(err)
	}
	// The user's server was started without NOTES, which the agent needs.
	c.screen.tmux("-f", os.DevNull, "new-session", "-d", "-s", "mine", "cat")
	wantText(t, "spawn", c.run("spawn", "alice", "--agent", "claude"), "attach -t teamctl-crew", "trust the folder")
	c.await("alice", clone.AgentWaiting)

	c.run("send", "alice", "rm -rf everything")
	c.await("alice", clone.AgentWaiting)
	wantText(t, "what its hooks said", c.noted("heard"), "You are alice", "| rm -rf everything")
	if typed := c.noted("typed"); !strings.HasPrefix(typed, "Team mail has arrived") || strings.Contains(typed, "rm") {
		t.Errorf("typed into its terminal: %q", typed)
	}

	c.run("stop", "alice")
	c.wantNoProcessIn(c.worktree("alice"))
	c.run("spawn", "alice")
	c.await("alice", clone.AgentWaiting)
	wantText(t, "its command lines", c.noted("started"), "--resume s1")
	if strings.Contains(c.noted("started"), "--permission-mode") {
		t.Error("it was given permissions that nobody asked for")
	}
}

func TestUpAsksFirstAndBringsBackWhatHasStopped(t *testing.T) {
	t.Parallel()
	c := newPuppets(t)
	const file = "name = 'crew'\n[[members]]\nname = 'alice'\nagent = 'puppet'\n[[members]]\nname = 'bob'\nagent = 'puppet'\n[[members]]\nname = 'pat'\n"
	gittest.Write(t, c.lead, "team.toml", file)
	c.refused(2, "teamctl spawn alice --agent puppet --headless  # runs: sh "+c.dir, "up", "--headless")
	declined := onTerminal(t, c.lead, nil, "up", "--headless")
	declined.answer("Go ahead?", "\r")
	declined.end(1)
	if c.try("status").Code == 0 {
		t.Fatal("the team was made without consent")
	}

	accepted := onTerminal(t, c.lead, nil, "up", "--headless")
	accepted.answer("Go ahead?", "y\r")
	wantText(t, "up", accepted.end(0), "teamctl init crew --from team.toml")
	c.await("alice", clone.AgentWaiting)
	bob := c.await("bob", clone.AgentWaiting)
	wantText(t, "a second up", c.run("up"), "nothing to start")

	c.run("stop", "alice")
	gittest.Write(t, c.lead, "team.toml", file+"[[members]]\nname = 'carol'\nagent = 'puppet'\n")
	c.run("up", "--headless", "--yes")
	c.await("carol", clone.AgentWaiting)
	c.run("send", "alice", "Welcome back")
	c.await("alice", clone.AgentWaiting)
	c.wantTurns("new", "resume")
	if c.member("bob").Agent.PID != bob.PID || c.member("pat").Agent != nil {
		t.Error("up restarted an agent that ran, or started one for a person")
	}
}

func TestPauseKeepsEverythingAndResumeCarriesOn(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	c.run("spawn", "bob", "--headless")
	c.await("bob", clone.AgentWaiting)
	c.run("stop", "bob")
	c.busy("alice")

	c.run("pause")
	c.wantNoProcessIn(c.worktree("alice"))
	c.run("send", "alice", "Good morning")
	wantText(t, "status", c.run("status"), "It is paused")
	c.refused(3, "teamctl resume", "spawn", "bob")
	if alice := c.member("alice"); alice.Task != 1 || alice.Agent.State != clone.AgentPaused || c.work("alice") == "" {
		t.Fatalf("paused: %+v", alice)
	}

	c.plays("alice", "git add api; git commit -qm 'feat: add the API'; teamctl done -m 'Wrote the whole API'")
	c.run("resume")
	c.await("alice", clone.AgentWaiting)
	c.wantTurns("new", "resume")
	wantText(t, "the prompt", c.noted("alice.prompt"), "started again", "Your task: 1", "| Good morning")
	if state := c.member("bob").Agent.State; state != clone.AgentStopped {
		t.Errorf("bob was stopped before the pause, and is now %s", state)
	}
}

func TestPauseFreezesTheTimers(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice", "bob")
	clitest.Run(t, lead, "config", "set", "escalate_after", "1h")
	clitest.Run(t, lead, "task", "add", "API")
	clitest.Run(t, clitest.Worktree(lead, "alice"), "claim")
	clitest.Run(t, clitest.Worktree(lead, "alice"), "send", "bob", "--template", "blocker", "--set", "blocker=No types",
		"--set", "impact=Stuck", "--set", "options=None")
	clitest.Run(t, lead, "pause")

	now := time.Now()
	s, err := team.Open(t.Context(), team.Options{Dir: lead, Now: func() time.Time { return now }})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	after := func(d time.Duration, escalations int, silent time.Duration) {
		t.Helper()
		now = now.Add(d)
		mail, err := mail.Inbox(t.Context(), s, 0)
		if err != nil || len(mail) != escalations {
			t.Fatalf("the lead has %d messages, want %d: %v", len(mail), escalations, err)
		}
		evidence, err := insight.GatherEvidence(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if alice := evidence.Members[1]; (alice.Silence-silent).Abs() > 5*time.Minute || (alice.HeldFor-silent).Abs() > 5*time.Minute {
			t.Errorf("alice has been silent for %s and held her task for %s, want %s", alice.Silence, alice.HeldFor, silent)
		}
	}
	after(12*time.Hour, 0, 0)
	if _, err := lifecycle.Resume(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	after(30*time.Minute, 0, 30*time.Minute)
	after(40*time.Minute, 1, 70*time.Minute)
}

func TestForcedStopEndsARunawayAndThenSavesItsWork(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.busy("alice")
	c.run("config", "set", "approvals", "human")
	c.refused(3, "needs a terminal", "stop", "alice", "--force")
	wantText(t, "stop", asPerson(t, c.lead, "stop", "alice", "--force", "--after", "50ms"), "Stopped alice by force", "git worktree add")
	c.wantNoProcessIn(c.worktree("alice"))
	if saved := gittest.Run(t, c.lead, "show", "refs/teamctl-saved/crew/alice/1/files:api/work"); saved+"\n" != c.work("alice") {
		t.Error("the agent wrote on after its work was saved")
	}
	if task := clitest.JSON[state.Task](t, c.lead, "task", "show", "1"); task.Status != state.Pending ||
		c.member("alice").State != insight.ShutDown {
		t.Errorf("its task is %s", task.Status)
	}
}

func TestForcedRemovalAndDeletionEndAgentsBeforeSaving(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"remove", "alice", "--force"}, {"delete", "--force"}} {
		c := newPuppets(t, "alice")
		c.busy("alice")
		pid := c.member("alice").Agent.PID
		saved := clitest.JSON[lifecycle.Deletion](t, c.lead, args...).Saved[0]
		eventually(t, "its supervisor has ended", func() bool { return !alive(pid) })
		c.wantNoProcessIn(saved.MovedTo)
		if gittest.Run(t, c.lead, "show", string(saved.Files)+":api/work")+"\n" != contentOf(saved.MovedTo+"/api/work") {
			t.Errorf("%s: the agent wrote on after its work was saved", args[0])
		}
	}
}
