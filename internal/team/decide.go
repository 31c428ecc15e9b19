package team

import (
	"context"
	"errors"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// Decide runs op as the session's member and commits what it wrote. After a
// lost race op runs again on the new tip, so it must do nothing but read and
// write through t, and must overwrite any result it keeps outside.
func (s *Session) Decide(ctx context.Context, op func(t *state.Txn) error) error {
	_, err := s.bus.Update(ctx, s.AsOperation(op))
	return err
}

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
