package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// takeInResuming is TakeIn for the task that the caller has claimed. If that
// task was once taken from it from another clone, it gets its commits back,
// unless they conflict with what was done meanwhile.
func takeInResuming(ctx context.Context, s Session, v *state.View, task *state.Task, fresh bool) ([]git.Hash, error) {
	m := v.Charter.Members[s.Me()]
	if m.Branch == "" || len(task.Notes) == 0 {
		return branches.TakeIn(ctx, s, v, m)
	}
	if err := keepLeftover(ctx, s, v, m, task); err != nil {
		return nil, err
	}
	merged, err := branches.TakeIn(ctx, s, v, m)
	if err != nil || !fresh {
		return merged, err
	}
	parked, err := s.Here().Repo().Refs(ctx, git.Ref(fmt.Sprintf("%s/task-%d-*", s.Team().Saved(m.Name), task.ID)))
	for _, ref := range slices.Sorted(maps.Keys(parked)) {
		if !parkedFor(task, v.Held[m.Name], ref) { // an earlier team's task may have had the same number
			continue
		}
		back, err := unpark(ctx, s, m, parked[ref])
		if err != nil {
			s.Notef("your earlier commits for task %d stay parked under %s: %v", task.ID, ref, err)
		} else if len(back) > 0 {
			s.Notef("your earlier commits for task %d are back on your branch", task.ID)
		}
		merged = append(merged, back...)
	}
	return merged, err
}

// parkedFor reports whether the team's records name a ref as keeping commits of a task.
func parkedFor(task *state.Task, held *state.Holding, ref git.Ref) bool {
	if held != nil && held.Left != nil && held.Left.Ref == ref {
		return true
	}
	return slices.ContainsFunc(task.Notes, func(note state.TaskNote) bool { return note.Parked == ref })
}

// keepLeftover leaves the task's commits on m's branch, if they are still there
// and go together with what it must take in.
func keepLeftover(ctx context.Context, s Session, v *state.View, m *state.Member, task *state.Task) error {
	held, err := v.Holding(m.Name)
	if err != nil || held.Left == nil || held.Left.Task != task.ID || held.Left.Clone != s.Seat().Clone || branches.LeftoverSettled(s, m, held.Left) {
		return err
	}
	tip, err := s.Here().Repo().Resolve(ctx, string(m.Branch.Ref()))
	if err != nil || tip == "" {
		return err
	}
	needed, err := branches.Needed(ctx, s, v, m, tip)
	if err != nil {
		return err
	}
	opts, err := branches.MergeOptions(s, v, m.Name, m.Branch)
	if err != nil {
		return err
	}
	_, err = worktree.Combine(ctx, s.Here(), tip, needed, opts)
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return nil
	}
	if err != nil {
		return err
	}
	return branches.SettleLeftover(s, m, held.Left)
}

// unpark merges parked commits into m's branch. Those that had been pushed were
// taken back by a commit, which is taken back in turn.
func unpark(ctx context.Context, s Session, m *state.Member, tip git.Hash) ([]git.Hash, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil {
		return nil, err
	}
	parked, err := state.Parkings.Open(v)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(parked, func(p *state.Parking) bool { return p.Undo != "" && slices.Contains(p.Commits, tip) }); at >= 0 {
		opts, err := branches.MergeOptions(s, v, m.Name, m.Branch)
		if err != nil {
			return nil, err
		}
		undo := worktree.Change{Commit: parked[at].Undo, Parents: []git.Hash{tip}}
		message := fmt.Sprintf("revert: restore the commits of task %d", parked[at].Task)
		if tip, err = worktree.Revert(ctx, s.Here(), undo.Commit, []worktree.Change{undo}, message, opts); err != nil {
			return nil, err
		}
	}
	return branches.BringIn(ctx, s, v, m, seat.Checkout, m.Branch, []git.Hash{tip})
}
