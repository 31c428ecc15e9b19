package supervise

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// addBudgets says in a situation which budgets have been reached.
func (l *Loop) addBudgets(s *life.Situation) error {
	// A budget may be set or raised while the agent runs, and a slip in the file leaves it as it was.
	if l.session != nil {
		if local, err := l.session.Local(); err == nil {
			l.Settings = local
		}
	}
	if l.Settings.Budget == (usage.Budgets{}) {
		return nil
	}
	spent, err := l.spending()
	if err != nil {
		return err
	}
	if err := requireBudget(l.Settings, spent, &l.Record); err != nil {
		refusal := fail.Explain(err)
		l.cause, s.OverBudget = err, refusal.Message+"; "+refusal.Hint
	}
	s.TaskOverBudget = l.Settings.Budget.Task.ReachedBy(spentOn(spent, s.Held))
	return nil
}

// share is what a member's next turn may cost. A CLI tells a turn's cost only at
// its end, so the money is set aside beforehand: a part of what is neither spent
// nor set aside for the turns of others.
func share(ctx context.Context, s *team.Session, budgets usage.Budgets, task state.TaskID) (float64, error) {
	members, membersErr := insight.Members(ctx, s)
	spent, err := insight.Spending(s)
	if err := cmp.Or(membersErr, err); err != nil {
		return 0, err
	}
	free, shares := budgets.Team.LeftUSD(spent.Total), 1.0
	for _, m := range members {
		mayStart := m.Local && m.State != insight.ShutDown && (!m.Lead || m.Agent != nil)
		if m.Name == s.Me() || !mayStart {
			continue
		}
		shares++
		if m.Agent.Working() {
			free -= m.Agent.Allowance
		}
	}
	return min(free/shares, budgets.Task.LeftUSD(spentOn(spent, task))), nil
}

func spentOn(spent *usage.Summary, task state.TaskID) usage.Spent {
	if task == 0 {
		return usage.Spent{}
	}
	return spent.Task(int(task))
}

// RequirePrice refuses an agent whose cost a budget in money could not count.
// Only Claude Code gives prices, and only when it is headless.
func RequirePrice(local clone.Local, agent cli.Name, model string, headless bool) error {
	_, priced := local.Prices.For(string(agent), model)
	own := local.Agents[string(agent)]
	if priced || !local.Budget.InMoney() || cli.For(agent).Traits().GivesCost && headless && len(own.Command)+len(own.ACP) == 0 {
		return nil
	}
	name := strings.ToLower(cmp.Or(model, string(agent)))
	return fail.NoPrice.Errorf("the budget is in money, and %s gives no price for its tokens", agent).
		Hintf("give yours, in US dollars for a million tokens, with `teamctl config set %s PRICE` and `teamctl config set %s PRICE`; or set the budget in tokens, such as 5M",
			"prices."+name+".input", "prices."+name+".output")
}

// RequirePrices refuses a change of the settings that would end an agent which
// runs or is paused, because its cost could not be counted.
func RequirePrices(ctx context.Context, s *team.Session, before, after clone.Local) error {
	if !after.Budget.InMoney() {
		return nil
	}
	v, viewErr := s.ReadLocalAny(ctx)
	spent, err := insight.Spending(s)
	if err = cmp.Or(viewErr, err); err != nil {
		return err
	}
	for _, m := range v.Charter.Roster() {
		record, _ := clone.AgentOf(s, m.Name) // a record that cannot be read starts no agent
		if !record.Running() && !record.Paused() || requireCounted(before, spent, record) != nil {
			continue
		}
		if err := requireCounted(after, spent, record); err != nil {
			refusal := fail.Explain(err)
			refusal.Message = fmt.Sprintf("nothing was changed, since that would end the agent of %s: %s", m.Name, refusal.Message)
			return refusal
		}
	}
	return nil
}

// requireCounted is RequirePrice, except for an agent that has shown that it gives prices.
func requireCounted(local clone.Local, spent *usage.Summary, record *clone.Agent) error {
	if record.Headless && spent.Priced(string(record.CLI)) {
		return nil
	}
	return RequirePrice(local, record.CLI, record.Model, record.Headless)
}

// requireBudget refuses an agent that the team cannot pay for, or whose cost
// would go uncounted.
func requireBudget(local clone.Local, spent *usage.Summary, record *clone.Agent) error {
	if err := requireCounted(local, spent, record); err != nil {
		return err
	}
	if budget := local.Budget.Team; budget.ReachedBy(spent.Total) {
		refusal, raised := fail.BudgetReached.Errorf("the team has reached its budget of %s: it has used %s", budget, spent.Total),
			budget.Raised(spent.Total).String()
		if record.ByRun { // only a run lands its agents' work
			return refusal.Hintf("all work is kept; to go on, run `teamctl run --budget %s`", raised)
		}
		return refusal.Hintf("all work is kept; to go on, run `teamctl config set budget.team %s` and then `teamctl resume`", raised)
	}
	return nil
}
