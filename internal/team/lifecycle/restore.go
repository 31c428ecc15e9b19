package lifecycle

import (
	"context"
	"os"

	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

func rememberPlace(s *team.Session, seat *clone.Seat) error {
	if seat.Checkout.GitDir == seat.Checkout.CommonDir {
		return nil
	}
	data, err := os.ReadFile(seat.Path())
	if err != nil {
		return err
	}
	return clone.WriteFile(checkout.PlaceFile(s, seat.Member), data)
}

// ReconnectWorktree joins the worktree at root to the repository again, after a
// move. It changes none of its files.
func ReconnectWorktree(ctx context.Context, s *team.Session, root string) error {
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Here().Repo().RepairWorktree(ctx, root); err != nil {
		return err
	}
	return s.Seat().Write() // the next move is measured from here
}

// RestoreWorktree makes a teammate's missing worktree again, on its branch. What
// the old one's index and HEAD held is saved first. A folder that git has only
// forgotten is registered again, with its files. It changes nothing on the bus.
func RestoreWorktree(ctx context.Context, s *team.Session, name state.MemberName) error {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	m, err := v.Charter.FindActive(string(name))
	if err != nil {
		return err
	}
	if err := v.Charter.RequireCommand(me, "restore a worktree"); err != nil {
		return err
	}
	site, err := openSite(ctx, s)
	if err != nil {
		return err
	}
	defer site.close()
	old, err := s.SeatOf(name)
	if err != nil || old != nil && old.Present() {
		return err
	}
	if pruned := checkout.PrunedSeat(s, name); old == nil && pruned != nil {
		if pruned.Checkout, err = worktree.Reregister(ctx, s.Here(), pruned.Root, m.Branch); err != nil {
			return err
		}
		pruned.Clone = site.clone
		err = site.seat(ctx, pruned)
		site.undo = nil // without its guard it is still the member's, and doctor says so
		return err
	}
	r := &recruit{member: *m, created: true}
	if r.path, err = checkout.DefaultPath(s, name); err != nil {
		return err
	}
	if old != nil {
		r.path, r.created = old.Checkout.Root, old.Created
		if err := forget(ctx, s, old); err != nil {
			return err
		}
	}
	return site.keepUnless(site.house(ctx, r))
}

// forget makes git forget a worktree whose folder is gone.
func forget(ctx context.Context, s *team.Session, seat *clone.Seat) error {
	unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
	if err != nil {
		return err
	}
	if !unsaved.Empty() {
		saved, err := worktree.Rescue(ctx, seat.Checkout, s.Team().Saved(seat.Member))
		if err != nil {
			return err
		}
		s.Notef("what %s had staged is saved at %s", seat.Member, saved.Index)
	}
	if err := worktree.UninstallHooks(ctx, seat.Checkout); err != nil {
		return err
	}
	_, err = worktree.MoveAside(ctx, seat.Checkout)
	return err
}
