package flow

import (
	"fmt"
	"strings"

	"teamctl/internal/team/state"
)

// proposeIfGated makes a teammate's new task wait for the lead, so that a team
// that nobody watches does only what was approved.
func proposeIfGated(t *state.Txn, task *state.Task) {
	if !t.Charter.Policy.Gate || t.Me.Name == t.Charter.Lead {
		return
	}
	text := strings.TrimSpace(task.Subject + "\n" + task.Description)
	r := &state.Request{Kind: state.ProposalRequest, From: t.Me.Name, To: t.Charter.Lead, Task: task.ID, Body: text}
	t.Ask(r, state.KindProposal)
	task.Awaits = r.ID
}

// mayEditOwn reports whether a teammate may still change a task that it added. Under
// the gate it may not, or the lead's verdict would be on other words than the task's.
func mayEditOwn(t *state.Txn, task *state.Task) bool {
	return task.Status == state.Pending && task.CreatedBy == t.Me.Name && !t.Charter.Policy.Gate
}

// mayReopenOwn lets an author send its work back to itself. Under the gate it
// may do so once, since each follow-up is a task that nobody has approved.
func mayReopenOwn(t *state.Txn, task *state.Task) bool {
	return task.Owner == t.Me.Name && (!t.Charter.Policy.Gate || !task.Mends && len(task.FollowUps) == 0)
}

// answerProposal starts the task, or cancels it. Its author is not woken for that.
func answerProposal(t *state.Txn, r *state.Request) error {
	task, err := t.OpenTask(r.Task)
	if err != nil {
		return err
	}
	task.Awaits = ""
	t.AboutTask(task.ID)
	if r.Status == state.Rejected {
		t.AddNote(task, fmt.Sprintf("Rejected as %s: %s", r.ID, r.Answer))
		_, err := t.Finish(task, state.Cancelled)
		return err
	}
	t.AddNote(task, r.Answer)
	state.Tasks.Put(t, task)
	return t.WakeWaiting()
}
