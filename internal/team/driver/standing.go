package driver

import (
	"context"
	"slices"

	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Standing is what decides whether the caller's agent should be running.
type Standing struct {
	Lead    bool
	Stopped bool // it has shut down
	Paused  bool
	Unread  int
}

// ReadStanding never waits for the network.
func ReadStanding(ctx context.Context, s *team.Session) (Standing, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return Standing{}, err
	}
	return standing(s, v)
}

// AwaitStanding sleeps until enough accepts the caller's Standing. With an
// error it returns the last one that it saw.
func AwaitStanding(ctx context.Context, s *team.Session, enough func(Standing) bool) (Standing, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last Standing
	changed, err := s.Bus().Watch(ctx)
	if err != nil {
		return last, err
	}
	for {
		v, err := s.ReadLocal(ctx)
		if err != nil {
			return last, err
		}
		v, due := s.EscalateDue(ctx, v)
		if last, err = standing(s, v); err != nil || enough(last) {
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

func standing(s *team.Session, v *state.View) (Standing, error) {
	me, err := s.Self(v)
	if err != nil {
		return Standing{}, err
	}
	box, err := v.Mailbox(me.Name)
	if err != nil {
		return Standing{}, err
	}
	return Standing{Lead: me.Name == v.Charter.Lead, Stopped: me.Stopped, Paused: v.Pauses().Current(), Unread: box.Count}, nil
}

// Unfinished returns what the caller should see to before it goes idle: the
// open requests that it can answer, and its task unless that waits for a verdict.
// For a teammate with none, the task is a pending one that it could claim.
func Unfinished(ctx context.Context, s *team.Session) ([]*state.Request, *state.Task, error) {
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
	task, err := v.CurrentTask(s.Me())
	switch me := v.Charter.Members[s.Me()]; {
	case task != nil && task.PlanState == state.Unanswered:
		task = nil
	case task == nil && err == nil && me != nil && me.Name != v.Charter.Lead:
		task, _, err = v.Choose(me, 0)
	}
	return open, task, err
}

// ReportEnd tells the lead that the caller's agent will not answer any more.
func ReportEnd(ctx context.Context, s *team.Session, run *clone.Run) error {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	// The cause stays in this clone: an agent's output can hold paths and keys.
	body := words.Sprintf("My agent is not running any more (%s). My task, files and mail are kept. `teamctl status` says why; a person can start me again with `teamctl spawn %s`.", run.State, s.Me())
	return s.TellLeadOnce(ctx, v, state.Message{Kind: state.KindNotice, Body: body}, run.Since.String())
}
