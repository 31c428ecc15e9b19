package team

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// Placement is where a member's agent is to run.
type Placement struct {
	Member   MemberName
	Checkout git.Checkout
	ByAgent  bool // another agent asks, not a person
}

// Place checks that the caller may start an agent for a member now.
func (s *Session) Place(ctx context.Context, name string) (Placement, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return Placement{}, err
	}
	m, err := v.charter.findActive(name)
	if err != nil {
		return Placement{}, err
	}
	switch {
	case m.Name != me.Name && !v.charter.commands(me):
		return Placement{}, v.charter.requireLead(me, "start another member's agent")
	case m.Clone != me.Clone:
		return Placement{}, fail.OtherClone.Errorf("%s belongs to another clone of this repository", m.Name).Hintf("run `teamctl spawn %s` there", m.Name)
	case v.pauses().current():
		return Placement{}, fail.TeamPaused.Errorf("the team is paused").Hintf("run `teamctl resume`")
	}
	c, err := s.checkoutOf(m)
	return Placement{Member: m.Name, Checkout: c, ByAgent: s.opts.Agent != ""}, err
}

func (s *Session) checkoutOf(m *Member) (git.Checkout, error) {
	seat, err := s.workplaceOf(m)
	if err != nil {
		return git.Checkout{}, err
	}
	if seat != nil {
		return seat.Checkout, nil
	}
	return git.Checkout{}, fail.NoWorktree.Errorf("%s has no checkout in this clone", m.Name).Hintf("run `teamctl doctor %s`", m.Name)
}

// Checkouts returns the checkouts in which the caller may change agents'
// settings: those of the named members, or with no names all there are.
func (s *Session) Checkouts(ctx context.Context, names []string) ([]git.Checkout, error) {
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.self(v)
	if err != nil {
		return nil, err
	}
	members := []*Member{me}
	if len(names) > 0 {
		members = make([]*Member, len(names))
	} else if v.charter.commands(me) {
		members = v.charter.Roster()
	}
	for i, name := range names {
		if members[i], err = v.charter.Find(name); err == nil && members[i] != me {
			err = v.charter.requireCommand(me, "set up another member's checkout")
		}
		if err != nil {
			return nil, err
		}
	}
	var checkouts []git.Checkout
	for _, m := range members {
		if c, err := s.checkoutOf(m); err == nil && !slices.Contains(checkouts, c) {
			checkouts = append(checkouts, c)
		} else if err != nil && len(names) > 0 {
			return nil, err
		}
	}
	return checkouts, nil
}
