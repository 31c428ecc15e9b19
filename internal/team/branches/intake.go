package branches

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/ownership"
	"teamctl/worktree"
)

// TakeIn brings into m's branch what it must build on: the base, the handovers
// of its task and of the task's dependencies, and unlanded handovers of the
// files it holds. That gives each held file one line of history.
func TakeIn(ctx context.Context, s Session, v *state.View, m *state.Member, also ...git.Hash) ([]git.Hash, error) {
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil || m.Branch == "" || v.Charter.Reviews(m) {
		return nil, err
	}
	if err := RequireOwnBranch(ctx, seat, m); err != nil {
		return nil, err
	}
	if v, err = AfterParking(ctx, s, v, m); err != nil {
		return nil, err
	}
	defer widen(ctx, s, v, m, seat.Checkout)
	head, err := seat.Checkout.Repo().Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if v, err = followBase(ctx, s, v, m, append(state.NonEmpty(head), also...)); err != nil {
		return nil, err
	}
	merged, err := takeInOnce(ctx, s, v, m, seat.Checkout, head, also)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted {
		// A squash that nobody has recorded yet looks like a conflict.
		if after := afterSquash(ctx, s, v); after != nil {
			merged, err = takeInOnce(ctx, s, after, m, seat.Checkout, head, also)
		}
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && v.Charter.Shares() {
		err = settleable{conflict}
	}
	return merged, err
}

func takeInOnce(ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout, head git.Hash, also []git.Hash) (merged []git.Hash, err error) {
	if start := restart(ctx, s, v, m, c, head); start != head {
		head, merged = start, []git.Hash{start}
	}
	// What the branch has started afresh from must not come back from where it was pushed.
	also = slices.DeleteFunc(slices.Clone(also), func(commit git.Hash) bool { return Superseded(ctx, s, commit) })
	commits, err := Needed(ctx, s, v, m, append(state.NonEmpty(head), also...)...)
	if err != nil {
		return nil, err
	}
	more, err := BringIn(ctx, s, v, m, c, m.Branch, append(commits, also...))
	return append(merged, more...), err
}

// BringIn merges commits into the branch checked out in c, and with them
// whatever takes back the parked work that it would then have.
func BringIn(ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout, branch git.Branch, commits []git.Hash) ([]git.Hash, error) {
	undos, err := UndosFor(ctx, s, v, commits, branch)
	if err != nil {
		return nil, err
	}
	opts, err := MergeOptions(s, v, m.Name, branch)
	if err != nil {
		return nil, err
	}
	merged, err := worktree.TakeIn(ctx, c, append(undos, commits...), opts)
	if len(merged) > 0 {
		Resetup(ctx, s, c)
	}
	return merged, err
}

// Resetup follows a change to a checkout's files. That stands, so a failure is only a note.
func Resetup(ctx context.Context, s Session, c git.Checkout) {
	if s.Options().Resetup == nil {
		return
	}
	if err := s.Options().Resetup(ctx, c, s.Options().Binary); err != nil {
		s.Notef("an agent's settings in %s have lost teamctl's entries: %v; run `teamctl doctor`", c.Root, err)
	}
}

// NoteUnlanded stands in for TakeIn in the founder's checkout, which is the
// user's own and changes only on request.
func NoteUnlanded(s Session, v *state.View, m *state.Member) {
	if m.Branch != "" {
		return
	}
	if work, _ := v.NeededWork(m); len(work) > 0 {
		s.Notef("this builds on %s, which has not landed; first the lead must land it with `teamctl merge`, or bring it into this checkout with `teamctl pull`", state.DescribeWork(work))
	}
}

// afterSquash records work that has landed unnoticed, and what the base has
// withdrawn of the commits that a branch has, and returns the new view. It
// returns nil if there is nothing, or it cannot tell.
func afterSquash(ctx context.Context, s Session, v *state.View, have ...git.Hash) *state.View {
	base, err := BaseTip(ctx, s, v)
	if err != nil || base == "" {
		return nil
	}
	found, err := findLanded(ctx, s, v, base, nil, have)
	if err != nil || found == nil {
		return nil
	}
	_ = RecordLanded(ctx, s, found) // whoever won a race has recorded it too
	if v, err = s.ReadLocal(ctx); err != nil {
		return nil
	}
	return v
}

// RequireOwnBranch refuses a checkout that has left its member's branch, since
// only that branch is handed over.
func RequireOwnBranch(ctx context.Context, seat *clone.Seat, m *state.Member) error {
	if !seat.Present() {
		return fail.WorktreeMissing.Errorf("%s's worktree %s is gone", m.Name, seat.Checkout.Root).Hintf("run `teamctl doctor`")
	}
	if err := RequireNoOperation(ctx, seat.Checkout); err != nil {
		return err
	}
	branch, err := seat.Checkout.Repo().CurrentBranch(ctx)
	if err != nil || branch == m.Branch {
		return err
	}
	return fail.WrongBranch.Errorf("%s is not on %s's branch, %s", seat.Checkout.Root, m.Name, m.Branch).Hintf("run `git switch %s` there", m.Branch)
}

// RequireNoOperation refuses a checkout in the middle of a merge, a rebase or the like.
func RequireNoOperation(ctx context.Context, c git.Checkout) error {
	operation, err := c.Operation(ctx)
	if err != nil || operation == "" {
		return err
	}
	return fail.UnsavedWork.Errorf("a git %s is unfinished in %s", operation, c.Root).Hintf("conclude or abort it (`git status` says how), then run this again")
}

// MergeOptions says how author's merges settle shared files, and names each
// handover in the message that merges it.
func MergeOptions(s Session, v *state.View, author state.MemberName, into git.Branch) (worktree.TakeOptions, error) {
	opts, err := UndoOptions(s, v, author, into)
	if err != nil {
		return opts, err
	}
	unlanded, err := state.Handovers.Open(v)
	opts.Messages = map[git.Hash]string{}
	for _, h := range unlanded {
		opts.Messages[h.Commit] = "Merge " + state.DescribeWork([]*state.Handover{h}) + " into " + cmp.Or(string(into), "HEAD")
	}
	return opts, err
}

// UndoOptions is MergeOptions for taking commits back, which names no handover and so reads none.
func UndoOptions(s Session, v *state.View, author state.MemberName, into git.Branch) (worktree.TakeOptions, error) {
	local, err := s.Local()
	if err != nil {
		return worktree.TakeOptions{}, err
	}
	return worktree.TakeOptions{
		Author:     string(author),
		Into:       into,
		Shared:     v.Fold(ownership.Of(v.Charter.Policy.Shared)).Match,
		Regenerate: local.Merge.Regenerate,
	}, nil
}

// Needed lists the commits that m's branch must contain, given those that it has or is to have.
func Needed(ctx context.Context, s Session, v *state.View, m *state.Member, have ...git.Hash) ([]git.Hash, error) {
	// The base is read last: a handover closes only after the base has it.
	mark, err := v.Landed()
	if err != nil {
		return nil, err
	}
	work, err := v.NeededWork(m)
	if err != nil {
		return nil, err
	}
	base, err := BaseTip(ctx, s, v)
	if err != nil {
		return nil, err
	}
	noteBase(s, base)
	landed, err := LandedFor(ctx, s, mark, base, append(state.CommitsOf(work), have...)...)
	return append(state.NonEmpty(landed, base), state.CommitsOf(work)...), err
}

// ExplainConflict gives a failed merge into the caller's branch its next command.
func ExplainConflict(err error, again string) error {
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
	if _, ok := errors.AsType[settleable](err); ok {
		return refusal.Hintf("run `teamctl pull`, which starts that merge in your worktree")
	}
	return refusal.Hintf("your worktree is as it was; run `git merge %s --ff --no-edit`, settle any conflict and commit, then run `%s`", conflict.Commit.Short(), again)
}

// TakeInFor updates the branch of a member who has just been given files by
// someone else. The files are its own by now, so a failure is only a note.
func TakeInFor(ctx context.Context, s Session, name state.MemberName) error {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	if _, err := TakeIn(ctx, s, v, v.Charter.Members[name]); err != nil {
		s.Notef("%s must run `teamctl pull` before changing its new files: %v", name, err)
	}
	return nil
}
