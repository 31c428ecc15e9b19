//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

type toolArgs = map[string]any

// mcpClient talks to a `teamctl mcp` of its own.
type mcpClient struct {
	t *testing.T
	*sdk.ClientSession
}

func connectMCP(t *testing.T, dir string) mcpClient {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: clitest.Command(dir, "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{t, session}
}

func (c mcpClient) result(failed bool, tool string, args toolArgs) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	var text strings.Builder
	for _, content := range result.Content {
		text.WriteString(content.(*sdk.TextContent).Text)
	}
	if result.IsError != failed {
		c.t.Fatalf("%s failed: %t, want %t\n%s", tool, result.IsError, failed, &text)
	}
	if _, hint, found := strings.Cut(text.String(), "\nhint: "); found && failed {
		c.wantUsable(hint)
	}
	return text.String()
}

func (c mcpClient) call(tool string, args toolArgs, wanted ...string) string {
	c.t.Helper()
	text := c.result(false, tool, args)
	wantText(c.t, tool, text, wanted...)
	return text
}

func (c mcpClient) refused(tool string, args toolArgs, wanted ...string) {
	c.t.Helper()
	wantText(c.t, tool, c.result(true, tool, args), wanted...)
}

func TestMCPOffersEachRoleItsToolsAndNoForce(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	common := "broadcast check claim commit done inbox own_release own_take prime pull send show status task_add task_diff task_release wait "
	for dir, own := range map[string]string{
		lead:                            "add doctor merge own_absorb own_give task_edit task_reopen approve echo_prompt echo_step plan_revoke reject shutdown_request task_assign task_cancel",
		clitest.Worktree(lead, "alice"): "settle plan_submit shutdown_approve shutdown_reject",
	} {
		var names []string
		for tool, err := range connectMCP(t, dir).Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			schema, _ := json.Marshal(tool.InputSchema)
			names = append(names, tool.Name)
			if tool.Description == "" || strings.Contains(string(schema), `"force"`) || strings.Contains(string(schema), `"as"`) {
				t.Errorf("%s: %q takes %s", tool.Name, tool.Description, schema)
			}
		}
		if want := slices.Sorted(slices.Values(strings.Fields(common + own))); !slices.Equal(slices.Sorted(slices.Values(names)), want) {
			t.Errorf("the tools in %s are %v, want %v", dir, names, want)
		}
	}
}

func TestMCPTakesATaskFromPlanToShutdownByTheSameRules(t *testing.T) {
	t.Parallel()
	dir := clitest.Team(t, "alice")
	worktree := clitest.Worktree(dir, "alice")
	lead, alice := connectMCP(t, dir), connectMCP(t, worktree)

	lead.call("task_add", toolArgs{"subject": "API", "owns": []string{"api"}, "plan": true}, `"id":1`)
	alice.call("claim", nil, `"awaits_plan":true`)
	alice.refused("claim", nil, "already_holding", "hint: finish it with")
	alice.refused("send", toolArgs{"to": "lead", "body": "Hello"}, "team-lead")
	alice.refused("send", toolArgs{"to": "team-lead", "template": "blocker", "fields": toolArgs{"impact": "Stuck"}}, "options")
	alice.call("plan_submit", toolArgs{"plan": "List users"}, `"id":"plan-1"`)

	// No tool is a terminal, whatever started the server.
	clitest.Run(t, dir, "config", "set", "approvals", "human")
	lead.refused("approve", toolArgs{"id": "plan-1"}, "needs a terminal")
	asPerson(t, dir, "config", "set", "approvals", "lead")
	lead.call("approve", toolArgs{"id": "plan-1"})

	gittest.Write(t, worktree, "api/users.go", "package api\n")
	gittest.Write(t, worktree, "web/page.js", "stray\n")
	alice.refused("commit", toolArgs{"message": "feat: list users"}, "web/page.js")
	lead.refused("task_cancel", toolArgs{"id": 1, "force": true}, "force")
	if err := os.RemoveAll(filepath.Join(worktree, "web")); err != nil {
		t.Fatal(err)
	}
	alice.call("commit", toolArgs{"message": "feat: list users"}, "1 unread message")
	alice.call("done", toolArgs{"summary": "It lists users"}, `"status":"completed"`)
	lead.call("inbox", nil, "| List users", "It lists users")
	lead.call("inbox", nil, "No unread messages")
	lead.call("shutdown_request", nil, "shutdown-2")
	alice.call("shutdown_approve", toolArgs{"id": "shutdown-2"})
	alice.refused("task_add", toolArgs{"subject": "More"}, "shut down")
	if files := gittest.Run(t, dir, "diff", "--name-only", "main", "team/crew/alice"); files != "api/users.go" {
		t.Errorf("alice committed %q", files)
	}
}

func TestMCPWaitTimesOutWakesAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	worktree := clitest.Worktree(lead, "alice")
	alice := connectMCP(t, worktree)
	alice.call("wait", toolArgs{"timeout_seconds": 0.05}, "No mail arrived")

	asleep := func() bool {
		lock := flock.New(filepath.Join(lead, ".git/teamctl/teams/crew/seen/alice.waiting"))
		defer lock.Close()
		free, err := lock.TryLock()
		return !free && err == nil
	}
	ended := make(chan error)
	wait := func(ctx context.Context) {
		go func() {
			_, err := alice.CallTool(ctx, &sdk.CallToolParams{Name: "wait"})
			ended <- err
		}()
		eventually(t, "alice waits", asleep)
	}
	wait(t.Context())
	clitest.Run(t, lead, "send", "alice", "Wake up")
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	alice.call("inbox", nil, "No unread messages")

	ctx, cancel := context.WithCancel(t.Context())
	wait(ctx)
	cancel()
	if !errors.Is(<-ended, context.Canceled) {
		t.Fatal("the call was not cancelled")
	}
	eventually(t, "alice no longer waits", func() bool { return !asleep() })
	clitest.Run(t, lead, "send", "alice", "Nobody is listening")
	alice.call("inbox", nil, "| Nobody is listening")
}

func TestMCPShowsALongMessageInPages(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	id := clitest.JSON[state.Message](t, lead, "send", "alice", strings.Repeat("é", 6000)).ID
	alice := connectMCP(t, clitest.Worktree(lead, "alice"))
	last := alice.call("show", toolArgs{"id": id, "page": 2}, "page 2 of 2", "next is page 1")
	alice.call("inbox", nil, "too long to show here")
	if n := strings.Count(alice.call("show", toolArgs{"id": id})+last, "é"); n != 6000 {
		t.Errorf("the pages hold %d characters", n)
	}
	alice.call("inbox", nil, "No unread messages")
}

func TestMCPGivesANewLeadItsTools(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice", "bob")
	alice := connectMCP(t, clitest.Worktree(lead, "alice"))
	clitest.Run(t, lead, "lead", "alice")
	alice.call("inbox", nil, "You are now the lead")
	alice.call("task_add", toolArgs{"subject": "API"})
	alice.refused("approve", toolArgs{"id": "plan-1"}, "there is no plan request")
}
