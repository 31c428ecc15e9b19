package branches

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

// MendedWork is WorkOf for work that is about to be handed over. It first puts
// right the slips whose cure is certain: commits made on a detached HEAD ahead of
// the member's branch, and a squash that takes back others' work.
func MendedWork(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	w, err := WorkOf(ctx, s, v, m)
	for _, mend := range []func(context.Context, Session, *state.Member, *Work) (bool, error){returnToBranch, redoSquash} {
		if err != nil || w.Seat == nil || w.Tip == "" || w.Unsaved.Operation != "" {
			break
		}
		var mended bool
		if mended, err = mend(ctx, s, m, w); mended {
			w, err = WorkOf(ctx, s, v, m)
		}
	}
	return w, err
}

// FinishedWork is MendedWork that refuses the slips which are left.
func FinishedWork(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	w, err := MendedWork(ctx, s, v, m)
	if err != nil {
		return nil, err
	}
	return w, fail.First(w.RequireOnBranch(ctx, m), w.refuseUndoing(m))
}

func returnToBranch(ctx context.Context, s Session, m *state.Member, w *Work) (mended bool, err error) {
	repo := w.Seat.Checkout.Repo()
	if branch, err := repo.CurrentBranch(ctx); branch != "" || err != nil {
		return false, err
	}
	unlock, err := lockCheckout(ctx, s, w.Seat, checkoutPatience)
	defer unlock()
	if err != nil {
		return false, err
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	if ahead, err := repo.IsAncestor(ctx, w.Tip, head); !ahead {
		return false, err
	}
	if err := repo.Attach(ctx, m.Branch, w.Tip, head); err != nil {
		return false, err
	}
	s.Notef("HEAD was detached; the worktree is back on %s, which has its commits", m.Branch)
	return true, nil
}

func redoSquash(ctx context.Context, s Session, m *state.Member, w *Work) (mended bool, err error) {
	if w.undoing == nil || !w.undoing.IsSquash {
		return false, nil
	}
	unlock, err := lockCheckout(ctx, s, w.Seat, checkoutPatience)
	defer unlock()
	if err = fail.First(err, RequireOwnBranch(ctx, w.Seat, m)); err != nil {
		return false, err
	}
	tip, err := w.undoing.Redo(ctx, w.Seat.Checkout.Repo(), w.Changes)
	if err == nil {
		err = worktree.Reset(ctx, w.Seat.Checkout, w.Tip, tip)
	}
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return false, nil // the audit says what to do
	} else if err != nil {
		return false, err
	}
	Resetup(ctx, s, w.Seat.Checkout)
	s.Notef("squashing onto %s took back others' changes to %s, which your files lacked; your commits were made again with those left in",
		w.undoing.Arrived.Short(), words.Some(w.undoing.Paths))
	return true, nil
}

// findUndoing fills in what the work takes back by accident, if it was done in this clone.
func findUndoing(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) error {
	seat, err := s.SeatOf(m.Name)
	if err != nil || !seat.Usable() {
		return err
	}
	rebuilt := v.Fold(ownership.Of(v.Charter.Policy.Shared)).Match
	w.undoing, err = worktree.FindUndoing(ctx, seat.Checkout, w.Changes, w.since, rebuilt)
	return err
}

// refuseUndoing refuses work that takes back changes which its author never had.
func (w *Work) refuseUndoing(m *state.Member) error {
	if w.undoing == nil {
		return nil
	}
	return fail.UndoesWork.Errorf("the commits on %s take back others' changes to %s, which came with %s", m.Branch,
		words.Some(w.undoing.Paths), w.undoing.Arrived.Short()).
		Hintf("run `teamctl pull`, which puts those changes back in your files, and commit them; " +
			"to take one back on purpose, do that afterwards, in a commit whose subject starts with \"revert\"")
}

// restoreUndone puts back in the worktree what the member's commits take back by accident.
func (in *intake) restoreUndone(ctx context.Context) (restored bool, err error) {
	w := &Work{}
	if err := findChanges(ctx, in.s, in.v, in.m, in.m.Branch.Ref(), w); err != nil || w.undoing == nil {
		return false, err
	}
	if err := FindUnsaved(ctx, in.s, in.v, in.m, w); err != nil {
		return false, err
	}
	paths := w.undoing.Paths
	if slices.ContainsFunc(w.Unsaved.Paths(), func(path string) bool { return slices.Contains(paths, path) }) {
		return false, w.RequireSaved(in.m)
	}
	if err := in.c.Repo().Restore(ctx, w.undoing.Restored, paths); err != nil {
		return false, err
	}
	in.pulled.Restored, in.pulled.Conflicts = paths, w.undoing.Conflicts
	in.pulled.Next = "commit these files, then run `teamctl pull` again"
	if len(in.pulled.Conflicts) > 0 {
		in.pulled.Next = HowToSettle + "; " + in.pulled.Next
	}
	return true, noteClashed(in.c, in.pulled.Conflicts)
}
