//go:build unix

package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/words"
)

var hintedCall = regexp.MustCompile("`([a-z_]+) (\\{[^`]*\\})`")

// wantUsable fails if teamctl's words name a tool that the client lacks, or a
// command without saying who can run it.
func (c mcpClient) wantUsable(text string) {
	c.t.Helper()
	offered := map[string]bool{}
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		offered[tool.Name] = true
	}
	for _, call := range hintedCall.FindAllStringSubmatch(text, -1) {
		if !offered[call[1]] {
			c.t.Errorf("there is no tool for %s", call[0])
		}
	}
	parts := append(words.Parse(text), words.Part{})
	for i, part := range parts {
		if part.Argv != nil && !strings.HasPrefix(parts[i+1].Text, " (not one of your tools") {
			c.t.Errorf("%s needs a shell:\n%s", part.Text, text)
		}
	}
}

// follow makes the call of a tool that a hint spells out.
func (c mcpClient) follow(hint, tool string, wanted ...string) {
	c.t.Helper()
	for _, call := range hintedCall.FindAllStringSubmatch(hint, -1) {
		if args := (toolArgs{}); call[1] == tool && json.Unmarshal([]byte(call[2]), &args) == nil {
			c.call(tool, args, wanted...)
			return
		}
	}
	c.t.Fatalf("no call of %s in:\n%s", tool, hint)
}

func TestMCPHintsAloneTakeATaskThroughAConflictToTheBase(t *testing.T) {
	t.Parallel()
	dir := clitest.Team(t)
	lead := connectMCP(t, dir)
	lead.call("add", toolArgs{"name": "alice"})
	lead.call("add", toolArgs{"name": "rita", "read_only": true})
	worktree := clitest.Worktree(dir, "alice")
	alice, rita := connectMCP(t, worktree), connectMCP(t, clitest.Worktree(dir, "rita"))
	for _, c := range []mcpClient{lead, alice, rita} {
		briefing := c.call("prime", nil)
		c.wantUsable(briefing)
		if regexp.MustCompile("[^`]teamctl [a-z]").MatchString(briefing) {
			t.Errorf("a bare command in:\n%s", briefing)
		}
	}
	rita.refused("send", toolArgs{"to": "alice", "template": "blocker"}, "fields.impact=")
	rita.call("show", toolArgs{"id": "brief"}, "[]")
	rita.call("findings_add", toolArgs{"place": "README.md:1", "text": "It says too little", "severity": "low"})

	lead.call("task_add", toolArgs{"subject": "API", "owns": []string{"api"}, "assign": "alice", "description": "Never run `teamctl claim`"})
	lead.call("task_edit", toolArgs{"id": 1, "subject": "User API"}, "User API", "api/**")
	alice.follow(alice.call("inbox", nil, "Never run `teamctl claim`"), "claim")
	gittest.Write(t, worktree, "api/users.go", "alice\n")
	gittest.Write(t, worktree, "a note.md", "alice\n")
	alice.follow(alice.result(true, "check", toolArgs{"paths": []string{"a note.md"}}), "own_take")
	alice.follow(alice.result(true, "done", toolArgs{"summary": "It lists users"}), "commit")
	alice.call("done", toolArgs{"summary": "It lists users"})

	gittest.Write(t, dir, "api/users.go", "base\n")
	gittest.Run(t, dir, "add", "api")
	gittest.Run(t, dir, "-c", "core.hooksPath=/dev/null", "commit", "-qm", "feat: add users")
	lead.refused("merge", nil, "api/users.go")
	alice.follow(alice.call("claim", nil), "settle", `"conflicts":["api/users.go"]`)
	alice.refused("commit", toolArgs{"message": "Merge"}, "conflict markers are left in api/users.go")
	gittest.Write(t, worktree, "api/users.go", "both\n")
	alice.call("commit", toolArgs{"message": "Merge the base"})
	alice.call("done", toolArgs{"summary": "It keeps both sides"})
	lead.call("merge", nil)
	if got := gittest.Run(t, dir, "show", "main:api/users.go"); got != "both" {
		t.Errorf("the base has %q", got)
	}

	lead.call("own_absorb", toolArgs{"patterns": []string{"docs"}})
	lead.call("own_give", toolArgs{"patterns": []string{"docs"}, "to": "alice"})
	alice.call("inbox", nil, "You now hold docs/**")
	alice.call("pull", nil)
	lead.call("task_reopen", toolArgs{"id": 1, "feedback": "Add paging"}, `"owner":"alice"`)
	lead.wantUsable(lead.call("doctor", nil))

	// Settling is no way around the guard.
	gittest.Run(t, dir, "switch", "-qc", "side")
	gittest.Commit(t, dir, "web/page.js", "x")
	alice.refused("settle", toolArgs{"commit": "side"}, "cannot come in", "web/page.js")
}
