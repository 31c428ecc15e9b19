package run

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
)

// mostRelief bounds the agents that are added to a team whose own all wait for answers.
const mostRelief = 4

// relieve lets the rest go on at a standstill, and reports whether it has changed anything.
func (c *conductor) relieve(ctx context.Context, n *scene) bool {
	return c.reopen(ctx, n) || c.setAside(ctx, n) || c.reinforce(ctx, n)
}

// setAside gives the lead a task that was handed back and is not taken again.
// Every claim would meet it before those behind it.
func (c *conductor) setAside(ctx context.Context, n *scene) bool {
	for _, a := range c.agents {
		if !n.claimable[a.Member] || !a.alive() || n.heldBy(a.Member) != nil {
			continue
		}
		task, _, _ := n.Choose(n.Charter.Members[a.Member], 0)
		if task != nil && c.released[task.ID] && c.docket.first(fmt.Sprint("aside ", task.ID)) {
			_, err := flow.Assign(ctx, c.s, task.ID, flow.Assignment{To: string(n.Charter.Lead)})
			return err == nil
		}
	}
	return false
}

// reopen frees a task that was passed on to an agent which is down, or waits for an answer.
func (c *conductor) reopen(ctx context.Context, n *scene) bool {
	for _, task := range n.open {
		a := c.agentOf(task.Owner)
		passedOn := task.Status == state.Pending && (task.Mends || len(task.FailedBy) > 0) // and so not meant for that member alone
		if !passedOn || a == nil || a == c.judge || a.alive() && n.heldBy(a.Member) == nil || !c.docket.first(fmt.Sprint("open ", task.ID, task.FailedBy, task.Owner)) {
			continue
		}
		if _, err := flow.Assign(ctx, c.s, task.ID, flow.Assignment{For: string(n.Charter.Members[a.Member].Type)}); err == nil {
			return true
		}
	}
	return false
}

// reinforce adds an agent for one that waits for an answer. A member holds one
// task at a time, so it would also hold up all that it could do next.
func (c *conductor) reinforce(ctx context.Context, n *scene) bool {
	for _, e := range n.judgements {
		a := c.agentOf(state.MemberName(e.Member))
		if e.Kind == notify.TaskStuck || a == nil || a == c.judge || n.heldBy(a.Member) == nil || c.relief == mostRelief {
			continue
		}
		waiter := n.Charter.Members[a.Member]
		like := &state.Member{Name: c.spareName(n), Type: waiter.Type, ReadOnly: waiter.ReadOnly}
		if task, _, _ := n.Choose(like, 0); task != nil && c.docket.first("relieve "+string(a.Member)) {
			return c.addRelief(ctx, n, a, like)
		}
	}
	return false
}

// spareName is one that no member has, or else that of an earlier run's relief.
func (c *conductor) spareName(n *scene) state.MemberName {
	for i := 1; ; i++ {
		name := state.MemberName(fmt.Sprint("relief-", i))
		if m := n.Charter.Members[name]; m == nil || state.IsActive(m) && c.agentOf(name) == nil && n.heldBy(name) == nil {
			return name
		}
	}
}

func (c *conductor) addRelief(ctx context.Context, n *scene, waiter *agent, m *state.Member) bool {
	if c.relief++; n.Charter.Members[m.Name] == nil {
		if err := c.enrol(ctx, n.View, m.Name, lifecycle.MemberSpec{Name: string(m.Name), Type: string(m.Type), ReadOnly: m.ReadOnly}); err != nil {
			c.s.Notef("nobody goes on in place of %s: %v", waiter.Member, err)
			return false
		}
	}
	player := *waiter.Player
	player.Member = m.Name
	c.Players, c.agents = append(slices.Clip(c.Players), &player), append(c.agents, &agent{Player: &player})
	c.tell(Event{Kind: EventAgent, Member: m.Name, Message: fmt.Sprintf("%s goes on with the rest, while %s waits for its answer", m.Name, waiter.Member)})
	return true
}
