package team

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// The events of taking work.
const (
	EventClaim Event = "claim"
	EventOffer Event = "offer"
)

// Claimed is a task that the caller now holds.
type Claimed struct {
	*Task
	Merged     []git.Hash `json:"merged"`      // the commits that its branch took in
	AwaitsPlan bool       `json:"awaits_plan"` // nothing may change until a plan is approved
}

// Claim takes task id, or with zero the first task that the caller can take,
// and brings the code it builds on into the caller's branch. Claiming the task
// one holds only does the latter, so an interrupted claim can be run again.
func (s *Session) Claim(ctx context.Context, id TaskID) (*Claimed, error) {
	var task *Task
	var fresh bool
	var assignee MemberName
	var nothing error
	err := s.decide(ctx, func(t *txn) (err error) {
		nothing, fresh = nil, false
		if task, err = t.currentTask(t.me.Name); err != nil || task != nil && task.ID == id {
			return err
		}
		if task != nil {
			return fail.AlreadyHolding.Errorf("you already hold task %d (%s), and a teammate holds one at a time", task.ID, task.Subject).
				Hintf("finish it with `teamctl done --summary TEXT`, or hand it back with `teamctl task release %d --note TEXT`", task.ID)
		}
		var waits []error
		if task, waits, err = t.choose(t.me, id); err != nil {
			return err
		}
		if task == nil {
			nothing, err = t.offerHelp(waits)
			return err
		}
		fresh, assignee = true, task.Owner
		t.start(task)
		return nil
	})
	if err = fail.First(err, nothing); err != nil {
		return nil, err
	}
	s.mendGuard(ctx)
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, err
	}
	s.noteUnlanded(v, v.charter.Members[s.me])
	merged, err := s.takeInResuming(ctx, v, task, fresh)
	err = explainConflict(err, fmt.Sprintf("teamctl claim %d", task.ID))
	switch {
	case task.Mends && fail.MergeConflict.Is(err):
		// Settling the conflict may be the very task.
		s.notef("the task is yours, and begins with a conflict: %v; %s again for the rest of the code", err, fail.Explain(err).Hint)
		err = nil
	case err != nil && fresh:
		err = s.unclaim(context.WithoutCancel(ctx), task.ID, assignee, err)
	}
	return &Claimed{Task: task, Merged: orEmpty(merged), AwaitsPlan: v.awaitsPlan(task)}, err
}

// choose returns task id if m can take it, or with zero the first that m can
// take. If there is none, waits says what stands in the way of each pending task.
func (v *view) choose(m *Member, id TaskID) (chosen *Task, waits []error, err error) {
	others, err := v.holders(m.Name)
	if err != nil {
		return nil, nil, err
	}
	if id != 0 {
		if chosen, err = v.openTask(id); err != nil {
			return nil, nil, err
		}
		return chosen, nil, v.obstacle(m, chosen, others)
	}
	open, err := tasks.openNumbers(v)
	if err != nil {
		return nil, nil, err
	}
	for task, err := range tasks.each(v, open) {
		if err != nil {
			return nil, nil, err
		}
		if task.Status != Pending {
			continue
		}
		wait := v.reasonToPass(m, task.against(open), others)
		if wait == nil {
			return task, nil, nil
		}
		waits = append(waits, wait)
	}
	return nil, waits, nil
}

// reasonToPass says why a claim that names no task passes this one over, or is nil.
func (v *view) reasonToPass(m *Member, task *Task, others []holder) error {
	if err := v.obstacle(m, task, others); err != nil || task.Owner == m.Name {
		return err
	}
	return v.unsuited(m, task)
}

// obstacle says why m cannot take an open task now, or is nil.
func (v *view) obstacle(m *Member, task *Task, others []holder) error {
	const next = "run `teamctl claim` for another task, or `teamctl wait` until there is one"
	switch {
	case task.Status == InProgress:
		return fail.TaskTaken.Errorf("task %d is held by %s", task.ID, task.Owner).Hintf(next)
	case task.Owner != "" && task.Owner != m.Name:
		return fail.TaskReserved.Errorf("task %d is assigned to %s", task.ID, task.Owner).Hintf(next)
	case task.For != "" && task.For != m.Type:
		return fail.TaskReserved.Errorf("task %d is for a member of type %s", task.ID, task.For).Hintf(next)
	case m.ReadOnly && len(task.Owns) > 0:
		return v.fitsFiles(m, task, others)
	case len(task.BlockedBy) > 0:
		return fail.TaskBlocked.Errorf("task %d is blocked by task %s", task.ID, words.Join(task.BlockedBy)).Hintf(next)
	}
	return v.fitsFiles(m, task, others)
}

// taskGrants is what holding a task gives m. Standing patterns confine their
// member, so it gains nothing.
func taskGrants(m *Member, task *Task) []grant {
	if len(m.Owns) > 0 || len(task.Owns) == 0 {
		return nil
	}
	return []grant{{Patterns: task.Owns}}
}

// withoutTaskGrant drops what taskGrants put in front for a task with these patterns.
func withoutTaskGrant(grants []grant, owns ownership.Set) []grant {
	if len(grants) > 0 && slices.Equal(grants[0].Patterns, owns) {
		return grants[1:]
	}
	return grants
}

