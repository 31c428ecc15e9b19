package branches

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// CheckedOut names the branch of m's that its checkout is on, or else its own.
func CheckedOut(ctx context.Context, s Session, m *state.Member) git.Branch {
	if seat, _ := s.SeatOf(m.Name); seat != nil && seat.Present() {
		if current, _ := seat.Checkout.Repo().CurrentBranch(ctx); m.HasBranch(current) {
			return current
		}
	}
	return m.OwnBranch()
}

// follow moves a member's checkout to the branch that the team has for it, which a
// claim has changed. A new branch starts from the base and the work that the task
// needs. It returns the commits that the checkout gained. The caller holds lockCheckout.
func follow(ctx context.Context, s Session, v *state.View, m *state.Member) ([]git.Hash, error) {
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil || !seat.Present() {
		return nil, err
	}
	c := seat.Checkout
	current, err := c.Repo().CurrentBranch(ctx)
	if err != nil || current == m.Branch {
		return nil, err
	}
	existing, err := c.Repo().Resolve(ctx, string(m.Branch.Ref()))
	switch {
	case err != nil:
		return nil, err
	case m.HasBranch(current):
	case existing == "" && m.Home != "":
		return nil, RequireOwnBranch(ctx, seat, m.On(m.Home))
	default:
		return nil, nil // someone has put it elsewhere, and each command says what that means for it
	}
	if err := RequireNoOperation(ctx, c); err != nil {
		return nil, err
	}
	carried, err := leave(ctx, s, v, m.On(current))
	if err != nil {
		return nil, err
	}
	if v, _, err = followBase(ctx, s, v, m, state.NonEmpty(existing, carried.Tip)); err != nil {
		return nil, err
	}
	tip, wanted, err := startOf(ctx, s, v, m, c, existing, carried.Tip)
	if isCommitConflict(err) {
		// A squash that nobody has recorded yet looks like a conflict.
		if after := afterSquash(ctx, s, v); after != nil {
			v = after
			tip, wanted, err = startOf(ctx, s, v, m, c, existing, carried.Tip)
		}
	}
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict && (existing == "" || carried.Tip == "") {
		tip, err = startInConflict(v, m, cmp.Or(existing, carried.Tip), wanted, err)
	}
	if err != nil {
		return nil, err
	}
	gained, err := c.Repo().Beyond(ctx, wanted, "HEAD")
	if err == nil && existing != "" && tip != existing {
		err = worktree.Advance(ctx, c, m.Branch, existing, tip)
	}
	if err == nil {
		err = worktree.Switch(ctx, c, m.Branch, tip, existing == "")
	}
	if err != nil {
		return nil, err
	}
	Resetup(ctx, s, c)
	if carried.Tip != "" {
		s.Notef("%s also has the commits on %s that were never handed over, which change %s", m.Branch, current, words.Some(carried.Files))
	}
	return slices.Compact(slices.DeleteFunc(wanted, func(commit git.Hash) bool { return !gained.Has(commit) })), nil
}

// leave parks the commits of a task that m has lost, and returns the work on its
// branch that must go with it. That has no Tip if there is none.
func leave(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	held, err := v.Holding(m.Name)
	if err != nil {
		return nil, err
	}
	left := held.Left
	if left != nil && (left.Clone != s.Seat().Clone || LeftoverSettled(s, m, left)) {
		left = nil
	}
	if left != nil && m.Home == "" {
		// The member's own branch lives on, so the commits must come off it.
		if err := parkLeftover(ctx, s, v, m, nil); err != nil {
			return nil, err
		}
		left = nil
		if v, err = s.ReadLocal(ctx); err != nil {
			return nil, err
		}
	}
	w := &Work{}
	if err := findChanges(ctx, s, v, m, m.Branch.Ref(), w); err != nil {
		return nil, err
	}
	if left != nil && w.Tip != "" {
		if err := s.Here().Repo().SetRef(ctx, left.Ref, w.Tip); err != nil {
			return nil, err
		}
		if len(w.Files) > 0 {
			s.Notef("%s's commits for task %d are parked under %s", m.Name, left.Task, left.Ref)
		}
		return &Work{}, SettleLeftover(s, m, left)
	}
	if len(w.Files) == 0 {
		return &Work{}, nil
	}
	return w, nil
}

// startOf merges, in memory, all that m's branch must begin with.
func startOf(
	ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout, existing, carried git.Hash,
) (tip git.Hash, wanted []git.Hash, err error) {
	if wanted, err = Needed(ctx, s, v, m, state.NonEmpty(existing, carried)...); err != nil {
		return "", nil, err
	}
	commits := state.NonEmpty(slices.Concat([]git.Hash{existing}, wanted, []git.Hash{carried})...)
	if len(commits) == 0 {
		commits = []git.Hash{m.Start} // this clone has no base
	}
	undos, err := UndosFor(ctx, s, v, commits, "")
	if err != nil {
		return "", nil, err
	}
	opts, err := MergeOptions(s, v, m.Name, m.Branch)
	if err != nil {
		return "", nil, err
	}
	tip, err = worktree.Combine(ctx, c, commits[0], append(undos, commits[1:]...), opts)
	return tip, wanted, err
}

// startInConflict says where a branch begins whose member is to settle a conflict
// on it: at its own commits, or at the work that its task mends. Unless the task is
// a follow-up or the team shares files, nobody is to, and it returns the conflict.
func startInConflict(v *state.View, m *state.Member, own git.Hash, wanted []git.Hash, conflict error) (git.Hash, error) {
	task, err := v.CurrentTask(m.Name)
	switch {
	case err != nil:
		return "", err
	case task == nil || !task.Mends && !v.Charter.Shares():
		return "", conflict
	case own != "":
		return own, nil
	}
	work, err := v.NeededWork(m)
	for _, h := range slices.Backward(work) {
		if slices.Contains(h.FollowUps, task.ID) {
			return h.Commit, nil
		}
	}
	return wanted[0], err
}
