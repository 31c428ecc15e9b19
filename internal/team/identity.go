package team

import (
	"context"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// ChooseTeam picks the team that a command is about.
func ChooseTeam(ctx context.Context, here git.Checkout, asked string) (state.Name, error) {
	if asked != "" {
		return state.ParseName(asked)
	}
	teams, err := clone.SeatedTeams(here)
	if err == nil && len(teams) == 0 {
		teams, err = unseatedChoice(ctx, here)
	}
	if err != nil {
		return "", err
	}
	return OnlyTeam(teams)
}

// OnlyTeam refuses to guess among several teams.
func OnlyTeam(teams []state.Name) (state.Name, error) {
	switch {
	case len(teams) == 0:
		return "", fail.NoTeam.Errorf("this repository has no team").
			Hintf("start one with `teamctl init TEAM --member NAME`, or join one on a remote with `teamctl join TEAM NAME`")
	case len(teams) > 1:
		return "", fail.SeveralTeams.Errorf("there are several teams here: %s", words.Join(teams)).
			Hintf("pass --team %s, or set TEAMCTL_TEAM", teams[0])
	}
	return teams[0], nil
}

// storedTeams lists the teams that have a branch in the repository, deleted ones too.
func storedTeams(ctx context.Context, here git.Checkout) ([]state.Name, error) {
	prefix := state.Name("").Ref()
	refs, err := here.Repo().Refs(ctx, prefix)
	var teams []state.Name
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if name := state.Name(strings.TrimPrefix(string(ref), string(prefix))); state.ValidName(name) {
			teams = append(teams, name)
		}
	}
	return teams, err
}

// identify works out who is acting: the checkout's member, unless the lead's
// checkout picks another.
func (s *Session) identify(ctx context.Context) error {
	var err error
	if s.seat, err = clone.ReadSeat(s.here, s.team); err != nil {
		return err
	}
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	s.id = v.Charter.ID
	if s.seat == nil {
		if s.opts.As != "" && !s.HasFinished(v) {
			return s.notAMember()
		}
		return nil
	}
	// A seat left over from a deleted team of the same name keeps its own ID,
	// and so can only clean up.
	s.id, s.me = s.seat.TeamID, s.seat.Member
	if s.id != v.Charter.ID {
		return nil
	}
	if s.opts.Agent != "" {
		if s.me, err = s.placeAgent(v.Charter); err != nil {
			return err
		}
	}
	if s.opts.As != "" {
		s.me, err = s.pick(v.Charter, s.opts.As)
	}
	// A hook may be running inside a ref transaction, where the bus cannot be written.
	if err == nil && !s.opts.Offline {
		s.EscalateDue(ctx, v)
	}
	return err
}

// placeAgent refuses an agent that has strayed into someone else's checkout.
func (s *Session) placeAgent(c *state.Charter) (state.MemberName, error) {
	agent, err := c.Find(s.opts.Agent)
	if err != nil {
		return "", err
	}
	if agent.Name == s.seat.Member {
		return agent.Name, nil
	}
	own, err := s.SeatOf(agent.Name)
	if err != nil {
		return "", err
	}
	if own == nil && agent.Branch == "" && s.seat.Home {
		return agent.Name, nil
	}
	strayed := fail.WrongCheckout.Errorf("you are %s, but this checkout is %s's", agent.Name, s.seat.Member)
	if own == nil {
		return "", strayed.Hintf("go back to your own checkout; `teamctl doctor` tells the lead if it is missing")
	}
	return "", strayed.Hintf("go back to your own: %s", words.Shell("cd", own.Checkout.Repo().Dir()))
}

// pick resolves a request to act as another member.
func (s *Session) pick(c *state.Charter, text string) (state.MemberName, error) {
	m, err := c.Find(text)
	if err != nil {
		return "", err
	}
	if me := c.Members[s.me]; m.Name != s.me && (me == nil || !c.Commands(me)) {
		return "", fail.WrongIdentity.Errorf("you are %s here and cannot act as %s", s.me, m.Name).
			Hintf("drop --as and unset TEAMCTL_AS; to reach them run `teamctl send %s TEXT`", m.Name)
	}
	return m.Name, nil
}

// As returns a session that acts as another member, under the rules of --as.
// It shares this session's bus: close only this one.
func (s *Session) As(ctx context.Context, name string) (*Session, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.Self(v); err != nil {
		return nil, err
	}
	other := *s
	if other.me, err = s.pick(v.Charter, name); err != nil {
		return nil, err
	}
	clone.ShowLife(&other)
	return &other, nil
}

func (s *Session) notAMember() error {
	err := fail.NotAMember.Errorf("this checkout belongs to no member of team %s", s.team)
	if seats, _ := s.Seats(); len(seats) > 0 {
		return err.Hintf("run it in a member's checkout (`teamctl members` lists them), or have the lead run `teamctl add NAME --path %s`",
			s.here.Root)
	}
	return err.Hintf("run `teamctl join %s NAME`", s.team)
}

// Self returns the acting member's record, whether or not it has shut down.
func (s *Session) Self(v *state.View) (*state.Member, error) {
	if s.HasFinished(v) {
		return nil, s.deleted()
	}
	m := v.Charter.Members[s.me]
	if m == nil {
		return nil, s.notAMember()
	}
	if m.Clone != s.seat.Clone {
		return nil, v.Charter.Elsewhere(m)
	}
	return m, nil
}

// Actor is self for an operation that changes the team.
func (s *Session) Actor(v *state.View) (*state.Member, error) {
	m, err := s.Self(v)
	if err == nil && m.Removed {
		return nil, fail.MemberStopped.Errorf("you (%s) have been taken off the team", m.Name).Hintf("%s", v.CleanUpHint(m))
	}
	if err == nil && m.Stopped {
		return nil, fail.MemberStopped.Errorf("you (%s) have shut down and can only read", m.Name).
			Hintf("end your session; the lead can add a new member with `teamctl add NAME`")
	}
	return m, err
}

// RequirePerson refuses an agent what the team keeps for a person. Forcing is
// always kept from agents; the policy can keep both it and plan verdicts for a
// terminal.
func (s *Session) RequirePerson(c *state.Charter, what string, forcing bool) error {
	human := c.Policy.Approvals == state.ApprovalsHuman
	if s.opts.Agent != "" && (forcing || human) {
		return fail.PersonOnly.Errorf("an agent may not %s", what).Hintf("ask the person leading the team to run it in their own terminal")
	}
	if human && !s.opts.Terminal {
		return fail.PersonOnly.Errorf(`the policy approvals = "human" needs a terminal to %s`, what).
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	return nil
}

// RequireNoAgent keeps for a person what decides whether money is spent.
func (s *Session) RequireNoAgent(what string) error {
	return s.RequirePerson(&state.Charter{}, what, true)
}

// Stored lists the teams of the repository that holds dir, deleted ones too.
func Stored(ctx context.Context, dir string) ([]state.Name, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	return storedTeams(ctx, here)
}
