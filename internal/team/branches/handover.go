package branches

import (
	"context"
	"math"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// FilesChanged lists the files of a member's handovers and of its work since.
func FilesChanged(v *state.View, held *state.Holding, w *Work) ([]string, error) {
	const mostHandovers = 200
	all := []*state.Handover{{Files: w.Files}}
	for id := held.Latest; id > 0 && len(all) <= mostHandovers; {
		h, err := state.Handovers.Get(v, id)
		if err != nil && !v.Tolerate(err) {
			return nil, err
		}
		if h == nil {
			break
		}
		all, id = append(all, h), h.Previous
	}
	return state.FilesOf(all), nil
}

// Trusted lists the commits whose ancestors need no audit on m's branch.
func Trusted(ctx context.Context, s Session, v *state.View, m *state.Member) ([]git.Hash, error) {
	held, err := v.Holding(m.Name)
	if err != nil {
		return nil, err
	}
	commits, err := trustedBefore(ctx, s, v, math.MaxInt)
	return state.NonEmpty(append(commits, m.Start, held.Handed)...), err
}

// trustedBefore lists the base, the stack, landed and parked work, and the handovers older than id.
func trustedBefore(ctx context.Context, s Session, v *state.View, id state.HandoverID) ([]git.Hash, error) {
	mark, err := v.Landed()
	if err != nil {
		return nil, err
	}
	unlanded, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	parked, err := state.Parkings.Open(v)
	if err != nil {
		return nil, err
	}
	stacked, err := stackedCommits(ctx, s, v, mark)
	if err != nil {
		return nil, err
	}
	commits, err := s.Here().Repo().BranchAndUpstream(ctx, v.Charter.Base)
	if s.Seat() != nil {
		// The guard comes this way when a member takes the base in with git.
		for _, base := range commits {
			noteBase(s, base)
		}
	}
	commits = append(append(commits, mark.Tip), state.CommitsOf(slices.DeleteFunc(unlanded,
		func(h *state.Handover) bool { return h.ID >= id }))...)
	for _, p := range parked {
		commits = append(commits, p.All()...)
	}
	return state.NonEmpty(append(commits, stacked...)...), err
}

// ChangesOf finds a handover's own commits afresh, as this clone sees the base.
func ChangesOf(ctx context.Context, s Session, v *state.View, h *state.Handover) ([]worktree.Change, error) {
	trusted, err := trustedBefore(ctx, s, v, h.ID)
	if err != nil {
		return nil, err
	}
	for _, m := range v.Charter.Members {
		trusted = append(trusted, m.Start)
	}
	return worktree.OwnChanges(ctx, s.Here().Repo(), h.Commit, state.NonEmpty(trusted...))
}

// HandedChanges lists a handover's own commits as they were when it was made.
func HandedChanges(ctx context.Context, s Session, v *state.View, h *state.Handover) ([]worktree.Change, error) {
	switch {
	case h.From != nil:
		return worktree.OwnChanges(ctx, s.Here().Repo(), h.Commit, h.From)
	case h.LandedIn == "":
		return ChangesOf(ctx, s, v, h)
	}
	// The base has them, so only the earlier handovers tell where they begin.
	all, err := state.Handovers.All(v)
	if err != nil {
		return nil, err
	}
	known := state.CommitsOf(slices.DeleteFunc(all, func(other *state.Handover) bool { return other.ID >= h.ID }))
	for _, m := range v.Charter.Members {
		known = append(known, m.Start)
	}
	return worktree.OwnChanges(ctx, s.Here().Repo(), h.Commit, state.NonEmpty(known...))
}

// HandOver audits m's work and records it as handed over, if there is any.
func HandOver(t *state.Txn, m *state.Member, w *Work, cause state.Event) error {
	task, err := t.CurrentTask(m.Name)
	if err != nil || len(w.Changes) == 0 {
		return err
	}
	held := t.Held[m.Name]
	switch {
	case held.Handed == w.Tip:
		return nil
	case held.Handed != w.since && m.Name != t.Me.Name:
		return fail.TaskTaken.Errorf("%s has just handed over other commits", m.Name).Hintf("run the command again")
	case len(w.Files)+len(w.Settled) == 0 && (task == nil || !task.Mends):
		// Merges that change nothing are no work, unless settling a conflict was the task.
		t.EditHolding(m.Name, func(held *state.Holding) { held.Handed = w.Tip })
		return nil
	}
	if err := Audit(t.View, m, w); err != nil {
		return err
	}
	grants, err := t.GrantsOf(m)
	if err != nil {
		return err
	}
	mine, err := t.Region(m)
	if err != nil {
		return err
	}
	id, files := state.Handovers.Next(t), slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Files, w.Settled))))
	state.Handovers.Put(t, &state.Handover{
		ID: id, Member: m.Name, Previous: held.Latest, Task: held.Task, Cause: cause, Commit: w.Tip, From: worktree.Below(w.Changes), At: t.Now,
		Files: state.OrEmpty(files), Free: slices.DeleteFunc(slices.Clone(files), mine.Match), Grants: grants,
	})
	t.EditHolding(m.Name, func(held *state.Holding) { held.Handed, held.Latest, held.Left = w.Tip, id, nil })
	t.Tx.Pin(w.Tip)
	return nil
}

// Audit refuses commits that may not be handed over or pushed.
func Audit(v *state.View, m *state.Member, w *Work) error {
	return fail.First(AuditFiles(v, m, w), w.RequirePublishable(m))
}

// AuditFiles refuses commits that change files which m may not change, or that undo others' work by accident.
func AuditFiles(v *state.View, m *state.Member, w *Work) error {
	if err := w.refuseUndoing(m); err != nil {
		return err
	}
	verdicts, err := v.JudgeChanges(m, w.Files, true)
	if err != nil {
		return err
	}
	if err := v.Excuse(m, verdicts); err != nil {
		return err
	}
	if err = v.Refusal(m, verdicts); err == nil {
		return nil
	}
	refusal := fail.Explain(err)
	refusal.Message = "commits on " + string(m.Branch) + " break the rules: " + refusal.Message
	return refusal.Hintf("take those changes out of the commits, starting from `git reset --soft %s^`; or %s",
		w.Changes[0].Commit.Short(), refusal.Hint)
}
