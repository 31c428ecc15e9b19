package team

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// EventDone is the completion of a task.
const EventDone Event = "done"

// Finished is a task that has just closed, with the tasks that this unblocked.
type Finished struct {
	*Task
	Unblocked []TaskID `json:"unblocked"`
}

// Done completes the caller's task: it audits and hands over the commits, frees
// the files, reports to the lead and tells whoever was waiting, all or nothing.
func (s *Session) Done(ctx context.Context, id TaskID, summary string) (*Finished, error) {
	if err := checkSummary(summary); err != nil {
		return nil, err
	}
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	_, err = v.ownTask(me, id)
	if grants, _ := v.grantsOf(me); fail.NoTaskHeld.Is(err) && len(grants) > 0 && me.Branch != "" {
		return s.doneWithoutTask(ctx, v, me, summary)
	}
	if err != nil {
		return nil, err
	}
	w, err := s.workOf(ctx, v, me)
	if err != nil {
		return nil, err
	}
	if err := w.requireOnBranch(ctx, me); err != nil {
		return nil, err
	}
	var finished *Finished
	err = s.decide(ctx, func(t *txn) error {
		task, err := t.ownTask(t.me, id)
		if err != nil {
			return err
		}
		if t.awaitsPlan(task) {
			return planGate(task)
		}
		if unsaved := w.requireSaved(t.me); unsaved != nil {
			return unsaved
		}
		if err := t.handOver(t.me, w, EventDone); err != nil {
			return err
		}
		handed, err := t.handoversOf(task.ID)
		if err != nil {
			return err
		}
		task.Summary, task.Files = summary, filesOf(handed)
		t.editHolding(t.me.Name, func(held *holding) { held.Completed = task.ID })
		t.tell(t.charter.Lead, Message{Kind: KindCompletion, Task: task.ID, Body: completionTemplate.render(values{
			"task": fmt.Sprintf("%d (%s)", task.ID, task.Subject), "changes": w.including(task.Files).changesPerFile(), "notes": summary,
		})})
		t.describe(EventDone, "complete task %d: %s", task.ID, task.Subject)
		finished, err = t.finish(task, Completed)
		return err
	})
	return finished, err
}

func filesOf(work []*handover) []string {
	var files []string
	for _, h := range work {
		files = append(files, h.Files...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// including returns the work with the files that its task handed over before.
func (w *work) including(files []string) *work {
	earlier := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return slices.Contains(w.files, path) })
	return &work{files: files, changes: append([]worktree.Change{{Subject: "handed over earlier", Paths: earlier}}, w.changes...)}
}

// ownTask returns the task that m holds, which must be id unless that is zero.
func (v *view) ownTask(m *Member, id TaskID) (*Task, error) {
	task, err := v.currentTask(m.Name)
	if err != nil || task != nil && (id == 0 || task.ID == id) {
		return task, err
	}
	if id == 0 {
		return nil, fail.NoTaskHeld.Errorf("you (%s) hold no task", m.Name).Hintf("run `teamctl claim`")
	}
	if task, err = v.openTask(id); err != nil {
		return nil, err
	}
	if task.Status == Pending {
		return nil, fail.NotHolder.Errorf("task %d has not been claimed", id).Hintf("run `teamctl claim %d`", id)
	}
	return nil, fail.NotHolder.Errorf("task %d is held by %s, not by you (%s)", id, task.Owner, m.Name).Hintf("see your own task with `teamctl whoami`")
}

// changesPerFile lists each changed file with the subjects of its commits.
func (w *work) changesPerFile() string {
	const most = 200
	subjects := map[string][]string{}
	for _, change := range w.changes {
		for _, path := range change.Paths {
			subjects[path] = append(subjects[path], change.Subject)
		}
	}
	var lines []string
	for _, path := range w.files[:min(most, len(w.files))] {
		lines = append(lines, path+": "+strings.Join(subjects[path], "; "))
	}
	if len(w.files) > most {
		lines = append(lines, "and "+words.Count(len(w.files)-most, "other file"))
	}
	return strings.Join(lines, "\n")
}

// finish closes a task and sets going whatever waited for it.
func (t *txn) finish(task *Task, status TaskStatus) (*Finished, error) {
	if task.Status == InProgress {
		t.letGo(task)
	}
	t.aboutTask(task.ID)
	t.closeTask(task, status)
	open, err := t.openTasks()
	if err != nil {
		return nil, err
	}
	finished := &Finished{Task: task.against(nil), Unblocked: []TaskID{}}
	for _, next := range open {
		if next.Status == Pending && len(next.BlockedBy) == 0 && slices.Contains(next.After, task.ID) {
			finished.Unblocked = append(finished.Unblocked, next.ID)
			if next.Owner != "" {
				t.announce(next.Owner, next)
			}
		}
	}
	return finished, t.wakeWaiting()
}

// letGo empties the hands of a task's holder, and asks again for a shutdown
// that it turned down for the task's sake.
func (t *txn) letGo(task *Task) {
	t.editHolding(task.Owner, func(held *holding) { held.Task, held.Grants, held.Wants = 0, nil, nil })
	t.aboutTask(task.ID)
	t.aboutMember(task.Owner)
	t.withdrawPlan(task, Withdrawn)
	t.endBlockers(task)
	t.repeatShutdownRequest(task.Owner)
}

// wakeWaiting tells each member who found nothing to claim, or went idle with
// no task, and now can claim one.
func (t *txn) wakeWaiting() error {
	readOpen := sync.OnceValues(t.openTasks)
	for _, m := range t.charter.Roster() {
		free, err := t.wantsWork(m)
		if t.tolerate(err) || err == nil && !free {
			continue
		}
		if err != nil {
			return err
		}
		open, err := readOpen()
		if err != nil {
			return err
		}
		others, err := t.holders(m.Name)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(open, func(task *Task) bool { return t.reasonToPass(m, task, others) == nil }); at >= 0 {
			t.announce(m.Name, open[at])
		}
	}
	return nil
}

func (v *view) wantsWork(m *Member) (bool, error) {
	box, err := v.mailbox(m.Name)
	if err != nil || m.Stopped {
		return false, err
	}
	if box.Offered || !box.Idle || m.Name == v.charter.Lead {
		return box.Offered, nil
	}
	task, err := v.currentTask(m.Name)
	return task == nil, err
}

func (t *txn) announce(to MemberName, task *Task) {
	t.editMailbox(to, func(box *mailbox) { box.Offered = false })
	t.tell(to, Message{Kind: KindUnblocked, Task: task.ID, Body: fmt.Sprintf("Task %d (%s) is ready to be claimed.\nStart it with: teamctl claim %[1]d", task.ID, task.Subject)})
}
