package lifecycle

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// RemoveMember takes one teammate off the team and cleans up its checkout,
// keeping all its work. A teammate who has not approved a shutdown is asked to,
// and the removal is refused until it has, unless it is forced. For a member
// who is already removed it only cleans up, so it can be run again, and in the
// member's own clone.
func RemoveMember(ctx context.Context, s *team.Session, name string, force bool) (*Deletion, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	m, err := v.Charter.Find(name)
	if err != nil {
		return nil, err
	}
	if !m.Removed {
		if err := dismiss(ctx, s, v, m, force); err != nil {
			return nil, err
		}
	}
	if _, err := clone.StopAgent(ctx, s, m.Name); err != nil {
		return nil, err
	}
	site, err := openSite(ctx, s)
	if err != nil {
		return nil, err
	}
	defer site.close()
	seat, err := s.SeatOf(m.Name)
	if err != nil {
		return nil, err
	}
	d := newDeletion(s)
	if seat == nil {
		d.Elsewhere = m.Clone != site.clone
		return d, nil
	}
	if err := dismantle(context.WithoutCancel(ctx), s, d, v.Charter, branches.ReadLandedWork(ctx, s, v), seat, force); err != nil {
		return nil, fail.CleanupFailed.Errorf("%s is off the team, but cleaning up %s failed: %v", m.Name, seat.Checkout.Root, err).
			Hintf("nothing was lost; mend the cause and run `teamctl remove %s` again", m.Name)
	}
	return d, nil
}

// dismiss records the removal on the bus.
func dismiss(ctx context.Context, s *team.Session, v *state.View, m *state.Member, force bool) error {
	me, err := s.Actor(v)
	if err == nil {
		err = v.Charter.RequireLead(me, "remove a member")
	}
	switch {
	case err != nil:
		return err
	case m.Name == v.Charter.Lead:
		return fail.LeadShutdown.Errorf("the lead cannot be removed").
			Hintf("hand the role over with `teamctl lead NAME`, or end the team with `teamctl delete`")
	case m.Founder:
		return fail.Founder.Errorf("%s has the repository's own checkout, and stays until the team is deleted", m.Name).
			Hintf("run `teamctl shutdown request %s`", m.Name)
	case !m.Stopped && !force:
		asked, err := RequestShutdown(ctx, s, []string{string(m.Name)}, "You are being taken off the team.")
		if err != nil {
			return err
		}
		return fail.MembersActive.Errorf("%s has been asked to shut down (%s), and has not approved yet", m.Name, asked[0].ID).
			Hintf("run `teamctl remove %s` again once it has; if it is gone, add --force, which saves its work first", m.Name)
	}
	w := &branches.Work{}
	if force {
		if err := s.RequirePerson(v.Charter, "use --force", true); err != nil {
			return err
		}
		if _, err := clone.StopAgent(ctx, s, m.Name); err != nil {
			return err
		}
		if w, err = branches.WorkOf(ctx, s, v, m); err != nil {
			return err
		}
	}
	return s.DecideAsLead(ctx, "remove a member", func(t *state.Txn) error {
		t.AboutMember(m.Name)
		t.Describe(state.EventRemove, "remove %s", m.Name)
		if current := t.Charter.Members[m.Name]; !current.Stopped {
			t.Subject += " by force"
			note := fmt.Sprintf("%s was removed by force.", m.Name)
			if w.Seat != nil {
				note += fmt.Sprintf(" Uncommitted work is saved under %s/.", s.Team().Saved(m.Name))
			}
			if _, err := expel(t, m.Name, w, note); err != nil {
				return err
			}
		}
		t.EditCharter(func(c *state.Charter) { c.Members[m.Name].Removed = true })
		return nil
	})
}
