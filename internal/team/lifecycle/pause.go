package lifecycle

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Pause stops the team's timers and ends its agents, which keep their tasks,
// files, mail and conversations. It returns those of this clone; the others end
// when their clones hear of it.
func Pause(ctx context.Context, s *team.Session) ([]*clone.Agent, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := fail.First(s.RequireNoAgent("pause the team"), v.Charter.RequireCommand(me, "pause the team")); err != nil {
		return nil, err
	}
	// The agents go first, so that they stop even if the remote is out of reach.
	ended, err := endAgents(ctx, s, v.Charter, clone.PauseAgent)
	if err != nil {
		return nil, err
	}
	err = s.Decide(ctx, func(t *state.Txn) error {
		if p := t.Pauses(); !p.Current() {
			p.Spans = append(p.Spans[max(0, len(p.Spans)+1-state.MostPauses):], state.PauseSpan{From: t.Now})
			state.Put(t, state.PausesPath, p)
			t.Describe(state.EventPause, "pause the team")
		}
		return nil
	})
	if err != nil && len(ended) > 0 {
		s.Notef("this clone's agents are paused all the same")
	}
	return ended, err
}

// Resume starts the team's timers again, and returns the agents of this clone
// that the caller is to start: those that a pause or the budget has stopped.
func Resume(ctx context.Context, s *team.Session) ([]*clone.Agent, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err = fail.First(err, s.RequireNoAgent("resume the team")); err != nil {
		return nil, err
	}
	if v.Pauses().Current() {
		err = s.Decide(ctx, func(t *state.Txn) error {
			if p := t.Pauses(); p.Current() {
				p.Spans[len(p.Spans)-1].To = t.Now
				state.Put(t, state.PausesPath, p)
				t.Describe(state.EventResume, "resume the team")
			}
			return t.Charter.RequireCommand(t.Me, "resume the team")
		})
	}
	paused := []*clone.Agent{}
	for _, m := range v.Charter.Roster() {
		agent, unread := clone.AgentOf(s, m.Name)
		err = fail.First(err, unread)
		waits := agent.Paused() || agent.Needs() == clone.NeedsBudget
		mayStart := m == me || v.Charter.Commands(me)
		if waits && mayStart && state.IsActive(m) {
			paused = append(paused, agent)
		}
	}
	return paused, err
}
