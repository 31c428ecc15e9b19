//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// This stands in for Claude Code in a turn that lasts, while the test makes its calls.
const pondering = `#!/bin/sh
cat >"$NOTES/draft" && mv "$NOTES/draft" "$NOTES/prompt"
echo '{"type":"system","subtype":"init","session_id":"conversation-1"}'
exec sleep 600
`

func TestAnAgentGetsItsTaskInThePromptAndTheNextFromDone(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	if err := os.WriteFile(c.dir+"/claude", []byte(pondering), 0o777); err != nil {
		t.Fatal(err)
	}
	c.run("task", "add", "Docs", "--owns", "docs")
	c.run("task", "add", "Types", "--owns", "types", "--description", "A user has a name.")
	c.run("task", "add", "API", "--owns", "api", "--after", "2", "--description", "List the users.")
	c.run("spawn", "alice", "--headless", "--agent", "claude")
	eventually(t, "it has its prompt", func() bool { return c.noted("prompt") != "" })
	wantText(t, "the prompt", c.noted("prompt"), `Your task: 2 "Types"`, "| A user has a name.", "| 3 API (follows yours)", "done --commit")

	server := clitest.Command(c.worktree("alice"), "mcp")
	server.Env = append(slices.Clone(c.env), "TEAMCTL_MEMBER=alice")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	alice := mcpClient{t, session}
	alice.call("claim", nil, `"subject":"Types"`)
	if status := alice.call("status", nil, `"subject":"API"`); strings.Contains(status, "pid") || strings.Contains(status, "List the users") {
		t.Errorf("status is %s", status)
	}

	finish := func(folder string, wanted ...string) string {
		t.Helper()
		gittest.Write(t, c.worktree("alice"), folder+"/work", "done\n")
		return alice.call("done", toolArgs{"commit": "feat: add " + folder, "summary": "Wrote all of " + folder}, wanted...)
	}
	// A hint asks for what the prompt does.
	gittest.Write(t, c.worktree("alice"), "types/work", "begun\n")
	alice.refused("done", toolArgs{"summary": "Wrote some of types"}, `pass "commit"`)
	alice.refused("claim", toolArgs{"id": 1}, `"commit":`)
	finish("types", "Task 3 has been claimed for you", "| List the users.", "| Files: types/work\n| Wrote all of types")
	if result := finish("api", "Task 1 has been claimed for you"); strings.Contains(result, "Wrote all of api") {
		t.Errorf("done echoed its summary: %s", result)
	}
	finish("docs", "End your turn")
	alice.call("claim", nil, "no task", "end your turn")
	wantText(t, "the commits", gittest.Run(t, c.lead, "log", "--format=%s", "team/crew/alice"),
		"feat: add docs\nfeat: add api\nfeat: add types")
}
