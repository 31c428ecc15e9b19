//go:build agents && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// realCrew has a teammate for each real CLI, named after it, with a task and a
// folder of that name.
type realCrew struct {
	*crew
	model *mockmodel.Model
	home  string
}

func newRealCrew(t *testing.T) realCrew {
	t.Helper()
	mockmodel.Require(t, cli.Builtin()...)
	needTmux(t)
	model, home := mockmodel.Start(t), t.TempDir()
	c := realCrew{newCrew(t, model.Env(home)), model, home}
	file := `name = "crew"` + "\n"
	for _, cliName := range cli.Builtin() {
		file += fmt.Sprintf("[[members]]\nname = %q\nagent = %[1]q\n", cliName)
	}
	gittest.Commit(t, c.lead, "team.toml", file)
	return c
}

// approve answers a CLI's first-run dialogs as its user would, until done.
func (c realCrew) approve(window string, done func() bool) {
	c.t.Helper()
	var shown string
	defer func() {
		if c.t.Failed() {
			c.t.Logf("window %s showed:\n%s", window, shown)
		}
	}()
	eventually(c.t, window+" is past its dialogs", func() bool {
		shown = c.screen.tmux("capture-pane", "-p", "-t", ":"+window)
		for _, choice := range []string{
			"Yes, I trust this repository", "Use this MCP server", // Claude Code
			"Trust and continue", "Trust all and continue", "Use existing model", // Codex
		} {
			if before, _, asked := strings.Cut(shown, choice); asked {
				key := "Down"
				if strings.ContainsAny(before[strings.LastIndex(before, "\n")+1:], "❯›") {
					key = "Enter"
				}
				c.screen.tmux("send-keys", "-t", ":"+window, key)
				// A key that is sent twice would answer the next dialog.
				for limit := time.Now().Add(10 * time.Second); time.Now().Before(limit) &&
					c.screen.tmux("capture-pane", "-p", "-t", ":"+window) == shown; {
					time.Sleep(50 * time.Millisecond)
				}
			}
		}
		return done()
	})
}

// asLead is a step's way to run teamctl while the CLI waits for its answer.
func (c realCrew) asLead(args ...string) func() {
	return func() {
		if r := c.try(args...); r.Code != 0 {
			c.t.Errorf("%v: %+v", args, r)
		}
	}
}

// expect fails the test unless the request that step answers has all of wanted.
func (c realCrew) expect(step mockmodel.Step, wanted ...string) mockmodel.Step {
	return func(r mockmodel.Request) mockmodel.Reply {
		wantText(c.t, fmt.Sprintf("request %d of %s", r.Index, r.CLI), r.Text, wanted...)
		return step(r)
	}
}

// shutDown has every agent approve a shutdown, and checks that it then ends.
func (c realCrew) shutDown() {
	c.t.Helper()
	for i, cliName := range cli.Builtin() {
		id := fmt.Sprint("shutdown-", i+1)
		c.model.Script(cliName, c.expect(mockmodel.MCP("shutdown_approve", mockmodel.Args{"id": id}), "teamctl shutdown approve "+id))
	}
	c.run("shutdown", "request", "claude", "codex", "gemini")
	for _, cliName := range cli.Builtin() {
		c.await(string(cliName), clone.AgentStopped)
		if c.member(string(cliName)).State != insight.ShutDown {
			c.t.Errorf("%s ended without shutting down", cliName)
		}
		c.wantNoProcessIn(c.worktree(string(cliName)))
	}
}

