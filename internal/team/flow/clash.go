package flow

import (
	"context"
	"errors"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
)

// decideUnlessClashing runs the operation that finishes the caller's work, once
// that has passed done.check. Where the team shares files, it must also merge with
// the base and with all that was handed over before the operation commits, so a
// lost race means a new trial.
func decideUnlessClashing(ctx context.Context, s Session, v *state.View, me *state.Member, w *branches.Work, op func(*state.Txn) error) error {
	if err := w.RequireSettled(ctx, v); err != nil {
		return err
	}
	if err := passDoneCheck(ctx, s, v, me, w); err != nil {
		return err
	}
	branches.FetchBase(ctx, s, v)
	for {
		trial, err := branches.TryWork(ctx, s, v, me, w)
		if err != nil {
			return err
		}
		err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
			verdict := trial.Verdict(t.View) // before op hands the work over
			return fail.First(op(t), verdict)
		})
		if !errors.Is(err, branches.ErrNewRival) {
			return err
		}
		if v, err = s.ReadLocal(ctx); err != nil {
			return err
		}
	}
}
