package team

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
	"teamctl/worktree"
)

// takeIn brings into m's branch what it must build on: the base, the handovers
// of its task and of the task's dependencies, and unlanded handovers of the
// files it holds. That gives each held file one line of history.
func (s *Session) takeIn(ctx context.Context, v *view, m *Member, also ...git.Hash) ([]git.Hash, error) {
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil || m.Branch == "" || v.charter.reviews(m) {
		return nil, err
	}
	if err := requireOwnBranch(ctx, seat, m); err != nil {
		return nil, err
	}
	if v, err = s.afterParking(ctx, v, m); err != nil {
		return nil, err
	}
	defer s.widen(ctx, v, m, seat.Checkout)
	merged, err := s.takeInOnce(ctx, v, m, seat.Checkout, also)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted {
		// A squash that nobody has recorded yet looks like a conflict.
		if v = s.afterSquash(ctx, v); v != nil {
			return s.takeInOnce(ctx, v, m, seat.Checkout, also)
		}
	}
	return merged, err
}

func (s *Session) takeInOnce(ctx context.Context, v *view, m *Member, c git.Checkout, also []git.Hash) ([]git.Hash, error) {
	commits, err := s.needed(ctx, v, m)
	if err != nil {
		return nil, err
	}
	return s.bringIn(ctx, v, m, c, m.Branch, append(commits, also...))
}

// bringIn merges commits into the branch checked out in c, and with them
// whatever takes back the parked work that it would then have.
func (s *Session) bringIn(ctx context.Context, v *view, m *Member, c git.Checkout, branch git.Branch, commits []git.Hash) ([]git.Hash, error) {
	undos, err := s.undosFor(ctx, v, commits, branch)
	if err != nil {
		return nil, err
	}
	opts, err := s.mergeOptions(v, m.Name, branch)
	if err != nil {
		return nil, err
	}
	merged, err := worktree.TakeIn(ctx, c, append(undos, commits...), opts)
	if len(merged) > 0 {
		s.resetup(ctx, c)
	}
	return merged, err
}

// resetup follows a change to a checkout's files. That stands, so a failure is only a note.
func (s *Session) resetup(ctx context.Context, c git.Checkout) {
	if s.opts.Resetup == nil {
		return
	}
	if err := s.opts.Resetup(ctx, c, s.opts.Binary); err != nil {
		s.notef("an agent's settings in %s have lost teamctl's entries: %v; run `teamctl doctor`", c.Root, err)
	}
}

// noteUnlanded stands in for takeIn in the founder's checkout, which is the
// user's own and changes only on request.
func (s *Session) noteUnlanded(v *view, m *Member) {
	if m.Branch != "" {
		return
	}
	if work, _ := v.neededWork(m); len(work) > 0 {
		s.notef("this builds on %s, which has not landed; first the lead must land it with `teamctl merge`, or bring it into this checkout with `teamctl pull`", describeWork(work))
	}
}

// afterSquash records work that has landed unnoticed and returns the new view.
// It returns nil if there is none, or it cannot tell.
func (s *Session) afterSquash(ctx context.Context, v *view) *view {
	base, err := s.baseTip(ctx, v)
	if err != nil || base == "" {
		return nil
	}
	found, err := s.findLanded(ctx, v, base)
	if err != nil || found == nil {
		return nil
	}
	_ = s.recordLanded(ctx, found) // whoever won a race has recorded it too
	if v, err = s.readLocal(ctx); err != nil {
		return nil
	}
	return v
}

// requireOwnBranch refuses a checkout that has left its member's branch, since
// only that branch is handed over.
func requireOwnBranch(ctx context.Context, seat *Seat, m *Member) error {
	if !seat.Present() {
		return fail.WorktreeMissing.Errorf("%s's worktree %s is gone", m.Name, seat.Checkout.Root).Hintf("run `teamctl doctor`")
	}
	if err := requireNoOperation(ctx, seat.Checkout); err != nil {
		return err
	}
	branch, err := seat.Checkout.Repo().CurrentBranch(ctx)
	if err != nil || branch == m.Branch {
		return err
	}
	return fail.WrongBranch.Errorf("%s is not on %s's branch, %s", seat.Checkout.Root, m.Name, m.Branch).Hintf("run `git switch %s` there", m.Branch)
}

