//go:build agents && unix

package e2e

import (
	"cmp"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// newLoneCLI is a team whose one teammate, alice, is to be played by cli.
func newLoneCLI(t *testing.T, cliName cli.Name) realCrew {
	t.Helper()
	c := newRealCrew(t)
	c.run("init", "crew", "--member", "alice")
	c.run("config", "set", "spawn.agent", string(cliName))
	c.run("config", "set", "spawn.backoff", "200ms")
	return c
}

func TestRealCLIsFinishThroughALimitAnOutageAStallAndAKill(t *testing.T) {
	gittest.Thorough(t)
	for cliName, model := range map[cli.Name]string{cli.Claude: "claude-haiku-4-5", cli.Codex: "gpt-5.5", cli.Gemini: "gemini-2.5-pro"} {
		t.Run(string(cliName), func(t *testing.T) {
			c := newLoneCLI(t, cliName)
			c.run("task", "add", "API", "--owns", "api")
			c.model.Script(cliName, mockmodel.MCP("claim", nil),
				mockmodel.After(c.asLead("send", "alice", "Use tabs"), mockmodel.Say("I will stop here.")))
			c.model.Script(cliName, mockmodel.Limit(time.Now().Add(2*time.Second)), mockmodel.Refuse(http.StatusServiceUnavailable),
				c.expect(mockmodel.Say("Noted."), "Use tabs", "I will stop here."),
				mockmodel.Say("Still thinking."),
				c.expect(mockmodel.Write(c.worktree("alice")+"/api/part", "whole\n"), "task 1 is not done"),
				mockmodel.After(func() { _ = syscall.Kill(c.member("alice").Agent.PID, syscall.SIGKILL) },
					mockmodel.Refuse(http.StatusServiceUnavailable)),
				c.expect(mockmodel.Shell("git add api && git commit -m 'feat: add a part'"), "Noted."),
				mockmodel.MCP("done", mockmodel.Args{"summary": "Wrote the whole part"}),
			)
			c.run("spawn", "alice", "--headless", "--allow", "--model", model)
			eventually(t, "the task is done", func() bool { return c.status().Counts.Completed == 1 })
			c.await("alice", clone.AgentWaiting)

			spent, served := c.spent(), c.model.Served(cliName)
			if spent.Total.Tokens != served || spent.Task(1).Tokens != served || (spent.Total.CostUSD > 0) != (cliName == cli.Claude) {
				t.Errorf("served %+v, and counted %+v", served, spent)
			}
			if asked := cmp.Or(c.model.Requests(cliName)[0].Model, spent.Members[0].Model); !strings.HasPrefix(asked, model) {
				t.Errorf("it asked for the model %q", asked)
			}
			wantText(t, "the log", c.run("logs", "alice"), "| Noted.", "git add api", "limited until", "API error, retry at")
		})
	}
}

func TestRealCLIsStopAtTheTeamsBudget(t *testing.T) {
	gittest.Thorough(t)
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			c := newLoneCLI(t, cliName)
			if cliName != cli.Claude {
				c.run("config", "set", "prices."+string(cliName)+".input", "4")
			}
			// A request costs four cents, and takes longer than a look at the budget.
			c.model.Otherwise(cliName, func(r mockmodel.Request) mockmodel.Reply {
				time.Sleep(time.Second)
				reply := mockmodel.Shell("git log -" + strings.Repeat("1", 1+r.Index))(r)
				reply.ContextUsed = 10000
				return reply
			})
			c.run("config", "set", "budget.team", "0.1usd")
			c.run("spawn", "alice", "--headless", "--allow")
			c.await("alice", clone.AgentOverBudget)
			if spent := c.spent().Total; spent.CostUSD < 0.1 || spent.CostUSD > 0.17 || spent.Unpriced > 0 {
				t.Errorf("it spent %+v", spent)
			}
		})
	}
}

func TestRealCLIsInTmuxShowWhyTheyStandStill(t *testing.T) {
	gittest.Thorough(t)
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			c := newLoneCLI(t, cliName)
			c.run("config", "set", "spawn.backoff", "3s")
			c.run("config", "set", "agents.claude.args", "--", "--permission-mode", "default")
			c.run("spawn", "alice")
			c.approve("alice", func() bool { return c.member("alice").Agent.State == clone.AgentWaiting })
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(c.screen.tmux("capture-pane", "-p", "-t", ":alice"))
				}
			})

			for state, failure := range map[clone.AgentState]mockmodel.Step{
				clone.AgentAPIError: mockmodel.Refuse(http.StatusServiceUnavailable), clone.AgentLimited: mockmodel.Limit(time.Now()),
			} {
				if cliName == cli.Gemini && state == clone.AgentAPIError {
					continue // it goes on trying by itself
				}
				c.model.Otherwise(cliName, failure)
				c.run("send", "alice", "Mail before "+string(state))
				c.await("alice", state)
				c.model.Script(cliName, c.expect(mockmodel.Say("Back again."), "Carry on", "Mail before "+string(state)))
				c.await("alice", clone.AgentWaiting)
			}

			if cliName == cli.Codex {
				c.model.Script(cliName, mockmodel.Write(c.home+"/outside", "its sandbox\n"))
			} else {
				c.model.Script(cliName, mockmodel.MCP("task_add", mockmodel.Args{"subject": "API"}))
			}
			c.run("send", "alice", "Add a task")
			c.await("alice", clone.AgentAsking)
			c.screen.tmux("send-keys", "-t", ":alice", "Escape")
			c.await("alice", clone.AgentInterrupted)
			if spent, served := c.spent().Total.Tokens, c.model.Served(cliName); spent.Sum() == 0 || spent.Sum() > served.Sum() {
				t.Errorf("served %+v, and counted %+v", served, spent)
			}
		})
	}
}
