package driver

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/team/turn"
	"teamctl/internal/words"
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
		v, next := turn.Take(ctx, s, v)
		if last, err = standing(s, v); err != nil || enough(last) {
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

func standing(s *team.Session, v *state.View) (Standing, error) {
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
	task, err := workFor(s, v)
	if task != nil && task.Status == state.Pending && s.Options().Agent != "" && clone.ConversationTask(s, s.Me()) != 0 {
		task = nil // that is for its next conversation
	}
	return open, task, err
}

func workFor(s *team.Session, v *state.View) (*state.Task, error) {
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
func Outstanding(ctx context.Context, s *team.Session) (*state.Task, error) {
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

// ReportEnd tells the lead and the person that the caller's agent is down. It
// has handed back task, unless that is nil.
func ReportEnd(ctx context.Context, s *team.Session, run *clone.Run, task *state.Task) error {
	event := DownEvent(s, run)
	kept := "My task, files and mail are kept."
	if task != nil {
		event.Task, kept = int(task.ID), fmt.Sprintf("I have handed back task %d with its work.", task.ID)
	}
	if run.State != clone.RunOverBudget { // which has an event of its own, for the whole team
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

// ReportUnclaimed tells the lead and the person, once, of a task that is ready
// and that the caller's agent does not claim.
func ReportUnclaimed(ctx context.Context, s *team.Session, task *state.Task) error {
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