func requireNoOperation(ctx context.Context, c git.Checkout) error {
	operation, err := c.Operation(ctx)
	if err != nil || operation == "" {
		return err
	}
	return fail.UnsavedWork.Errorf("a git %s is unfinished in %s", operation, c.Root).Hintf("conclude or abort it (`git status` says how), then run this again")
}

// mergeOptions says how author's merges settle shared files, and names each
// handover in the message that merges it.
func (s *Session) mergeOptions(v *view, author MemberName, into git.Branch) (worktree.TakeOptions, error) {
	local, err := s.Local()
	if err != nil {
		return worktree.TakeOptions{}, err
	}
	unlanded, err := handovers.open(v)
	messages := map[git.Hash]string{}
	for _, h := range unlanded {
		messages[h.Commit] = "Merge " + describeWork([]*handover{h}) + " into " + cmp.Or(string(into), "HEAD")
	}
	return worktree.TakeOptions{
		Author:     string(author),
		Into:       into,
		Messages:   messages,
		Shared:     v.fold(ownership.Of(v.charter.Policy.Shared)).Match,
		Regenerate: local.Merge.Regenerate,
	}, err
}

// needed lists the commits that m's branch must contain.
func (s *Session) needed(ctx context.Context, v *view, m *Member) ([]git.Hash, error) {
	// The base is read last: a handover closes only after the base has it.
	mark, err := v.landed()
	if err != nil {
		return nil, err
	}
	work, err := v.neededWork(m)
	if err != nil {
		return nil, err
	}
	base, err := s.baseTip(ctx, v)
	return append(known(mark.Tip, base), commitsOf(work)...), err
}

// neededWork lists the unlanded handovers that m's task and files build on.
func (v *view) neededWork(m *Member) ([]*handover, error) {
	unlanded, err := handovers.open(v)
	if err != nil || len(unlanded) == 0 {
		return nil, err
	}
	region, err := v.region(m)
	if err != nil {
		return nil, err
	}
	task, err := v.currentTask(m.Name)
	var sources []TaskID
	if task != nil {
		sources, err = v.sources(task)
	}
	return slices.DeleteFunc(unlanded, func(h *handover) bool {
		wanted := func(id TaskID) bool { return id == h.Task || slices.Contains(h.FollowUps, id) }
		return !slices.ContainsFunc(sources, wanted) && !slices.ContainsFunc(h.Files, region.Match)
	}), err
}

// sources lists a task and those whose work it starts from. A dependency's
// commits contain its own dependencies', unless it made none: then they are
// followed. So are follow-ups, without which a dependency is known to be wrong.
func (v *view) sources(task *Task) ([]TaskID, error) {
	ids := append([]TaskID{task.ID}, task.After...)
	for i := 1; i < len(ids); i++ {
		dependency, err := tasks.get(v, ids[i])
		if dependency == nil || dependency.Open() {
			if err != nil && !v.tolerate(err) {
				return nil, err
			}
			continue
		}
		further := dependency.FollowUps
		if len(dependency.Files) == 0 {
			further = slices.Concat(further, dependency.After)
		}
		for _, id := range further {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// explainConflict gives a failed merge into the caller's branch its next command.
func explainConflict(err error, again string) error {
	conflict, ok := errors.AsType[*worktree.ConflictError](err)
	switch {
	case !ok:
		return err
	case conflict.Uncommitted:
		return fail.UnsavedWork.Errorf("%v", conflict).Hintf("commit them, or set them aside with `git stash push --all -- %s`, then run `%s`", git.Pathspecs(conflict.Paths), again)
	}
	refusal := fail.MergeConflict.Errorf("%v", conflict)
	if conflict.Output != "" {
		refusal.Message += "\n" + conflict.Output
	}
	return refusal.Hintf("your worktree is as it was; run `git merge %s --ff --no-edit`, settle any conflict and commit, then run `%s`", conflict.Commit.Short(), again)
}

// takeInFor updates the branch of a member who has just been given files by
// someone else. The files are its own by now, so a failure is only a note.
func (s *Session) takeInFor(ctx context.Context, name MemberName) error {
	v, err := s.readLocal(ctx)
	if err != nil {
		return err
	}
	if _, err := s.takeIn(ctx, v, v.charter.Members[name]); err != nil {
		s.notef("%s must run `teamctl pull` before changing its new files: %v", name, err)
	}
	return nil
}
