package team

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"teamctl/worktree"
)

// strandedAt finds a seat's worktree where a move has cut it off from the
// repository, or returns "".
func (s *Session) strandedAt(seat *Seat) string {
	if seat == nil || s.seat == nil || seat.Checkout.GitDir == seat.Checkout.CommonDir {
		return ""
	}
	places := []string{seat.Checkout.Root}
	if !seat.Present() {
		if beside, err := filepath.Rel(s.seat.Root, seat.Checkout.Root); err == nil {
			places = append(places, filepath.Join(s.here.Root, beside))
		}
		if usual, err := s.defaultPath(seat.Member); err == nil {
			places = append(places, usual)
		}
	}
	if at := slices.IndexFunc(places, seat.Checkout.StrandedAt); at >= 0 {
		return places[at]
	}
	return ""
}

// placeFile holds a copy of a member's seat, which outlasts `git worktree prune`.
func (s *Session) placeFile(name MemberName) string {
	return filepath.Join(stateDir(s.here, s.team), "places", string(name))
}

func (s *Session) rememberPlace(seat *Seat) error {
	if seat.Checkout.GitDir == seat.Checkout.CommonDir {
		return nil
	}
	data, err := os.ReadFile(seat.path())
	if err != nil {
		return err
	}
	return WriteFile(s.placeFile(seat.Member), data)
}

// prunedSeat finds the worktree of a member without a seat, if it is still
// there and only git has forgotten it.
func (s *Session) prunedSeat(name MemberName) *Seat {
	last := &Seat{Team: s.team}
	if _, err := toml.DecodeFile(s.placeFile(name), last); err == nil && last.TeamID == s.id && s.here.Forgot(last.Root) {
		return last
	}
	if usual, err := s.defaultPath(name); err == nil && s.here.Forgot(usual) {
		return &Seat{Team: s.team, TeamID: s.id, Member: name, Root: usual, Created: true}
	}
	return nil
}

// ReconnectWorktree joins the worktree at root to the repository again, after a
// move. It changes none of its files.
func (s *Session) ReconnectWorktree(ctx context.Context, root string) error {
	unlock, err := lockSeats(ctx, s.here)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.here.Repo().RepairWorktree(ctx, root); err != nil {
		return err
	}
	return s.seat.write() // the next move is measured from here
}

// RestoreWorktree makes a teammate's missing worktree again, on its branch. What
// the old one's index and HEAD held is saved first. A folder that git has only
// forgotten is registered again, with its files. It changes nothing on the bus.
func (s *Session) RestoreWorktree(ctx context.Context, name MemberName) error {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return err
	}
	m, err := v.charter.findActive(string(name))
	if err != nil {
		return err
	}
	if err := v.charter.requireCommand(me, "restore a worktree"); err != nil {
		return err
	}
	site, err := s.openSite(ctx)
	if err != nil {
		return err
	}
	defer site.close()
	old, err := s.SeatOf(name)
	if err != nil || old != nil && old.Present() {
		return err
	}
	if pruned := s.prunedSeat(name); old == nil && pruned != nil {
		if pruned.Checkout, err = worktree.Reregister(ctx, s.here, pruned.Root, m.Branch); err != nil {
			return err
		}
		pruned.Clone = site.clone
		err = site.seat(ctx, pruned)
		site.undo = nil // without its guard it is still the member's, and doctor says so
		return err
	}
	r := &recruit{member: *m, created: true}
	if r.path, err = s.defaultPath(name); err != nil {
		return err
	}
	if old != nil {
		r.path, r.created = old.Checkout.Root, old.Created
		if err := s.forget(ctx, old); err != nil {
			return err
		}
	}
	return site.keepUnless(site.house(ctx, r))
}

// forget makes git forget a worktree whose folder is gone.
func (s *Session) forget(ctx context.Context, seat *Seat) error {
	unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
	if err != nil {
		return err
	}
	if !unsaved.Empty() {
		saved, err := worktree.Rescue(ctx, seat.Checkout, s.team.saved(seat.Member))
		if err != nil {
			return err
		}
		s.notef("what %s had staged is saved at %s", seat.Member, saved.Index)
	}
	if err := worktree.UninstallHooks(ctx, seat.Checkout); err != nil {
		return err
	}
	_, err = worktree.MoveAside(ctx, seat.Checkout)
	return err
}
