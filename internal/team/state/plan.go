package state

import "teamctl/internal/fail"

// PlanState is where the plan of a task's holder stands. It is empty before one
// is submitted, and then the status of the latest request.
type PlanState = RequestStatus

// AwaitsPlan reports whether a held task bars all changes. The lead has nobody
// to ask.
func (v *View) AwaitsPlan(task *Task) bool {
	return task != nil && task.Plan && task.PlanState != Approved && task.Owner != v.Charter.Lead
}

// PlanGate is the refusal for a task that awaits its plan.
func PlanGate(task *Task) *fail.Error {
	gate := fail.PlanRequired.Errorf("task %d needs an approved plan first", task.ID)
	switch task.PlanState {
	case "":
		return gate.Hintf("run `teamctl plan submit TEXT`")
	case Unanswered:
		return gate.Hintf("%s awaits the lead's verdict; run `teamctl wait`", task.PlanRequest)
	}
	return gate.Hintf("%s was %s; read why with `teamctl show %[1]s`, then run `teamctl plan submit TEXT`", task.PlanRequest, task.PlanState)
}

// WithdrawPlan closes a task's plan request, if one is open.
func (t *Txn) WithdrawPlan(task *Task, status RequestStatus) {
	if task.PlanState != Unanswered {
		return
	}
	r, err := t.Request(string(task.PlanRequest))
	t.Fail(err)
	if r != nil {
		t.Settle(r, status, "")
	}
	task.PlanState = status
}