// fitsFiles refuses a task whose files m cannot hold now.
func (v *view) fitsFiles(m *Member, task *Task, others []holder) error {
	grants := taskGrants(m, task)
	if len(grants) == 0 {
		return nil
	}
	if m.ReadOnly {
		return fail.ReadOnly.Errorf("task %d changes files, and %s is read-only", task.ID, m.Name).Hintf("run `teamctl claim` for a task without files")
	}
	c, err := firstClash(others, v.exclusive(m, regionOf(grants)))
	if c == nil {
		return err
	}
	held := Verdict{Owner: c.Name, Task: c.task}
	return fail.FilesHeld.Errorf("task %d needs %s, which is %s", task.ID, c.path, held.Why()).
		Hintf("run `teamctl claim` for another task, or `teamctl wait` until %s is done", c.Name)
}

// unsuited says why m should not be handed a task that it did not ask for:
// standing patterns would keep it from the task's files.
func (v *view) unsuited(m *Member, task *Task) error {
	if len(task.Owns) == 0 || task.For == m.Type {
		return nil
	}
	mine := v.exclusive(m, ownership.Of(task.Owns))
	if len(m.Owns) > 0 {
		path, outside, err := example(mine.Minus(ownership.Of(m.Owns)))
		if outside {
			return fail.TaskReserved.Errorf("task %d needs %s, which is outside your standing patterns", task.ID, path)
		}
		if err != nil {
			return err
		}
	}
	for _, other := range v.charter.Members {
		if other.Name == m.Name || !active(other) || len(other.Owns) == 0 {
			continue
		}
		if _, left, err := example(v.fold(ownership.Of(task.Owns).Minus(ownership.Of(other.Owns)))); !left && err == nil {
			return fail.TaskReserved.Errorf("task %d has only files that %s holds for life", task.ID, other.Name)
		}
	}
	return nil
}

func (t *txn) start(task *Task) {
	task.Status, task.Owner, task.ClaimedAt = InProgress, t.me.Name, t.now
	task.Cleared = !task.Plan
	tasks.put(t, task)
	t.editHolding(t.me.Name, func(held *holding) {
		held.Task, held.Grants = task.ID, append(taskGrants(t.me, task), held.Grants...)
	})
	t.editMailbox(t.me.Name, func(box *mailbox) { box.Idle, box.Woken, box.Offered = false, false, false })
	t.aboutTask(task.ID)
	t.describe(EventClaim, "claim task %d: %s", task.ID, task.Subject)
}

// offerHelp explains why there is nothing to claim. If tasks are only blocked,
// it also tells the lead, once until the member next claims or is woken.
func (t *txn) offerHelp(waits []error) (nothing, err error) {
	if len(waits) == 0 {
		return fail.NoTask.Errorf("there is no task to claim: none is pending").Hintf("run `teamctl idle`, then `teamctl wait` for mail"), nil
	}
	const most = 10
	var reasons strings.Builder
	blocked := false
	for i, wait := range waits {
		blocked = blocked || fail.TaskBlocked.Is(wait) || fail.FilesHeld.Is(wait)
		if i < most {
			fmt.Fprintf(&reasons, "\n  %v", wait)
		}
	}
	if len(waits) > most {
		fmt.Fprintf(&reasons, "\n  and %s", words.Count(len(waits)-most, "other"))
	}
	none := fail.NoTask.Errorf("there is no task that you can claim now:%s", &reasons).Hintf("run `teamctl wait` for mail")
	if !blocked {
		return none, nil
	}
	box, err := t.mailbox(t.me.Name)
	if err != nil {
		return nil, err
	}
	if !box.Offered {
		t.editMailbox(t.me.Name, func(box *mailbox) { box.Offered = true })
		t.tell(t.charter.Lead, Message{Kind: KindOffer, Body: "I have nothing to claim, because tasks are blocked:" + reasons.String() + "\nI can help with what blocks them."})
		t.describe(EventOffer, "offer to help: the pending tasks are blocked")
	}
	return none.Hintf("the lead knows that you are free; run `teamctl wait`, and you will be told when a task is ready"), nil
}

// unclaim gives back a task whose code could not be brought in, and tells the lead.
func (s *Session) unclaim(ctx context.Context, id TaskID, assignee MemberName, cause error) error {
	err := s.decide(ctx, func(t *txn) error {
		task, err := t.currentTask(t.me.Name)
		if err != nil || task == nil || task.ID != id {
			return err
		}
		// What it held before the claim, it has handed over no commits for.
		before := *t.held[t.me.Name]
		t.vacate(task)
		t.editHolding(t.me.Name, func(held *holding) {
			held.Grants, held.Wants = withoutTaskGrant(before.Grants, task.Owns), before.Wants
		})
		task.Owner = assignee
		tasks.put(t, task)
		t.tell(t.charter.Lead, Message{Kind: KindNotice, Task: id, Body: fmt.Sprintf("I could not start task %d, because the code it builds on does not go into my branch: %s", id, s.withoutLocalPaths(cause))})
		t.describe(EventRelease, "release task %d: its code could not be brought in", id)
		return nil
	})
	return fail.First(err, fail.IntakeFailed.Errorf("task %d stays pending, because the code it builds on does not go into your branch: %v", id, cause).
		Hintf("the lead has been told; %s", fail.Explain(cause).Hint))
}
