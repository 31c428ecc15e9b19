package flow

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// ShowAlive tells the other clones that the caller's is still there, when it has had nothing else to say.
func ShowAlive(ctx context.Context, s Session) error {
	return s.Decide(ctx, func(t *state.Txn) error {
		t.EditMailbox(t.Me.Name, func(box *state.Mailbox) { box.AliveAt = t.Now })
		t.Describe(state.EventAlive, "still here")
		return nil
	})
}

// Reclaim opens to all a task that a member of a clone which has gone silent holds
// or is meant to take. What that member had sent to the remote goes with it. Should
// the clone come back, it parks the rest.
func Reclaim(ctx context.Context, s Session, id state.TaskID, from state.MemberName) error {
	v, _, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	m, err := v.Charter.Find(string(from))
	if err != nil {
		return err
	}
	w, err := branches.PublishedWorkOf(ctx, s, v, m)
	if err != nil {
		return err
	}
	return filequeue.Decide(ctx, s, func(t *state.Txn) error {
		task, err := t.OpenTask(id)
		if err := fail.First(t.Charter.RequireLead(t.Me, "take a task back"), err); err != nil || task.Owner != from {
			return err
		}
		why := fmt.Sprintf("its clone has been silent for %s", words.Span(t.Charter.Policy.StaleAfter))
		if task.Status == state.InProgress {
			if err := takeFromSilent(t, task, w, why); err != nil {
				return err
			}
		}
		task.Owner = ""
		state.Tasks.Put(t, task)
		t.AboutTask(id)
		t.Describe(state.EventRelease, "take task %d back from %s: %s", id, from, why)
		return t.WakeWaiting()
	})
}

func takeFromSilent(t *state.Txn, task *state.Task, w *branches.Work, why string) error {
	m := t.Charter.Members[task.Owner]
	note := fmt.Sprintf("Taken from %s, because %s.", m.Name, why)
	// Nobody builds on commits that break the rules.
	if len(w.Files) > 0 && branches.Audit(t.View, m, w) == nil {
		if err := branches.HandOver(t, m, w, state.EventRelease); err != nil {
			return err
		}
		note += " What it had pushed comes with it, and may be incomplete."
	}
	t.AddNote(task, note)
	branches.LeaveBehind(t, m, task)
	t.Vacate(task)
	t.Tell(m.Name, state.Message{Kind: state.KindNotice, News: state.TaskTaken, Task: task.ID, Body: fmt.Sprintf(
		"Stop work on task %s: it is no longer yours, because %s. Your commits are kept.", task.Title(), why)})
	return nil
}
