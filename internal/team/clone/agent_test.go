package clone

import (
	"os"
	"sync"
	"testing"
	"time"

	"teamctl/internal/team/state"
)

type folder string

func (folder) ID() state.ID         { return "id" }
func (folder) Me() state.MemberName { return "ann" }
func (folder) Now() time.Time       { return time.Now().UTC().Truncate(time.Millisecond) }
func (f folder) StateDir() string   { return string(f) }

func TestAnAgentThatAnEarlierFormatKeptInSeveralFilesIsReadWhole(t *testing.T) {
	s := folder(t.TempDir())
	for file, content := range map[string]string{
		"run.toml": `agent = "claude"
headless = true
allow = true
state = "paused"
since = 2026-12-30T10:00:00Z
session = "s1"
max_turns = 200
crashes = 1
at_rest = false
model = "small"
fresh_per_task = true
turns_per_task = true
`,
		"turns": "...", "conversation-task": "7", "life": "1798624000000",
	} {
		if err := WriteFile(AgentFile(s, "ann", file), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	want := Agent{
		Member: "ann", Log: AgentLog(s, "ann"), CLI: "claude", Model: "small", Headless: true, Allow: true, ByRun: true,
		MaxTurns: 200, TurnsPerTask: true, FreshPerTask: true, State: AgentPaused, Since: time.Date(2026, 12, 30, 10, 0, 0, 0, time.UTC),
		StartedAt: time.UnixMilli(1798624000000).UTC(), Crashes: 1, Session: "s1", Turns: 4, Conversation: Conversation{Task: 7},
	}
	if _, err := UpdateAgent(s, "ann", func(a *Agent) { a.Turns++ }); err != nil {
		t.Fatal(err)
	}
	if got, err := AgentOf(s, "ann"); err != nil || *got != want {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestChangesToAnAgentAtOnceAreAllKept(t *testing.T) {
	s := folder(t.TempDir())
	count := func(a *Agent) { a.Turns++ }
	if a, err := UpdateAgent(s, "ann", count); a != nil || err != nil {
		t.Fatalf("a member with no agent got %+v, %v", a, err)
	}
	if _, err := os.Stat(AgentDir(s, "ann")); err == nil {
		t.Error("a member with no agent got a folder")
	}
	if err := SaveAgent(s, &Agent{Member: "ann", State: AgentStopped}); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() { _, _ = UpdateAgent(s, "ann", count) })
	}
	writers.Wait()
	if a, err := AgentOf(s, "ann"); err != nil || a.Turns != 8 {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestAnAgentWhoseSupervisorHasDiedReadsAsCrashed(t *testing.T) {
	s := folder(t.TempDir())
	unlock, err := LockAgent(t.Context(), s, "ann", 0)
	if err == nil {
		err = SaveAgent(s, &Agent{Member: "ann", State: AgentWaiting})
	}
	if a, _ := AgentOf(s, "ann"); err != nil || !a.Running() {
		t.Fatalf("got %+v, %v", a, err)
	}
	unlock()
	if a, _ := AgentOf(s, "ann"); a.Needs() != NeedsRestart {
		t.Errorf("got %+v", a)
	}
}
