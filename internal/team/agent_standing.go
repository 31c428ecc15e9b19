package team

import (
	"context"
	"slices"

	"teamctl/internal/words"
)

// Standing is what decides whether the caller's agent should be running.
type Standing struct {
	Lead    bool
	Stopped bool // it has shut down
	Paused  bool
	Unread  int
}

// Standing never waits for the network.
func (s *Session) Standing(ctx context.Context) (Standing, error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return Standing{}, err
	}
	return s.standing(v)
}

// AwaitStanding sleeps until enough accepts the caller's Standing. With an
// error it returns the last one that it saw.
func (s *Session) AwaitStanding(ctx context.Context, enough func(Standing) bool) (Standing, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last Standing
	changed, err := s.bus.Watch(ctx)
	if err != nil {
		return last, err
	}
	for {
		v, err := s.readLocal(ctx)
		if err != nil {
			return last, err
		}
		v, due := s.escalateDue(ctx, v)
		if last, err = s.standing(v); err != nil || enough(last) {
			return last, err
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

func (s *Session) standing(v *view) (Standing, error) {
	me, err := s.self(v)
	if err != nil {
		return Standing{}, err
	}
	box, err := v.mailbox(me.Name)
	if err != nil {
		return Standing{}, err
	}
	return Standing{Lead: me.Name == v.charter.Lead, Stopped: me.Stopped, Paused: v.pauses().current(), Unread: box.Count}, nil
}

// Unfinished returns what the caller should see to before it goes idle: the
// open requests that it can answer, and its task unless that waits for a verdict.
// For a teammate with none, the task is a pending one that it could claim.
func (s *Session) Unfinished(ctx context.Context) ([]*Request, *Task, error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, nil, err
	}
	open, err := v.openRequests("")
	if err != nil {
		return nil, nil, err
	}
	open = slices.DeleteFunc(open, func(r *Request) bool {
		mayAnswer := r.Kind == ShutdownRequest || r.Kind == PlanRequest && v.charter.Policy.Approvals != ApprovalsHuman
		return r.To != s.me || !mayAnswer
	})
	task, err := v.currentTask(s.me)
	switch me := v.charter.Members[s.me]; {
	case task != nil && task.PlanState == Unanswered:
		task = nil
	case task == nil && err == nil && me != nil && me.Name != v.charter.Lead:
		task, _, err = v.choose(me, 0)
	}
	return open, task, err
}

// ReportEnd tells the lead that the caller's agent will not answer any more.
func (s *Session) ReportEnd(ctx context.Context, run *Run) error {
	v, err := s.readLocal(ctx)
	if err != nil {
		return err
	}
	// The cause stays in this clone: an agent's output can hold paths and keys.
	body := words.Sprintf("My agent is not running any more (%s). My task, files and mail are kept. `teamctl status` says why; a person can start me again with `teamctl spawn %s`.", run.State, s.me)
	return s.tellLeadOnce(ctx, v, Message{Kind: KindNotice, Body: body}, run.Since.String())
}
