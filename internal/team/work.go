package team

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
	"teamctl/worktree"
)

// work is what a member has done since its last handover.
type work struct {
	tip     git.Hash // empty for a member with no branch in this clone
	since   git.Hash // the member's latest handover at the time
	changes []worktree.Change
	files   []string // those that the changes touch, sorted
	seat    *Seat    // where its unsaved work is, or nil
	unsaved worktree.Work
}

// workOf inspects a member's branch and checkout. It runs git, so call it
// before the operation, and audit the result inside it.
func (s *Session) workOf(ctx context.Context, v *view, m *Member) (*work, error) {
	w := &work{}
	if m.Clone != s.seat.Clone {
		return w, nil
	}
	if err := s.findUnsaved(ctx, v, m, w); err != nil {
		return nil, err
	}
	if m.Branch == "" {
		return w, nil
	}
	return w, s.findChanges(ctx, v, m, m.Branch.Ref(), w)
}

func (s *Session) findChanges(ctx context.Context, v *view, m *Member, branch git.Ref, w *work) (err error) {
	if w.tip, err = s.here.Repo().Resolve(ctx, string(branch)); err != nil || w.tip == "" {
		return err
	}
	trusted, err := s.trusted(ctx, v, m)
	if err != nil {
		return err
	}
	w.changes, err = worktree.OwnChanges(ctx, s.here.Repo(), w.tip, trusted)
	w.files, w.since = pathsOf(w.changes), v.held[m.Name].Handed
	return err
}

func (s *Session) findUnsaved(ctx context.Context, v *view, m *Member, w *work) (err error) {
	if w.seat, err = s.workplaceOf(m); w.seat == nil || err != nil {
		return err
	}
	if w.unsaved, err = worktree.Unsaved(ctx, w.seat.Checkout); err != nil || !w.seat.Home {
		return err
	}
	// The founder's checkout is the user's own, where only held files are the member's concern.
	region, err := v.region(m)
	others := func(path string) bool { return !region.Match(path) }
	w.unsaved = worktree.Work{Changed: slices.DeleteFunc(w.unsaved.Changed, others), Untracked: slices.DeleteFunc(w.unsaved.Untracked, others)}
	return err
}

// requireSaved refuses to let go of files while work on them exists only in a checkout.
func (w *work) requireSaved(m *Member) *fail.Error {
	if w.unsaved.Empty() {
		return nil
	}
	return fail.UnsavedWork.Errorf("%s has unsaved work in %s: %s", m.Name, w.seat.Checkout.Root, w.unsaved).
		Hintf("commit it there (`git add` and `git commit`) or remove it, then run this again")
}

// requireOnBranch refuses to hand on work that was committed on another
// branch, since only the member's own is handed over.
func (w *work) requireOnBranch(ctx context.Context, m *Member) error {
	if w.seat == nil || m.Branch == "" || !w.unsaved.Empty() {
		return nil
	}
	repo := w.seat.Checkout.Repo()
	if w.tip == "" {
		return fail.WrongBranch.Errorf("%s's branch, %s, does not exist", m.Name, m.Branch).Hintf("run `git switch -c %s`", m.Branch)
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == w.tip || head == "" {
		return err
	}
	if within, err := repo.IsAncestor(ctx, head, w.tip); err != nil || within {
		return err
	}
	return fail.WrongBranch.Errorf("%s's checkout has commits that %s lacks, and only that branch is handed over", m.Name, m.Branch).
		Hintf("run `git switch %s && git merge %s --ff --no-edit` there, then run this again", m.Branch, head.Short())
}

// touching lists the files of a region that the work has changed, committed or not.
func (w *work) touching(r ownership.Region) []string {
	return slices.DeleteFunc(append(slices.Clone(w.files), w.unsaved.Paths()...), func(path string) bool { return !r.Match(path) })
}
