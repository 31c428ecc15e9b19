package team

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
)

// EventRemove is one member leaving the team.
const EventRemove Event = "remove"

// RemoveMember takes one teammate off the team and cleans up its checkout,
// keeping all its work. A teammate who has not approved a shutdown is asked to,
// and the removal is refused until it has, unless it is forced. For a member
// who is already removed it only cleans up, so it can be run again, and in the
// member's own clone.
func (s *Session) RemoveMember(ctx context.Context, name string, force bool) (*Deletion, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	m, err := v.charter.Find(name)
	if err != nil {
		return nil, err
	}
	if !m.Removed {
		if err := s.dismiss(ctx, v, m, force); err != nil {
			return nil, err
		}
	}
	if _, err := s.endRun(ctx, m.Name, RunStopped); err != nil {
		return nil, err
	}
	site, err := s.openSite(ctx)
	if err != nil {
		return nil, err
	}
	defer site.close()
	seat, err := s.SeatOf(m.Name)
	if err != nil {
		return nil, err
	}
	d := s.newDeletion()
	if seat == nil {
		d.Elsewhere = m.Clone != site.clone
		return d, nil
	}
	if err := s.dismantle(context.WithoutCancel(ctx), d, v.charter, seat, force); err != nil {
		return nil, fail.CleanupFailed.Errorf("%s is off the team, but cleaning up %s failed: %v", m.Name, seat.Checkout.Root, err).
			Hintf("nothing was lost; mend the cause and run `teamctl remove %s` again", m.Name)
	}
	return d, nil
}

// dismiss records the removal on the bus.
func (s *Session) dismiss(ctx context.Context, v *view, m *Member, force bool) error {
	me, err := s.actor(v)
	if err == nil {
		err = v.charter.requireLead(me, "remove a member")
	}
	switch {
	case err != nil:
		return err
	case m.Name == v.charter.Lead:
		return fail.LeadShutdown.Errorf("the lead cannot be removed").Hintf("hand the role over with `teamctl lead NAME`, or end the team with `teamctl delete`")
	case m.Founder:
		return fail.Founder.Errorf("%s has the repository's own checkout, and stays until the team is deleted", m.Name).Hintf("run `teamctl shutdown request %s`", m.Name)
	case !m.Stopped && !force:
		asked, err := s.RequestShutdown(ctx, []string{string(m.Name)}, "You are being taken off the team.")
		if err != nil {
			return err
		}
		return fail.MembersActive.Errorf("%s has been asked to shut down (%s), and has not approved yet", m.Name, asked[0].ID).
			Hintf("run `teamctl remove %s` again once it has; if it is gone, add --force, which saves its work first", m.Name)
	}
	w := &work{}
	if force {
		if err := s.requirePerson(v.charter, "use --force", true); err != nil {
			return err
		}
		if _, err := s.endRun(ctx, m.Name, RunStopped); err != nil {
			return err
		}
		if w, err = s.workOf(ctx, v, m); err != nil {
			return err
		}
	}
	return s.decideAsLead(ctx, "remove a member", func(t *txn) error {
		t.aboutMember(m.Name)
		t.describe(EventRemove, "remove %s", m.Name)
		if current := t.charter.Members[m.Name]; !current.Stopped {
			t.subject += " by force"
			note := fmt.Sprintf("%s was removed by force.", m.Name)
			if w.seat != nil {
				note += fmt.Sprintf(" Uncommitted work is saved under %s/.", s.team.saved(m.Name))
			}
			if _, err := t.expel(m.Name, w, note); err != nil {
				return err
			}
		}
		t.editCharter(func(c *Charter) { c.Members[m.Name].Removed = true })
		return nil
	})
}
