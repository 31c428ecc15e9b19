package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// Stop is why a run has ended.
type Stop string

// The ways in which a run ends.
const (
	Done        Stop = "done"
	Judgement   Stop = "judgement"
	Budget      Stop = "budget"
	Deadline    Stop = "deadline"
	AgentsDown  Stop = "agents_down"
	BaseBroken  Stop = "base_broken"
	Landing     Stop = "landing"
	Blocked     Stop = "blocked"
	Paused      Stop = "paused"
	Deleted     Stop = "deleted"
	Interrupted Stop = "interrupted"
)

// Words puts it as a clause.
func (s Stop) Words() string {
	return map[Stop]string{
		Done:        "all has landed",
		Judgement:   "a decision waits for the lead",
		Budget:      "the budget is used up",
		Deadline:    "no time is left",
		AgentsDown:  "the agents are down",
		BaseBroken:  "the base fails the check",
		Landing:     "finished work cannot land",
		Blocked:     "no agent can take what is left",
		Paused:      "the team was paused",
		Deleted:     "the team was deleted",
		Interrupted: "it was interrupted",
	}[s]
}

// Summary is how a run has ended. Its tasks and cost are the team's, earlier runs included.
type Summary struct {
	Team         state.Name           `json:"team"`
	Branch       git.Branch           `json:"branch"` // that the work is on; empty for pull requests
	Landed       []Landed             `json:"landed"`
	Left         []Left               `json:"left"`
	StoppedBy    Stop                 `json:"stopped_by"`
	Cause        string               `json:"cause,omitempty"` // what stands in the way of all that is left
	Hint         string               `json:"hint,omitempty"`
	Cancelled    []state.TaskID       `json:"cancelled,omitempty"`
	PullRequests []*merge.PullRequest `json:"pull_requests,omitempty"`
	Seconds      float64              `json:"seconds"`
	Usage        usage.Spent          `json:"usage"`
	Report       string               `json:"report,omitempty"` // the command
	Kept         bool                 `json:"team_kept"`
	Stays        string               `json:"-"` // how to end a team that another run would not end either
	Deletion     *lifecycle.Deletion  `json:"deletion,omitempty"`
}

// Landed is a task whose work is where it was to go. Its follow-ups count as part of it.
type Landed struct {
	ID      state.TaskID     `json:"id"`
	Subject string           `json:"subject"`
	By      state.MemberName `json:"by"`
}

// Left is a task that is open, or whose work has not landed.
type Left struct {
	ID      state.TaskID     `json:"id"` // zero for work without a task
	Subject string           `json:"subject"`
	Status  state.TaskStatus `json:"status"`
	Why     string           `json:"why"`
	Hint    string           `json:"hint,omitempty"`
}

func (c *conductor) summarise(ctx context.Context, stop Stop) (*Summary, error) {
	n, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	if !c.over {
		c.narrate(n.View)
	}
	all, err := n.AllTasks()
	if err != nil {
		return nil, err
	}
	s := &Summary{
		Team: c.Team, Branch: cmp.Or(c.Into, c.Base), Landed: []Landed{}, Left: []Left{}, StoppedBy: stop, PullRequests: c.lander.pullRequests,
		Usage: n.spent.Total, Report: words.Command("teamctl report --team %s", c.Team), Kept: !n.Charter.Deleted(), Stays: c.stays, Deletion: c.deletion,
	}
	if c.PR || c.over && len(n.unlanded) > 0 {
		s.Branch = ""
	}
	for _, task := range all {
		switch {
		case task.Status == state.Cancelled:
			s.Cancelled = append(s.Cancelled, task.ID)
		case !c.over && (task.Open() || n.awaitsLanding(task.ID)):
			why, hint := c.whyLeft(n, task, stop)
			s.Left = append(s.Left, Left{task.ID, task.Subject, task.Status, why, c.aim(hint)})
		case !task.Mends && !task.Open():
			s.Landed = append(s.Landed, Landed{task.ID, task.Subject, task.Owner})
		}
	}
	for _, h := range n.unlanded {
		if h.Task == 0 && !c.over {
			s.Left = append(s.Left, Left{Subject: safetext.Excerpt(h.Summary, 120), Status: state.Completed, Why: cmp.Or(c.lander.held[0], "it has not landed")})
		}
	}
	if s.Cause, s.Hint = c.cause(n, stop); stop != Done && stop != Interrupted && stop != Paused && stop != Deleted {
		c.notify(notify.Event{
			Kind: notify.RunStopped, Key: fmt.Sprint(n.now.UnixMilli()), Hint: cmp.Or(s.Hint, "see what is left with `teamctl status`"),
			Message: fmt.Sprintf("The run has stopped with %s left: %s.", words.Count(len(s.Left), "task"), cmp.Or(s.Cause, stop.Words())),
		})
	}
	s.Hint = c.aim(s.Hint)
	return s, nil
}

