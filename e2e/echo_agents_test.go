//go:build agents

package e2e

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/echoback"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// Alice is the real Claude Code and Bob the real Gemini CLI, both with their tools off.
func TestRealToollessClaudeAndGeminiWorkAsTeammates(t *testing.T) {
	gittest.Thorough(t)
	mockmodel.Require(t, cli.Claude, cli.Gemini)
	t.Parallel()
	lead := clitest.Team(t, "alice", "bob")
	clitest.Run(t, lead, "task", "add", "Users API", "--owns", "api", "--plan", "--assign", "alice")
	clitest.Run(t, lead, "task", "add", "Users page", "--owns", "web", "--assign", "bob")
	asLead := func(args ...string) func() {
		return func() {
			if r := clitest.Try(lead, args...); r.Code != 0 {
				t.Errorf("%v: %+v", args, r)
			}
		}
	}
	say, model := mockmodel.Say, mockmodel.Start(t)
	// Alice answers only once Bob has asked, and the lead speaks only once Bob has read the note.
	asked, noted := make(chan struct{}), make(chan struct{})
	await := func(event chan struct{}) {
		select {
		case <-event:
		case <-t.Context().Done():
		}
	}
	model.Script(cli.Claude,
		say("My plan:\n```json\n"+`{"action":"plan","steps":["Return all users at once"]}`+"\n```"),
		say(`{"action":"plan","steps":["Return users a page at a time"]}`),
		mockmodel.After(func() { await(asked) }, say(`{"action":"write","path":"scratch:contract.md","content":"GET /users?after=ID\n"}`)),
		say(`{"action":"relay","to":"bob","message":"It is in scratch:contract.md"}`),
		mockmodel.After(func() { await(noted); asLead("send", "alice", "Correction: a page holds 50 users")() },
			say(`{"action":"write","path":"api/users.go","content":"const page = 20\n"}`)),
		say(`{"action":"write","path":"api/users.go","content":"const page = 50\n"}`),
		say(`{"action":"done","summary":"GET /users pages by 50"}`),
	)
	model.Script(cli.Gemini,
		say(`{"action":"relay","to":"alice","message":"What is the route?","wait":true}`),
		mockmodel.After(func() { asLead("broadcast", "--because", "shared-change", "IDs are strings now")(); close(noted) },
			say(`{"action":"read","path":"scratch:contract.md"}`)),
		say(`{"action":"write","path":"web/users.js","content":"fetch('/users?after=')\n"}`),
		say(`{"action":"done","summary":"The page lists the users"}`),
	)

	var stdout, stderr strings.Builder
	run := exec.CommandContext(t.Context(), "teamctl", "echo", "run", "alice:claude", "bob:gemini", "--json", "--wait", "3m")
	run.Dir, run.Env, run.Stdout, run.Stderr = lead, model.Env(t.TempDir()), &stdout, &stderr
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Wait() }()
	until := func(text string, args ...string) {
		for !strings.Contains(clitest.Run(t, lead, args...), text) {
			select {
			case err := <-ended:
				t.Fatalf("the run ended before %q: %v\n%s%s", text, err, &stdout, &stderr)
			case <-time.After(200 * time.Millisecond):
			}
		}
	}
	until("plan-1", "plan", "list")
	asLead("reject", "plan-1", "--feedback", "Page the results")()
	until("plan-2", "plan", "list")
	asLead("approve", "plan-2")()
	until("What is the route?", "log")
	close(asked)
	var reports []echoback.Report
	if err := <-ended; err != nil || json.Unmarshal([]byte(stdout.String()), &reports) != nil {
		t.Fatalf("%v\n%s%s", err, &stdout, &stderr)
	}

	for i, want := range []struct {
		cliName cli.Name
		heard   map[int][]string // by the turn that they must have reached it
		file    string
		holds   string
		turns   int
	}{
		{cliName: cli.Claude, turns: 7, file: "team/crew/alice:api/users.go", holds: "const page = 50", heard: map[int][]string{
			0: {"You are alice", "Users API"}, 1: {"plan-1 was rejected", "Page the results"}, 2: {"plan-2 was approved"},
			3: {"What is the route?"}, 5: {"a page holds 50 users", "IDs are strings now"},
		}},
		{cliName: cli.Gemini, turns: 4, file: "team/crew/bob:web/users.js", holds: "fetch('/users?after=')", heard: map[int][]string{
			0: {"You are bob"}, 1: {"It is in scratch:contract.md"}, 2: {"GET /users?after=ID", "IDs are strings now"},
		}},
	} {
		requests, report := model.Requests(want.cliName), reports[i]
		if report.Status != echoback.EndedDone || !slices.Equal(report.Completed, []state.TaskID{state.TaskID(i + 1)}) ||
			len(requests) != want.turns {
			t.Fatalf("%+v after %d requests\n%s", report, len(requests), &stderr)
		}
		for turn, request := range requests {
			if len(request.Tools) > 0 || strings.Contains(request.Text, "--- you replied") || !strings.Contains(request.Text, "You have no tools") {
				t.Errorf("turn %d of %s was not its own conversation resumed without tools: %v", turn, want.cliName, request.Tools)
			}
			for _, text := range want.heard[turn] {
				if !strings.Contains(request.Text, text) {
					t.Errorf("%q had not reached %s by turn %d", text, want.cliName, turn)
				}
			}
		}
		if got := gittest.Run(t, lead, "show", want.file); got != want.holds {
			t.Errorf("%s holds %q", want.file, got)
		}
	}
	if strings.Contains(gittest.Run(t, lead, "log", "-p", "teamctl/crew"), "const page") {
		t.Error("a file's content is on the bus")
	}
}
