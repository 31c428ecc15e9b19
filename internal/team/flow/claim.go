package flow

import (
	"context"
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

// Claimed is a task that the caller now holds.
type Claimed struct {
	*state.Task
	Branch     git.Branch `json:"branch,omitempty"`     // on which the caller works
	Merged     []git.Hash `json:"merged"`               // the commits that its branch took in
	AwaitsPlan bool       `json:"awaits_plan"`          // nothing may change until a plan is approved
	FilesHint  string     `json:"files_hint,omitempty"` // how to get files, if it needs some and has none
	// For a review: what the tasks that it comes after have changed.
	Review []*branches.TaskDiff `json:"review,omitempty"`
}

// Claim takes task id, or with zero the first task that the caller can take,
// and brings the code it builds on into the caller's branch. Claiming the task
// one holds only does the latter, so an interrupted claim can be run again.
func Claim(ctx context.Context, s Session, id state.TaskID) (*Claimed, error) {
	if agent := s.OwnAgent(); agent != nil {
		return claimAsAgent(ctx, s, agent, id)
	}
	return claim(ctx, s, id, 0)
}

// claim refuses any task but served, unless that is zero.
func claim(ctx context.Context, s Session, id, served state.TaskID) (*Claimed, error) {
	var task *state.Task
	var fresh bool
	var assignee state.MemberName
	var nothing error
	var before *state.View
	err := s.Decide(ctx, func(t *state.Txn) (err error) {
		nothing, fresh, before = nil, false, t.View
		if task, err = t.CurrentTask(t.Me.Name); err != nil || task != nil && task.ID == id {
			return err
		}
		if task != nil {
			return fail.AlreadyHolding.Errorf("you already hold task %d (%s), and a teammate holds one at a time", task.ID, task.Subject).
				Hintf("finish it with `teamctl done --summary TEXT`, or hand it back with `teamctl task release %d --note TEXT`", task.ID)
		}
		var waits []error
		choice := id
		if choice == 0 {
			if choice, err = queue.Favoured(t.View, t.Me); err != nil {
				return err
			}
		}
		if task, waits, err = t.Choose(t.Me, choice); err != nil {
			return err
		}
		if task != nil && served != 0 && served != task.ID {
			return fail.NoTask.Errorf("this turn was for task %d, and the next task gets one of its own", served).
				Hintf("end your turn now; the next task will be claimed for you")
		}
		if task == nil {
			nothing, err = offerHelp(t, waits)
			return err
		}
		fresh, assignee = true, task.Owner
		start(t, task)
		return nil
	})
	if err = fail.First(err, nothing); err != nil {
		return nil, err
	}
	checkout.MendGuard(ctx, s)
	again := fmt.Sprintf("teamctl claim %d", task.ID)
	if fresh {
		if err := branches.SetMergeAside(ctx, s, before, before.Charter.Members[s.Me()]); err != nil {
			return nil, unclaim(ctx, s, task.ID, assignee, err)
		}
	}
	branches.RefreshBase(ctx, s, before)
	pulled, err := branches.TakeIn(ctx, s, branches.Intake{Member: s.Me(), Claimed: task, Fresh: fresh})
	err = branches.ExplainConflict(err, again)
	v, unread := s.ReadLocal(context.WithoutCancel(ctx))
	if unread != nil {
		return nil, unread
	}
	me := v.Charter.Members[s.Me()]
	startsInConflict := fail.MergeConflict.Is(err) && branches.CheckedOut(ctx, s, me) == me.Branch
	switch {
	case startsInConflict && v.Charter.Shares():
		s.Notef("the task is yours, and begins with a %v; %s", err, fail.Explain(err).Hint)
	case startsInConflict && task.Mends: // settling the conflict may be the very task
		s.Notef("the task is yours, and begins with a conflict: %v; %s again for the rest of the code", err, fail.Explain(err).Hint)
	case err != nil && fresh:
		return nil, unclaim(ctx, s, task.ID, assignee, err)
	case err != nil:
		return nil, err
	}
	branches.NoteUnlanded(s, v, me)
	branches.Tidy(ctx, s)
	return describeClaim(ctx, s, v, task, pulled.Merged), nil
}

func describeClaim(ctx context.Context, s Session, v *state.View, task *state.Task, merged []git.Hash) *Claimed {
	me := v.Charter.Members[s.Me()]
	return &Claimed{
		Task: clone.WithOutput(s, task), Branch: me.Branch, Merged: state.OrEmpty(merged), AwaitsPlan: v.AwaitsPlan(task),
		FilesHint: howToGetFiles(v, me, task), Review: branches.UnderReview(ctx, s, v, task),
	}
}

// howToGetFiles is for a member who may change nothing, having claimed a task with no files.
func howToGetFiles(v *state.View, m *state.Member, task *state.Task) string {
	switch {
	case len(task.Owns) > 0 || v.Charter.IsReview(task) || mayReceive(m, nil) != nil || v.Charter.Commands(m) ||
		v.Charter.Policy.Unowned != state.UnownedRefuse:
		return ""
	case v.AwaitsPlan(task):
		return `It has no files. List those that you need under "File ownership:" in your plan, or get them later with ` +
			"`teamctl own take --queue GLOB`."
	}
	return "It has no files. Find those that you need, then get them with `teamctl own take --queue GLOB`."
}

func start(t *state.Txn, task *state.Task) {
	task.Status, task.Owner = state.InProgress, t.Me.Name
	t.MarkClaimed(task)
	task.Cleared = !task.Plan
	state.Tasks.Put(t, task)
	t.EditHolding(t.Me.Name, func(held *state.Holding) {
		held.Task, held.Grants = task.ID, append(state.TaskGrants(t.Me, task), held.Grants...)
	})
	t.PutOnBranch(t.Me.Name, t.Charter.BranchFor(t.Me, task.ID))
	t.EditMailbox(t.Me.Name, func(box *state.Mailbox) { box.Idle, box.Woken, box.Offered = false, false, false })
	t.AboutTask(task.ID)
	t.Describe(state.EventClaim, "claim task %d: %s", task.ID, task.Subject)
}

// offerHelp explains why there is nothing to claim. If tasks are only blocked,
// it also tells the lead, once until the member next claims or is woken.
func offerHelp(t *state.Txn, waits []error) (nothing, err error) {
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
	box, err := t.Mailbox(t.Me.Name)
	if err != nil {
		return nil, err
	}
	if !box.Offered {
		t.EditMailbox(t.Me.Name, func(box *state.Mailbox) { box.Offered = true })
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindOffer,
			Body: "I have nothing to claim, because tasks are blocked:" + reasons.String() + "\nI can help with what blocks them."})
		t.Describe(state.EventOffer, "offer to help: the pending tasks are blocked")
	}
	return none.Hintf("the lead knows that you are free; run `teamctl wait`, and you will be told when a task is ready"), nil
}

