package flow

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
)

// Done completes the caller's task: it audits and hands over the commits, frees
// the files, reports to the lead and tells whoever was waiting, all or nothing.
func Done(ctx context.Context, s Session, id state.TaskID, c Completion) (*state.Finished, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	current, err := ownTask(v, me, id)
	if grants, _ := v.GrantsOf(me); fail.NoTaskHeld.Is(err) && len(grants) > 0 && me.Branch != "" {
		return doneWithoutTask(ctx, s, v, me, c)
	}
	if err != nil {
		return nil, err
	}
	w, err := branches.FinishedWork(ctx, s, v, me)
	if err != nil {
		return nil, err
	}
	sc, err := screen(ctx, s, v, me, current, w, c)
	if err != nil {
		return nil, err
	}
	var finished *state.Finished
	err = decideUnlessClashing(ctx, s, v, me, w, func(t *state.Txn) error {
		task, err := ownTask(t.View, t.Me, current.ID)
		if err != nil {
			return err
		}
		if t.AwaitsPlan(task) {
			return state.PlanGate(task)
		}
		if sc.withheld {
			finished, err = sc.withhold(t, task)
			return err
		}
		if err := branches.HandOver(t, t.Me, w, state.EventDone); err != nil {
			return err
		}
		handed, err := t.HandoversOf(task.ID)
		if err != nil {
			return err
		}
		review, err := sc.askReview(t, t.Me.Name, task)
		if err != nil {
			return err
		}
		task.Summary, task.NoChange, task.Files = c.Summary, c.NoChange, state.FilesOf(handed)
		t.EditHolding(t.Me.Name, func(held *state.Holding) { held.Completed = task.ID })
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindCompletion, Task: task.ID, Body: template.Completion.Render(template.Values{
			"task": fmt.Sprintf("%d (%s)", task.ID, task.Subject), "changes": w.Including(task.Files).ChangesPerFile(), "notes": c.Summary,
		})})
		t.Describe(state.EventDone, "complete task %d: %s", task.ID, task.Subject)
		finished, err = t.Finish(task, state.Completed)
		if err == nil {
			finished.Review = review
		}
		return err
	})
	if err == nil && sc.withheld {
		sc.park(ctx, s)
	}
	return finished, err
}

// ownTask returns the task that m holds, which must be id unless that is zero.
func ownTask(v *state.View, m *state.Member, id state.TaskID) (*state.Task, error) {
	task, err := v.CurrentTask(m.Name)
	if err != nil || task != nil && (id == 0 || task.ID == id) {
		return task, err
	}
	if id == 0 {
		return nil, fail.NoTaskHeld.Errorf("you (%s) hold no task", m.Name).Hintf("run `teamctl claim`")
	}
	if task, err = v.OpenTask(id); err != nil {
		return nil, err
	}
	if task.Status == state.Pending {
		return nil, fail.NotHolder.Errorf("task %d has not been claimed", id).Hintf("run `teamctl claim %d`", id)
	}
	return nil, fail.NotHolder.Errorf("task %d is held by %s, not by you (%s)", id, task.Owner, m.Name).
		Hintf("see your own task with `teamctl whoami`")
}
