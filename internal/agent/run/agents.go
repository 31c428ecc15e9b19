package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// agent is a player in the course of a run.
type agent struct {
	*Player
	run      *clone.Agent // as of the last look; nil if it has never been started
	started  bool         // by this run, or found running
	revived  *[2]int      // the work's mark when it was last started again
	refusal  error        // why it could not be started, or was ended
	reported string       // its last setback
}

func (a *agent) alive() bool { return a.run != nil && (a.run.Running() || a.run.Returning()) }

func (c *conductor) agentOf(name state.MemberName) *agent {
	if at := slices.IndexFunc(c.agents, func(a *agent) bool { return a.Member == name }); at >= 0 {
		return c.agents[at]
	}
	return nil
}

// tend starts a teammate's agent once there is work for it, and again after it
// has gone down, as long as the team has moved on in between.
func (c *conductor) tend(ctx context.Context, n *scene, a *agent) {
	c.report(n, a)
	m := n.Charter.Members[a.Member]
	switch {
	case a.alive() && a.run.HeldUp() && cli.NeedsPayment(a.run.Problem):
		a.refusal = fail.AgentCrashed.Errorf("its provider wants payment: %s", a.run.Problem).Hintf("add credit, or choose another agent with --agent")
		c.tell(Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s is ended, since %v", a.Member, a.refusal)})
		c.end(ctx, a)
	case a.alive():
		a.started = true
	case a == c.judge || m == nil || !state.IsActive(m) || !n.hasWorkFor(a.Member) && !n.awaitsWordOf(a.Member):
	case !a.started:
		c.start(ctx, a, a.request())
	case a.run == nil:
	case a.run.State == clone.AgentOverBudget || a.run.State == clone.AgentPaused && fail.BudgetReached.Is(a.refusal):
		if budget := n.spent.Budgets.Team; !budget.ReachedBy(n.spent.Total) && c.docket.first(fmt.Sprint(a.Member, " within ", budget)) {
			c.start(ctx, a, a.request())
		}
	case (a.run.State == clone.AgentCrashed || a.run.State == clone.AgentCapped) && (a.revived == nil || *a.revived != n.mark()):
		a.revived = new(n.mark())
		r := a.request()
		r.Fresh = true
		c.start(ctx, a, r)
	}
}

func (n *scene) awaitsWordOf(name state.MemberName) bool {
	blockers, _ := n.Blockers() // the standstill that follows meets the same error
	return slices.ContainsFunc(blockers, func(b *state.Blocker) bool { return b.On == name })
}

func (c *conductor) start(ctx context.Context, a *agent, r supervise.Request) {
	if m := c.last.Charter.Members[a.Member]; a != c.judge && a.run != nil {
		c.clearLocks(ctx, m.Name, m.OwnBranch())
	}
	if c.record.Made && a != c.judge {
		r.FreshPerTask = new(true)
	}
	launch, err := supervise.Prepare(ctx, c.s, r)
	if err == nil {
		_, err = launch.Start(ctx, c.s, c.opts.Binary)
	}
	a.started, a.refusal = true, err
	a.run, _ = clone.AgentOf(c.s, a.Member) // the next look reports a fault
	switch {
	case err == nil:
		c.tell(Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s starts (%s)", a.Member, a.Agent)})
	case ctx.Err() == nil:
		c.tell(Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s was not started: %v", a.Member, err)})
	}
}

func (c *conductor) end(ctx context.Context, a *agent) {
	run, err := clone.StopAgent(ctx, c.s, a.Member)
	if run != nil {
		a.run = run
	} else if err != nil {
		c.s.Notef("the agent of %s could not be ended: %v", a.Member, err)
	}
}

// report tells of each setback of an agent that this run has seen at work.
func (c *conductor) report(n *scene, a *agent) {
	run := a.run
	if run == nil || !a.started || run.Problem == "" {
		a.reported = ""
		return
	}
	event := Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s: %s", a.Member, run.Problem)}
	switch key := fmt.Sprint(run.Down(), run.Problem); {
	case key == a.reported:
		return
	case run.Down():
		down := announce.AgentDown(c.s, run)
		event.Kind, event.Message, a.reported = EventKind(down.Kind), down.Message, key
	case run.HeldUp():
		event.Message, a.reported = fmt.Sprintf("%s: %s (%s)", a.Member, run.Condition(n.now), run.Problem), key
	default:
		a.reported = key
	}
	c.tell(event)
}

// busy reports whether an agent may yet do something unprompted.
func (c *conductor) busy(n *scene, a *agent) bool {
	run := a.run
	switch {
	case !a.alive():
		return false
	case run.Returning() || run.State == clone.AgentLimited || run.State == clone.AgentAPIError:
		return a == c.judge && len(n.judgements) > 0 || n.hasWorkFor(a.Member) || n.awaitsWordOf(a.Member)
	case run.HeldUp(): // it waits for the person at its window
		return false
	case run.State != clone.AgentWaiting:
		return true
	case !run.Headless: // it does not say when it rests, but is nudged within this time
		return n.hasWorkFor(a.Member) && n.now.Sub(run.Since) < 6*c.Local.Spawn.Backoff+time.Second
	}
	return run.Busy(n.op)
}
