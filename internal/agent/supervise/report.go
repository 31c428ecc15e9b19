package supervise

import (
	"context"
	"fmt"
	"time"

	"teamctl/internal/agent/life"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// HandBack gives up the task of the Loop's member, as a step of that name says.
func (l *Loop) HandBack(ctx context.Context, step life.Step) error {
	task, err := flow.HandBack(ctx, l.session, flow.Lapse{Why: step.Why, Failure: !step.ToLead, ToLead: step.ToLead})
	if task == nil {
		return err
	}
	l.logf("task %d is handed back: %s", task.ID, step.Why)
	if !step.ToLead {
		notifyStuck(l.session, task, step.Why)
		return nil
	}
	spent, err := l.spending()
	if err != nil {
		return err
	}
	budget, used, me := l.Settings.Budget.Task, spentOn(spent, task.ID), l.session.Me()
	l.session.Notify(notify.Event{
		Kind: notify.BudgetReached, Key: fmt.Sprint(budget, " of task ", task.ID), Member: string(me), Task: int(task.ID),
		Message: fmt.Sprintf("task %d has reached its budget of %s: it has used %s", task.ID, budget, used),
		Hint: words.Sprintf("its work is kept; to go on, run `teamctl config set budget.task %s` and then `teamctl task assign %d %s`",
			budget.Raised(used).String(), task.ID, me),
	})
	return nil
}

// recordEnd stores the record of an agent that has ended. One that is down first
// hands back its work, and the lead and the person are then told.
func recordEnd(ctx context.Context, s *team.Session, a *clone.Agent, cause error) error {
	if !a.Down() {
		return clone.SaveAgent(s, a)
	}
	var task *state.Task
	overBudget := a.Needs() == clone.NeedsBudget
	if !overBudget { // that stops everyone, so its task had best stay where it is
		var err error
		// An agent that never got going is broken, whatever task was claimed for it.
		gotGoing := a.Conversation.Tokens > 0 || clone.LastSeen(s, a.Member).After(a.Turn.BeganAt)
		lapse := flow.Lapse{Why: fmt.Sprintf("its agent is down (%s)", a.State), Down: true, Failure: a.Crashed() && gotGoing}
		task, err = flow.HandBack(ctx, s, lapse)
		if err != nil {
			a.Problem += "; its task could not be handed back: " + excerpt(err.Error())
		}
	}
	if err := clone.SaveAgent(s, a); err != nil {
		return err
	}
	event, kept := announce.AgentDown(s, a), "My task, files and mail are kept."
	if overBudget {
		event = budgetEvent(s, cause)
	}
	if task != nil {
		event.Task, kept = int(task.ID), fmt.Sprintf("I have handed back task %d with its work.", task.ID)
	}
	if task != nil && a.Crashed() {
		notifyStuck(s, task, "its agent crashed")
	}
	s.Notify(event)
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	// The cause stays in this clone: an agent's output can hold paths and keys.
	notice := state.Message{Kind: state.KindNotice}.Hintf(
		"My agent is not running any more (%s). %s `teamctl status` says why; a person can start me again with `teamctl spawn %s`.",
		a.State, kept, s.Me())
	return s.TellLeadOnce(ctx, v, notice, a.Since.String())
}

// budgetEvent is sent once for the whole team.
func budgetEvent(s *team.Session, cause error) notify.Event {
	local, _ := s.Local() // it was read a moment ago
	refusal := fail.Explain(cause)
	key := fmt.Sprint(local.Budget.Team, refusal.Code)
	return notify.Event{Kind: notify.BudgetReached, Key: key, Message: refusal.Message, Hint: refusal.Hint}
}

// reportUnclaimed tells the lead and the person, once, of a task that is ready and cannot be claimed.
func reportUnclaimed(ctx context.Context, s *team.Session, id state.TaskID, why string) error {
	occasion := fmt.Sprint(id, " unclaimed")
	s.Notify(notify.Event{
		Kind: notify.TaskStuck, Key: occasion, Member: string(s.Me()), Task: int(id),
		Message: fmt.Sprintf("Task %d is ready, and %s for the agent of %s.", id, why, s.Me()),
		Hint:    words.Sprintf("see why with `teamctl logs %s`", s.Me()),
	})
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	body := fmt.Sprintf("Task %d is ready, and %s for my agent.", id, why)
	return s.TellLeadOnce(ctx, v, state.Message{Kind: state.KindNotice, Task: id, Body: body}, occasion)
}

// notifyStuck tells the person of a task that has failed so often that it waits for the lead.
func notifyStuck(s *team.Session, task *state.Task, why string) {
	failures := len(task.FailedBy)
	if failures < flow.MostFailures {
		return
	}
	s.Notify(notify.Event{
		Kind: notify.TaskStuck, Key: fmt.Sprint(task.ID, " after ", failures), Member: string(s.Me()), Task: int(task.ID),
		Message: fmt.Sprintf("Task %d (%s) has failed %d times, and waits for the lead. The last time, %s.", task.ID,
			task.Subject, failures, why),
		Hint: words.Sprintf("read `teamctl task show %d`, then run `teamctl task assign %[1]d NAME` or `teamctl task cancel %[1]d`",
			task.ID),
	})
}

// notifyHeldUp tells the person, once for each stretch, that an agent waits for its provider.
func notifyHeldUp(s *team.Session, a *clone.Agent, backoff time.Duration) {
	// Most outages are over before anyone could look.
	if !a.Limited() && time.Since(a.HeldUpSince) <= 30*backoff {
		return
	}
	s.Notify(notify.Event{
		Kind: notify.AgentLimited, Key: fmt.Sprint(a.Member, "@", a.HeldUpSince.UnixMilli()), Member: string(a.Member), Until: a.Until,
		Message: fmt.Sprintf("The agent of %s is waiting (%s): %s", a.Member, a.Condition(s.Now()), a.Problem), Hint: "it goes on by itself",
	})
}

func notifyAsking(s *team.Session, a *clone.Agent) {
	s.Notify(notify.Event{
		Kind: notify.AgentWaits, Key: fmt.Sprint(a.Member, "@", a.Since.UnixMilli()), Member: string(a.Member),
		Message: fmt.Sprintf("The agent of %s waits at a permission prompt: %s", a.Member, a.Problem), Hint: "answer it in its tmux window",
	})
}
