package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// site is the clone's worktrees and hooks, locked for one operation. What the
// operation builds is undone when the site closes, unless it was kept.
type site struct {
	s      *team.Session
	clone  state.CloneID
	undo   []func()
	unlock func()
}

func openSite(ctx context.Context, s *team.Session) (*site, error) {
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return nil, err
	}
	clone, err := clone.ID(s.Here())
	if err != nil {
		unlock()
		return nil, err
	}
	return &site{s: s, clone: clone, unlock: unlock}, nil
}

func (st *site) close() {
	for _, undo := range slices.Backward(st.undo) {
		undo()
	}
	st.unlock()
}

// keepUnless keeps what was built if the commit that records it was made, or may have been.
func (st *site) keepUnless(err error) error {
	if err == nil || errors.Is(err, gitbus.ErrUnknownOutcome) {
		st.undo = nil
	}
	return err
}

// recruit is a checked MemberSpec, with where its checkout is or will be.
type recruit struct {
	member   state.Member
	path     string        // empty for a member without a worktree
	existing *git.Checkout // a worktree to adopt
	created  bool          // teamctl makes it, or made it in an add that was killed
}

func (st *site) recruit(ctx context.Context, base git.Branch, spec MemberSpec) (*recruit, error) {
	r := &recruit{member: state.Member{Clone: st.clone, ReadOnly: spec.ReadOnly, ByRun: spec.ByRun, Branch: spec.Branch, Start: spec.Start}}
	m := &r.member
	var err error
	if m.Name, err = state.ParseMemberName(spec.Name); err != nil {
		return nil, err
	}
	if m.Type, err = state.ParseMemberType(cmp.Or(spec.Type, string(DefaultType))); err != nil {
		return nil, err
	}
	if m.Owns, err = st.s.ParsePatterns(ctx, spec.Owns); err != nil {
		return nil, err
	}
	switch {
	case m.ReadOnly && len(m.Owns) > 0:
		return nil, fail.ConflictingFlags.Errorf("%s cannot be read-only and hold files", m.Name).Hintf("drop --read-only or --owns")
	case spec.NoWorktree && (spec.Path != "" || spec.Branch != ""):
		return nil, fail.ConflictingFlags.Errorf("a member without a worktree has no path or branch").
			Hintf("drop --no-worktree, or --path and --branch")
	case checkBranch(spec.Branch) != nil:
		return nil, checkBranch(spec.Branch)
	case spec.NoWorktree:
		return r, nil
	}
	r.path, r.created = spec.Path, spec.Path == ""
	if r.created {
		if r.path, err = checkout.DefaultPath(st.s, m.Name); err != nil {
			return nil, err
		}
	}
	if entries, _ := os.ReadDir(r.path); len(entries) > 0 {
		return r, st.adopt(ctx, r)
	}
	r.created = true
	// What a branch starts with lands with its first task, unaudited, so it must not
	// be whatever the caller happens to have checked out. A read-only member lands nothing.
	if m.Start == "" && !m.ReadOnly {
		if m.Start, err = st.s.Here().Repo().Resolve(ctx, string(base.Ref())); err != nil {
			return nil, err
		}
	}
	return r, st.chooseBranch(ctx, m)
}

// checkBranch accepts a branch's name, or none.
func checkBranch(branch git.Branch) error {
	if branch == "" || branch.Valid() {
		return nil
	}
	return fail.BadBranch.Errorf("%q cannot be a branch's name", branch).Hintf("pass a name that `git check-ref-format --branch` accepts")
}

// chooseBranch settles a new worktree's branch and start. A branch that the
// user named is taken as it is; one that an earlier team left is not reused.
func (st *site) chooseBranch(ctx context.Context, m *state.Member) error {
	repo := st.s.Here().Repo()
	if m.Start == "" {
		var err error
		if m.Start, err = repo.Resolve(ctx, "HEAD"); m.Start == "" {
			return fail.First(err, fail.NoBase.Errorf("this checkout has no commit for %s to start from", m.Name).Hintf("commit first"))
		}
	}
	branches, err := listBranches(ctx, st.s)
	if err != nil {
		return err
	}
	if m.Branch == "" {
		m.Branch = branches.freeFor(st.s.Team(), m.Name, m.Start)
	}
	if refusal := branches.refuseBlocked(m.Branch); refusal != nil {
		return refusal.Hintf("pass another name with --branch; or %s", refusal.Hint)
	}
	m.Start = cmp.Or(branches.tips[m.Branch.Ref()], m.Start)
	return nil
}

