package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/agent/echoback"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// echoTeam gives alice a task on api, and returns the lead's checkout and her transcript.
func echoTeam(t *testing.T) (lead, transcript string) {
	t.Helper()
	lead = clitest.Team(t, "alice")
	clitest.Run(t, lead, "task", "add", "API", "--owns", "api")
	return lead, clitest.JSON[echoback.Prompt](t, lead, "echo", "prompt", "alice").Transcript
}

func echoStep(t *testing.T, lead, reply string) echoback.Result {
	t.Helper()
	dir := t.TempDir()
	gittest.Write(t, dir, "reply", reply)
	return clitest.JSON[echoback.Result](t, lead, "echo", "step", "alice", "--file", filepath.Join(dir, "reply"))
}

func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestKilledEchoRunRepeatsNothing(t *testing.T) {
	t.Parallel()
	lead, transcript := echoTeam(t)
	dir, alice := t.TempDir(), clitest.Worktree(lead, "alice")
	gittest.Write(t, dir, "replies", `{"action":"bash","command":"sh -c 'echo completed >>../runs'"}
{"action":"bash","command":"sh -c 'echo begun >>../runs; exec sleep 600'"}
{"action":"done","summary":"Ran both commands"}
`)
	// A stateless model, which counts its replies in the prompt.
	gittest.Write(t, dir, "model", `cd "$1"; cat >prompt; echo >>calls; sed -n "$(($(grep -c '^--- you replied' prompt) + 1))p" replies`)
	clitest.Run(t, lead, "config", "set", "agents.model.command", "sh", filepath.Join(dir, "model"), dir)
	clitest.Run(t, lead, "config", "set", "echo.allow", "sh")

	run, runs := clitest.Command(lead, "echo", "run", "alice:model"), filepath.Join(alice, "..", "runs")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(contentOf(runs), "begun") && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	second := clitest.Try(lead, "echo", "run", "alice:model")
	_ = run.Process.Kill()
	_ = run.Wait()
	if second.Code != 3 || !strings.Contains(second.Stderr, "is acting for alice") {
		t.Errorf("a second run beside the first: %+v", second)
	}

	again := clitest.Try(lead, "echo", "run", "alice:model")
	if again.Code != 0 || !strings.Contains(again.Stderr, "outcome is unknown") ||
		!strings.Contains(contentOf(filepath.Join(dir, "prompt")), "outcome is unknown") {
		t.Errorf("the user and the worker were not both told: %+v", again)
	}
	if ran, calls := contentOf(runs), len(contentOf(filepath.Join(dir, "calls"))); ran != "completed\nbegun\n" || calls != 3 {
		t.Errorf("the commands logged %q, and the model was called %d times", ran, calls)
	}
	if task := clitest.JSON[state.Task](t, lead, "task", "show", "1"); task.Status != state.Completed {
		t.Errorf("the task is %s", task.Status)
	}
	if info, err := os.Stat(transcript); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the transcript is not private: %v, %v", info, err)
	}
}

// A crash just after an action leaves its effect, and a transcript that ends
// within the line that would have said so.
func TestEchoActionThatCompletedUnrecordedIsNotRepeated(t *testing.T) {
	t.Parallel()
	lead, transcript := echoTeam(t)
	for _, c := range []struct {
		reply  string
		status echoback.Status
	}{
		{`{"action":"write","path":"api/a","content":"a"}`, echoback.OK},
		{`{"action":"write","path":"scratch:a","content":"a"}`, echoback.OK},
		{`{"action":"write","path":"scratch:a","content":"b"}`, echoback.OK},
		{`{"action":"relay","to":"team-lead","message":"Once"}`, echoback.OK},
		{`{"action":"bash","command":"true"}`, echoback.Waiting},
		{`{"action":"plan","steps":["Finish"]}`, echoback.Waiting},
		{`{"action":"done","summary":"Wrote the API"}`, echoback.Finished},
	} {
		before := len(contentOf(transcript))
		first := echoStep(t, lead, c.reply)
		tip := gittest.Run(t, lead, "rev-parse", "teamctl/crew", "team/crew/alice")
		added := []byte(contentOf(transcript)[before:])
		cut := max(bytes.Index(added, []byte(`"kind":"outcome"`)), bytes.Index(added, []byte(`"kind":"await"`)))
		if err := os.Truncate(transcript, int64(before+cut)); cut < 0 || err != nil {
			t.Fatalf("%s: no outcome to cut off: %v", c.reply, err)
		}
		second := echoStep(t, lead, "")
		if first.Status != c.status || second.Status != c.status || second.Resume != first.Resume {
			t.Errorf("%s gave %+v, and after the crash %+v", c.reply, first, second)
		}
		if gittest.Run(t, lead, "rev-parse", "teamctl/crew", "team/crew/alice") != tip {
			t.Errorf("%s made a commit after the crash", c.reply)
		}
	}
}

func TestEchoOverMCPCannotApproveACommand(t *testing.T) {
	t.Parallel()
	lead, _ := echoTeam(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(ctx,
		&sdk.CommandTransport{Command: clitest.Command(lead, "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	call := func(tool string, args map[string]string) (text string, failed bool) {
		t.Helper()
		result, err := client.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			t.Fatal(err)
		}
		return result.Content[0].(*sdk.TextContent).Text, result.IsError
	}
	step := func(reply string) (result echoback.Result) {
		t.Helper()
		if text, _ := call("echo_step", map[string]string{"name": "alice", "reply": reply}); json.Unmarshal([]byte(text), &result) != nil {
			t.Fatal(text)
		}
		return result
	}

	if prompt, failed := call("echo_prompt", map[string]string{"name": "alice"}); failed || !strings.Contains(prompt, "Task 1: API") {
		t.Fatal(prompt)
	}
	for _, reply := range []string{`{"action":"web_search","query":"anything"}`, `{"action":"bash","command":"echo ran"}`} {
		id := string(step(reply).Request)
		for _, tool := range []string{"approve", "reject"} {
			if text, failed := call(tool, map[string]string{"id": id, "feedback": "go on"}); !failed || !strings.Contains(text, "person_only") {
				t.Errorf("%s %s: %s", tool, id, text)
			}
		}
	}
	if result := step(""); result.Status != echoback.Waiting {
		t.Fatalf("%+v", result)
	}
	clitest.Run(t, lead, "approve", "bash-2")
	clitest.Run(t, lead, "send", "alice", "Keep it small")
	if result := step(""); result.Status != echoback.OK || !strings.Contains(result.Resume, "| ran") ||
		!strings.Contains(result.Resume, "Keep it small") {
		t.Fatalf("%+v", result)
	}
	if result := step(`{"action":"done","summary":"Ran one command"}`); result.Status != echoback.Finished {
		t.Fatalf("mail that was shown still holds up done: %+v", result)
	}
}
