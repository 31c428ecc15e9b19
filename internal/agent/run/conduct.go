package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

const (
	// An agent's process changes no file that can be watched, so it is looked at this often.
	lookEvery = 250 * time.Millisecond
	// settling is how long nothing must move for that to count.
	settling = 600 * time.Millisecond
	// lastWords is how long a turn may go on once all has landed. One that ends by itself gives its price.
	lastWords = 30 * time.Second
)

// conductor is one call of Carry.
type conductor struct {
	*Proposal
	limits   Limits
	observer Observer
	telling  sync.Mutex
	s        *team.Session

	agents   []*agent // the judge among them
	judge    *agent
	relief   int // how many agents have been added
	docket   docket
	lander   lander
	told     state.Bookmark
	heard    map[state.MemberName]time.Time // when each last did something on the team
	released map[state.TaskID]bool          // handed back in this run
	last     *scene
	still    time.Time // since when nothing has moved; zero while something does
	complete time.Time // since when all has landed
	deletion *lifecycle.Deletion
	stays    string // as in the Summary
}

func newConductor(p *Proposal, limits Limits, observer Observer) *conductor {
	c := &conductor{Proposal: p, limits: limits, observer: observer, heard: map[state.MemberName]time.Time{}, released: map[state.TaskID]bool{}, docket: newDocket()}
	for _, player := range p.Players {
		c.agents = append(c.agents, &agent{Player: player})
	}
	if p.Judge != nil {
		c.judge = &agent{Player: p.Judge}
		c.agents = append(c.agents, c.judge)
	}
	return c
}

// scene is the team at one look.
type scene struct {
	*state.View
	*work
	op         state.Bookmark
	claimable  map[state.MemberName]bool
	judgements []notify.Event
	now        time.Time
	spent      *usage.Summary
	merging    *clone.Merging
}

func (n *scene) heldBy(name state.MemberName) *state.Task {
	at := slices.IndexFunc(n.open, func(task *state.Task) bool { return task.Status == state.InProgress && task.Owner == name })
	if at < 0 {
		return nil
	}
	return n.open[at]
}

