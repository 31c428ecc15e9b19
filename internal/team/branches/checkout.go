package branches

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// lockCheckout is held by whoever moves a checkout's branch or files for its
// member: the member's own commands, and others' that hand it work. After a wait
// the caller must read the team again.
func lockCheckout(ctx context.Context, s Session, seat *clone.Seat, patience time.Duration) (unlock func(), err error) {
	unlock, err = clone.Lock(filepath.Join(s.StateDir(), "checkouts", string(seat.Member))).Take(ctx, patience)
	if errors.Is(err, clone.ErrLocked) {
		err = fail.Busy.Errorf("another teamctl is bringing commits into %s's worktree", seat.Member).Hintf("run the command again")
	}
	return unlock, err
}

// checkoutPatience allows for a merge that has to run merge.regenerate.
const checkoutPatience = 2 * time.Minute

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
	return fail.WrongBranch.Errorf("%s is not on %s's branch, %s", seat.Checkout.Root, m.Name, m.Branch).
		Hintf("run `git switch %s` there", m.Branch)
}

// RequireNoOperation refuses a checkout in the middle of a merge, a rebase or the like.
func RequireNoOperation(ctx context.Context, c git.Checkout) error {
	operation, err := c.Operation(ctx)
	if err != nil || operation == "" {
		return err
	}
	return fail.UnsavedWork.Errorf("a git %s is unfinished in %s", operation, c.Root).
		Hintf("conclude or abort it (`git status` says how), then run this again")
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
