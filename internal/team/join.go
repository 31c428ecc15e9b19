package team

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
	"teamctl/internal/words"
)

// The events of a member arriving from another clone.
const (
	EventJoin     Event = "join"
	EventTakeover Event = "takeover"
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
func JoinTeam(ctx context.Context, opts Options, spec JoinSpec) (*Session, error) {
	name, err := ParseName(spec.Team)
	if err != nil {
		return nil, err
	}
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	s, err := connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	me, err := ParseMemberName(spec.Name)
	if err == nil {
		s.Become("", me, nil)
		err = s.requireRoomForBus(ctx)
	}
	if err == nil {
		err = s.findOnRemote(ctx, spec)
	}
	if err == nil {
		err = s.join(ctx, spec)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.showLife()
	return s, nil
}

// findOnRemote links the bus to the remote that has the team.
func (s *Session) findOnRemote(ctx context.Context, spec JoinSpec) error {
	state, linked := s.Link()
	if linked && spec.Remote == "" && spec.Ref == "" {
		return s.bus.Refresh(ctx, 0)
	}
	remote, err := s.chooseRemote(ctx, cmp.Or(spec.Remote, state.Name))
	if err != nil {
		return err
	}
	places := []git.Ref{s.team.hiddenRef(), s.team.Ref()}
	if spec.Ref != "" {
		if err := s.checkRemoteRef(spec.Ref); err != nil {
			return err
		}
		places = []git.Ref{spec.Ref}
	}
	found, err := s.bus.Find(ctx, remote, places...)
	switch {
	case errors.Is(err, gitbus.ErrUnreachable):
		return fail.Explain(err).Hintf("nothing was changed; check `git ls-remote %s`, then run this again", remote)
	case err != nil:
		return err
	case len(found) == 0:
		return fail.NoTeam.Errorf("%s has no team named %s at %s", remote, s.team, words.Join(places)).
			Hintf("`git ls-remote %s '*/teamctl/*'` lists its teams, for `teamctl join TEAM NAME`. If it has none, have the lead run `teamctl remote set %[1]s`; pass --ref if it chose another place", remote)
	case len(found) > 1:
		return fail.SeveralTeams.Errorf("%s has team %s in two places: %s", remote, s.team, words.Join(found)).
			Hintf("pass --ref with the one that `teamctl remote show` prints for the lead")
	}
	err = s.link(ctx, remote, found[0])
	if !fail.RemoteTaken.Is(err) {
		return err
	}
	// The history of a team that has ended here need not stand in the way.
	if v, unread := s.readLocalAny(ctx); unread != nil || !v.charter.Deleted() {
		return err
	}
	kept, err := s.bus.Follow(ctx, remote, found[0])
	if kept != "" {
		s.notef("the history of this clone's earlier team %s is kept: git log %s", s.team, kept)
	}
	return err
}

func (s *Session) join(ctx context.Context, spec JoinSpec) error {
	site, err := s.openSite(ctx)
	if err != nil {
		return err
	}
	defer site.close()
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return err
	}
	s.Become(v.charter.ID, s.me, nil)
	if _, err := s.live(v, nil); err != nil {
		return err
	}
	if seat, err := site.seatFor(ctx, v.charter, spec); seat != nil || err != nil {
		s.Become(s.id, s.me, seat)
		return err
	}
	former := v.charter.Members[s.me]
	r, err := site.arrive(ctx, v, spec, former)
	if err != nil {
		return err
	}
	enter := func(tx *gitbus.Tx) error {
		v, err := s.live(s.viewOf(tx.Snapshot))
		if err != nil {
			return err
		}
		t := v.begin(tx, &r.member, s.Now())
		return t.run(func(t *txn) error { return t.enter(r.member, former) })
	}
	if err := s.rehearse(ctx, enter); err != nil {
		return err
	}
	if r.member.Founder {
		err = site.seat(ctx, &Seat{Checkout: s.here, Team: s.team, TeamID: s.id, Member: s.me, Clone: site.clone, Home: true})
	} else {
		err = site.house(ctx, r)
	}
	if err != nil {
		return err
	}
	_, err = s.bus.Update(ctx, enter)
	if err := site.keepUnless(err); err != nil {
		return err
	}
	if former == nil && !r.member.ReadOnly {
		s.noteBaggage(ctx, v.charter.Base, &r.member)
	}
	seat, err := s.SeatOf(s.me)
	if s.Become(s.id, s.me, seat); err != nil || r.member.Founder || former == nil && len(r.member.Owns) == 0 {
		return err
	}
	if former != nil {
		s.notef("commits that %s had not handed over or pushed are still in its former clone", s.me)
	}
	if err := s.takeInFor(ctx, s.me); err != nil {
		s.notef("%s has joined, but its branch lacks work that it builds on: %v; run `teamctl pull`", s.me, err)
	}
	return nil
}

// noteBaggage warns of commits from before the join, which no guard will audit.
func (s *Session) noteBaggage(ctx context.Context, base git.Branch, m *Member) {
	repo := s.here.Repo()
	published, err := repo.Refs(ctx, "refs/remotes/*/"+git.Ref(base), s.team.pins())
	if err != nil || len(published) == 0 {
		return
	}
	if own, _ := repo.CommitsBeyond(ctx, m.Start, slices.Collect(maps.Values(published))); len(own) > 0 {
		s.notef("%s starts with %s that the remote's %s lacks; its first handover takes that along to %[3]s, unaudited", m.Branch, words.Count(len(own), "commit"), base)
	}
}

// enter records a new member, or moves a former one to m's clone.
func (t *txn) enter(m Member, former *Member) error {
	if former == nil {
		if taken := t.charter.Members[m.Name]; taken != nil {
			return t.charter.nameInUse(taken)
		}
		t.describe(EventJoin, "join from another clone (%s)", m.Type)
		t.tell(t.charter.Lead, Message{Kind: KindNotice, Body: fmt.Sprintf("I have joined from another clone, as %s.", m.Type)})
		return t.enrol(m, nil)
	}
	if now := t.charter.Members[m.Name]; now == nil || now.Clone != former.Clone || now.Stopped {
		return fail.NameTaken.Errorf("%s has just moved or shut down", m.Name).Hintf("run the command again if you still mean it")
	}
	if m.Branch != "" && t.charter.protects(m.Branch) {
		return fail.ProtectedBranch.Errorf("a teammate cannot work on %s, which is protected", m.Branch).Hintf("give it a branch of its own with --branch")
	}
	t.editCharter(func(c *Charter) {
		moved := c.Members[m.Name]
		moved.Clone, moved.Branch, moved.Start = m.Clone, m.Branch, m.Start
	})
	t.describe(EventTakeover, "take %s over in another clone", m.Name)
	t.tell(t.charter.Lead, Message{Kind: KindNotice, Body: "My name has been taken over by another clone, where I now work."})
	return nil
}

func (c *Charter) nameInUse(m *Member) error {
	taken := fail.Explain(c.refuseTakenName(m.Name))
	free := c.freeName(m.Name)
	if m.Stopped {
		return taken.Hintf("it has shut down; run `teamctl join %s %s`", c.Name, free)
	}
	return taken.Hintf("run `teamctl join %s %s`; or, if you are %s and are moving here, add --takeover", c.Name, free, m.Name)
}

// elsewhere refuses to act as a member of another clone.
func (c *Charter) elsewhere(m *Member) error {
	return fail.OtherClone.Errorf("%s belongs to another clone of this repository", m.Name).
		Hintf("run it there, or take the name over with `teamctl join %s %s --takeover`", c.Name, m.Name)
}
