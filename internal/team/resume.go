package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/worktree"
)

// takeInResuming is takeIn for the task that the caller has claimed. If that
// task was once taken from it from another clone, it gets its commits back,
// unless they conflict with what was done meanwhile.
func (s *Session) takeInResuming(ctx context.Context, v *view, task *Task, fresh bool) ([]git.Hash, error) {
	m := v.charter.Members[s.me]
	if m.Branch == "" || len(task.Notes) == 0 {
		return s.takeIn(ctx, v, m)
	}
	if err := s.keepLeftover(ctx, v, m, task); err != nil {
		return nil, err
	}
	merged, err := s.takeIn(ctx, v, m)
	if err != nil || !fresh {
		return merged, err
	}
	parked, err := s.here.Repo().Refs(ctx, git.Ref(fmt.Sprintf("%s/task-%d-*", s.team.saved(m.Name), task.ID)))
	for _, ref := range slices.Sorted(maps.Keys(parked)) {
		// An earlier team's task may have had the same number.
		if !slices.ContainsFunc(task.Notes, func(note TaskNote) bool { return strings.Contains(note.Text, string(ref)) }) {
			continue
		}
		back, err := s.unpark(ctx, m, parked[ref])
		if err != nil {
			s.notef("your earlier commits for task %d stay parked under %s: %v", task.ID, ref, err)
		} else if len(back) > 0 {
			s.notef("your earlier commits for task %d are back on your branch", task.ID)
		}
		merged = append(merged, back...)
	}
	return merged, err
}

// keepLeftover leaves the task's commits on m's branch, if they are still there
// and go together with what it must take in.
func (s *Session) keepLeftover(ctx context.Context, v *view, m *Member, task *Task) error {
	held, err := v.holding(m.Name)
	if err != nil || held.Left == nil || held.Left.Task != task.ID || held.Left.Clone != s.seat.Clone || s.settled(m, held.Left) {
		return err
	}
	tip, err := s.here.Repo().Resolve(ctx, string(m.Branch.Ref()))
	if err != nil || tip == "" {
		return err
	}
	needed, err := s.needed(ctx, v, m)
	if err != nil {
		return err
	}
	opts, err := s.mergeOptions(v, m.Name, m.Branch)
	if err != nil {
		return err
	}
	_, err = worktree.Combine(ctx, s.here, tip, needed, opts)
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return nil
	}
	if err != nil {
		return err
	}
	return s.settle(m, held.Left)
}

// unpark merges parked commits into m's branch. Those that had been pushed were
// taken back by a commit, which is taken back in turn.
func (s *Session) unpark(ctx context.Context, m *Member, tip git.Hash) ([]git.Hash, error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil {
		return nil, err
	}
	parked, err := parkings.open(v)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(parked, func(p *parking) bool { return p.Undo != "" && slices.Contains(p.Commits, tip) }); at >= 0 {
		opts, err := s.mergeOptions(v, m.Name, m.Branch)
		if err != nil {
			return nil, err
		}
		undo := worktree.Change{Commit: parked[at].Undo, Parents: []git.Hash{tip}}
		message := fmt.Sprintf("revert: restore the commits of task %d", parked[at].Task)
		if tip, err = worktree.Revert(ctx, s.here, undo.Commit, []worktree.Change{undo}, message, opts); err != nil {
			return nil, err
		}
	}
	return s.bringIn(ctx, v, m, seat.Checkout, m.Branch, []git.Hash{tip})
}
