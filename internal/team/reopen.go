package team

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// EventReopen is finished work going back to its author.
const EventReopen Event = "reopen"

// Reopen sends a completed task back to its author as a follow-up task, which
// it returns. Until that ends, merge holds the work and what was built on it.
func (s *Session) Reopen(ctx context.Context, id TaskID, feedback string) (*Task, error) {
	if err := requireText("feedback", feedback, `teamctl task reopen ID --feedback "WHAT MUST CHANGE"`); err != nil {
		return nil, err
	}
	var next *Task
	err := s.decide(ctx, func(t *txn) error {
		task, err := t.task(id)
		if err != nil {
			return err
		}
		if task.Status != Completed {
			return fail.TaskNotCompleted.Errorf("task %d is %s, and only a completed task can be reopened", id, task.Status).
				Hintf("change an open task with `teamctl task edit %d`, or add a new one with `teamctl task add`", id)
		}
		mine, err := t.currentTask(t.me.Name)
		if err != nil {
			return err
		}
		reviewing := t.me.isReviewer() || mine != nil && slices.Contains(mine.After, id) && t.charter.isReview(mine)
		if !reviewing && task.Owner != t.me.Name {
			if err := t.charter.requireLead(t.me, "reopen someone else's task without being its reviewer"); err != nil {
				return err
			}
		}
		work, err := handovers.open(t.view)
		if err != nil {
			return err
		}
		work = slices.DeleteFunc(work, func(h *handover) bool { return h.Task != id && !slices.Contains(h.FollowUps, id) })
		if next, err = t.followUp(followUp{of: id, subject: task.Subject, author: task.Owner, work: work, feedback: feedback}); err != nil {
			return err
		}
		t.tell(t.charter.Lead, Message{Kind: KindNotice, Task: id, Body: "I have reopened this task as task " + words.Join([]TaskID{next.ID}) + ".\n" + feedback})
		t.describe(EventReopen, "reopen task %d as task %d", id, next.ID)
		return nil
	})
	return next, err
}

// followUp is finished work that needs more.
type followUp struct {
	of       TaskID // zero for work without a task
	subject  string
	author   MemberName
	work     []*handover // what must not land before it
	paths    []string    // files that it needs besides those of the work
	feedback string
}

// followUp creates the task, for the author unless it has shut down.
func (t *txn) followUp(f followUp) (*Task, error) {
	next := &Task{
		ID: tasks.next(t), Status: Pending, CreatedBy: t.me.Name, CreatedAt: t.now, Follows: f.of, Mends: true,
		Subject: "Follow up: " + safetext.Excerpt(f.subject, 120), Description: f.feedback,
	}
	paths := slices.Clone(f.paths)
	if f.of != 0 {
		task, err := t.task(f.of)
		if err != nil {
			return nil, err
		}
		if task.FollowUps = append(task.FollowUps, next.ID); task.Mends {
			next.Subject = task.Subject
		}
		tasks.amend(t, task)
		next.After, next.Owns, paths = []TaskID{f.of}, task.Owns, append(paths, task.Files...)
	}
	for _, planned := range f.work {
		h, err := handovers.get(t.view, planned.ID)
		if err != nil {
			return nil, err
		}
		if h != nil && h.LandedIn == "" {
			h.FollowUps, paths = append(h.FollowUps, next.ID), append(paths, h.exclusiveFiles()...)
			handovers.put(t, h)
		}
	}
	next.Owns = t.widen(next.Owns, paths)
	t.aboutTask(f.of)
	t.aboutTask(next.ID)
	if author := t.charter.Members[f.author]; author != nil && !author.Stopped && !author.ReadOnly {
		if err := t.assign(next, author, ""); err != nil {
			return nil, err
		}
	}
	tasks.put(t, next)
	return next.against(nil), t.wakeWaiting()
}

// postpone makes the pending tasks that start from conflicting work wait for the
// follow-up that settles it. Their holders would each have to settle it too.
func (t *txn) postpone(work []*handover, until *Task) error {
	open, err := t.openTasks()
	ids, files := tasksOf(work), filesOf(work)
	for _, task := range open {
		builds := slices.ContainsFunc(task.After, func(id TaskID) bool { return slices.Contains(ids, id) }) ||
			slices.ContainsFunc(files, t.fold(ownership.Of(task.Owns)).Match)
		if builds && task.Status == Pending && task.ID != until.ID && len(task.After) < maxDependencies {
			task.After = append(task.After, until.ID)
			tasks.put(t, task)
			t.aboutTask(task.ID)
		}
	}
	return err
}

// widen adds to a set the paths that it lacks, as far as the limits on a set allow.
func (v *view) widen(set ownership.Set, paths []string) ownership.Set {
	covered := ownership.Union(ownership.Of(set), ownership.Of(v.charter.Policy.Shared))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if wider := append(slices.Clip(set), ownership.Literal(path)); !covered.Match(path) && wider.Validate() == nil {
			set = wider
		}
	}
	return set
}
