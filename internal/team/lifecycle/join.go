package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// JoinSpec is a request to make a checkout a member of a team on a remote.
type JoinSpec struct {
	MemberSpec // with a Path, that worktree joins in place of this checkout
	Team       string
	Remote     string  // default origin, or the only one
	Ref        git.Ref // default: where `remote set` puts a team
	Takeover   bool    // move the member of this name here from its clone
}

// JoinTeam fetches a team and seats a member in this clone, all or nothing. It
// returns that member's session.
func JoinTeam(ctx context.Context, opts team.Options, spec JoinSpec) (*team.Session, error) {
	name, err := state.ParseName(spec.Team)
	if err != nil {
		return nil, err
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	undo, err := makeWay(ctx, opts, here, name)
	if err != nil {
		return nil, err
	}
	s, err := team.Connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	me, err := state.ParseMemberName(spec.Name)
	if err == nil {
		s.Become("", me, nil)
		err = requireRoomForBus(ctx, s)
	}
	if err == nil {
		err = findOnRemote(ctx, s, spec)
	}
	if err == nil {
		err = checkLead(ctx, s)
	}
	if err == nil {
		err = join(ctx, s, spec)
	}
	if err != nil {
		s.Close()
		undo()
		return nil, err
	}
	clone.ShowLife(s)
	return s, nil
}

// findOnRemote links the bus to the remote that has the team.
func findOnRemote(ctx context.Context, s *team.Session, spec JoinSpec) error {
	state, linked := s.Link()
	if linked && spec.Remote == "" && spec.Ref == "" {
		return s.Bus().Refresh(ctx, 0)
	}
	origin, err := remote.Choose(ctx, s, cmp.Or(spec.Remote, state.Name))
	if err != nil {
		return err
	}
	places := []git.Ref{s.Team().HiddenRef(), s.Team().Ref()}
	if spec.Ref != "" {
		if err := remote.CheckRef(s, spec.Ref); err != nil {
			return err
		}
		places = []git.Ref{spec.Ref}
	}
	found, err := s.Bus().Find(ctx, origin, places...)
	switch {
	case errors.Is(err, gitbus.ErrUnreachable):
		return fail.Explain(err).Hintf("nothing was changed; check `git ls-remote %s`, then run this again", origin)
	case err != nil:
		return err
	case len(found) == 0:
		return fail.NoTeam.Errorf("%s has no team named %s at %s", origin, s.Team(), words.Join(places)).
			Hintf("`git ls-remote %s '*/teamctl/*'` lists its teams, for `teamctl join TEAM NAME`. If it has none, have the lead run `teamctl remote set %[1]s`; pass --ref if it chose another place", origin)
	case len(found) > 1:
		return fail.SeveralTeams.Errorf("%s has team %s in two places: %s", origin, s.Team(), words.Join(found)).
			Hintf("pass --ref with the one that `teamctl remote show` prints for the lead")
	}
	return remote.Link(ctx, s, origin, found[0])
}

func join(ctx context.Context, s *team.Session, spec JoinSpec) error {
	site, err := openSite(ctx, s)
	if err != nil {
		return err
	}
	defer site.close()
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	s.Become(v.Charter.ID, s.Me(), nil)
	if _, err := s.Live(v, nil); err != nil {
		return err
	}
	if seat, err := site.seatFor(ctx, v.Charter, spec); seat != nil || err != nil {
		s.Become(s.ID(), s.Me(), seat)
		return err
	}
	former := v.Charter.Members[s.Me()]
	if _, err := admission(s, v.Charter, site.clone); err != nil {
		return err
	}
	r, err := site.arrive(ctx, v, spec, former)
	if err != nil {
		return err
	}
	enter := func(tx *gitbus.Tx) error {
		v, err := s.Live(s.ViewOf(tx.Snapshot))
		if err != nil {
			return err
		}
		t := v.Begin(tx, &r.member, s.Now())
		return t.Run(func(t *state.Txn) error {
			if err := useAdmission(s, t, site.clone); err != nil {
				return err
			}
			return enter(t, r.member, former)
		})
	}
	if err := s.Rehearse(ctx, enter); err != nil {
		return err
	}
	if r.member.Founder {
		err = site.seat(ctx, &clone.Seat{Checkout: s.Here(), Team: s.Team(), TeamID: s.ID(), Member: s.Me(), Clone: site.clone, Home: true})
	} else {
		err = site.house(ctx, r)
	}
	if err != nil {
		return err
	}
	_, err = s.Bus().Update(ctx, enter)
	if err := site.keepUnless(err); err != nil {
		return err
	}
	if key := v.Charter.LeadKey(); key != "" && s.Options().Lead == "" {
		s.Notef("the team is signed, and this clone has pinned the lead's key %s; compare it with what `teamctl remote keys` shows the lead", key)
	}
	if former == nil && !r.member.ReadOnly {
		noteBaggage(ctx, s, v.Charter.Base, &r.member)
	}
	seat, err := s.SeatOf(s.Me())
	s.Become(s.ID(), s.Me(), seat)
	if err != nil || r.member.Founder || former == nil && len(r.member.Owns) == 0 {
		return err
	}
	if former != nil {
		s.Notef("commits that %s had not handed over or pushed are still in its former clone", s.Me())
	}
	branches.TakeInFor(ctx, s, s.Me())
	return nil
}

// noteBaggage warns of commits from before the join, which no guard will audit.
func noteBaggage(ctx context.Context, s *team.Session, base git.Branch, m *state.Member) {
	repo := s.Here().Repo()
	published, err := repo.Refs(ctx, "refs/remotes/*/"+git.Ref(base), s.Team().Pins())
	if err != nil || len(published) == 0 {
		return
	}
	if own, _ := repo.CommitsBeyond(ctx, m.Start, slices.Collect(maps.Values(published))); len(own) > 0 {
		s.Notef("%s starts with %s that the remote's %s lacks; its first handover takes that along to %[3]s, unaudited",
			m.Branch, words.Count(len(own), "commit"), base)
	}
}

// enter records a new member, or moves a former one to m's clone.
func enter(t *state.Txn, m state.Member, former *state.Member) error {
	if former == nil {
		if taken := t.Charter.Members[m.Name]; taken != nil {
			return t.Charter.NameInUse(taken)
		}
		t.Describe(state.EventJoin, "join from another clone (%s)", m.Type)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Body: fmt.Sprintf("I have joined from another clone, as %s.", m.Type)})
		return enrol(t, m, nil)
	}
	if now := t.Charter.Members[m.Name]; now == nil || now.Clone != former.Clone || now.Stopped {
		return fail.NameTaken.Errorf("%s has just moved or shut down", m.Name).Hintf("run the command again if you still mean it")
	}
	if m.Branch != "" && t.Charter.Protects(m.Branch) {
		return fail.ProtectedBranch.Errorf("a teammate cannot work on %s, which is protected", m.Branch).
			Hintf("give it a branch of its own with --branch")
	}
	t.EditCharter(func(c *state.Charter) {
		moved := c.Members[m.Name]
		if moved.Branch != m.Branch {
			moved.Home = ""
		}
		moved.Clone, moved.Branch, moved.Start = m.Clone, m.Branch, m.Start
	})
	t.Describe(state.EventTakeover, "take %s over in another clone", m.Name)
	t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Body: "My name has been taken over by another clone, where I now work."})
	return nil
}
