package state

import (
	"fmt"
	"slices"
	"sync"
)

// Finished is a task that has just closed, with the tasks that this unblocked.
type Finished struct {
	*Task
	Unblocked []TaskID `json:"unblocked"`
	NoneLeft  bool     `json:"-"` // no task is pending
	// Review is the one that the work waits for, if any. The task is then pending if only a person can pass it.
	Review *Request `json:"review,omitempty"`
}

// Finish closes a task and sets going whatever waited for it.
func (t *Txn) Finish(task *Task, status TaskStatus) (*Finished, error) {
	if task.Status == InProgress {
		t.letGo(task)
	}
	t.AboutTask(task.ID)
	t.withdrawAwaited(task)
	t.CloseTask(task, status)
	open, err := t.OpenTasks()
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(next *Task) bool { return next.Awaits != "" })
	finished := &Finished{Task: task.Against(nil), Unblocked: []TaskID{}}
	finished.NoneLeft = !slices.ContainsFunc(open, func(next *Task) bool { return next.Status == Pending })
	for _, next := range open {
		if next.Status == Pending && len(next.BlockedBy) == 0 && slices.Contains(next.After, task.ID) {
			finished.Unblocked = append(finished.Unblocked, next.ID)
			if next.Owner != "" {
				t.announce(next.Owner, next)
			}
		}
	}
	return finished, t.WakeWaiting()
}

// letGo empties the hands of a task's holder, and asks again for a shutdown
// that it turned down for the task's sake.
func (t *Txn) letGo(task *Task) {
	t.EditHolding(task.Owner, func(held *Holding) { held.Task, held.Grants, held.Wants, held.Inherited = 0, nil, nil, nil })
	t.AboutTask(task.ID)
	t.AboutMember(task.Owner)
	t.DropDraft(task.Owner)
	t.WithdrawPlan(task, Withdrawn)
	t.endBlockers(task)
	t.repeatShutdownRequest(task.Owner)
}

// WakeWaiting tells each member who found nothing to claim, or went idle with
// no task, and now can claim one.
func (t *Txn) WakeWaiting() error {
	if t.BeforeWaking != nil {
		if err := t.BeforeWaking(); err != nil {
			return err
		}
	}
	readOpen := sync.OnceValues(t.OpenTasks)
	for _, m := range t.Charter.Roster() {
		free, err := t.wantsWork(m)
		if t.Tolerate(err) || err == nil && !free {
			continue
		}
		if err != nil {
			return err
		}
		open, err := readOpen()
		if err != nil {
			return err
		}
		others, err := t.Holders(m.Name)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(open, func(task *Task) bool { return t.ReasonToPass(m, task, others) == nil }); at >= 0 {
			t.announce(m.Name, open[at])
		}
	}
	return nil
}

func (v *View) wantsWork(m *Member) (bool, error) {
	box, err := v.Mailbox(m.Name)
	if err != nil || m.Stopped {
		return false, err
	}
	if box.Offered || !box.Idle || m.Name == v.Charter.Lead {
		return box.Offered, nil
	}
	task, err := v.CurrentTask(m.Name)
	return task == nil, err
}

func (t *Txn) announce(to MemberName, task *Task) { t.Tell(to, t.offer(to, task)) }

// offer ends a member's wait for work, and returns the message that says so.
func (t *Txn) offer(to MemberName, task *Task) Message {
	t.EditMailbox(to, func(box *Mailbox) { box.Offered = false })
	return Message{Kind: KindUnblocked, Task: task.ID, Body: fmt.Sprintf("Task %d (%s) is ready to be claimed.\n", task.ID, task.Subject)}.
		WithClaimHint()
}

// Vacate makes a task in progress pending again. A plan was its holder's, and
// does not pass to the next one.
func (t *Txn) Vacate(task *Task) {
	t.letGo(task)
	task.Status, task.Owner = Pending, ""
	task.PlanState, task.PlanRequest, task.Rejections = "", "", 0
}
