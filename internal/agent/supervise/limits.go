package supervise

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// lookEvery is how often a running turn is counted and held against its limits.
const lookEvery = 500 * time.Millisecond

// overLimit returns why the agent may not go on as it is, or nil. It would
// have had turns with the one that it is in, or is about to take.
func (v *supervisor) overLimit(ctx context.Context, turns int) error {
	standing, err := insight.ReadStanding(ctx, v.session)
	if err != nil {
		return nil //nolint:nilerr // the monitor meets the same error, and knows what it means
	}
	// One that has used its last turn to finish a task has all of them for the next.
	if standing.Task == 0 && turns > v.run.MaxTurns && v.counted != 0 {
		if last, err := insight.Task(ctx, v.session, v.counted); err == nil && !last.Open() {
			v.meter.task = 0
		}
	}
	if v.run.TurnsPerTask && v.meter.task != v.counted && (v.meter.task != 0 || turns > v.run.MaxTurns) {
		if err := v.countFor(v.meter.task); err != nil {
			return err
		}
		turns = 0
	}
	switch {
	case turns <= v.run.MaxTurns:
		return v.overBudget(standing.Task)
	case v.run.TurnsPerTask && standing.Task != 0:
		return &flow.Lapse{Why: fmt.Sprintf("it has taken %d turns (spawn.max_turns)", v.run.MaxTurns), Failure: true}
	}
	return ending(clone.AgentCapped)
}

// countFor starts the count of turns again for another task, if they count for each.
func (v *supervisor) countFor(task state.TaskID) error {
	if v.counted, v.meter.task = task, task; !v.run.TurnsPerTask {
		return nil
	}
	return clone.ResetTurns(v.session, v.run.Member)
}

// overBudget returns why nothing more may be spent on a task or at all, or nil.
func (v *supervisor) overBudget(task state.TaskID) error {
	// A budget may be set or raised while the agent runs, and a slip in the file leaves it as it was.
	if local, err := v.session.Local(); err == nil {
		v.local = local
	}
	budgets := v.local.Budget
	if budgets == (usage.Budgets{}) {
		return nil
	}
	spent, err := insight.Spending(v.session)
	if err != nil {
		return err
	}
	if refusal := requireBudget(v.local, spent, v.run); refusal != nil {
		explained := fail.Explain(refusal)
		v.run.Problem = explained.Message + "; " + explained.Hint
		v.session.Notify(notify.Event{Kind: notify.BudgetReached, Key: fmt.Sprint(budgets.Team, explained.Code), Message: explained.Message, Hint: explained.Hint})
		return ending(clone.AgentOverBudget)
	}
	if onTask := spentOn(spent, task); budgets.Task.ReachedBy(onTask) {
		v.session.Notify(notify.Event{
			Kind: notify.BudgetReached, Key: fmt.Sprint(budgets.Task, " of task ", task), Member: string(v.run.Member), Task: int(task),
			Message: fmt.Sprintf("task %d has reached its budget of %s: it has used %s", task, budgets.Task, onTask),
			Hint:    words.Sprintf("its work is kept; to go on, run `teamctl config set budget.task %s` and then `teamctl task assign %d %s`", budgets.Task.Raised(onTask).String(), task, v.run.Member),
		})
		return &flow.Lapse{Why: "it has reached its budget; to go on, first raise the setting budget.task", ToLead: true}
	}
	return nil
}

// allowance is what the next turn may cost, or zero for any amount. Claude Code
// tells a turn's cost only at its end, so the money is set aside beforehand: a
// share of what is neither spent nor set aside for the turns of others.
func (v *supervisor) allowance(ctx context.Context) (float64, error) {
	for v.local.Budget.InMoney() && v.agent.Traits().GivesCost && v.run.Headless {
		members, membersErr := insight.Members(ctx, v.session)
		spent, err := insight.Spending(v.session)
		if err = cmp.Or(membersErr, err); err != nil {
			return 0, err
		}
		free, shares, task := v.local.Budget.Team.LeftUSD(spent.Total), 1.0, state.TaskID(0)
		for _, m := range members {
			switch {
			case m.Name == v.run.Member:
				task = m.Task
			case m.Agent != nil && m.Agent.State == clone.AgentWorking:
				free, shares = free-clone.Allowance(v.session, m.Name), shares+1
			case m.Local && m.State != insight.ShutDown && (!m.Lead || m.Agent != nil):
				shares++ // it may start a turn at this very moment
			}
		}
		if most := min(free/shares, v.local.Budget.Task.LeftUSD(spentOn(spent, task))); most > 0 {
			return most, nil
		}
		if err := cmp.Or(v.overBudget(task), sleep(ctx, lookEvery)); err != nil {
			return 0, err
		}
	}
	return 0, nil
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
		run, _ := clone.AgentOf(s, m.Name) // a record that cannot be read starts no agent
		if run == nil || !run.Running() && run.State != clone.AgentPaused || requireCounted(before, spent, run) != nil {
			continue
		}
		if err := requireCounted(after, spent, run); err != nil {
			refusal := fail.Explain(err)
			refusal.Message = fmt.Sprintf("nothing was changed, since that would end the agent of %s: %s", m.Name, refusal.Message)
			return refusal
		}
	}
	return nil
}

// requireCounted is RequirePrice, except for an agent that has shown that it gives prices.
func requireCounted(local clone.Local, spent *usage.Summary, run *clone.Agent) error {
	if run.Headless && spent.Priced(string(run.CLI)) {
		return nil
	}
	return RequirePrice(local, run.CLI, run.Model, run.Headless)
}

// requireBudget refuses an agent that the team cannot pay for, or whose cost
// would go uncounted.
func requireBudget(local clone.Local, spent *usage.Summary, run *clone.Agent) error {
	if err := requireCounted(local, spent, run); err != nil {
		return err
	}
	if budget := local.Budget.Team; budget.ReachedBy(spent.Total) {
		refusal, raised := fail.BudgetReached.Errorf("the team has reached its budget of %s: it has used %s", budget, spent.Total), budget.Raised(spent.Total).String()
		if run.ByRun { // only a run lands its agents' work
			return refusal.Hintf("all work is kept; to go on, run `teamctl run --budget %s`", raised)
		}
		return refusal.Hintf("all work is kept; to go on, run `teamctl config set budget.team %s` and then `teamctl resume`", raised)
	}
	return nil
}