// look reads the tasks again only if the team has changed.
func (c *conductor) look(ctx context.Context) (n *scene, err error) {
	v, err := c.s.ReadLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	if n = c.last; n == nil || n.op != v.Bookmark() {
		n = &scene{View: v, op: v.Bookmark(), claimable: map[state.MemberName]bool{}}
		if n.work, err = workOf(v, c.Choices); err != nil {
			return nil, err
		}
		for _, player := range c.Players {
			if m := v.Charter.Members[player.Member]; m != nil && state.IsActive(m) {
				task, _, _ := v.Choose(m, 0) // its claim would meet the same error
				n.claimable[m.Name] = task != nil
			}
		}
		c.still = time.Time{}
	}
	if n.spent, err = insight.Spending(c.s); err != nil {
		return nil, err
	}
	n.now, n.merging, n.judgements, c.last = c.s.Now(), clone.MergingNow(c.s), judgementsIn(c.s, n), n
	for _, a := range c.agents {
		if a.run, err = clone.AgentOf(c.s, a.Member); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// conduct keeps the team going, and returns why it has stopped.
func (c *conductor) conduct(ctx context.Context) (Stop, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer c.lander.done.Wait()
	defer cancel()
	changed, err := c.s.Watch(ctx)
	if err != nil {
		return "", err
	}
	if c.judge != nil {
		defer clone.ShowJudging(c.s)()
	}
	c.startLanding(ctx)
	for ctx.Err() == nil {
		if stop, err := c.step(ctx); stop != "" || err != nil {
			return stop, err
		}
		select {
		case <-changed:
		case <-time.After(lookEvery):
		}
	}
	return Interrupted, nil
}

// step does what one look calls for. It returns no Stop while the run goes on.
func (c *conductor) step(ctx context.Context) (Stop, error) {
	n, err := c.look(ctx)
	if err != nil {
		return "", err
	}
	c.narrate(n.View)
	landing := c.lander.standing()
	switch {
	case n.Charter.Deleted():
		return Deleted, nil
	case n.Pauses().Current():
		return Paused, nil
	case landing.ended != nil:
		return "", landing.ended
	}
	for _, a := range c.agents {
		c.tend(ctx, n, a)
	}
	c.refer(ctx, n)
	c.showProgress(n)

	busy := slices.ContainsFunc(c.agents, func(a *agent) bool { return c.busy(n, a) })
	if n.finished() && landing.seen == n.op && landing.trouble == nil {
		if c.complete.IsZero() {
			c.complete = n.now
		}
		if !busy || n.now.Sub(c.complete) > lastWords {
			return Done, nil
		}
		return "", nil
	}
	c.complete = time.Time{}
	switch {
	case !c.limits.Deadline.IsZero() && (n.now.After(c.limits.Deadline) || c.limitedPastDeadline() && !landing.busy(n) && !c.othersAtWork(n)):
		return Deadline, nil
	case busy || landing.busy(n) || c.othersAtWork(n):
		c.still = time.Time{}
	case c.still.IsZero():
		c.still, c.docket.waiting = n.now, false
	case n.now.Sub(c.still) > settling:
		return c.standstill(ctx, n, landing)
	}
	return "", nil
}

// limitedPastDeadline reports whether every agent that runs has been told to come back too late.
func (c *conductor) limitedPastDeadline() bool {
	alive := slices.DeleteFunc(slices.Clone(c.agents), func(a *agent) bool { return !a.alive() })
	return len(alive) > 0 && !slices.ContainsFunc(alive, func(a *agent) bool {
		return a.run.State != clone.AgentLimited || a.run.Until.Before(c.limits.Deadline)
	})
}

// othersAtWork reports whether a member that the run does not play holds a
// task, and has shown a sign of life within stale_after.
func (c *conductor) othersAtWork(n *scene) bool {
	return slices.ContainsFunc(n.open, func(task *state.Task) bool {
		if task.Status != state.InProgress || task.PlanState == state.Unanswered || task.Owner == n.Charter.Lead || c.agentOf(task.Owner) != nil {
			return false
		}
		seen := slices.MaxFunc([]time.Time{task.ClaimedAt, c.heard[task.Owner], clone.LastSeen(c.s, task.Owner)}, time.Time.Compare)
		until := seen.Add(n.Charter.Policy.StaleAfter)
		if n.now.Before(until) && c.docket.first(fmt.Sprint("held ", task.ID, task.Owner)) {
			c.tell(Event{Kind: EventWaiting, Member: task.Owner, Task: task.ID, Message: fmt.Sprintf(
				"task %s is with %s, who is waited for until silent for %s", task.Title(), task.Owner, words.Span(n.Charter.Policy.StaleAfter))})
		}
		return n.now.Before(until)
	})
}

// standstill decides what follows when nothing will move by itself.
func (c *conductor) standstill(ctx context.Context, n *scene, landing landing) (Stop, error) {
	// The member that a blocker waits for is at rest, so its timer would run out for nothing.
	blockers, err := n.Blockers()
	var unheard []state.MessageID
	for _, b := range blockers {
		if !b.LeadKnows && c.agentOf(b.From) != nil && c.docket.first("escalate "+string(b.Message)) {
			unheard = append(unheard, b.Message)
		}
	}
	if len(unheard) > 0 {
		_, err = c.s.Post(ctx, state.Posted{Escalate: unheard}, gitbus.Later)
		return "", err
	}
	if !n.spent.Budgets.Team.ReachedBy(n.spent.Total) && c.relieve(ctx, n) {
		c.last = nil
		return "", nil
	}
	stop, patience := c.obstacle(n, landing), c.limits.Remedy
	if stop == Judgement && slices.ContainsFunc(n.judgements, func(e notify.Event) bool { return e.Kind != notify.TaskStuck }) {
		patience = c.limits.Answer
	}
	if n.now.Sub(c.still) >= patience || err != nil {
		return stop, fail.First(err, ctx.Err())
	}
	if !c.docket.waiting {
		c.docket.waiting = true
		c.tell(Event{Kind: EventWaiting, Message: fmt.Sprintf("nothing can move without you (%s); waiting up to %s", stop.Words(), words.Span(patience))})
	}
	return "", nil
}

// obstacle names the broadest cause of a standstill.
func (c *conductor) obstacle(n *scene, landing landing) Stop {
	wanted := slices.ContainsFunc(c.agents, func(a *agent) bool { return a != c.judge && !a.alive() && n.hasWorkFor(a.Member) })
	switch {
	case n.spent.Budgets.Team.ReachedBy(n.spent.Total) && len(n.open) > 0:
		return Budget
	case landing.trouble != nil:
		return Landing
	case len(n.unlanded) > 0 && clone.BreakageNow(c.s) != nil:
		return BaseBroken
	case wanted:
		return AgentsDown
	case slices.ContainsFunc(n.open, func(task *state.Task) bool { return n.overBudget(task) && task.Owner == n.Charter.Lead }):
		return Budget
	case len(n.judgements) > 0:
		return Judgement
	}
	return Blocked
}

func (n *scene) overBudget(task *state.Task) bool {
	return n.spent.Budgets.Task.ReachedBy(n.spent.Task(int(task.ID)))
}

func (n *scene) hasWorkFor(name state.MemberName) bool {
	return n.claimable[name] || n.heldBy(name) != nil
}
