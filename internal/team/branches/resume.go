package branches

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// unparkTask gives a member back its commits for a task that was once taken from
// it from another clone, unless they conflict with what was done meanwhile.
func (in *intake) unparkTask(ctx context.Context) error {
	task := in.Claimed
	if len(task.Notes) == 0 {
		return nil
	}
	parked, err := in.c.Repo().Refs(ctx, git.Ref(fmt.Sprintf("%s/task-%d-*", in.s.Team().Saved(in.m.Name), task.ID)))
	for _, ref := range slices.Sorted(maps.Keys(parked)) {
		if !parkedFor(task, in.v.Held[in.m.Name], ref) { // an earlier team's task may have had the same number
			continue
		}
		had := len(in.pulled.Merged)
		if err := in.unpark(ctx, parked[ref]); err != nil {
			in.s.Notef("your earlier commits for task %d stay parked under %s: %v", task.ID, ref, err)
			continue
		}
		if len(in.pulled.Merged) > had {
			in.s.Notef("your earlier commits for task %d are back on your branch", task.ID)
		}
		if len(task.Flags) > 0 {
			// Flagged commits are to be rewritten, and a later claim must not bring the old ones back.
			_ = in.c.Repo().DeleteRef(ctx, ref, parked[ref])
		}
	}
	return err
}

// parkedFor reports whether the team's records name a ref as keeping commits of a task.
func parkedFor(task *state.Task, held *state.Holding, ref git.Ref) bool {
	if held != nil && held.Left != nil && held.Left.Ref == ref {
		return true
	}
	return slices.ContainsFunc(task.Notes, func(note state.TaskNote) bool { return note.Parked == ref })
}

// keepLeftover leaves the claimed task's commits on the branch, if they are still
// there and go together with what it must take in.
func (in *intake) keepLeftover(ctx context.Context) error {
	held, err := in.v.Holding(in.m.Name)
	if err != nil || in.Claimed == nil || held.Left == nil {
		return err
	}
	left := held.Left
	if left.Task != in.Claimed.ID || left.Clone != in.s.Seat().Clone || LeftoverSettled(in.s, in.m, left) {
		return nil
	}
	tip, err := in.head(ctx)
	if err != nil || tip == "" {
		return err
	}
	needed, err := Needed(ctx, in.s, in.v, in.m, tip)
	if err != nil {
		return err
	}
	opts, err := in.mergeOptions()
	if err != nil {
		return err
	}
	switch _, err := worktree.Combine(ctx, in.c, tip, needed, opts); {
	case isCommitConflict(err):
		return nil
	case err != nil:
		return err
	}
	return SettleLeftover(in.s, in.m, left)
}

// unpark merges parked commits into the branch. Those that had been pushed were
// taken back by a commit, which is itself taken back.
func (in *intake) unpark(ctx context.Context, tip git.Hash) error {
	parked, err := state.Parkings.Open(in.v)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(parked, func(p *state.Parking) bool { return p.Undo != "" && slices.Contains(p.Commits, tip) }); at >= 0 {
		opts, err := in.mergeOptions()
		if err != nil {
			return err
		}
		undo := worktree.Change{Commit: parked[at].Undo, Parents: []git.Hash{tip}}
		message := fmt.Sprintf("revert: restore the commits of task %d", parked[at].Task)
		if tip, err = worktree.Revert(ctx, in.c, undo.Commit, []worktree.Change{undo}, message, opts); err != nil {
			return err
		}
	}
	return in.merge(ctx, []git.Hash{tip})
}
