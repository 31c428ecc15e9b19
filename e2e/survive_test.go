//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// listener is a notify.command that keeps what it is given, and then fails.
type listener struct {
	t    *testing.T
	file string
}

func (c *crew) listen() listener {
	l := listener{c.t, filepath.Join(c.t.TempDir(), "events")}
	c.run("config", "set", "notify.command", "cat >>'"+l.file+"'; exit 1")
	return l
}

// await returns the last event of a kind, of which there must be n.
func (l listener) await(kind notify.Kind, n int) notify.Event {
	l.t.Helper()
	var events []notify.Event
	eventually(l.t, "the person is told of "+string(kind), func() bool {
		events = nil
		for line := range strings.Lines(contentOf(l.file)) {
			if e := (notify.Event{}); json.Unmarshal([]byte(line), &e) == nil && e.Kind == kind {
				events = append(events, e)
			}
		}
		return len(events) >= n
	})
	if len(events) != n {
		l.t.Errorf("want %d of %+v", n, events)
	}
	return events[n-1]
}

func (c *crew) task(id string) state.Task {
	c.t.Helper()
	return clitest.JSON[state.Task](c.t, c.lead, "task", "show", id)
}

func TestALimitIsAWaitThatHoldsNoOtherTaskUp(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	events := c.listen()
	c.run("task", "add", "API", "--assign", "alice")
	c.run("task", "add", "Web", "--assign", "alice")
	c.plays("alice", "teamctl claim; echo 'Usage limit reached. Try again in 3 hours.' >&2; exit 1")
	c.run("spawn", "alice", "--headless")
	run := c.await("alice", clone.AgentLimited)
	if hours := run.Until.Sub(run.Since).Hours(); hours < 2.99 || hours > 3 || run.Crashes != 0 {
		t.Errorf("got %+v", run)
	}
	wantText(t, "status", c.run("status"), "limited until "+run.Until.Local().Format("15:04"))
	events.await(notify.AgentLimited, 1)
	eventually(t, "the task that it has not begun is open", func() bool { return c.task("2").Owner == "" })
	if held := c.task("1"); held.Owner != "alice" {
		t.Errorf("it lost %+v", held)
	}

	// Once the wait has been long, its own task goes to a teammate who is free.
	clitest.Run(t, c.worktree("bob"), "idle")
	c.run("config", "set", "stale_after", "1ms")
	eventually(t, "its own task is open", func() bool { return c.task("1").Status == state.Pending })
}

func TestOutagesAreNoCrashesAndOnlyCrashesInARowCount(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.run("config", "set", "spawn.backoff", "5ms")
	c.run("config", "set", "spawn.max_crashes", "2")
	c.plays("alice", `case $(($(wc -l <"$notes.turns"))) in
1|3) echo 'API Error: 529 Overloaded'; exit 1;;
2|4) echo 'read ECONNRESET' >&2; exit 1;;
5|7) exit 7;;
esac`)
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentWaiting)
	c.run("send", "alice", "Once more")
	if run := c.await("alice", clone.AgentWaiting); run.Crashes != 0 || strings.Count(c.noted("alice.turns"), "\n") != 8 {
		t.Errorf("got %+v after\n%s", run, c.noted("alice.turns"))
	}
}

func TestARefusedSignInIsReportedAtOnceAndTheWorkHandedBack(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	events := c.listen()
	c.run("task", "add", "API", "--owns", "api")
	c.plays("alice", "teamctl claim; mkdir api; echo half >api/work; git add api; echo stray >stray; echo 'Invalid API key sk-secret' >&2; exit 1")
	c.try("spawn", "alice", "--headless")
	c.await("alice", clone.AgentSignedOut)
	if turns := c.noted("alice.turns"); strings.Count(turns, "\n") != 1 || c.member("alice").State != insight.Down {
		t.Errorf("it is %s after\n%s", c.member("alice").State, turns)
	}
	wantText(t, "the event", events.await(notify.AgentDown, 1).Hint, "teamctl spawn alice")
	clitest.Run(t, c.worktree("bob"), "claim")
	wantText(t, "what bob starts from", c.work("bob"), "half")
	wantText(t, "what alice did not hold", gittest.Run(t, c.lead, "show", "refs/teamctl-saved/crew/alice/1/files:stray"), "stray")
	if history := c.run("log", "--full"); strings.Contains(history, "sk-secret") || !strings.Contains(history, "signed_out") {
		t.Errorf("the team's branch has:\n%s", history)
	}
}

func TestAStalledTaskIsNudgedPassedOnAndAtLastLeftToTheLead(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	events := c.listen()
	c.run("config", "set", "spawn.backoff", "5ms")
	c.run("task", "add", "API", "--owns", "api", "--assign", "alice")
	for _, name := range []string{"alice", "bob"} {
		c.plays(name, `grep -c '^You ended your turn' "$notes.prompt" >>"$notes.nudged"; ! teamctl claim || [ -e api/work ] || { mkdir api; echo half >api/work; git add api; }`)
		c.run("spawn", name, "--headless")
	}
	events.await(notify.TaskStuck, 1)
	if task := c.task("1"); task.Owner != "team-lead" || !slices.Equal(task.FailedBy, []state.MemberName{"alice", "bob", "alice"}) {
		t.Errorf("got %+v", task)
	}
	if nudges := strings.Count(c.noted("bob.nudged"), "1"); nudges != 3 {
		t.Errorf("bob was nudged %d times", nudges)
	}
	wantText(t, "what bob was given", c.work("bob"), "half")
	wantText(t, "the lead's mail", c.run("inbox"), "no progress after 3 nudges")
}

