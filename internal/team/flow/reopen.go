package flow

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Reopen sends a completed task back to its author as a follow-up task, which
// it returns. Until that ends, merge holds the work and what was built on it.
func Reopen(ctx context.Context, s Session, id state.TaskID, feedback string) (*state.Task, error) {
	if err := state.RequireText("feedback", feedback, `teamctl task reopen ID --feedback "WHAT MUST CHANGE"`); err != nil {
		return nil, err
	}
	var next *state.Task
	err := s.Decide(ctx, func(t *state.Txn) error {
		task, err := t.Task(id)
		if err != nil {
			return err
		}
		if task.Status != state.Completed {
			return fail.TaskNotCompleted.Errorf("task %d is %s, and only a completed task can be reopened", id, task.Status).
				Hintf("change an open task with `teamctl task edit %d`, or add a new one with `teamctl task add`", id)
		}
		mine, err := t.CurrentTask(t.Me.Name)
		if err != nil {
			return err
		}
		reviewing := t.Me.IsReviewer() || mine != nil && slices.Contains(mine.After, id) && t.Charter.IsReview(mine)
		if !reviewing && !mayReopenOwn(t, task) {
			if err := t.Charter.RequireLead(t.Me, "reopen this task without being its reviewer"); err != nil {
				return err
			}
		}
		work, err := state.Handovers.Open(t.View)
		if err != nil {
			return err
		}
		work = slices.DeleteFunc(work, func(h *state.Handover) bool { return h.Task != id && !slices.Contains(h.FollowUps, id) })
		if next, err = AddFollowUp(t, FollowUp{Of: id, Subject: task.Subject, Author: task.Owner, Work: work, Feedback: feedback}); err != nil {
			return err
		}
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Task: id,
			Body: "I have reopened this task as task " + words.Join([]state.TaskID{next.ID}) + ".\n" + feedback})
		t.Describe(state.EventReopen, "reopen task %d as task %d", id, next.ID)
		return nil
	})
	return next, err
}

// FollowUp is finished work that needs more.
type FollowUp struct {
	Of       state.TaskID // zero for work without a task
	Subject  string
	Author   state.MemberName
	Work     []*state.Handover // what must not land before it
	Paths    []string          // files that it needs besides those of the work
	Feedback string
	Output   string // the name under which the clone keeps what the check printed
	// Unattended leaves it to the lead once the work has failed MostFailures times.
	Unattended bool
	ToLead     bool // it is the lead's at once
}

// HowToRetry tells the lead what to do with a follow-up that is left to it, given its number.
const HowToRetry = "read `teamctl task show %d`, then run `teamctl task assign %[1]d NAME`"

// AddFollowUp creates the task, for the author unless it has shut down.
func AddFollowUp(t *state.Txn, f FollowUp) (*state.Task, error) {
	next := &state.Task{
		ID: state.Tasks.Next(t), Status: state.Pending, CreatedBy: t.Me.Name, CreatedAt: t.Now, Follows: f.Of, Mends: true,
		Subject: "Follow up: " + safetext.Excerpt(f.Subject, 120), Description: f.Feedback, OutputName: f.Output,
	}
	paths := slices.Clone(f.Paths)
	if f.Of != 0 {
		task, err := t.Task(f.Of)
		if err != nil {
			return nil, err
		}
		task.FollowUps = append(task.FollowUps, next.ID)
		if task.Mends {
			next.Subject = task.Subject
		}
		state.Tasks.Amend(t, task)
		next.After, next.Owns, paths = []state.TaskID{f.Of}, task.Owns, append(paths, task.Files...)
	}
	failures := 0
	for _, planned := range f.Work {
		h, err := state.Handovers.Get(t.View, planned.ID)
		if err != nil {
			return nil, err
		}
		if h != nil && h.LandedIn == "" {
			h.FollowUps, paths = append(h.FollowUps, next.ID), append(paths, h.ExclusiveFiles()...)
			failures = max(failures, len(h.FollowUps))
			state.Handovers.Put(t, h)
		}
	}
	if !t.Charter.Shares() { // there it may change them without keeping others from them
		next.Owns = widen(t.View, next.Owns, paths)
	}
	t.AboutTask(f.Of)
	t.AboutTask(next.ID)
	if f.ToLead || f.Unattended && failures >= MostFailures {
		// The lead's own merge does this, with nobody watching, so the lead writes to itself.
		next.Owner = t.Charter.Lead
		notice := state.Message{
			ID: state.NewMessageID(t.Now), Kind: state.KindNotice, From: t.Me.Name, To: []state.MemberName{next.Owner}, SentAt: t.Now, Task: next.ID,
			Body: fmt.Sprintf("Task %d waits for you, since the work that it follows has been sent back too often: ", next.ID),
		}.Hintf(HowToRetry+".", next.ID)
		t.Deliver(&notice)
	} else if author := t.Charter.Members[f.Author]; author != nil && !author.Stopped && !author.ReadOnly {
		if err := assign(t, next, author, ""); err != nil {
			return nil, err
		}
	}
	state.Tasks.Put(t, next)
	return next.Against(nil), t.WakeWaiting()
}

// Postpone makes the pending tasks that start from conflicting work wait for the
// follow-up that settles it. Their holders would each have to settle it too.
func Postpone(t *state.Txn, work []*state.Handover, until *state.Task) error {
	open, err := t.OpenTasks()
	ids, files := state.TasksOf(work), state.FilesOf(work)
	for _, task := range open {
		builds := slices.ContainsFunc(task.After, func(id state.TaskID) bool { return slices.Contains(ids, id) }) ||
			slices.ContainsFunc(files, t.Fold(ownership.Of(task.Owns)).Match)
		if builds && task.Status == state.Pending && task.ID != until.ID && len(task.After) < state.MaxDependencies {
			task.After = append(task.After, until.ID)
			state.Tasks.Put(t, task)
			t.AboutTask(task.ID)
		}
	}
	return err
}

// widen adds to a set the paths that it lacks, as far as the limits on a set allow.
func widen(v *state.View, set ownership.Set, paths []string) ownership.Set {
	covered := ownership.Union(ownership.Of(set), ownership.Of(v.Charter.Policy.Shared))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if wider := append(slices.Clip(set), ownership.Literal(path)); !covered.Match(path) && wider.Validate() == nil {
			set = wider
		}
	}
	return set
}
