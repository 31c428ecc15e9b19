package lifecycle

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// Placement is where a member's agent is to run.
type Placement struct {
	Member   state.MemberName
	Checkout git.Checkout
	ByAgent  bool // another agent asks, not a person
}

// PlaceAgent checks that the caller may start an agent for a member now.
func PlaceAgent(ctx context.Context, s *team.Session, name string) (Placement, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return Placement{}, err
	}
	m, err := v.Charter.FindActive(name)
	if err != nil {
		return Placement{}, err
	}
	switch {
	case m.Name != me.Name && !v.Charter.Commands(me):
		refusal := fail.Explain(v.Charter.RequireLead(me, "start another member's agent"))
		// The lead cannot start it from another clone, so asking would be in vain.
		if c, err := checkoutOf(s, m); err == nil && m.Clone == me.Clone && s.Options().Agent == "" &&
			v.Charter.Members[v.Charter.Lead].Clone != me.Clone {
			refusal = refusal.Hintf("start it from its own checkout, with `teamctl -C %s spawn %s`", c.Root, m.Name)
		}
		return Placement{}, refusal
	case m.Clone != me.Clone:
		return Placement{}, fail.OtherClone.Errorf("%s belongs to another clone of this repository", m.Name).
			Hintf("run `teamctl spawn %s` there, in its checkout", m.Name)
	case v.Pauses().Current():
		return Placement{}, fail.TeamPaused.Errorf("the team is paused").Hintf("run `teamctl resume`")
	}
	c, err := checkoutOf(s, m)
	return Placement{Member: m.Name, Checkout: c, ByAgent: s.Options().Agent != ""}, err
}

func checkoutOf(s *team.Session, m *state.Member) (git.Checkout, error) {
	seat, err := s.WorkplaceOf(m)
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
func Checkouts(ctx context.Context, s *team.Session, names []string) ([]git.Checkout, error) {
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.Self(v)
	if err != nil {
		return nil, err
	}
	members := []*state.Member{me}
	if len(names) > 0 {
		members = make([]*state.Member, len(names))
	} else if v.Charter.Commands(me) {
		members = v.Charter.Roster()
	}
	for i, name := range names {
		if members[i], err = v.Charter.Find(name); err == nil && members[i] != me {
			err = v.Charter.RequireCommand(me, "set up another member's checkout")
		}
		if err != nil {
			return nil, err
		}
	}
	var checkouts []git.Checkout
	for _, m := range members {
		if c, err := checkoutOf(s, m); err == nil && !slices.Contains(checkouts, c) {
			checkouts = append(checkouts, c)
		} else if err != nil && len(names) > 0 {
			return nil, err
		}
	}
	return checkouts, nil
}
