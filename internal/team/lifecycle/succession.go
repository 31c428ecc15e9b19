package lifecycle

import (
	"context"
	"fmt"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// HandOverLead makes another member the lead, with the plans that await a
// verdict. The founder may also take the role back from a lead who has gone.
func HandOverLead(ctx context.Context, s *team.Session, name string) (*insight.MemberInfo, error) {
	err := s.Decide(ctx, func(t *state.Txn) error {
		if err := t.Charter.RequireCommand(t.Me, "hand over the lead's role"); err != nil {
			return err
		}
		// Otherwise an agent could make itself the judge of its own plans.
		if err := s.RequirePerson(t.Charter, "change the lead", t.Me.Name != t.Charter.Lead); err != nil {
			return err
		}
		next, err := t.Charter.FindActive(name)
		if err != nil || next.Name == t.Charter.Lead {
			return err
		}
		previous := t.Charter.Lead
		t.EditCharter(func(c *state.Charter) { c.Lead = next.Name })
		for _, m := range t.Charter.Roster() {
			body := fmt.Sprintf("%s is now the lead, in place of %s. Plans and reports go there from now on.", next.Name, previous)
			if m.Name == next.Name {
				body = fmt.Sprintf("You are now the lead, in place of %s.\nSee what waits on you with: teamctl prime", previous)
			}
			t.Tell(m.Name, state.Message{Kind: state.KindNotice}.Hintf("%s", body))
		}
		t.AboutMember(next.Name)
		t.Describe(state.EventLead, "make %s the lead in place of %s", next.Name, previous)
		return passOnWhatWaits(t, next.Name)
	})
	if err != nil {
		return nil, err
	}
	return insight.Member(ctx, s, name)
}

// passOnWhatWaits gives a new lead the open plans and escalations, and drops
// the requests that a lead cannot be party to.
func passOnWhatWaits(t *state.Txn, lead state.MemberName) error {
	open, err := state.Requests.Open(t.View)
	if err != nil {
		return err
	}
	for _, r := range open {
		switch {
		case r.Kind == state.ShutdownRequest && r.To == lead:
			t.Settle(r, state.Withdrawn, "")
		case r.Kind == state.PlanRequest && r.From == lead:
			task, err := t.OpenTask(r.Task)
			if err != nil {
				return err
			}
			t.WithdrawPlan(task, state.Withdrawn)
			state.Tasks.Put(t, task)
		case r.Kind == state.PlanRequest:
			r.To = lead
			state.Requests.Put(t, r)
			t.Mail(lead, state.Message{From: r.From, Kind: state.KindPlanRequest, RequestID: r.ID, Task: r.Task, Body: r.Letter()})
		case r.Kind != state.ShutdownRequest:
			r.To = lead
			state.Requests.Put(t, r)
		}
	}
	t.Remove(state.ShutdownPath(lead))
	blockers, err := t.Blockers()
	for _, b := range blockers {
		b.LeadKnows = b.From == lead || b.On == lead
		state.Put(t, b.Path(), b)
	}
	return err
}