// adopt checks a folder that exists: it must be a free worktree of this repository, on a branch.
func (st *site) adopt(ctx context.Context, r *recruit) error {
	m := &r.member
	resolved, err := git.Canonical(r.path)
	if err != nil {
		return err
	}
	c, err := git.Discover(resolved)
	if err != nil || c.Root != resolved || c.CommonDir != st.s.Here().CommonDir {
		return fail.PathTaken.Errorf("%s exists and is not a worktree of this repository", r.path).
			Hintf("move it away, or pass another folder with --path")
	}
	teams, err := clone.SeatedTeams(c)
	if err != nil {
		return err
	}
	for _, team := range teams {
		if seat, _ := clone.ReadSeat(c, team); seat != nil && (team != st.s.Team() || seat.Member != m.Name) {
			return fail.PathTaken.Errorf("%s is already %s's on team %s", r.path, seat.Member, team).Hintf("pass another folder with --path")
		}
	}
	branch, err := c.Repo().CurrentBranch(ctx)
	switch {
	case err != nil:
		return err
	case branch == "":
		return fail.NoBranch.Errorf("HEAD is detached in %s", r.path).Hintf("run `git -C %s switch -c BRANCH` first", r.path)
	case m.Branch != "" && m.Branch != branch:
		return fail.ConflictingFlags.Errorf("%s is on %s, not %s", r.path, branch, m.Branch).Hintf("drop --branch, or switch the worktree first")
	}
	r.existing, m.Branch = &c, branch
	m.Start, err = c.Repo().Resolve(ctx, "HEAD")
	return err
}

// house makes or adopts a recruit's worktree and seats it there.
func (st *site) house(ctx context.Context, r *recruit) error {
	if r.path == "" {
		return nil
	}
	seat := &clone.Seat{Team: st.s.Team(), TeamID: st.s.ID(), Member: r.member.Name, Clone: st.clone, Created: r.created}
	if r.existing != nil {
		seat.Checkout = *r.existing
		return st.seat(ctx, seat)
	}
	if worktree.IsBig(st.s.Here()) {
		st.s.Notef("checking out the files for %s", r.member.Name)
	}
	c, undo, err := worktree.Create(ctx, st.s.Here(), worktree.Spec{Path: r.path, Branch: r.member.Branch, Start: r.member.Start})
	if err != nil {
		return err
	}
	seat.Checkout, st.undo = c, append(st.undo, undo)
	// Set-up may install the project's own hooks, so the guard goes in after it.
	if err := checkout.Furnish(ctx, st.s, c, r.member.Name, nil); err != nil {
		return err
	}
	if err := st.seat(ctx, seat); err != nil {
		return err
	}
	return checkout.LendPlanFiles(ctx, st.s, c)
}

// seat ties a checkout to its member, and proves that the guard fires there.
func (st *site) seat(ctx context.Context, seat *clone.Seat) error {
	st.undo = append(st.undo, func() { _ = unseat(context.WithoutCancel(ctx), seat) })
	if err := seat.Write(); err != nil || seat.Checkout.Root == "" {
		return err
	}
	if err := rememberPlace(st.s, seat); err != nil {
		return err
	}
	return checkout.InstallGuard(ctx, st.s, seat)
}

// unseat frees a checkout, and removes its hooks unless another team needs them.
func unseat(ctx context.Context, seat *clone.Seat) error {
	teams, err := clone.SeatedTeams(seat.Checkout)
	if err != nil {
		return err
	}
	if len(teams) <= 1 && seat.Checkout.Root != "" {
		if err := worktree.UninstallHooks(ctx, seat.Checkout); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(seat.Path()); err != nil {
		return err
	}
	_ = os.Remove(clone.SeatDir(seat.Checkout)) // stays while another team has a seat in it
	return nil
}
