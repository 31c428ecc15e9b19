package team

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
)

// EventAdd is a member joining the team.
const EventAdd Event = "add"

// DefaultType is a teammate's type unless another is given.
const DefaultType MemberType = "implementer"

// MemberSpec is a new teammate as a user gives it.
type MemberSpec struct {
	Name       string
	Type       string
	Owns       []string // standing patterns as typed
	ReadOnly   bool
	Path       string     // an absolute path: a worktree to adopt, or where to make one
	Branch     git.Branch // default team/TEAM/NAME, or the adopted worktree's
	Start      git.Hash   // where a new branch starts; default the lead's HEAD
	NoWorktree bool
}

// AddMember enrols a teammate with its worktree, branch and hooks, all or nothing.
func (s *Session) AddMember(ctx context.Context, spec MemberSpec) (*MemberInfo, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.charter.requireLead(me, "add a member"); err != nil {
		return nil, err
	}
	site, err := s.openSite(ctx)
	if err != nil {
		return nil, err
	}
	defer site.close()
	// Others may have been added while this one waited for the site.
	if v, err = s.readLocal(ctx); err != nil {
		return nil, err
	}
	if err := v.charter.refuseTakenName(MemberName(foldName(spec.Name))); err != nil {
		return nil, err
	}
	if target := v.charter.Target; target != nil && spec.ReadOnly && spec.Start == "" {
		spec.Start = target.Head
	}
	r, err := site.recruit(ctx, spec)
	if err != nil {
		return nil, err
	}
	begun, err := s.workBegunIn(ctx, v, r.member.Owns)
	if err != nil {
		return nil, err
	}
	enrol := func(t *txn) error {
		t.describe(EventAdd, "add %s (%s)", r.member.Name, r.member.Type)
		return t.enrol(r.member, begun)
	}
	if err := s.rehearse(ctx, s.asOperation(enrol)); err != nil {
		return nil, err
	}
	if err := site.house(ctx, r); err != nil {
		return nil, err
	}
	if err := site.keepUnless(s.decide(ctx, enrol)); err != nil {
		return nil, err
	}
	if len(r.member.Owns) > 0 {
		if err := s.takeInFor(ctx, r.member.Name); err != nil {
			return nil, err
		}
	}
	return s.Member(ctx, string(r.member.Name))
}

// workBegunIn inspects the work of this clone's members who hold files that
// new standing patterns would take from them.
func (s *Session) workBegunIn(ctx context.Context, v *view, standing ownership.Set) (map[MemberName]*work, error) {
	if len(standing) == 0 {
		return nil, nil
	}
	holders, err := v.holders("")
	if err != nil {
		return nil, err
	}
	begun := map[MemberName]*work{}
	for _, h := range holders {
		_, found, err := overlap(h.region, ownership.Of(standing))
		if found && h.Clone == s.seat.Clone {
			begun[h.Name], err = s.workOf(ctx, v, h.Member)
		}
		if err != nil {
			return nil, err
		}
	}
	return begun, nil
}

func (c *Charter) refuseTakenName(name MemberName) error {
	if c.Members[name] == nil {
		return nil
	}
	return fail.NameTaken.Errorf("team %s already has a member named %s", c.Name, name).Hintf("%s is free: run `teamctl add %[1]s`", c.freeName(name))
}

// freeName is name with the first suffix that nobody has.
func (c *Charter) freeName(name MemberName) MemberName {
	free := name
	for n := 2; c.Members[free] != nil; n++ {
		free = MemberName(fmt.Sprintf("%.*s-%d", MaxNameLength-4, name, n))
	}
	return free
}

// enrol adds a member to the charter. Its standing patterns may come out of
// another member's task only where begun shows that no work has started on them.
func (t *txn) enrol(m Member, begun map[MemberName]*work) error {
	if err := t.charter.refuseTakenName(m.Name); err != nil {
		return err
	}
	if len(t.charter.Members) >= MaxMembers {
		return fail.OverLimit.Errorf("a team has at most %d members", MaxMembers).Hintf("start another with `teamctl init TEAM`")
	}
	for _, other := range t.charter.Members {
		if m.Branch != "" && other.Branch == m.Branch && other.Clone == m.Clone {
			return fail.BranchTaken.Errorf("the branch %s is %s's", m.Branch, other.Name).Hintf("pass another with --branch")
		}
		m.Order = max(m.Order, other.Order+1)
	}
	if m.Branch != "" && t.charter.protects(m.Branch) {
		return fail.ProtectedBranch.Errorf("a teammate cannot work on %s, which is protected", m.Branch).Hintf("give it a branch of its own with --branch")
	}
	if len(m.Owns) > 0 {
		if err := t.makeRoomFor(m, begun); err != nil {
			return err
		}
	}
	t.editCharter(func(c *Charter) { c.Members[m.Name] = &m })
	t.aboutMember(m.Name)
	return nil
}

func (t *txn) makeRoomFor(m Member, begun map[MemberName]*work) error {
	holders, err := t.holders("")
	if err != nil {
		return err
	}
	standing := t.fold(ownership.Of(m.Owns))
	for _, h := range holders {
		path, found, err := overlap(h.region, standing)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		if w := begun[h.Name]; len(h.Owns) > 0 || w == nil || len(w.touching(standing)) > 0 {
			if w != nil && len(w.touching(standing)) > 0 {
				path = w.touching(standing)[0]
			}
			return fail.FilesHeld.Errorf("%s and %s would both hold %s", m.Name, h.Name, path).
				Hintf("narrow --owns (a leading ! excludes), or wait until %s has let go of it", h.Name)
		}
		t.tell(h.Name, Message{Kind: KindNotice, Task: h.task, Body: fmt.Sprintf("%s has joined and holds %s from now on, also inside your task's files.", m.Name, m.Owns)})
	}
	return nil
}
