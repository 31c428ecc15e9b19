package team

import (
	"context"
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// PlanState is where the plan of a task's holder stands. It is empty before one
// is submitted, and then the status of the latest request.
type PlanState = RequestStatus

// The events of plans.
const (
	EventPlanSubmit  Event = "plan_submit"
	EventPlanApprove Event = "plan_approve"
	EventPlanReject  Event = "plan_reject"
	EventPlanRevoke  Event = "plan_revoke"
)

// mostRejections is how often a plan can be rejected before the lead takes the task.
const mostRejections = 2

// awaitsPlan reports whether a held task bars all changes. The lead has nobody
// to ask.
func (v *view) awaitsPlan(task *Task) bool {
	return task != nil && task.Plan && task.PlanState != Approved && task.Owner != v.charter.Lead
}

// planGate is the refusal for a task that awaits its plan.
func planGate(task *Task) *fail.Error {
	gate := fail.PlanRequired.Errorf("task %d needs an approved plan first", task.ID)
	switch task.PlanState {
	case "":
		return gate.Hintf("run `teamctl plan submit TEXT`")
	case Unanswered:
		return gate.Hintf("%s awaits the lead's verdict; run `teamctl wait`", task.PlanRequest)
	}
	return gate.Hintf("%s was %s; read why with `teamctl show %[1]s`, then run `teamctl plan submit TEXT`", task.PlanRequest, task.PlanState)
}

// SubmitPlan asks the lead for a verdict on the caller's plan for its task. It
// supersedes an earlier plan.
func (s *Session) SubmitPlan(ctx context.Context, plan string) (*Request, error) {
	if err := requireText("plan", plan, `teamctl plan submit "TEXT"`); err != nil {
		return nil, err
	}
	var r *Request
	err := s.decide(ctx, func(t *txn) error {
		if t.me.Name == t.charter.Lead {
			return fail.OwnPlan.Errorf("you are the lead, so nobody could approve your plan, and you need none").Hintf("go ahead, and finish with `teamctl done --summary TEXT`")
		}
		task, err := t.ownTask(t.me, 0)
		if err != nil {
			return err
		}
		t.withdrawPlan(task, Superseded)
		r = &Request{Kind: PlanRequest, From: t.me.Name, To: t.charter.Lead, Task: task.ID, Body: plan}
		t.ask(r, KindPlanRequest)
		task.PlanState, task.PlanRequest = Unanswered, r.ID
		tasks.put(t, task)
		t.describe(EventPlanSubmit, "submit %s for task %d", r.ID, task.ID)
		return nil
	})
	return r, err
}

// withdrawPlan closes a task's plan request, if one is open.
func (t *txn) withdrawPlan(task *Task, status RequestStatus) {
	if task.PlanState != Unanswered {
		return
	}
	r, err := t.request(string(task.PlanRequest))
	t.fail(err)
	if r != nil {
		t.settle(r, status, "")
	}
	task.PlanState = status
}

// PlanVerdict is an answered plan.
type PlanVerdict struct {
	*Request
	HandedToLead bool `json:"handed_to_lead"` // it was rejected too often, and the task is now the lead's
}

// ApprovePlan lets a plan's author go ahead. The feedback may be empty.
func (s *Session) ApprovePlan(ctx context.Context, id, feedback string) (*PlanVerdict, error) {
	if err := checkText("feedback", feedback); err != nil {
		return nil, err
	}
	return s.answerPlan(ctx, id, Approved, feedback, func(t *txn, verdict *PlanVerdict, task *Task) error {
		task.Cleared = true
		t.tell(verdict.From, Message{Kind: KindPlanApproved, RequestID: verdict.ID, Task: task.ID,
			Body: strings.TrimSpace(fmt.Sprintf("Your plan %s for task %d is approved. Go ahead.\n%s", verdict.ID, task.ID, feedback))})
		t.describe(EventPlanApprove, "approve %s of %s for task %d", verdict.ID, verdict.From, task.ID)
		return nil
	})
}

// RejectPlan sends a plan back with feedback. The second rejection hands the
// task to the lead.
func (s *Session) RejectPlan(ctx context.Context, id, feedback string) (*PlanVerdict, error) {
	if err := requireText("feedback", feedback, `teamctl reject ID --feedback "WHAT TO CHANGE"`); err != nil {
		return nil, err
	}
	w, err := s.workBehindPlan(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.answerPlan(ctx, id, Rejected, feedback, func(t *txn, verdict *PlanVerdict, task *Task) error {
		task.Plan = true
		task.Rejections++
		next := "Revise it, then run: teamctl plan submit TEXT"
		if task.Rejections >= mostRejections {
			verdict.HandedToLead, next = true, "That is its second rejection, so the task goes to the lead. Run: teamctl claim"
			if err := t.handToLead(task, w, feedback); err != nil {
				return err
			}
		}
		t.tell(verdict.From, Message{Kind: KindPlanRejected, RequestID: verdict.ID, Task: task.ID,
			Body: fmt.Sprintf("Your plan %s for task %d is rejected.\nFeedback: %s\n%s", verdict.ID, task.ID, feedback, next)})
		t.describe(EventPlanReject, "reject %s of %s for task %d", verdict.ID, verdict.From, task.ID)
		return nil
	})
}

// workBehindPlan inspects the work of an open plan's author, who may have
// committed under an approval that was since revoked. It is nil for any other ID.
func (s *Session) workBehindPlan(ctx context.Context, id string) (*holderWork, error) {
	v, _, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.request(id)
	if r == nil || r.Kind != PlanRequest || r.Status != Unanswered {
		return nil, err
	}
	w, err := s.holderWorkOf(ctx, v, r.Task)
	if w == nil || err != nil || w.unsaved.Empty() || s.me != v.charter.Lead {
		return w, err
	}
	// The rejection that takes the task away is not refused for the author's edits.
	task, err := v.task(r.Task)
	if err == nil && task.Rejections+1 >= mostRejections {
		err = s.rescue(ctx, w)
	}
	return w, err
}

func (t *txn) handToLead(task *Task, w *holderWork, feedback string) error {
	m, err := t.holderAsInspected(task, w)
	if err != nil {
		return err
	}
	if err := t.takeTask(m, task, w, EventPlanReject); err != nil {
		return err
	}
	task.Owner = t.charter.Lead
	t.addNote(task, fmt.Sprintf("The plan of %s was rejected twice, last with: %s", m.Name, feedback))
	return nil
}

func (s *Session) answerPlan(ctx context.Context, id string, status RequestStatus, feedback string, then func(*txn, *PlanVerdict, *Task) error) (*PlanVerdict, error) {
	var verdict *PlanVerdict
	err := s.decide(ctx, func(t *txn) error {
		r, err := t.unanswered(t.me, PlanRequest, id)
		if err = fail.First(err, s.mayJudgePlans(t)); err != nil {
			return err
		}
		if r.From == t.me.Name {
			return fail.OwnPlan.Errorf("%s is your own plan", r.ID).Hintf("as the lead you need none; go ahead")
		}
		task, err := t.openTask(r.Task)
		if err != nil {
			return err
		}
		t.settle(r, status, feedback)
		task.PlanState, verdict = status, &PlanVerdict{Request: r}
		err = then(t, verdict, task)
		tasks.put(t, task)
		return err
	})
	return verdict, err
}

func (s *Session) mayJudgePlans(t *txn) error {
	return fail.First(t.charter.requireLead(t.me, "approve, reject or revoke a plan"), s.requirePerson(t.charter, "give a plan's verdict", false))
}

// RevokePlan stops a teammate who has gone off plan until a new one is
// approved. The target is the plan's ID, its author or its task; it may be
// empty when only one plan is in force.
func (s *Session) RevokePlan(ctx context.Context, target, feedback string) (*Request, error) {
	if err := requireText("feedback", feedback, `teamctl plan revoke ID --feedback "WHAT WENT WRONG"`); err != nil {
		return nil, err
	}
	var r *Request
	err := s.decide(ctx, func(t *txn) error {
		if err := s.mayJudgePlans(t); err != nil {
			return err
		}
		task, err := t.planInForce(foldName(target))
		if err != nil {
			return err
		}
		if r, err = t.request(string(task.PlanRequest)); r == nil {
			return fail.First(err, damaged(tasks.openPath(task.ID), want(false, "plan_request")))
		}
		r.Status, r.Answer = Revoked, feedback
		requests.amend(t, r)
		task.Plan, task.PlanState = true, Revoked
		tasks.put(t, task)
		t.tag(trailerRequest, string(r.ID))
		t.tell(task.Owner, Message{Kind: KindPlanRevoked, RequestID: r.ID, Task: task.ID, Body: fmt.Sprintf(
			"Stop: your plan %s for task %d is revoked, and you can commit nothing until a new one is approved.\nFeedback: %s\nRun: teamctl plan submit TEXT", r.ID, task.ID, feedback)})
		t.describe(EventPlanRevoke, "revoke %s of %s for task %d", r.ID, task.Owner, task.ID)
		return nil
	})
	return r, err
}

func (v *view) planInForce(target string) (*Task, error) {
	open, err := v.openTasks()
	if err != nil {
		return nil, err
	}
	var matches []*Task
	var choices []string
	for _, task := range open {
		if task.PlanState != Approved {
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
	return nil, fail.UnknownRequest.Errorf("name one of the plans in force: %s", words.Join(choices)).Hintf("run `teamctl plan revoke ID --feedback TEXT`")
}
