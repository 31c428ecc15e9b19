package team

import (
	"context"
	"errors"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/worktree"
)

// Hooked is a checkout whose hooks were installed or removed.
type Hooked struct {
	Member   MemberName `json:"member"`
	Worktree string     `json:"worktree"`
}

// installGuard puts the guard in a seat's checkout, and proves that it fires.
func (s *Session) installGuard(ctx context.Context, seat *Seat) error {
	if err := worktree.InstallHooks(ctx, seat.Checkout, worktree.HookOptions{Binary: s.opts.Binary, Full: !seat.Home}); err != nil {
		return err
	}
	return worktree.ProveHooks(ctx, seat.Checkout)
}

// upgradeGuard brings the hooks of the caller's checkout up to this release.
func (s *Session) upgradeGuard(ctx context.Context) {
	if err := worktree.UpgradeHooks(ctx, s.here, s.opts.Binary); err != nil {
		s.notef("the guard was not brought up to date: %v; run `teamctl hooks install`", err)
	}
}

// mendGuard puts back a guard that another program displaced from the caller's
// checkout. One that was uninstalled stays so.
func (s *Session) mendGuard(ctx context.Context) {
	s.upgradeGuard(ctx)
	displaced := worktree.CheckHooks(ctx, s.here)
	if !errors.Is(displaced, worktree.ErrHooksDisplaced) {
		return
	}
	if err := s.installGuard(ctx, s.seat); err != nil {
		s.notef("%v; run `teamctl hooks install`", err)
		return
	}
	s.notef("%v; it is back in place, and the other hooks run after it", displaced)
}

// InstallHooks installs or repairs the guard: for the lead in every checkout of
// the team in this clone, for a teammate in its own.
func (s *Session) InstallHooks(ctx context.Context) ([]Hooked, error) {
	return s.changeHooks(ctx, func(*Charter, *Member) error { return nil }, func(ctx context.Context, seat *Seat) error { return s.installGuard(ctx, seat) })
}

// UninstallHooks removes the guard from the checkouts that InstallHooks covers.
// Only the lead may, or a person whose own clone has joined the team.
func (s *Session) UninstallHooks(ctx context.Context) ([]Hooked, error) {
	const what = "remove the guard"
	allowed := func(c *Charter, me *Member) error {
		if !c.commands(me) && (s.seat.Home || s.here.GitDir != s.here.CommonDir) {
			return c.requireLead(me, what)
		}
		return s.requirePerson(c, what, true)
	}
	return s.changeHooks(ctx, allowed, func(ctx context.Context, seat *Seat) error { return worktree.UninstallHooks(ctx, seat.Checkout) })
}

func (s *Session) changeHooks(ctx context.Context, allowed func(*Charter, *Member) error, change func(context.Context, *Seat) error) ([]Hooked, error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.self(v)
	if err == nil {
		err = allowed(v.charter, me)
	}
	if err != nil {
		return nil, err
	}
	unlock, err := lockSeats(ctx, s.here)
	if err != nil {
		return nil, err
	}
	defer unlock()
	seats, err := s.Seats()
	changed := []Hooked{}
	for _, m := range v.charter.Roster() {
		seat := seats[m.Name]
		if !seat.Usable() || !v.charter.commands(me) && seat.Member != s.seat.Member {
			continue
		}
		// One broken worktree must not leave the others as they were.
		if failure := change(ctx, seat); failure != nil {
			err = fail.First(err, fmt.Errorf("%s's checkout: %w", m.Name, failure))
			continue
		}
		changed = append(changed, Hooked{Member: m.Name, Worktree: seat.Checkout.Root})
	}
	return changed, err
}