func TestATaskThatCannotBeClaimedIsPassedOnOrReported(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	events := c.listen()
	c.run("config", "set", "spawn.backoff", "1ms")
	// The base has a file that would overwrite one of alice's.
	gittest.Commit(t, c.lead, "clash", "the lead's\n")
	gittest.Write(t, c.worktree("alice"), "clash", "alice's\n")
	c.run("task", "add", "API", "--assign", "alice")
	c.run("spawn", "alice", "--headless")
	events.await(notify.TaskStuck, 1)
	c.run("task", "add", "Web")
	wantText(t, "the event", events.await(notify.TaskStuck, 2).Message, "Task 2")
	if kept, open := c.task("1"), c.task("2"); kept.Owner != "team-lead" || open.Owner != "" {
		t.Errorf("got %+v and %+v", kept, open)
	}
}

func TestCrashesWithFinishedTasksBetweenThemAreNotInARow(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.run("config", "set", "spawn.backoff", "1ms")
	c.run("config", "set", "spawn.max_crashes", "2")
	c.run("task", "add", "API")
	c.run("task", "add", "Web")
	c.plays("alice", "! teamctl claim || { teamctl done -m 'There was nothing to change'; exit 7; }")
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentWaiting)
}

func TestAnAgentThatWaitsForAnAnswerIsNotNudgedAndThePersonIsTold(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	events := c.listen()
	c.run("task", "add", "API", "--assign", "alice", "--plan")
	c.run("task", "add", "Web", "--assign", "bob")
	c.plays("alice", "teamctl claim; teamctl plan submit 'First the types, then the handlers'")
	c.plays("bob", "teamctl claim; teamctl send team-lead --template blocker --set blocker='Which port?' --set impact=Stuck --set options=None --set waits_on=team-lead")
	for _, name := range []string{"alice", "bob"} {
		c.run("spawn", name, "--headless")
		c.await(name, clone.AgentWaiting)
		if turns := c.noted(name + ".turns"); strings.Count(turns, "\n") != 1 {
			t.Errorf("the turns of %s were\n%s", name, turns)
		}
	}
	c.run("status")
	wantText(t, "the event", events.await(notify.PlanWaits, 1).Hint, "teamctl approve plan-1")
	wantText(t, "the event", events.await(notify.QuestionWaits, 1).Message, "Which port?")
}

func TestAnAgentThatWaitsForAFileIsNotNudgedUntilItHasIt(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice", "bob")
	c.run("task", "add", "API", "--assign", "alice", "--owns", "api/*")
	c.run("task", "add", "Web", "--assign", "bob", "--owns", "web/*")
	c.run("claim", "--as", "alice")
	c.plays("bob", "teamctl claim; teamctl own take --queue api/routes; teamctl inbox")
	c.run("spawn", "bob", "--headless")
	c.await("bob", clone.AgentWaiting)
	turns := func() int { return strings.Count(c.noted("bob.turns"), "\n") }
	if turns() != 1 {
		t.Errorf("bob took %d turns while it waited", turns())
	}
	c.run("own", "release", "api/routes", "--as", "alice")
	eventually(t, "bob goes on", func() bool { return turns() > 1 })
}

func TestAKilledSupervisorLeavesNoAgentBehindAndComesBack(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	events := c.listen()
	c.run("config", "set", "spawn.backoff", "1m") // the first warden outlives the test by as long
	c.plays("alice", `sleep 600 & touch "$notes.began"; wait`)
	kill := func() {
		c.run("spawn", "alice", "--headless")
		eventually(t, "it is at work", func() bool { return os.Remove(c.dir+"/alice.began") == nil })
		if err := syscall.Kill(c.member("alice").Agent.PID, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
	kill()
	events.await(notify.AgentDown, 1)
	c.wantNoProcessIn(c.worktree("alice"))
	wantText(t, "status", c.run("status"), "supervisor was killed", "starts again")
	c.run("stop", "alice")

	c.run("config", "set", "spawn.backoff", "5ms")
	kill()
	eventually(t, "it is back", func() bool { return os.Remove(c.dir+"/alice.began") == nil })
}

// This stands in for Claude Code in a terminal: each line typed names a hook
// and its input, or else is a turn.
const hooked = `#!/bin/sh
hook() { echo "{\"session_id\":\"s1\"$2}" | teamctl hook claude $1 >/dev/null; }
hook start; hook prompt
while read -r event input; do case $event in
ask|fail|interrupt) hook $event "$input";;
*) echo "$event $input" >>"$NOTES/typed"; hook prompt; hook stop;;
esac; done
`

func TestAgentInTmuxShowsWhyItStandsStill(t *testing.T) {
	needTmux(t)
	c := newPuppets(t, "alice")
	events := c.listen()
	if err := os.WriteFile(c.dir+"/claude", []byte(hooked), 0o777); err != nil {
		t.Fatal(err)
	}
	c.run("spawn", "alice", "--agent", "claude")
	happens := func(line string, state clone.AgentState) {
		t.Helper()
		c.screen.tmux("send-keys", "-t", ":alice", line, "Enter")
		c.await("alice", state)
	}
	happens(`ask ,"tool_name":"Bash","tool_input":{"command":"make"}`, clone.AgentAsking)
	wantText(t, "the event", events.await(notify.AgentWaits, 1).Message, "Bash make")
	happens("interrupt", clone.AgentInterrupted)
	happens(`fail ,"error":"server_error","last_assistant_message":"API Error: 500. Retry in 1s"`, clone.AgentAPIError)
	c.await("alice", clone.AgentWaiting)
	wantText(t, "what was typed", c.noted("typed"), "Carry on")
}