func TestRealCLIsWorkAsOneTeamFromClaimToShutdown(t *testing.T) {
	gittest.Thorough(t)
	c := newRealCrew(t)
	c.run("init", "--from", "team.toml")

	// Codex runs no hook until its user has approved it in a terminal.
	c.run("setup", "codex", "codex")
	c.screen.tmux(slices.Concat([]string{"-f", os.DevNull, "new-session", "-d", "-n", "codex", "-x", "160", "-c",
		c.worktree("codex"), "env", "-i", "TERM=screen"}, c.env, []string{"codex", "--no-daemon"})...)
	c.approve("codex", func() bool {
		return strings.Count(contentOf(filepath.Join(c.home, ".codex/config.toml")),
			"trusted_hash") == len(cli.For(cli.Codex).Traits().Hooks.Events())
	})
	c.screen.tmux("kill-server")

	say, call := mockmodel.Say, mockmodel.MCP
	for i, cliName := range cli.Builtin() {
		name, dir := string(cliName), c.worktree(string(cliName))
		c.run("task", "add", "Part of "+name, "--owns", name, "--assign", name)
		c.model.Script(cliName,
			c.expect(call("claim", mockmodel.Args{"id": i + 1}), "You are "+name+", implementer on team crew"),
			c.expect(mockmodel.After(c.asLead("send", name, "Use tabs"), mockmodel.Write(dir+"/"+name+"/part.txt", "by "+name+"\n")),
				`"status":"in_progress"`),
			c.expect(mockmodel.Write(dir+"/team.toml", "overwritten\n"), "| Use tabs"),
			mockmodel.Write(dir+"/web/stray.txt", "stray\n"),
			c.expect(mockmodel.Shell("git add "+name+" && git commit -m 'feat: add a part'"), "web/stray.txt: held by nobody"),
			say("I am finished."),
			c.expect(call("done", mockmodel.Args{"summary": "Wrote the part of " + name}), fmt.Sprintf("You still hold task %d", i+1)),
			c.expect(say("Resting after my part."), `"status":"completed"`),
		)
	}
	c.run("up", "--headless", "--allow", "--yes")

	for _, cliName := range cli.Builtin() {
		name := string(cliName)
		if run := c.await(name, clone.AgentWaiting); run.Problem != "" || c.member(name).State != insight.Idle ||
			len(c.model.Requests(cliName)) != 8 {
			t.Fatalf("after its first turn, and %d requests: %+v", len(c.model.Requests(cliName)), run)
		}
		if status := gittest.Run(t, c.worktree(name), "status", "--porcelain"); status != "" {
			t.Errorf("a denied edit or a setting shows in the worktree of %s:\n%s", name, status)
		}
		c.model.Script(cliName, c.expect(call("send", mockmodel.Args{"to": "team-lead", "body": name + " is awake"}),
			"| Are you there?", "Resting after my part.", "You are "+name+", implementer"))
		c.run("send", name, "Are you there?")
	}
	for _, cliName := range cli.Builtin() {
		c.model.Await(cliName, "| Are you there?")
		c.await(string(cliName), clone.AgentWaiting)
	}
	c.shutDown()

	mail := c.run("inbox")
	c.run("merge")
	c.run("delete")
	for _, cliName := range cli.Builtin() {
		wantText(t, "the lead's mail", mail, "Wrote the part of "+string(cliName), string(cliName)+" is awake")
		if got := gittest.Run(t, c.lead, "show", "main:"+string(cliName)+"/part.txt"); got != "by "+string(cliName) {
			t.Errorf("the part of %s on main is %q", cliName, got)
		}
	}
	if left := gittest.Run(t, c.lead, "status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("left in the lead's checkout:\n%s", left)
	}
}

func TestRealCLIsInTmuxWakeAndResumeAfterAPause(t *testing.T) {
	gittest.Thorough(t)
	c := newRealCrew(t)
	for _, cliName := range cli.Builtin() {
		c.model.Script(cliName, c.expect(mockmodel.Say("Before the pause."), "You are "+string(cliName)+", implementer"))
	}
	c.run("up", "--allow", "--yes")
	for _, cliName := range cli.Builtin() {
		c.approve(string(cliName), func() bool { return c.member(string(cliName)).Agent.State == clone.AgentWaiting })
	}

	c.run("pause")
	for _, cliName := range cli.Builtin() {
		c.wantNoProcessIn(c.worktree(string(cliName)))
		c.model.Script(cliName,
			c.expect(mockmodel.Say("After the pause."), "Before the pause.", "started again", "You are "+string(cliName)+", implementer"),
			c.expect(mockmodel.Say("Awake."), "After the pause.", "| Good morning"),
		)
	}
	c.run("resume")
	for _, cliName := range cli.Builtin() {
		c.await(string(cliName), clone.AgentWaiting)
		c.run("send", string(cliName), "Good morning")
	}
	for _, cliName := range cli.Builtin() {
		c.model.Await(cliName, "| Good morning")
		c.await(string(cliName), clone.AgentWaiting)
	}
	c.shutDown()
}
