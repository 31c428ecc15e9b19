package merge

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// judgeAgain applies the gate to all that a batch adds to a commit, by this clone's
// check and today's policy, and sees to it that the reviewer has approved each
// handover. Work may have been finished under other rules, or have come along
// unfinished. If it needs a verdict, one is asked for and the line is stacked anew.
func (m *merger) judgeAgain(ctx context.Context, holds *holds, b *batch, onto git.Hash) error {
	v, review := holds.v, &state.Review{}
	if b.tip == onto {
		return nil // an earlier run has gathered it
	}
	if v.Charter.Policy.Gate {
		result, err := branches.Inspect(ctx, m.s, v, onto, b.tip, []git.Hash{onto})
		if err != nil {
			return err
		}
		review.Flags = result.Flags
	}
	needed := len(review.Flags) > 0
	if v.Charter.Policy.Gate || v.Charter.Policy.Review {
		for _, h := range b.adds {
			unreviewed, rejection, err := lacksApproval(v, h)
			if err != nil {
				return err
			}
			if rejection != "" {
				review.ForLead = "it was rejected in " + string(rejection) + " and has not been mended"
			}
			needed = needed || unreviewed
		}
	}
	if !needed {
		return nil
	}
	r := &state.Request{ID: "a new review", From: b.Author, Task: b.Task, Review: review}
	if err := m.askReview(ctx, r, b.adds); err != nil {
		return err
	}
	b.Outcome, b.Reason = FateHeld, "it "+v.Charter.Wait(r)
	return errRestack
}

// lacksApproval reports whether a handover must be reviewed before it lands, and by which review it was last rejected, if it was.
func lacksApproval(v *state.View, h *state.Handover) (lacks bool, rejection state.RequestID, err error) {
	if !v.Charter.Policy.Review && len(h.FollowUps) == 0 {
		return false, "", nil
	}
	last, err := v.LastReview(func(r *state.Request) bool { return r.Covers(h) })
	switch {
	case err != nil:
		return false, "", err
	case last != nil && last.Status == state.Rejected:
		// Without a reviewer, a follow-up that was completed is all that the rejection asked for.
		mended := slices.ContainsFunc(h.FollowUps, func(id state.TaskID) bool {
			task, _ := v.Task(id)
			return task != nil && task.Status == state.Completed && slices.Contains(last.Review.Tasks, id)
		})
		if !mended {
			return true, last.ID, nil
		}
	case last != nil && last.Status == state.Approved:
		return false, "", nil
	}
	return v.Charter.Policy.Review, "", nil
}

func (m *merger) askReview(ctx context.Context, r *state.Request, work []*state.Handover) error {
	if m.opts.DryRun {
		return nil
	}
	asked := *r
	return m.s.Decide(ctx, func(t *state.Txn) error {
		*r = asked
		r.Review = &state.Review{Flags: asked.Review.Flags, ForLead: asked.Review.ForLead}
		if r.Task != 0 {
			task, err := t.Task(r.Task)
			if err == nil {
				task, err = t.Original(task)
			}
			if err != nil {
				return err
			}
			r.Task = task.ID
		}
		t.AskReview(r, work)
		t.Describe(state.EventReview, "hold %s for a verdict", state.DescribeWork(work))
		return nil
	})
}

// awaitedVerdict says what a handover that is under review waits for, or is empty.
func (holds *holds) awaitedVerdict(h *state.Handover) (string, error) {
	open, err := holds.v.OpenRequests(state.ReviewRequest)
	at := slices.IndexFunc(open, func(r *state.Request) bool { return r.Covers(h) })
	if at < 0 {
		return "", err
	}
	holds.withReviewer[h.ID] = !holds.v.Charter.WaitsForLead(open[at])
	return holds.v.Charter.Wait(open[at]), nil
}
