package flow

import (
	"context"
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// mostRejections is how often a plan can be rejected before the lead takes the task.
const mostRejections = 2

// SubmitPlan asks the lead for a verdict on the caller's plan for its task. It
// supersedes an earlier plan.
func SubmitPlan(ctx context.Context, s Session, plan string) (*state.Request, error) {
	if err := state.RequireText("plan", plan, `teamctl plan submit "TEXT"`); err != nil {
		return nil, err
	}
	files := planFiles(ctx, s, plan)
	var r *state.Request
	err := s.Decide(ctx, func(t *state.Txn) error {
		if t.Me.Name == t.Charter.Lead {
			return fail.OwnPlan.Errorf("you are the lead, so nobody could approve your plan, and you need none").
				Hintf("go ahead, and finish with `teamctl done --summary TEXT`")
		}
		task, err := ownTask(t.View, t.Me, 0)
		if err != nil {
			return err
		}
		t.WithdrawPlan(task, state.Superseded)
		r = &state.Request{Kind: state.PlanRequest, From: t.Me.Name, To: t.Charter.Lead, Task: task.ID, Body: plan}
		if mayReceive(t.Me, files) == nil {
			r.Files = files
		}
		t.Ask(r, state.KindPlanRequest)
		task.PlanState, task.PlanRequest = state.Unanswered, r.ID
		state.Tasks.Put(t, task)
		t.Describe(state.EventPlanSubmit, "submit %s for task %d", r.ID, task.ID)
		return nil
	})
	return r, err
}

// planFiles reads a plan's ownership section. One that cannot be read is a note,
// since the plan is for the lead to judge either way.
func planFiles(ctx context.Context, s Session, plan string) ownership.Set {
	reading := ownership.ReadDescription(plan, nil)
	if len(reading.Specs) == 0 {
		return nil
	}
	patterns := s.PatternReader(ctx)
	defer patterns.Report()
	files, err := patterns.Parse(patterns.Read(plan, nil).Specs)
	if err != nil {
		s.Notef("approval will take no files, because the plan's cannot be read: %v", err)
		return nil
	}
	return files
}

// PlanVerdict is an answered plan, review or proposal.
type PlanVerdict struct {
	*state.Request
	HandedToLead bool `json:"handed_to_lead"` // it was rejected too often, and the task is now the lead's

	Taken string       `json:"taken,omitempty"` // those of an approved plan's files that its author now holds
	Waits []queue.Wait `json:"waits,omitempty"` // and its waits for the rest
}

// ApprovePlan lets a plan's author go ahead. The feedback may be empty.
func ApprovePlan(ctx context.Context, s Session, id, feedback string) (*PlanVerdict, error) {
	if err := state.CheckText("feedback", feedback); err != nil {
		return nil, err
	}
	return answerPlan(ctx, s, id, state.Approved, feedback, func(t *state.Txn, verdict *PlanVerdict, task *state.Task) error {
		task.Cleared = true
		t.Describe(state.EventPlanApprove, "approve %s of %s for task %d", verdict.ID, verdict.From, task.ID)
		t.Tell(verdict.From, state.Message{Kind: state.KindPlanApproved, RequestID: verdict.ID, Task: task.ID,
			Body: strings.TrimSpace(fmt.Sprintf("Your plan %s for task %d is approved. Go ahead.\n%s", verdict.ID, task.ID, feedback))})
		return takePlanned(t, verdict)
	})
}

// takePlanned gives an approved plan's author its files, or a place in line for them.
func takePlanned(t *state.Txn, verdict *PlanVerdict) error {
	if author := t.Charter.Members[verdict.From]; author == nil || len(verdict.Files) == 0 || mayReceive(author, verdict.Files) != nil {
		return nil //nolint:nilerr // the plan is approved all the same
	}
	joined, err := queue.Join(t, verdict.From, verdict.Files)
	if err != nil {
		return err
	}
	verdict.Taken, verdict.Waits = joined.Taken.String(), joined.Waits
	if len(joined.Waits) > 0 {
		t.Tell(verdict.From, state.Message{Kind: state.KindOwnership, Task: verdict.Task,
			Body: "You are in the queue for " + queue.Describe(joined.Waits) + ", and will be told when it is yours."})
	}
	return nil
}

// RejectPlan sends a plan back with feedback. The second rejection hands the
// task to the lead.
func RejectPlan(ctx context.Context, s Session, id, feedback string) (*PlanVerdict, error) {
	if err := state.RequireText("feedback", feedback, `teamctl reject ID --feedback "WHAT TO CHANGE"`); err != nil {
		return nil, err
	}
	w, err := workBehindPlan(ctx, s, id)
	if err != nil {
		return nil, err
	}
	return answerPlan(ctx, s, id, state.Rejected, feedback, func(t *state.Txn, verdict *PlanVerdict, task *state.Task) error {
		task.Plan = true
		task.Rejections++
		next := "Revise it, then run: teamctl plan submit TEXT"
		if task.Rejections >= mostRejections {
			verdict.HandedToLead, next = true, "That is its second rejection, so the task goes to the lead. Run: teamctl claim"
			if err := handToLead(t, task, w, feedback); err != nil {
				return err
			}
		}
		t.Tell(verdict.From, state.Message{Kind: state.KindPlanRejected, RequestID: verdict.ID, Task: task.ID,
			Body: fmt.Sprintf("Your plan %s for task %d is rejected.\nFeedback: %s\n", verdict.ID, task.ID, feedback)}.Hintf("%s", next))
		t.Describe(state.EventPlanReject, "reject %s of %s for task %d", verdict.ID, verdict.From, task.ID)
		return nil
	})
}

// workBehindPlan inspects the work of an open plan's author, who may have
// committed under an approval that was since revoked. It is nil for any other ID.
func workBehindPlan(ctx context.Context, s Session, id string) (*holderWork, error) {
	v, _, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.Request(id)
	if r == nil || r.Kind != state.PlanRequest || r.Status != state.Unanswered {
		return nil, err
	}
	w, err := holderWorkOf(ctx, s, v, r.Task)
	if w == nil || err != nil || w.Unsaved.Empty() || s.Me() != v.Charter.Lead {
		return w, err
	}
	// The rejection that takes the task away is not refused for the author's edits.
	task, err := v.Task(r.Task)
	if err == nil && task.Rejections+1 >= mostRejections {
		_, err = rescue(ctx, s, w)
	}
	return w, err
}

func handToLead(t *state.Txn, task *state.Task, w *holderWork, feedback string) error {
	m, err := holderAsInspected(t.View, task, w)
	if err != nil {
		return err
	}
	if err := takeTask(t, m, task, w, state.EventPlanReject); err != nil {
		return err
	}
	task.Owner = t.Charter.Lead
	t.AddNote(task, fmt.Sprintf("The plan of %s was rejected twice, last with: %s", m.Name, feedback))
	return nil
}

func answerPlan(
	ctx context.Context, s Session, id string, status state.RequestStatus, feedback string,
	then func(*state.Txn, *PlanVerdict, *state.Task) error,
) (*PlanVerdict, error) {
	var verdict *PlanVerdict
	err := filequeue.Decide(ctx, s, func(t *state.Txn) error {
		r, err := t.Unanswered(t.Me, state.PlanRequest, id)
		if err = fail.First(err, mayJudgePlans(s, t)); err != nil {
			return err
		}
		if r.From == t.Me.Name {
			return fail.OwnPlan.Errorf("%s is your own plan", r.ID).Hintf("as the lead you need none; go ahead")
		}
		task, err := t.OpenTask(r.Task)
		if err != nil {
			return err
		}
		t.Settle(r, status, feedback)
		task.PlanState, verdict = status, &PlanVerdict{Request: r}
		err = then(t, verdict, task)
		state.Tasks.Put(t, task)
		return err
	})
	return verdict, err
}

func mayJudgePlans(s Session, t *state.Txn) error {
	return fail.First(t.Charter.RequireLead(t.Me, "approve, reject or revoke a plan"),
		s.RequirePerson(t.Charter, "give a plan's verdict", false))
}

// RevokePlan stops a teammate who has gone off plan until a new one is
// approved. The target is the plan's ID, its author or its task; it may be
// empty when only one plan is in force.
func RevokePlan(ctx context.Context, s Session, target, feedback string) (*state.Request, error) {
	if err := state.RequireText("feedback", feedback, `teamctl plan revoke ID --feedback "WHAT WENT WRONG"`); err != nil {
		return nil, err
	}
	var r *state.Request
	err := s.Decide(ctx, func(t *state.Txn) error {
		if err := mayJudgePlans(s, t); err != nil {
			return err
		}
		task, err := planInForce(t.View, state.FoldName(target))
		if err != nil {
			return err
		}
		if r, err = t.Request(string(task.PlanRequest)); r == nil {
			return fail.First(err, state.Damaged(state.Tasks.OpenPath(task.ID), state.Want(false, "plan_request")))
		}
		r.Status, r.Answer = state.Revoked, feedback
		state.Requests.Amend(t, r)
		task.Plan, task.PlanState = true, state.Revoked
		state.Tasks.Put(t, task)
		t.Tag(state.TrailerRequest, string(r.ID))
		t.Tell(task.Owner, state.Message{Kind: state.KindPlanRevoked, RequestID: r.ID, Task: task.ID, Body: fmt.Sprintf(
			"Stop: your plan %s for task %d is revoked, and you can commit nothing until a new one is approved.\nFeedback: %s\n",
			r.ID, task.ID, feedback)}.Hintf("Run: teamctl plan submit TEXT"))
		t.Describe(state.EventPlanRevoke, "revoke %s of %s for task %d", r.ID, task.Owner, task.ID)
		return nil
	})
	return r, err
}

func planInForce(v *state.View, target string) (*state.Task, error) {
	open, err := v.OpenTasks()
	if err != nil {
		return nil, err
	}
	var matches []*state.Task
	var choices []string
	for _, task := range open {
		if task.PlanState != state.Approved {
			continue
		}
		choices = append(choices, fmt.Sprintf("%s (%s, task %d)", task.PlanRequest, task.Owner, task.ID))
		if target == "" || target == string(task.PlanRequest) || target == string(task.Owner) || target == fmt.Sprint(task.ID) {
			matches = append(matches, task)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(choices) == 0:
		return nil, fail.NoPlan.Errorf("no approved plan is in force").Hintf("see the plans with `teamctl plan list`")
	}
	return nil, fail.UnknownRequest.Errorf("name one of the plans in force: %s", words.Join(choices)).
		Hintf("run `teamctl plan revoke ID --feedback TEXT`")
}
