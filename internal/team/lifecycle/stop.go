package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Stopped is what stopping one member did.
type Stopped struct {
	Member   state.MemberName `json:"name"`
	Ended    bool             `json:"ended"`              // it had a process in this clone
	Shutdown *state.Shutdown  `json:"shutdown,omitempty"` // it has left the team
	Saved    *Rescued         `json:"saved,omitempty"`
}

// Stop ends a member's agent. The member keeps its task, files and mail.
func Stop(ctx context.Context, s *team.Session, name string) (*Stopped, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err = fail.First(err, s.RequireNoAgent("stop an agent")); err != nil {
		return nil, err
	}
	m, err := v.Charter.Find(name)
	if err == nil && m != me {
		err = v.Charter.RequireCommand(me, "stop another member's agent")
	}
	if err != nil {
		return nil, err
	}
	agent, err := clone.StopAgent(ctx, s, m.Name)
	if agent == nil && err == nil {
		err = fail.NoAgent.Errorf("%s has no agent running in this clone", m.Name).
			Hintf("ask it to leave with `teamctl shutdown request %s`, or make it with `teamctl stop %[1]s --force`", m.Name)
	}
	return &Stopped{Member: m.Name, Ended: true}, err
}

// ForceStop takes a teammate off the team without its approval: it ends its
// agent, saves its worktree under refs, and hands its task back. With a
// deadline it first asks, and forces only a teammate who has not gone by then.
func ForceStop(ctx context.Context, s *team.Session, name string, deadline time.Duration) (*Stopped, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := fail.First(s.RequirePerson(v.Charter, "use --force", true), v.Charter.RequireCommand(me, "stop a teammate")); err != nil {
		return nil, err
	}
	m, err := v.Charter.FindActive(name)
	if err != nil {
		return nil, err
	}
	if m.Name == v.Charter.Lead {
		return nil, fail.LeadShutdown.Errorf("the lead does not shut down").Hintf("end its agent with `teamctl stop %s`", m.Name)
	}
	if deadline > 0 {
		if sd, err := askUntil(ctx, s, m.Name, deadline); sd != nil || err != nil {
			return &Stopped{Member: m.Name, Shutdown: sd}, err
		}
	}
	// The process goes first, so that nothing is written after the copy is made.
	agent, err := clone.StopAgent(ctx, s, m.Name)
	if err != nil {
		return nil, err
	}
	stopped := &Stopped{Member: m.Name, Ended: agent != nil}
	if v, err = s.Read(ctx); err != nil {
		return nil, err
	}
	w, err := branches.WorkOf(ctx, s, v, m)
	if err != nil {
		return nil, err
	}
	note := fmt.Sprintf("%s was stopped by force.", m.Name)
	if w.Seat != nil {
		saved, err := worktree.Rescue(ctx, w.Seat.Checkout, s.Team().Saved(m.Name))
		if err != nil {
			return nil, err
		}
		stopped.Saved = &Rescued{Member: m.Name, Head: saved.Head, Index: saved.Index, Files: saved.Files}
		note += fmt.Sprintf(" See its uncommitted work with: git diff %s %s", saved.Head, saved.Files)
	}
	return stopped, s.Decide(ctx, func(t *state.Txn) (err error) {
		stopped.Shutdown, err = expel(t, m.Name, w, note)
		t.AboutMember(m.Name)
		t.Describe(state.EventForcedStop, "stop %s by force", m.Name)
		return err
	})
}

// expel retires a member who has not approved it.
func expel(t *state.Txn, name state.MemberName, w *branches.Work, note string) (*state.Shutdown, error) {
	m, err := t.Charter.FindActive(string(name))
	if err != nil {
		return nil, err
	}
	if branches.Audit(t.View, m, w) != nil {
		// Commits that break the rules are kept, but nobody builds on them.
		w, note = &branches.Work{}, note+fmt.Sprintf(" Its commits failed the audit and stay on %s.", m.Branch)
	}
	sd, err := retire(t, m, w, note)
	if err != nil {
		return nil, err
	}
	sd.Status = state.Forced
	state.Put(t, state.ShutdownPath(name), sd)
	open, err := t.OpenRequests("")
	for _, r := range slices.DeleteFunc(open, func(r *state.Request) bool { return r.To != name }) {
		t.Settle(r, state.Withdrawn, note)
	}
	t.AboutTask(sd.Task)
	return sd, err
}

// askUntil requests a shutdown, and returns it if it is approved in time.
func askUntil(ctx context.Context, s *team.Session, name state.MemberName, deadline time.Duration) (*state.Shutdown, error) {
	if _, err := RequestShutdown(ctx, s, []string{string(name)}, fmt.Sprintf("You will be stopped by force in %s.", deadline)); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	changed, err := s.Watch(waiting)
	for err == nil {
		var v *state.View
		if v, err = s.ReadLocal(ctx); err == nil && v.Charter.Members[name].Stopped {
			return v.Shutdown(name)
		}
		select {
		case <-changed:
		case <-waiting.Done():
			err = waiting.Err()
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return nil, err
}

// StopAgents ends this clone's agents side by side, except one that is the caller.
func StopAgents(ctx context.Context, s *team.Session, c *state.Charter) ([]*clone.Agent, error) {
	return endAgents(ctx, s, c, clone.StopAgent)
}

type agentEnder func(context.Context, clone.Session, state.MemberName) (*clone.Agent, error)

func endAgents(ctx context.Context, s *team.Session, c *state.Charter, end agentEnder) ([]*clone.Agent, error) {
	var group errgroup.Group
	roster := c.Roster()
	ended := make([]*clone.Agent, len(roster))
	for i, m := range roster {
		if s.Options().Agent == "" || m.Name != s.Me() {
			group.Go(func() (err error) {
				ended[i], err = end(ctx, s, m.Name)
				return err
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(ended, func(agent *clone.Agent) bool { return agent == nil }), err
}
