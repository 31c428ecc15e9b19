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
// lost race means a new trial. Those who clash in the same files settle in turn.
func decideUnlessClashing(
	ctx context.Context, s Session, v *state.View, me *state.Member, w *branches.Work, op func(*state.Txn) error,
) error {
	if err := w.RequireSettled(ctx, v); err != nil {
		return err
	}
	if err := passDoneCheck(ctx, s, v, me, w); err != nil {
		return err
	}
	branches.FetchBase(ctx, s, v)
	for {
		line := branches.LineOf(s, v)
		if err := line.Await(ctx, w.Files); err != nil {
			return err
		}
		v = line.View()
		trial, err := branches.TryWork(ctx, s, v, me, w)
		if err != nil {
			return err
		}
		err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
			verdict := trial.Verdict(t.View) // before op hands the work over
			if verdict == nil && branches.LineOf(s, t.View).Holds(w) {
				verdict = branches.ErrNewRival
			}
			return fail.First(op(t), verdict)
		})
		switch {
		case err == nil:
			line.Leave()
			return nil
		case fail.Clash.Is(err):
			return fail.First(line.Join(ctx, w, trial.Paths), err)
		case !errors.Is(err, branches.ErrNewRival):
			return err
		}
		if v, err = s.ReadLocal(ctx); err != nil {
			return err
		}
	}
}
