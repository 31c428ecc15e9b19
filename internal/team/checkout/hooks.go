package checkout

import (
	"context"
	"errors"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Hooked is a checkout whose hooks were installed or removed.
type Hooked struct {
	Member   state.MemberName `json:"member"`
	Worktree string           `json:"worktree"`
}

// InstallGuard puts the guard in a seat's checkout, and proves that it fires.
func InstallGuard(ctx context.Context, s Session, seat *clone.Seat) error {
	if err := worktree.InstallHooks(ctx, seat.Checkout, worktree.HookOptions{Binary: s.Options().Binary, Full: !seat.Home}); err != nil {
		return err
	}
	return worktree.ProveHooks(ctx, seat.Checkout)
}

// MendGuard puts back a guard that another program displaced from the caller's
// checkout. One that was uninstalled stays so.
func MendGuard(ctx context.Context, s Session) {
	displaced := worktree.CheckHooks(ctx, s.Here())
	if !errors.Is(displaced, worktree.ErrHooksDisplaced) {
		return
	}
	if err := InstallGuard(ctx, s, s.Seat()); err != nil {
		s.Notef("%v; run `teamctl hooks install`", err)
		return
	}
	s.Notef("%v; it is back in place, and the other hooks run after it", displaced)
}

// InstallHooks installs or repairs the guard: for the lead in every checkout of
// the team in this clone, for a teammate in its own.
func InstallHooks(ctx context.Context, s Session) ([]Hooked, error) {
	return changeHooks(ctx, s, func(*state.Charter, *state.Member) error { return nil },
		func(ctx context.Context, seat *clone.Seat) error { return InstallGuard(ctx, s, seat) })
}

// UninstallHooks removes the guard from the checkouts that InstallHooks covers.
// Only the lead may, or a person whose own clone has joined the team.
func UninstallHooks(ctx context.Context, s Session) ([]Hooked, error) {
	const what = "remove the guard"
	allowed := func(c *state.Charter, me *state.Member) error {
		if !c.Commands(me) && (s.Seat().Home || s.Here().GitDir != s.Here().CommonDir) {
			return c.RequireLead(me, what)
		}
		return s.RequirePerson(c, what, true)
	}
	return changeHooks(ctx, s, allowed, func(ctx context.Context,
		seat *clone.Seat) error {
		return worktree.UninstallHooks(ctx, seat.Checkout)
	})
}

func changeHooks(
	ctx context.Context, s Session, allowed func(*state.Charter, *state.Member) error, change func(context.Context, *clone.Seat) error,
) ([]Hooked, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.Self(v)
	if err == nil {
		err = allowed(v.Charter, me)
	}
	if err != nil {
		return nil, err
	}
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return nil, err
	}
	defer unlock()
	seats, err := s.Seats()
	changed := []Hooked{}
	for _, m := range v.Charter.Roster() {
		seat := seats[m.Name]
		if !seat.Usable() || !v.Charter.Commands(me) && seat.Member != s.Seat().Member {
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
