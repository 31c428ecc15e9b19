package branches

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Intake is a request to bring a member's branch up to date.
type Intake struct {
	Member state.MemberName
	Also   []git.Hash // commits that it wants besides those that it needs

	Pull    bool // the member has asked: its upstream comes too, and the founder's checkout may change
	Settles bool // a conflict is left in the worktree for the member to settle
	Carries bool // uncommitted edits that are in the way are merged over what comes in

	Claimed *state.Task // the task that it is starting on, whose parked commits it keeps
	Fresh   bool        // it has only just claimed that, so commits that were parked earlier come back
}

// TakeIn is the one way for commits to come into a member's checkout. It moves the
// checkout to the branch that the team has for the member, parks the commits of a
// task that it has lost, and merges what it must build on: the base, the handovers
// of its task and of the task's dependencies, and unlanded handovers of the files
// that it holds. That gives each held file one line of history.
func TakeIn(ctx context.Context, s Session, request Intake) (*Pulled, error) {
	in := &intake{Intake: request, s: s, pulled: &Pulled{Merged: []git.Hash{}, Files: []string{}}}
	if err := in.read(ctx); err != nil {
		return nil, err
	}
	seat, err := s.SeatOf(in.Member)
	if in.m.Branch == "" && in.Pull {
		seat = s.Seat()
	} else if in.m.Branch == "" || seat == nil || err != nil {
		return in.pulled, err
	}
	unlock, err := lockCheckout(ctx, s, seat, checkoutPatience)
	defer unlock()
	if err != nil {
		return nil, err
	}
	if err := in.read(ctx); err != nil {
		return nil, err
	}
	in.seat, in.c = seat, seat.Checkout
	if in.m.Branch == "" {
		return in.pulled, in.intoUsersBranch(ctx)
	}
	return in.pulled, in.intoOwnBranch(ctx)
}

// intake is one Intake under way, with the checkout locked.
type intake struct {
	Intake
	s      Session
	v      *state.View
	m      *state.Member
	seat   *clone.Seat
	c      git.Checkout
	pulled *Pulled
}

func (in *intake) read(ctx context.Context) (err error) {
	if in.v, err = in.s.ReadLocal(ctx); err == nil {
		in.m, err = in.v.Charter.Find(string(in.Member))
	}
	return err
}

func (in *intake) head(ctx context.Context) (git.Hash, error) {
	return in.c.Repo().Resolve(ctx, "HEAD")
}

func (in *intake) gain(commits ...git.Hash) { in.pulled.Merged = append(in.pulled.Merged, commits...) }

// intoUsersBranch merges into whichever branch the founder has checked out.
func (in *intake) intoUsersBranch(ctx context.Context) (err error) {
	if in.pulled.Branch, err = in.c.Repo().CurrentBranch(ctx); err != nil {
		return err
	}
	work, err := in.v.NeededWork(in.m)
	if err != nil {
		return err
	}
	return in.asPull(ctx, func() error { return in.merge(ctx, append(in.Also, state.CommitsOf(work)...)) })
}

func (in *intake) intoOwnBranch(ctx context.Context) error {
	in.pulled.Branch = in.m.Branch
	started, err := follow(ctx, in.s, in.v, in.m)
	if err != nil {
		return err
	}
	in.gain(started...)
	if in.v.Charter.Reviews(in.m) {
		return nil
	}
	if in.Settles {
		if resumed, err := in.resumeSettlement(ctx); resumed || err != nil {
			return err
		}
	}
	if err := RequireOwnBranch(ctx, in.seat, in.m); err != nil {
		return err
	}
	if err := in.park(ctx); err != nil {
		return err
	}
	if in.Pull && in.Carries {
		if restored, err := in.restoreUndone(ctx); restored || err != nil {
			return err
		}
	}
	defer widen(ctx, in.s, in.v, in.m, in.c)
	err = in.asPull(ctx, func() error {
		switch {
		case in.Settles:
			return in.mergeOrStartSettlement(ctx)
		case in.Carries:
			return in.mergeUnderEdits(ctx)
		}
		return in.mergeNeeded(ctx)
	})
	if err == nil && in.Fresh {
		err = in.unparkTask(ctx)
	}
	return err
}

// park takes off the branch the commits of a task that the member has lost, unless it has claimed that again.
func (in *intake) park(ctx context.Context) error {
	if err := in.read(ctx); err != nil { // leaving a branch may have parked them
		return err
	}
	if err := in.keepLeftover(ctx); err != nil {
		return err
	}
	if err := parkLeftover(ctx, in.s, in.v, in.m, nil); err != nil {
		return err
	}
	return in.read(ctx)
}

