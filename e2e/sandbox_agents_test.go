//go:build agents && unix

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/testing/gitserver"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// newRemoteCrew is a team on a host that wants a password, which a credential
// helper has. Bob holds web, and task 2 is ready for alice.
func newRemoteCrew(t *testing.T) (realCrew, *gitserver.Server) {
	t.Helper()
	c, host := newRealCrew(t), gitserver.HTTP(t)
	host.URL = strings.Replace(host.URL, "/app.git", "/private/app.git", 1)
	host.Connect(t, c.lead)
	gittest.Run(t, c.lead, "config", "credential.helper", "!printf 'username=me\\npassword="+gitserver.Password+"\\n'; :")
	// Half of git's identity is in the environment, and half in its configuration.
	c.env = slices.DeleteFunc(c.env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_AUTHOR_NAME=") })
	gittest.Run(t, c.lead, "config", "user.name", "test")
	gittest.Commit(t, c.lead, "check", "echo checked on port $TEAMCTL_PORT\n")
	gittest.Run(t, c.lead, "push", "-q", "origin", "main")
	c.run("init", "crew", "--member", "alice,bob")
	c.run("remote", "set", "origin")
	c.run("config", "set", "merge.check", "sh check && sh check again")
	c.run("config", "set", "spawn.backoff", "200ms")
	c.run("task", "add", "Web", "--owns", "web")
	c.run("task", "add", "API", "--owns", "api")
	c.run("--as", "bob", "claim", "1")
	return c, host
}

// wantHandedOver waits for alice to finish, and checks what the host then has.
func (c realCrew) wantHandedOver(cliName cli.Name, host *gitserver.Server) {
	c.t.Helper()
	if last := c.model.Await(cliName, "Wrote the whole part"); c.status().Counts.Completed != 1 {
		c.t.Fatalf("the task is not done; the model was last told:\n%s", last.Text[max(0, len(last.Text)-6000):])
	}
	c.await("alice", clone.AgentWaiting)
	if status := c.run("status"); strings.Contains(status, "cannot be reached") {
		c.t.Errorf("its shell has tried the host:\n%s", status)
	}
	if changed := gittest.Run(c.t, host.Dir, "diff", "--name-only", "main",
		gittest.Run(c.t, c.worktree("alice"), "rev-parse", "HEAD")); changed != "api/part" {
		c.t.Errorf("the host has changes to %q", changed)
	}
}

func TestRealCLIsFinishATaskInATeamWithARemote(t *testing.T) {
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			c, host := newRemoteCrew(t)
			dir, shell, call := c.worktree("alice"), mockmodel.Shell, mockmodel.MCP
			// No shell reaches the host, but the supervisor does. Codex runs no hook that
			// its user has not approved, so its stray file is stopped at the commit.
			c.model.Script(cliName,
				c.expect(shell("teamctl claim 2"), "teamctl MCP tools first"),
				c.expect(call("claim", mockmodel.Args{"id": 2}), "Claimed task 2"),
				mockmodel.Write(dir+"/web/stray", "stray\n"),
				shell("git add web"),
				call("commit", mockmodel.Args{"message": "feat: stray"}),
				c.expect(shell("git stash push --all -- web"), "held by bob"),
				mockmodel.Write(dir+"/api/part", "whole\n"),
				shell("sh check && sh check again"),
				c.expect(call("commit", mockmodel.Args{"message": "feat: add a part"}), "checked on port 2"),
				shell("git merge main --ff --no-edit"),
				c.expect(call("done", mockmodel.Args{"summary": "Wrote the whole part"}), "Already up to date"),
			)
			c.run("spawn", "alice", "--agent", string(cliName), "--headless", "--allow")
			c.wantHandedOver(cliName, host)
		})
	}
}

func TestRealAgentWorksOverACP(t *testing.T) {
	c, host := newRemoteCrew(t)
	cliName, dir, shell, call := cli.Gemini, c.worktree("alice"), mockmodel.Shell, mockmodel.MCP
	c.run("config", "set", "agents.any.acp", "--", "gemini", "--acp")
	c.model.Script(cliName,
		c.expect(call("claim", nil), "You are alice, implementer", "Use the teamctl MCP tools first"),
		mockmodel.Write(dir+"/web/stray", "stray\n"),
		shell("touch api.stray"),
		mockmodel.Write(dir+"/api/part", "whole\n"),
		shell("sh check && git add api"),
		c.expect(mockmodel.Say("Two were refused."), "checked on port 2"),
		c.expect(mockmodel.After(c.asLead("send", "alice", "Use tabs"), mockmodel.Say("I see why.")), "held by bob",
			`"touch api.stray" is not on the allow-list`),
		mockmodel.Limit(time.Now()),
		c.expect(call("commit", mockmodel.Args{"message": "feat: add a part"}), "I see why.", "| Use tabs"),
		call("done", mockmodel.Args{"summary": "Wrote the whole part"}),
	)
	c.run("spawn", "alice", "--agent", "any", "--headless", "--allow", "--model", "gemini-2.5-pro")
	c.wantHandedOver(cliName, host)
	if spent, served := c.spent(), c.model.Served(cliName); spent.Total.Tokens != served {
		t.Errorf("served %+v, and counted %+v", served, spent.Total.Tokens)
	}
	for _, request := range c.model.Requests(cliName) {
		if request.Model != "gemini-2.5-pro" {
			t.Errorf("request %d asked for the model %s", request.Index, request.Model)
		}
	}
	wantText(t, "the log", c.run("logs", "alice"), "$ sh check && git add api", "! refused touch api.stray", "| I see why.", "limited until")

	// A turn that is cut short leaves no process, and its mail unread.
	release := make(chan struct{})
	defer close(release)
	c.model.Script(cliName, mockmodel.After(func() { <-release }, mockmodel.Say("Too late.")))
	c.run("send", "alice", "Think hard")
	c.model.Await(cliName, "| Think hard")
	c.run("stop", "alice")
	c.wantNoProcessIn(dir)
	if c.member("alice").Unread != 1 {
		t.Error("mail that no finished turn has seen is read")
	}
}
