package authority

import (
	"testing"

	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

func TestTheQueueMovesBetweenClones(t *testing.T) {
	file := ownership.Set{"ann/x"}
	join := func(t *state.Txn) error {
		_, err := queue.Join(t, t.Me.Name, file)
		return err
	}
	letGo := func(t *state.Txn) error {
		t.Describe(queue.EventLetGo, "let go")
		return queue.LetGo(t, t.Me.Name, queue.Files{{Patterns: file}})
	}
	plan := func(t *state.Txn) error {
		r := &state.Request{Kind: state.PlanRequest, From: "bob", To: "lea", Task: 2, Body: "A plan", Files: file}
		t.Ask(r, state.KindPlanRequest)
		editTask(t, 2, func(task *state.Task) { task.PlanState, task.PlanRequest = state.Unanswered, r.ID })
		return nil
	}
	before := crew(t)
	for i, step := range []struct {
		who state.MemberName
		op  func(*state.Txn) error
	}{{"bob", plan}, {"bob", join}, {"lea", join}, {"ann", letGo}, {"bob", letGo}} {
		after := before.after(t, step.who, func(t *state.Txn) { t.Fail(queue.Serving(step.op)(t)) })
		if err := before.judge(key(step.who), step.who, after); err != nil {
			t.Errorf("step %d %v", i, err)
		}
		before = after
	}
	if absorbed := before.side().Charter.Members["lea"].Absorbed; len(absorbed) != 1 {
		t.Errorf("the last in line holds %v", absorbed)
	}
}