// unclaim gives back a task whose code could not be brought in, and tells the lead.
func unclaim(ctx context.Context, s Session, id state.TaskID, assignee state.MemberName, cause error) error {
	interrupted, ctx := ctx.Err() != nil, context.WithoutCancel(ctx)
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	branch := branches.CheckedOut(ctx, s, v.Charter.Members[s.Me()])
	err = s.Decide(ctx, func(t *state.Txn) error {
		task, err := t.CurrentTask(t.Me.Name)
		if err != nil || task == nil || task.ID != id {
			return err
		}
		// What it held before the claim, it has handed over no commits for.
		before := *t.Held[t.Me.Name]
		t.Vacate(task)
		t.EditHolding(t.Me.Name, func(held *state.Holding) {
			held.Grants, held.Wants = state.WithoutTaskGrant(before.Grants, task.Owns), before.Wants
		})
		t.PutOnBranch(t.Me.Name, branch)
		task.Owner = assignee
		state.Tasks.Put(t, task)
		if interrupted { // as by a pause, so nothing is wrong with the code
			t.Describe(state.EventRelease, "release task %d: its claim was interrupted", id)
			return nil
		}
		why, _, _ := strings.Cut(s.WithoutLocalPaths(cause), "\n") // the rest may be a command's output
		notice := fmt.Sprintf("I could not start task %d, because the code it builds on does not go into my branch: %s", id, why)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Task: id, Body: notice})
		t.Describe(state.EventRelease, "release task %d: its code could not be brought in", id)
		return nil
	})
	if interrupted {
		return fail.First(err, cause)
	}
	return fail.First(err, fail.IntakeFailed.Errorf("task %d stays pending, because the code it builds on does not go into your branch: %v", id, cause).
		Hintf("the lead has been told; %s", fail.Explain(cause).Hint))
}
