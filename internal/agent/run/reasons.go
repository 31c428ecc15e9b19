package run

import (
	"cmp"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// cause gives the particulars of a stop that is no single task's.
func (r *runner) cause(s Situation, stop recap.Stop) (cause, hint string) {
	spent, broken := r.last.spent.Total, clone.BreakageNow(r.s)
	switch {
	case stop == recap.Budget && s.OverBudget:
		cause = fmt.Sprintf("the team has used %s, of a budget of %s", spent, s.Budget)
		return cause, "raise it, as with --budget " + s.Budget.Raised(spent).String()
	case stop == recap.Landing && s.Queue.Trouble != nil:
		trouble := fail.Explain(s.Queue.Trouble)
		return trouble.Message, trouble.Hint
	case stop == recap.BaseBroken && broken != nil:
		return broken.String(), words.Sprintf("mend %s, or the check", broken.Branch)
	case stop == recap.Deadline && s.Now.Before(s.Limits.Deadline):
		return "the agents are limited until after the deadline", ""
	case stop == recap.AgentsDown:
		return whyAgentsAreDown(s)
	}
	return "", ""
}

// whyAgentsAreDown explains the first that had work to do.
func whyAgentsAreDown(s Situation) (cause, hint string) {
	for _, a := range s.Agents {
		switch record := a.Record; {
		case !s.hasWork(a):
		case a.Refusal != nil:
			refusal := fail.Explain(a.Refusal)
			return fmt.Sprintf("%s: %s", a.Member, refusal.Message), refusal.Hint
		case record.Needs() == clone.NeedsSignIn:
			cause = fmt.Sprintf("%s was refused by its provider: %s", a.Member, record.Problem)
			return cause, fmt.Sprintf("sign in to %s again", record.CLI)
		case record.Needs() == clone.NeedsCredit:
			cause = fmt.Sprintf("%s: its provider wants payment: %s", a.Member, record.Problem)
			return cause, "add credit, or choose another agent with --agent"
		case record != nil && !record.Paused():
			cause = fmt.Sprintf("%s (%s): %s", a.Member, record.Condition(s.Now), cmp.Or(record.Problem, "it was not started again"))
			return cause, words.Sprintf("read `teamctl logs %s`", a.Member)
		}
	}
	return "", ""
}

// whyLeft adds what only the run knows to what an item waits for.
func (r *runner) whyLeft(s Situation, item *progress.Item, stop recap.Stop) (why, hint string) {
	n, task := r.last, item.Task
	switch {
	case r.Joining:
	case item.Stage == progress.Landing && r.lander.held[item.ID()] != "":
		return item.Why + ": " + r.lander.held[item.ID()], ""
	case n.overBudget(item):
		spent, budget := n.spent.Task(int(task.ID)), n.spent.Budgets.Task
		hint = words.Sprintf("run `teamctl config set budget.task %s`, then `teamctl task assign %d NAME`",
			budget.Raised(spent).String(), task.ID)
		return fmt.Sprintf("it has used %s, of a budget of %s", spent, budget), hint
	case item.Stage.WaitsFor() != progress.Agent:
	case task.Owner != "" && r.agent(task.Owner) == nil:
		hint = words.Sprintf("pass it on with `teamctl task assign %d NAME`", task.ID)
		return fmt.Sprintf("it is with %s, who has no agent in this run", task.Owner), hint
	case item.Stage == progress.Ready:
		return r.whyUnclaimed(s, task, stop)
	}
	return item.Why, item.Hint
}

func (r *runner) whyUnclaimed(s Situation, task *state.Task, stop recap.Stop) (why, hint string) {
	why, ready := "the team has no agent", false
	for _, a := range r.agents {
		m := a.member(r.last.Charter)
		if !state.IsActive(m) || task.Owner != "" && task.Owner != m.Name {
			continue
		}
		others, err := r.last.Holders(m.Name)
		if err == nil {
			err = r.last.ReasonToPass(m, task, others)
		}
		hadTime := (stop == recap.Blocked || stop == recap.Judgement) && s.Progress.HeldBy(m.Name) == nil
		switch {
		case err != nil:
			why = err.Error()
		case hadTime:
			return "it is ready, and no agent claims it", words.Sprintf("see why with `teamctl logs %s`", m.Name)
		default:
			ready = true
		}
	}
	if ready {
		return "it is ready, and was not reached", ""
	}
	return why, words.Sprintf("see `teamctl task show %d`, and give it to an agent with `teamctl task assign %[1]d NAME`", task.ID)
}
