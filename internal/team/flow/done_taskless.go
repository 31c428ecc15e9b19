package flow

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// doneWithoutTask hands over what a member has committed to the files that it
// holds outside any task, and frees those that it does not hold for life.
func doneWithoutTask(ctx context.Context, s Session, v *state.View, me *state.Member, c Completion) (*state.Finished, error) {
	v, err := branches.Park(ctx, s, v, me, nil)
	if err != nil {
		return nil, branches.ExplainConflict(err, "teamctl done")
	}
	w, err := branches.FinishedWork(ctx, s, v, me)
	if err != nil {
		return nil, err
	}
	sc, err := screen(ctx, s, v, me, nil, w, c)
	if err != nil {
		return nil, err
	}
	if sc.withheld {
		return nil, sc.askFirst(ctx, s)
	}
	var review *state.Request
	done := &state.Task{Subject: "commits without a task", Status: state.Completed, Owner: me.Name, Summary: c.Summary}
	err = decideUnlessClashing(ctx, s, v, me, w, func(t *state.Txn) error {
		if task, err := t.CurrentTask(me.Name); task != nil || err != nil {
			return fail.First(err, fail.TaskTaken.Errorf("you have just claimed a task").Hintf("run the command again if you mean to complete that"))
		}
		if err := branches.HandOver(t, t.Me, w, state.EventDone); err != nil {
			return err
		}
		handed, err := t.HandoversOf(0)
		if err != nil {
			return err
		}
		handed = slices.DeleteFunc(handed, func(h *state.Handover) bool { return h.Member != me.Name || h.Summary != "" })
		held, err := t.Holding(me.Name)
		if err != nil || len(handed) == 0 && len(held.Grants) == 0 {
			return fail.First(err, fail.NoTaskHeld.Errorf("you (%s) hold no task, and have no new commits to hand over", me.Name).
				Hintf("commit your work first, or run `teamctl claim`"))
		}
		review, err = sc.askReview(t, me.Name, nil)
		if err != nil {
			return err
		}
		for _, h := range handed {
			h.Cause, h.Summary = state.EventDone, c.Summary
			state.Handovers.Put(t, h)
		}
		done.Files, done.ClosedAt = state.FilesOf(handed), t.Now
		t.EditHolding(me.Name, func(held *state.Holding) { held.Grants, held.Wants, held.Inherited = nil, nil, nil })
		if _, err := queue.Leave(t, me.Name, ownership.Set{"**"}); err != nil {
			return err
		}
		t.DropDraft(me.Name)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindCompletion, Body: template.Completion.Render(template.Values{
			"task": "none", "changes": w.Including(done.Files).ChangesPerFile(), "notes": c.Summary,
		})})
		t.Describe(state.EventDone, "hand over %s without a task", words.Count(len(done.Files), "file"))
		return t.WakeWaiting()
	})
	return &state.Finished{Task: done.Against(nil), Unblocked: []state.TaskID{}, Review: review}, err
}
