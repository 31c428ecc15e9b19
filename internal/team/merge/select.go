package merge

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// choose keeps the batches of the tasks that were asked for, and those that
// they were built on, which it marks.
func (m *merger) choose(batches []*batch) ([]*batch, error) {
	if len(m.opts.Tasks) == 0 {
		return batches, nil
	}
	asked := map[*batch]bool{}
	for _, id := range m.opts.Tasks {
		task, err := m.v.Task(id)
		if err != nil {
			return nil, err
		}
		// A follow-up that changed nothing stands for the task that it follows.
		at := slices.IndexFunc(batches, func(b *batch) bool {
			return slices.ContainsFunc(b.own, func(h *state.Handover) bool { return h.Task == id || slices.Contains(h.FollowUps, id) })
		})
		switch {
		case task.Open():
			return nil, fail.TaskNotCompleted.Errorf("task %d is %s, and only a completed task can land", id, task.Status).
				Hintf("run this again when it is done, or see what can land with `teamctl merge --dry-run`")
		case at >= 0:
			asked[batches[at]] = true
		case !slices.ContainsFunc(m.Work, func(l *Landing) bool { return l.Task == id }):
			return nil, nothingToLand(id)
		}
	}
	neededBy := map[state.HandoverID][]state.TaskID{}
	for _, b := range batches {
		if !asked[b] {
			continue
		}
		for _, h := range b.all {
			neededBy[h.ID] = append(neededBy[h.ID], b.Task)
			if h.Task != 0 && h.Task != b.Task && !slices.Contains(b.needs, h.Task) {
				b.needs = append(b.needs, h.Task)
			}
		}
	}
	return slices.DeleteFunc(batches, func(b *batch) bool {
		if !asked[b] {
			b.NeededBy = neededBy[b.own[0].ID]
		}
		return !asked[b] && b.NeededBy == nil
	}), nil
}

func nothingToLand(id state.TaskID) error {
	return fail.NothingToLand.Errorf("task %d has no unlanded work", id).Hintf("see what is unlanded with `teamctl merge --dry-run`")
}
