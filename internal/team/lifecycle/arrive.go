package lifecycle

import (
	"cmp"
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// seatFor checks that the name and the checkout are free to join. If the one
// is already seated in the other it returns that seat, so a join can be repeated.
func (st *site) seatFor(ctx context.Context, c *state.Charter, spec JoinSpec) (*clone.Seat, error) {
	s := st.s
	target := cmp.Or(spec.Path, s.Here().Root)
	if target == "" {
		return nil, fail.NoWorktree.Errorf("a bare repository has no checkout to join with").Hintf("pass --path DIR to make one")
	}
	if resolved, err := git.Canonical(target); err == nil {
		target = resolved
	}
	seats, err := clone.AllSeats(s.Here(), s.Team())
	if err != nil {
		return nil, err
	}
	for _, seat := range seats {
		m, here := c.Members[seat.Member], seat.Checkout.Root == target
		switch {
		case seat.TeamID != c.ID:
			return nil, fail.TeamExists.Errorf("an earlier team %s has not been cleaned up in this clone", s.Team()).
				Hintf("run `teamctl sync` in %s first", words.Quote(seat.Checkout.Root))
		case seat.Member == s.Me() && m != nil && m.Stopped:
			return nil, c.NameInUse(m)
		case m == nil || m.Clone != st.clone || m.Stopped && !seat.Home:
			// Its join never finished, or its member has moved away or shut down.
			if here || seat.Member == s.Me() {
				st.undo = append(st.undo, func() { _ = (&site{s: s}).seat(context.WithoutCancel(ctx), seat) })
				if err := unseat(ctx, seat); err != nil {
					return nil, err
				}
			}
		case here && seat.Member == s.Me():
			return seat, nil
		case here:
			return nil, fail.PathTaken.Errorf("this checkout is already %s's", seat.Member).
				Hintf("pass --path DIR to give %s a worktree of its own", s.Me())
		case seat.Member == s.Me() && seat.Present():
			return nil, fail.NameTaken.Errorf("%s already works in this clone", s.Me()).Hintf("%s", words.Shell("cd", seat.Checkout.Root))
		}
	}
	m := c.Members[s.Me()]
	switch {
	case m == nil && spec.Takeover:
		_, err := c.Find(spec.Name)
		return nil, err
	case m == nil:
		return nil, nil
	case !spec.Takeover || m.Stopped:
		return nil, c.NameInUse(m)
	case spec.Type != "" || len(spec.Owns) > 0 || spec.ReadOnly || m.Founder && (spec.Path != "" || spec.Branch != ""):
		return nil, fail.ConflictingFlags.Errorf("a takeover keeps %s as it is", m.Name).Hintf("drop the other flags")
	}
	return nil, s.RequirePerson(c, "take a name over", true)
}

// arrive readies the checkout for a joining member. A former one picks up at
// its last handover, and keeps its branch's name.
func (st *site) arrive(ctx context.Context, v *state.View, spec JoinSpec, former *state.Member) (*recruit, error) {
	if former != nil && former.Founder {
		r := &recruit{member: *former}
		r.member.Clone = st.clone
		return r, nil
	}
	repo := st.s.Here().Repo()
	if former != nil {
		held, err := v.Holding(former.Name)
		if err != nil {
			return nil, err
		}
		spec.Branch = cmp.Or(spec.Branch, former.Branch)
		if held.Handed != "" {
			if spec.Start, err = repo.Resolve(ctx, string(held.Handed)); err != nil {
				return nil, err
			}
		}
	}
	if spec.Path == "" {
		spec.Path = st.s.Here().Root
		if err := st.leaveBase(ctx, v.Charter, &spec.MemberSpec); err != nil {
			return nil, err
		}
	}
	r, err := st.recruit(ctx, v.Charter.Base, spec.MemberSpec)
	if err != nil || former == nil {
		return r, err
	}
	// Commits that were waiting on its branch here have had no audit.
	r.member.Type, r.member.Owns = former.Type, former.Owns
	if r.member.Start != spec.Start {
		r.member.Start = former.Start
	}
	return r, nil
}

// retired reports whether a branch of this clone is that of a member who has shut down.
func (st *site) retired(c *state.Charter, branch git.Branch) bool {
	for _, m := range c.Members {
		if m.Stopped && m.Clone == st.clone && m.Branch == branch {
			return true
		}
	}
	return false
}

// leaveBase puts this checkout on the member's branch, unless it is on one
// that will do. Uncommitted changes come along.
func (st *site) leaveBase(ctx context.Context, c *state.Charter, spec *MemberSpec) error {
	repo := st.s.Here().Repo()
	current, err := repo.CurrentBranch(ctx)
	if err != nil || current != "" && (spec.Branch == current || spec.Branch == "" && !c.Protects(current) && !st.retired(c, current)) {
		return err
	}
	if err := checkBranch(spec.Branch); err != nil {
		return err
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	m := state.Member{Name: st.s.Me(), Branch: spec.Branch, Start: cmp.Or(spec.Start, head)}
	if m.Start == "" {
		// A clone made before the base was pushed, or of a remote whose HEAD names no branch.
		state, _ := st.s.Link()
		if m.Start, err = repo.Resolve(ctx, "refs/remotes/"+state.Name+"/"+string(c.Base)); m.Start == "" {
			return fail.First(err, fail.NoBase.Errorf("this checkout has no commit for %s to start from", m.Name).
				Hintf("have the lead run `git push %s %s:%[2]s`, then run `git fetch %[1]s %[2]s:%s` and join again", state.Name,
					c.Base.Ref(), git.OnRemote(state.Name, c.Base).Copy))
		}
	}
	if err := st.chooseBranch(ctx, &m); err != nil {
		return err
	}
	existing, err := repo.Resolve(ctx, string(m.Branch.Ref()))
	if err != nil {
		return err
	}
	var start git.Hash
	if existing == "" {
		start = m.Start
	}
	if err := repo.Switch(ctx, m.Branch, start); err != nil {
		return fail.CannotSwitch.Errorf("this checkout cannot move to %s: %v", m.Branch, err).
			Hintf("commit or stash your changes, or pass --path DIR for a new worktree")
	}
	spec.Branch = m.Branch
	st.undo = append(st.undo, func() {
		ctx := context.WithoutCancel(ctx)
		if current != "" && head != "" && repo.Switch(ctx, current, "") == nil && start != "" {
			_ = repo.DeleteRef(ctx, m.Branch.Ref(), start)
		}
	})
	return nil
}