// asPull runs merge, and for a pull adds the branch's upstream and lists the files that change.
func (in *intake) asPull(ctx context.Context, merge func() error) error {
	if !in.Pull {
		return merge()
	}
	before, err := in.head(ctx)
	if before == "" {
		return fail.First(err, fail.WrongBranch.Errorf("the branch %s does not exist", in.pulled.Branch).Hintf("run `teamctl doctor`"))
	}
	upstream, err := permittedUpstream(ctx, in.s, in.v, in.m, in.pulled.Branch, before)
	if err != nil {
		return err
	}
	in.Also = append(upstream, in.Also...)
	if err := merge(); err != nil || len(in.pulled.Merged) == 0 {
		return err
	}
	files, err := in.c.Repo().ChangedPaths(ctx, before, "HEAD")
	in.pulled.Files = state.OrEmpty(files)
	return err
}

// mergeNeeded merges all that the branch needs and wants, or nothing.
func (in *intake) mergeNeeded(ctx context.Context) error {
	head, err := in.head(ctx)
	if err != nil {
		return err
	}
	var base git.Hash
	if in.v, base, err = followBase(ctx, in.s, in.v, in.m, append(state.NonEmpty(head), in.Also...)); err != nil {
		return err
	}
	err = in.mergeOn(ctx, base)
	if isCommitConflict(err) {
		// A squash that nobody has recorded yet looks like a conflict.
		if after := afterSquash(ctx, in.s, in.v); after != nil {
			in.v = after
			if base, err = BaseTip(ctx, in.s, in.v); err == nil {
				err = in.mergeOn(ctx, base)
			}
		}
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && in.v.Charter.Shares() {
		return settleable{conflict}
	}
	return err
}

func (in *intake) mergeOn(ctx context.Context, base git.Hash) error {
	head, err := in.head(ctx)
	if err != nil {
		return err
	}
	if start := restart(ctx, in.s, in.v, in.m, in.c, head); start != head {
		head = start
		in.gain(start)
	}
	// What the branch has started afresh from must not come back from where it was pushed.
	also := slices.DeleteFunc(slices.Clone(in.Also), func(commit git.Hash) bool { return Superseded(ctx, in.s, commit) })
	commits, err := neededOn(ctx, in.s, in.v, in.m, base, append(state.NonEmpty(head), also...))
	if err != nil {
		return err
	}
	return in.merge(ctx, append(commits, also...))
}

// merge brings in commits, and with them whatever takes back the parked work that the branch would then have.
func (in *intake) merge(ctx context.Context, commits []git.Hash) error {
	undos, err := UndosFor(ctx, in.s, in.v, commits, in.pulled.Branch)
	if err != nil {
		return err
	}
	opts, err := in.mergeOptions()
	if err != nil {
		return err
	}
	merged, err := worktree.TakeIn(ctx, in.c, append(undos, commits...), opts)
	if len(merged) > 0 {
		in.gain(merged...)
		Resetup(ctx, in.s, in.c)
	}
	return err
}

func (in *intake) mergeOptions() (worktree.TakeOptions, error) {
	return MergeOptions(in.s, in.v, in.m.Name, in.pulled.Branch)
}

// isCommitConflict reports whether commits conflict with each other, and not with files in a worktree.
func isCommitConflict(err error) bool {
	conflict, ok := errors.AsType[*worktree.ConflictError](err)
	return ok && !conflict.Uncommitted
}

// ExplainConflict gives a failed merge into the caller's branch its next command.
func ExplainConflict(err error, again string) error {
	conflict, ok := errors.AsType[*worktree.ConflictError](err)
	switch {
	case !ok:
		return err
	case conflict.Uncommitted:
		return fail.UnsavedWork.Errorf("%v", conflict).
			Hintf("commit them, or set them aside with `git stash push --all -- %s`, then run `%s`", git.Pathspecs(conflict.Paths), again)
	}
	refusal := fail.MergeConflict.Errorf("%v", conflict)
	if conflict.Output != "" {
		refusal.Message += "\n" + conflict.Output
	}
	if _, ok := errors.AsType[settleable](err); ok {
		return refusal.Hintf("run `teamctl pull`, which starts that merge in your worktree")
	}
	return refusal.Hintf("your worktree is as it was; run `git merge %s --ff --no-edit`, settle any conflict and commit, then run `%s`",
		conflict.Commit.Short(), again)
}

// TakeInFor updates the branch of a member who has just been given files by
// someone else. The files are its own by now, so a failure is only a note.
func TakeInFor(ctx context.Context, s Session, name state.MemberName) {
	if _, err := TakeIn(ctx, s, Intake{Member: name}); err != nil {
		s.Notef("%s must run `teamctl pull` before changing its new files: %v", name, err)
	}
}
