package merge

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// holds knows which handovers must wait, as of one reading of the team.
type holds struct {
	v       *state.View
	open    []*state.Task
	planned []state.TaskID // the tasks that were open when the batches were made
	reasons map[state.HandoverID]string

	withReviewer map[state.HandoverID]bool
}

// holds reads the team again, since a check can take long enough for someone to
// reopen a task.
func (m *merger) holds(ctx context.Context) (*holds, error) {
	v, err := m.s.Read(ctx)
	if err != nil {
		return nil, err
	}
	open, openErr := v.OpenTasks()
	planned, err := state.Tasks.OpenNumbers(m.v)
	h := &holds{v: v, open: open, planned: planned, reasons: map[state.HandoverID]string{}, withReviewer: map[state.HandoverID]bool{}}
	return h, fail.First(openErr, err)
}

// hold decides that a batch is held, if anything in it must wait or has failed.
func (m *merger) hold(holds *holds, b *batch) (bool, error) {
	for _, h := range slices.Concat(b.own, b.adds) {
		reason, known := holds.reasons[h.ID]
		if !known {
			var err error
			if reason, err = holds.reason(h); err != nil {
				return false, err
			}
			holds.reasons[h.ID] = reason
		}
		if reason == "" && m.failed.has(h) {
			reason = "fails"
		}
		if reason == "" {
			continue
		}
		b.Outcome, b.Reason, b.WithReviewer = FateHeld, "it "+reason, holds.withReviewer[h.ID]
		if !b.owns(h) {
			b.Reason = "it was built on " + state.DescribeWork([]*state.Handover{h}) + ", which " + reason
		}
		return true, nil
	}
	return false, nil
}

// reason says why a handover must wait, or is empty.
func (holds *holds) reason(planned *state.Handover) (string, error) {
	h, err := state.Handovers.Get(holds.v, planned.ID)
	if h == nil || h.LandedIn != "" {
		return "", err
	}
	for _, task := range holds.open {
		if slices.Contains(h.FollowUps, task.ID) {
			return fmt.Sprintf("waits for follow-up task %d", task.ID), nil
		}
		reviewsIt := slices.Contains(task.After, h.Task) && holds.v.Charter.IsReview(task)
		if reviewsIt && !slices.ContainsFunc(holds.open, func(t *state.Task) bool { return t.ID == h.Task }) {
			return fmt.Sprintf("waits for review task %d", task.ID), nil
		}
	}
	// The batch lacks the commits of a follow-up that has been finished since.
	wasOpen := func(id state.TaskID) bool { return slices.Contains(holds.planned, id) }
	if len(h.FollowUps) != len(planned.FollowUps) || slices.ContainsFunc(h.FollowUps, wasOpen) {
		return "has changed during this merge", nil
	}
	return holds.awaitedVerdict(h)
}
