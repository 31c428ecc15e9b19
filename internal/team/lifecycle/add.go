package lifecycle

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// DefaultType is a teammate's type unless another is given.
const DefaultType state.MemberType = "implementer"

// MemberSpec is a new teammate as a user gives it.
type MemberSpec struct {
	Name       string
	Type       string
	Owns       []string // standing patterns as typed
	ReadOnly   bool
	Path       string     // an absolute path: a worktree to adopt, or where to make one
	Branch     git.Branch // default team/TEAM/NAME, or the adopted worktree's
	Start      git.Hash   // where a new branch starts; default the base, or HEAD for a read-only member
	NoWorktree bool
	ByRun      bool // as in state.Member
}

// AddMember enrols a teammate with its worktree, branch and hooks, all or nothing.
func AddMember(ctx context.Context, s *team.Session, spec MemberSpec) (*insight.MemberInfo, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.Charter.RequireLead(me, "add a member"); err != nil {
		return nil, err
	}
	site, err := openSite(ctx, s)
	if err != nil {
		return nil, err
	}
	defer site.close()
	// Others may have been added while this one waited for the site.
	if v, err = s.ReadLocal(ctx); err != nil {
		return nil, err
	}
	if err := v.Charter.RefuseTakenName(state.MemberName(state.FoldName(spec.Name))); err != nil {
		return nil, err
	}
	if target := v.Charter.Target; target != nil && spec.ReadOnly && spec.Start == "" {
		spec.Start = target.Head
	}
	r, err := site.recruit(ctx, v.Charter.Base, spec)
	if err != nil {
		return nil, err
	}
	begun, err := workBegunIn(ctx, s, v, r.member.Owns)
	if err != nil {
		return nil, err
	}
	enrol := func(t *state.Txn) error {
		t.Describe(state.EventAdd, "add %s (%s)", r.member.Name, r.member.Type)
		return enrol(t, r.member, begun)
	}
	if err := s.Rehearse(ctx, s.AsOperation(enrol)); err != nil {
		return nil, err
	}
	if err := site.house(ctx, r); err != nil {
		return nil, err
	}
	if err := site.keepUnless(s.Decide(ctx, enrol)); err != nil {
		return nil, err
	}
	branches.NoteStarts(ctx, s, v.Charter.Base, r.member.Start)
	if len(r.member.Owns) > 0 {
		branches.TakeInFor(ctx, s, r.member.Name)
	}
	return insight.Member(ctx, s, string(r.member.Name))
}

// workBegunIn inspects the work of this clone's members who hold files that
// new standing patterns would take from them.
func workBegunIn(ctx context.Context, s *team.Session, v *state.View, standing ownership.Set) (map[state.MemberName]*branches.Work, error) {
	if len(standing) == 0 {
		return nil, nil
	}
	holders, err := v.Holders("")
	if err != nil {
		return nil, err
	}
	begun := map[state.MemberName]*branches.Work{}
	for _, h := range holders {
		_, found, err := state.Overlap(h.Region, ownership.Of(standing))
		if found && h.Clone == s.Seat().Clone {
			begun[h.Name], err = branches.WorkOf(ctx, s, v, h.Member)
		}
		if err != nil {
			return nil, err
		}
	}
	return begun, nil
}

// enrol adds a member to the charter. Its standing patterns may come out of
// another member's task only where begun shows that no work has started on them.
func enrol(t *state.Txn, m state.Member, begun map[state.MemberName]*branches.Work) error {
	if err := t.Charter.RefuseTakenName(m.Name); err != nil {
		return err
	}
	if len(t.Charter.Members) >= state.MaxMembers {
		return fail.TooLarge.Errorf("a team has at most %d members", state.MaxMembers).Hintf("start another with `teamctl init TEAM`")
	}
	for _, other := range t.Charter.Members {
		if m.Branch != "" && other.Branch == m.Branch && other.Clone == m.Clone {
			return fail.BranchTaken.Errorf("the branch %s is %s's", m.Branch, other.Name).Hintf("pass another with --branch")
		}
		m.Order = max(m.Order, other.Order+1)
	}
	if m.Branch != "" && t.Charter.Protects(m.Branch) {
		return fail.ProtectedBranch.Errorf("a teammate cannot work on %s, which is protected", m.Branch).
			Hintf("give it a branch of its own with --branch")
	}
	if len(m.Owns) > 0 {
		if err := makeRoomFor(t, m, begun); err != nil {
			return err
		}
	}
	t.EditCharter(func(c *state.Charter) { c.Members[m.Name] = &m })
	t.AboutMember(m.Name)
	return nil
}

func makeRoomFor(t *state.Txn, m state.Member, begun map[state.MemberName]*branches.Work) error {
	holders, err := t.Holders("")
	if err != nil {
		return err
	}
	standing := t.Fold(ownership.Of(m.Owns))
	for _, h := range holders {
		path, found, err := state.Overlap(h.Region, standing)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		if w := begun[h.Name]; len(h.Owns) > 0 || w == nil || len(w.Touching(standing)) > 0 {
			if w != nil && len(w.Touching(standing)) > 0 {
				path = w.Touching(standing)[0]
			}
			return fail.FilesHeld.Errorf("%s and %s would both hold %s", m.Name, h.Name, path).
				Hintf("narrow --owns (a leading ! excludes), or wait until %s has let go of it", h.Name)
		}
		t.Tell(h.Name, state.Message{Kind: state.KindNotice, Task: h.Task,
			Body: fmt.Sprintf("%s has joined and holds %s from now on, also inside your task's files.", m.Name, m.Owns)})
	}
	return nil
}
