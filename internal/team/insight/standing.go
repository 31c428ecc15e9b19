package insight

import (
	"context"
	"slices"

	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// Standing is what decides whether the caller's agent should be running.
type Standing struct {
	Lead    bool
	Stopped bool // it has shut down
	Paused  bool
	Unread  int
	Task    state.TaskID // the one that it holds
}

// ReadStanding never waits for the network.
func ReadStanding(ctx context.Context, s Session) (Standing, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return Standing{}, err
	}
	return StandingIn(s, v)
}

// StandingIn is the caller's Standing in one snapshot.
func StandingIn(s Session, v *state.View) (Standing, error) {
	me, err := s.Self(v)
	if err != nil {
		return Standing{}, err
	}
	box, err := v.Mailbox(me.Name)
	if err != nil {
		return Standing{}, err
	}
	now := Standing{Lead: me.Name == v.Charter.Lead, Stopped: me.Stopped, Paused: v.Pauses().Current(), Unread: box.Count}
	if held, err := v.Holding(me.Name); err == nil { // a malformed record ends no agent
		now.Task = held.Task
	}
	return now, nil
}

// Unfinished returns what the caller should see to before it goes idle: the
// open requests that it can answer, and its task unless that waits for a verdict.
// For a teammate with none, the task is a pending one that it could claim.
func Unfinished(ctx context.Context, s Session) ([]*state.Request, *state.Task, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	open, err := v.OpenRequests("")
	if err != nil {
		return nil, nil, err
	}
	open = slices.DeleteFunc(open, func(r *state.Request) bool {
		mayAnswer := r.Kind == state.ShutdownRequest || r.Kind == state.PlanRequest && v.Charter.Policy.Approvals != state.ApprovalsHuman
		return r.To != s.Me() || !mayAnswer
	})
	task, err := workFor(s, v)
	if task != nil && task.Status == state.Pending && s.OwnAgent() != nil {
		task = nil // its supervisor claims for it
	}
	return open, task, err
}

func workFor(s Session, v *state.View) (*state.Task, error) {
	task, err := v.CurrentTask(s.Me())
	switch me := v.Charter.Members[s.Me()]; {
	case task != nil && (task.PlanState == state.Unanswered || queue.Awaits(v, s.Me())):
		task = nil
	case task == nil && err == nil && me != nil && me.Name != v.Charter.Lead:
		task, _, err = v.Choose(me, 0)
	}
	return task, err
}

// WaitsForOthers reports whether the holder of a task waits for a verdict, another task, a file or an answer.
func WaitsForOthers(v *state.View, task *state.Task) (bool, error) {
	blockers, err := v.Blockers()
	blocked := slices.ContainsFunc(blockers, func(b *state.Blocker) bool { return b.From == task.Owner })
	return blocked || task.PlanState == state.Unanswered || len(task.BlockedBy) > 0 || queue.Awaits(v, task.Owner), err
}
