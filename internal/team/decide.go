package team

import (
	"context"
	"errors"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// Decide runs op as the session's member and commits what it wrote. After a
// lost race op runs again on the new tip, so it must do nothing but read and
// write through t, and must overwrite any result it keeps outside. Commits that
// it pins go to the team's remote, so they must pass Screen.
func (s *Session) Decide(ctx context.Context, op func(t *state.Txn) error) error {
	for {
		var doubtful []git.Hash
		_, err := s.bus.Update(ctx, func(tx *gitbus.Tx) error {
			var v *state.View
			err := s.AsOperation(func(t *state.Txn) error {
				v = t.View
				return op(t)
			})(tx)
			// Screening may take long, and others wait while an operation runs.
			if err == nil && s.NeedsScreening(ctx, v, tx.Pinned()...) {
				doubtful = tx.Pinned()
				return errUnscreened
			}
			return err
		})
		if !errors.Is(err, errUnscreened) {
			return err
		}
		if err := s.Screen(ctx, doubtful...); err != nil {
			return err
		}
	}
}

var errUnscreened = errors.New("commits are yet to be screened")

// AsOperation makes op an operation of the bus, run as the session's member.
func (s *Session) AsOperation(op func(t *state.Txn) error) func(*gitbus.Tx) error {
	return func(tx *gitbus.Tx) error {
		v, err := s.Live(s.ViewOf(tx.Snapshot))
		if err != nil {
			return err
		}
		me, err := s.Actor(v)
		if err != nil {
			return err
		}
		return v.Begin(tx, me, s.Now()).Run(queue.Serving(op))
	}
}

// Rehearse runs an operation for its checks alone, and stores nothing.
func (s *Session) Rehearse(ctx context.Context, op func(*gitbus.Tx) error) error {
	passed := errors.New("rehearsed")
	_, err := s.bus.Update(ctx, func(tx *gitbus.Tx) error { return fail.First(op(tx), passed) })
	if errors.Is(err, passed) {
		return nil
	}
	return err
}

// DecideAsLead is decide for what only the lead may do.
func (s *Session) DecideAsLead(ctx context.Context, what string, op func(t *state.Txn) error) error {
	return s.Decide(ctx, func(t *state.Txn) error {
		if err := t.Charter.RequireLead(t.Me, what); err != nil {
			return err
		}
		return op(t)
	})
}
