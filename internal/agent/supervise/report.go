package supervise

import (
	"context"
	"fmt"

	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// awaitStanding sleeps until enough accepts the caller's Standing. With an
// error it returns the last one that it saw.
func awaitStanding(ctx context.Context, s *team.Session, enough func(insight.Standing) bool) (insight.Standing, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last insight.Standing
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
		v, next := filequeue.Take(ctx, s, v)
		if last, err = insight.StandingIn(s, v); err != nil || enough(last) {
			return last, err
		}
		select {
		case <-changed:
		case <-due:
		case <-next:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

// reportEnd tells the lead and the person that the caller's agent is down. It
// has handed back task, unless that is nil.
func reportEnd(ctx context.Context, s *team.Session, run *clone.Agent, task *state.Task) error {
	event := announce.AgentDown(s, run)
	kept := "My task, files and mail are kept."
	if task != nil {
		event.Task, kept = int(task.ID), fmt.Sprintf("I have handed back task %d with its work.", task.ID)
	}
	if run.State != clone.AgentOverBudget { // which has an event of its own, for the whole team
		s.Notify(event)
	}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	// The cause stays in this clone: an agent's output can hold paths and keys.
	notice := state.Message{Kind: state.KindNotice}.Hintf("My agent is not running any more (%s). %s `teamctl status` says why; a person can start me again with `teamctl spawn %s`.", run.State, kept, s.Me())
	return s.TellLeadOnce(ctx, v, notice, run.Since.String())
}

// reportUnclaimed tells the lead and the person, once, of a task that is ready
// and that the caller's agent does not claim.
func reportUnclaimed(ctx context.Context, s *team.Session, task *state.Task) error {
	occasion := fmt.Sprint(task.ID, " unclaimed")
	s.Notify(notify.Event{
		Kind: notify.TaskStuck, Key: occasion, Member: string(s.Me()), Task: int(task.ID),
		Message: fmt.Sprintf("Task %d (%s) is ready, and the agent of %s does not claim it.", task.ID, task.Subject, s.Me()),
		Hint:    words.Sprintf("see why with `teamctl logs %s`", s.Me()),
	})
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	body := fmt.Sprintf("Task %d is ready, and my agent has not claimed it although it was nudged.", task.ID)
	return s.TellLeadOnce(ctx, v, state.Message{Kind: state.KindNotice, Task: task.ID, Body: body}, occasion)
}
