package run

import (
	"context"
	"slices"
	"time"

	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// This file has what a run does about the members whom it does not play, and the runs of other clones.

// publish puts the team on the remote that was asked for.
func (r *runner) publish(ctx context.Context) error {
	if r.Remote == "" {
		return nil
	}
	status, err := remote.Set(ctx, r.s, r.Remote, "", r.Signed)
	if err != nil {
		return err
	}
	join := words.Command("teamctl run --join %s", r.Team)
	if status.Lead != "" {
		join += words.Command(" --lead %s", status.Lead)
	}
	r.tell(Event{Kind: EventNote, Message: "the team is on " + status.Name + "; to add agents, run in another clone: " + join})
	return nil
}

// isGuest reports whether a member is an agent of another clone's run.
func (p *Proposal) isGuest(m *state.Member) bool {
	return m.ByRun && state.IsActive(m) && m.Clone != p.clone
}

// cloneSeenAt is when this run last heard of a clone. Its silence before the run does not count.
func (r *runner) cloneSeenAt(charter *state.Charter, id state.CloneID) time.Time {
	seen := r.began
	for name, at := range r.heard {
		if m := charter.Members[name]; m != nil && m.Clone == id && at.After(seen) {
			seen = at
		}
	}
	return seen
}

// lookAtClones fills in what Decide must know of other people and machines.
func (r *runner) lookAtClones(n *snapshot, s *Situation) {
	charter := n.Charter
	guests := slices.DeleteFunc(charter.Roster(), func(m *state.Member) bool { return !r.isGuest(m) })
	if r.Joining || len(guests) > 0 {
		s.SpokeAt = r.cloneSeenAt(charter, r.clone)
	}
	if r.Joining {
		s.Guest, s.LeadSeenAt = true, r.cloneSeenAt(charter, charter.Members[charter.Lead].Clone)
		return
	}
	for _, m := range charter.Roster() {
		if m.Name == charter.Lead || r.agent(m.Name) != nil {
			continue
		}
		for _, task := range n.tasksOf(m, r.isGuest(m)) {
			o := Outsider{Member: m.Name, Task: task, ByRun: r.isGuest(m), SeenAt: r.cloneSeenAt(charter, m.Clone)}
			if !o.ByRun {
				o.SeenAt = slices.MaxFunc([]time.Time{task.ClaimedAt, r.heard[m.Name], clone.LastSeen(r.s, m.Name)}, time.Time.Compare)
			}
			s.Outsiders = append(s.Outsiders, o)
		}
	}
}

// tasksOf lists what a teammate is expected to get on with: the task that it holds,
// and for an agent, which can be relied on to claim, the next that it could take.
func (n *snapshot) tasksOf(m *state.Member, isAgent bool) (tasks []*state.Task) {
	held := n.progress.HeldBy(m.Name)
	switch {
	case held != nil && n.progress.Item(held.ID).Stage.WaitsFor() == progress.Agent:
		return []*state.Task{held}
	case held != nil || !isAgent:
		return nil
	}
	for _, id := range n.claimableBy(m, 1) {
		tasks = append(tasks, n.progress.Item(id).Task)
	}
	return tasks
}

// reclaim takes a task back from the agent of a machine that has gone silent.
type reclaim struct{ from Outsider }

func (step reclaim) carryOut(ctx context.Context, r *runner) error {
	o := step.from
	// The silence may be this machine's own, after a sleep or an outage.
	err := r.s.Bus().Refresh(ctx, 0)
	if err == nil {
		var v *state.View
		if v, err = r.s.ReadLocal(ctx); err != nil {
			return err
		}
		r.narrate(v)
		if r.cloneSeenAt(v.Charter, v.Charter.Members[o.Member].Clone).After(o.SeenAt) {
			return nil
		}
		err = flow.Reclaim(ctx, r.s, o.Task.ID, o.Member)
	}
	if err != nil {
		r.s.Notef("task %d could not be taken back from %s: %v", o.Task.ID, o.Member, err)
	}
	return nil
}

type showAlive struct{}

func (showAlive) carryOut(ctx context.Context, r *runner) error {
	name := r.s.Me()
	for _, a := range r.agents {
		if r.Joining && state.IsActive(a.member(r.last.Charter)) {
			name = a.Member
		}
	}
	// A remote that stays out of reach is told of by whatever else needs it.
	_ = r.as(ctx, name, func(s *team.Session) error { return flow.ShowAlive(ctx, s) })
	return nil
}

// dismissGuests takes the agents of other clones off a team that is done. Their runs then clean up after them.
func (r *runner) dismissGuests(ctx context.Context) error {
	for _, name := range r.last.Charter.Names(r.isGuest) {
		if _, err := lifecycle.RemoveMember(ctx, r.s, string(name), true); err != nil {
			return err
		}
	}
	return nil
}
