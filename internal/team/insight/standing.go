package insight

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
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
	if task != nil && task.Status == state.Pending && s.Options().Agent != "" && clone.ConversationTask(s, s.Me()) != 0 {
		task = nil // that is for its next conversation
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

// Outstanding returns the task that the caller's agent should be working on, or
// nil: the one that it holds, unless it waits for someone, or else one that it
// could claim and has not just handed back.
func Outstanding(ctx context.Context, s Session) (*state.Task, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	task, err := workFor(s, v)
	blockers, blockersErr := v.Blockers()
	if err = fail.First(err, blockersErr); task == nil || err != nil {
		if v.Tolerate(err) {
			err = nil
		}
		return nil, err
	}
	waits := len(task.BlockedBy) > 0 || queue.Awaits(v, s.Me()) || slices.ContainsFunc(blockers, func(b *state.Blocker) bool { return b.From == s.Me() })
	released := task.Owner == "" && len(task.Notes) > 0 && task.Notes[len(task.Notes)-1].By == s.Me()
	if waits || released {
		return nil, nil
	}
	return task, nil
}