// cause gives the particulars of a stop that is no single task's.
func (c *conductor) cause(n *scene, stop Stop) (cause, hint string) {
	switch budget, broken := n.spent.Budgets.Team, clone.BreakageNow(c.s); {
	case stop == Budget && budget.ReachedBy(n.spent.Total):
		return fmt.Sprintf("the team has used %s, of a budget of %s", n.spent.Total, budget), "raise it, as with --budget " + budget.Raised(n.spent.Total).String()
	case stop == Landing && c.lander.now.trouble != nil:
		trouble := fail.Explain(c.lander.now.trouble)
		return trouble.Message, trouble.Hint
	case stop == BaseBroken && broken != nil:
		return broken.String(), words.Sprintf("mend %s, or the check", broken.Branch)
	case stop == Deadline && n.now.Before(c.limits.Deadline):
		return "the agents are limited until after the deadline", ""
	case stop != AgentsDown:
		return "", ""
	}
	for _, a := range c.agents {
		switch {
		case a == c.judge || !n.hasWorkFor(a.Member):
		case a.refusal != nil:
			refusal := fail.Explain(a.refusal)
			return fmt.Sprintf("%s: %s", a.Member, refusal.Message), refusal.Hint
		case a.run != nil && a.run.State == clone.AgentSignedOut:
			return fmt.Sprintf("%s was refused by its provider: %s", a.Member, a.run.Problem), fmt.Sprintf("sign in to %s again", a.Agent)
		case a.run != nil && a.run.State != clone.AgentPaused:
			return fmt.Sprintf("%s (%s): %s", a.Member, a.run.Condition(n.now), cmp.Or(a.run.Problem, "it was not started again")), words.Sprintf("read `teamctl logs %s`", a.Member)
		}
	}
	return "", ""
}

func (c *conductor) whyLeft(n *scene, task *state.Task, stop Stop) (why, hint string) {
	judgement := slices.IndexFunc(n.judgements, func(e notify.Event) bool { return e.Task == int(task.ID) && e.Kind != notify.TaskStuck })
	mending := slices.IndexFunc(n.open, func(other *state.Task) bool { return slices.Contains(task.FollowUps, other.ID) })
	switch {
	case mending >= 0:
		return fmt.Sprintf("it was sent back, and waits for task %d", n.open[mending].ID), ""
	case !task.Open():
		return strings.TrimSuffix("it is finished, and has not landed: "+c.lander.held[task.ID], ": "), ""
	case judgement >= 0:
		return n.judgements[judgement].Message, n.judgements[judgement].Hint
	case len(task.BlockedBy) > 0:
		if len(task.BlockedBy) == 1 {
			return fmt.Sprint("it waits for task ", task.BlockedBy[0]), ""
		}
		return "it waits for tasks " + words.Join(task.BlockedBy[:min(len(task.BlockedBy), 8)]), ""
	case task.Owner == n.Charter.Lead && n.overBudget(task):
		spent := n.spent.Task(int(task.ID))
		return fmt.Sprintf("it has used %s, of a budget of %s", spent, n.spent.Budgets.Task),
			words.Sprintf("run `teamctl config set budget.task %s`, then `teamctl task assign %d NAME`", n.spent.Budgets.Task.Raised(spent).String(), task.ID)
	case task.Owner == n.Charter.Lead && task.Status == state.Pending:
		return "it " + whyWithLead(task), howToPassOn(task)
	case task.Status == state.InProgress && c.agentOf(task.Owner) != nil:
		return fmt.Sprintf("%s holds it, with its work so far", task.Owner), ""
	case task.Owner != "" && c.agentOf(task.Owner) == nil:
		return fmt.Sprintf("it is with %s, who has no agent in this run", task.Owner), words.Sprintf("pass it on with `teamctl task assign %d NAME`", task.ID)
	}
	return c.whyUnclaimed(n, task, stop)
}

func (c *conductor) whyUnclaimed(n *scene, task *state.Task, stop Stop) (why, hint string) {
	why, ready := "the team has no agent", false
	for _, player := range c.Players {
		m := n.Charter.Members[player.Member]
		if m == nil || !state.IsActive(m) || task.Owner != "" && task.Owner != m.Name {
			continue
		}
		others, err := n.Holders(m.Name)
		if err == nil {
			err = n.ReasonToPass(m, task, others)
		}
		switch {
		case err == nil && (stop == Blocked || stop == Judgement) && n.heldBy(m.Name) == nil:
			return "it is ready, and no agent claims it", words.Sprintf("see why with `teamctl logs %s`", m.Name)
		case err == nil:
			ready = true
		default:
			why = err.Error()
		}
	}
	if ready {
		return "it is ready, and was not reached", ""
	}
	return why, words.Sprintf("see `teamctl task show %d`, and give it to an agent with `teamctl task assign %[1]d NAME`", task.ID)
}
