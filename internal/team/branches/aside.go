package branches

import (
	"context"

	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// SetMergeAside backs out of a settlement that m will not finish, after saving a
// copy. Left in the worktree, it would keep m from every later task.
func SetMergeAside(ctx context.Context, s Session, v *state.View, m *state.Member) error {
	if !v.Charter.Shares() || m.Branch == "" {
		return nil
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil || !seat.Present() {
		return err
	}
	unlock, err := lockCheckout(ctx, s, seat, checkoutPatience)
	defer unlock()
	if err != nil {
		return err
	}
	if conflicts, err := Settling(ctx, seat.Checkout); len(conflicts) == 0 || err != nil {
		return err
	}
	saved, err := worktree.Rescue(ctx, seat.Checkout, s.Team().Saved(m.Name))
	if err != nil {
		return err
	}
	s.Notef("%s's unfinished merge is saved at %s, and taken out of its worktree", m.Name, saved.Files)
	return seat.Checkout.Repo().DiscardMerge(context.WithoutCancel(ctx))
}
