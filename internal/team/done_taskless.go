package team

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// doneWithoutTask hands over what a member has committed to the files that it
// holds outside any task, and frees those that it does not hold for life.
func (s *Session) doneWithoutTask(ctx context.Context, v *view, me *Member, summary string) (*Finished, error) {
	v, err := s.afterParking(ctx, v, me)
	if err != nil {
		return nil, explainConflict(err, "teamctl done")
	}
	w, err := s.workOf(ctx, v, me)
	if err != nil {
		return nil, err
	}
	if unsaved := w.requireSaved(me); unsaved != nil {
		return nil, unsaved
	}
	if err := w.requireOnBranch(ctx, me); err != nil {
		return nil, err
	}
	done := &Task{Subject: "commits without a task", Status: Completed, Owner: me.Name, Summary: summary}
	err = s.decide(ctx, func(t *txn) error {
		if task, err := t.currentTask(me.Name); task != nil || err != nil {
			return fail.First(err, fail.TaskTaken.Errorf("you have just claimed a task").Hintf("run the command again if you mean to complete that"))
		}
		if err := t.handOver(t.me, w, EventDone); err != nil {
			return err
		}
		handed, err := t.handoversOf(0)
		if err != nil {
			return err
		}
		handed = slices.DeleteFunc(handed, func(h *handover) bool { return h.Member != me.Name || h.Summary != "" })
		held, err := t.holding(me.Name)
		if err != nil || len(handed) == 0 && len(held.Grants) == 0 {
			return fail.First(err, fail.NoTaskHeld.Errorf("you (%s) hold no task, and have no new commits to hand over", me.Name).
				Hintf("commit your work first, or run `teamctl claim`"))
		}
		for _, h := range handed {
			h.Cause, h.Summary = EventDone, summary
			handovers.put(t, h)
		}
		done.Files, done.ClosedAt = filesOf(handed), t.now
		t.editHolding(me.Name, func(held *holding) { held.Grants, held.Wants = nil, nil })
		t.tell(t.charter.Lead, Message{Kind: KindCompletion, Body: completionTemplate.render(values{
			"task": "none", "changes": w.including(done.Files).changesPerFile(), "notes": summary,
		})})
		t.describe(EventDone, "hand over %s without a task", words.Count(len(done.Files), "file"))
		return t.wakeWaiting()
	})
	return &Finished{Task: done.against(nil), Unblocked: []TaskID{}}, err
}
