//go:build unix

package e2e

import (
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/mockmodel"
)

func TestUsageCountsAResumedConversationOnceAndShowsEverywhere(t *testing.T) {
	t.Parallel()
	c, model := newStandIns(t, 2, "alice")
	c.run("spawn", "alice", "--headless", "--model", "small")
	eventually(t, "both tasks are done", func() bool { return c.status().Counts.Completed == 2 })
	c.await("alice", clone.AgentWaiting)

	spent, served := c.spent(), model.Served(cli.Claude)
	cost := float64(served.Sum()) * mockmodel.USDPerToken
	if spent.Total.Tokens != served || math.Abs(spent.Total.CostUSD-cost) > 1e-6 ||
		spent.Task(1).Total != spent.Task(2).Total || len(spent.Tasks) != 2 {
		t.Errorf("served %+v for %v, and counted %+v", served, cost, spent)
	}
	if asked := model.Requests(cli.Claude)[0].Model; asked != "small" {
		t.Errorf("it asked for the model %q", asked)
	}
	wantText(t, "usage", c.run("usage"), "alice", "small", "Part 2", spent.Total.Cost())
	wantText(t, "the log", c.run("logs", "alice"), "$ Bash id=$(teamctl whoami", "| That is all.")
	c.run("report", "--output", c.lead+"/report.html")
	wantText(t, "the report", contentOf(c.lead+"/report.html"), spent.Total.Cost(), "claude small")
	if _, err := exec.LookPath("tmux"); err == nil {
		openBoard(t, c.lead, "").await(regexp.QuoteMeta(spent.Total.String()))
	}
}

func TestAFreshConversationForEachTask(t *testing.T) {
	t.Parallel()
	c, model := newStandIns(t, 2, "alice")
	// It would go straight on to the next task.
	model.Script(cli.Claude, diligent, diligent, mockmodel.Shell("teamctl claim; echo REST"))
	model.Otherwise(cli.Claude, diligent)
	c.run("spawn", "alice", "--headless", "--fresh-per-task")
	eventually(t, "both tasks are done", func() bool { return c.status().Counts.Completed == 2 })
	requests := model.Requests(cli.Claude)
	wantText(t, "the answer to its second claim", requests[3].Text, "end your turn")
	wantText(t, "the next prompt", requests[4].Text, "You are alice, implementer on team crew", "Task 2 has been claimed for you")
}

func TestTheTeamsBudgetStopsItsAgentsAndKeepsTheirWork(t *testing.T) {
	t.Parallel()
	c, model := newStandIns(t, 2, "alice")
	events := c.listen()
	model.Script(cli.Claude, diligent, mockmodel.Shell("true"))
	model.Otherwise(cli.Claude, diligent)
	c.run("config", "set", "budget.team", "$0.02") // a request costs 1.3 cents
	c.run("spawn", "alice", "--headless")
	c.await("alice", clone.AgentOverBudget)
	if m, cost := c.member("alice"), c.spent().Total.CostUSD; m.Task != 1 || contentOf(m.Worktree+"/t1/work") == "" || cost > 0.02+0.013 {
		t.Errorf("after $%v: %+v", cost, m)
	}
	wantText(t, "status", c.run("status"), "teamctl config set budget.team 0.05usd", "teamctl resume")
	events.await("budget_reached", 1)
	c.refused(3, "has reached its budget", "resume")

	c.run("config", "set", "budget.team", "1M tokens")
	c.run("resume")
	events.await("all_done", 1)
}

func TestAgentsThatArePricedOnlyAfterATurnShareOneBudget(t *testing.T) {
	t.Parallel()
	c, model := newStandIns(t, 0, "alice", "bob", "carol")
	model.Otherwise(cli.Claude, mockmodel.Shell("true")) // no turn ends by itself
	c.run("config", "set", "budget.team", "0.5usd")
	for _, name := range []string{"alice", "bob", "carol"} {
		c.try("spawn", name, "--headless") // the others may have spent it all
	}
	c.await("alice", clone.AgentOverBudget)
	eventually(t, "all have ended", func() bool {
		return !slices.ContainsFunc(c.status().Members, func(m *insight.MemberInfo) bool { return m.Agent != nil && m.Agent.Running() })
	})
	if cost := float64(model.Served(cli.Claude).Sum()) * mockmodel.USDPerToken; cost > 0.5+3*0.013 {
		t.Errorf("they spent $%v", cost)
	}
}

func TestATaskOverItsBudgetWaitsForTheLeadAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	c, model := newStandIns(t, 2, "alice")
	events := c.listen()
	dear := func(_ mockmodel.Request) mockmodel.Reply { return mockmodel.Reply{Text: "Hm.", ContextUsed: 5000} }
	model.Script(cli.Claude, diligent, dear)
	model.Otherwise(cli.Claude, diligent)
	c.run("config", "set", "budget.task", "1k")
	c.run("spawn", "alice", "--headless")
	eventually(t, "the other task is done", func() bool { return c.status().Counts.Completed == 1 })
	if task := clitest.JSON[state.Task](t, c.lead, "task", "show", "1"); task.Status != state.Pending || task.Owner != "team-lead" {
		t.Errorf("got %+v", task)
	}
	if event := events.await("budget_reached", 1); !strings.Contains(event.Hint, "teamctl task assign 1 alice") {
		t.Errorf("got %+v", event)
	}
}

func TestABudgetInMoneyNeedsAPrice(t *testing.T) {
	t.Parallel()
	c := newPuppets(t, "alice")
	c.plays("alice", `echo '{"type":"turn.completed","usage":{"input_tokens":2000000,"output_tokens":100000}}'`)
	c.refused(2, "such as 20usd", "config", "set", "budget.team", "20")
	c.run("config", "set", "budget.team", "20usd")
	c.refused(2, "prices.gpt-5.5.input", "spawn", "alice", "--headless", "--model", "gpt-5.5")
	c.run("config", "unset", "budget.team")
	c.run("spawn", "alice", "--headless", "--model", "gpt-5.5")
	c.await("alice", clone.AgentWaiting)
	wantText(t, "usage", c.run("usage"), "2.1M", "no price")
	c.refused(2, "would end the agent of alice", "config", "set", "budget.task", "20usd")
	c.run("config", "set", "prices.gpt-5.5.input", "1.25")
	c.run("config", "set", "prices.gpt-5.5.output", "10")
	c.run("config", "set", "budget.team", "20usd")
	if cost := c.spent().Total.CostUSD; cost != 3.5 {
		t.Errorf("it cost %v", cost)
	}
}
