package run

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// work is what a team has yet to do, as of one operation.
type work struct {
	open     []*state.Task
	unlanded []*state.Handover // the last of each finished piece that is not where it is to go
	tally    *state.Tally
}

func workOf(v *state.View, c Choices) (*work, error) {
	open, openErr := v.OpenTasks()
	handovers, handoversErr := state.Handovers.Open(v)
	mark, markErr := v.Landed()
	tally, err := state.LoadOrZero[state.Tally](v, state.TallyPath)
	if err := fail.First(openErr, handoversErr, markErr, err); err != nil {
		return nil, err
	}
	w := &work{open: open, tally: tally}
	for _, h := range slices.Backward(handovers) {
		gathered := slices.ContainsFunc(mark.Gathered, func(g state.Gathering) bool {
			return (c.PR || g.Branch == c.Into) && slices.Contains(g.Handovers, h.ID)
		})
		finished := h.Cause == state.EventDone
		if h.Task != 0 {
			task, err := v.Task(h.Task)
			if err != nil {
				return nil, err
			}
			finished = task.Status == state.Completed && !w.awaitsLanding(h.Task)
		}
		if finished && !gathered {
			w.unlanded = append(w.unlanded, h)
		}
	}
	slices.Reverse(w.unlanded)
	return w, nil
}

func (w *work) awaitsLanding(id state.TaskID) bool {
	return slices.ContainsFunc(w.unlanded, func(h *state.Handover) bool { return h.Task == id })
}

func (w *work) finished() bool { return len(w.open) == 0 && len(w.unlanded) == 0 }

// mark changes whenever a task ends or fails. Both are bounded, so whatever is
// tried once for each mark is not tried for ever.
func (w *work) mark() [2]int {
	failures := 0
	for _, task := range w.open {
		failures += len(task.FailedBy)
	}
	return [2]int{w.tally.Completed + w.tally.Cancelled, failures}
}
