package supervise

import (
	"context"
	"errors"
	"fmt"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// spell is a stretch of limits and outages with no finished turn in it.
type spell struct {
	began    time.Time
	failures int // since the provider last answered
	retry    time.Time
}

// errAgain starts the agent again, and is nobody's fault.
var errAgain = errors.New("it is started again")

// recover gets past what ended a turn, or returns why the agent stays down.
func (v *supervisor) recover(ctx context.Context, err error) error {
	if lapse, ok := errors.AsType[*flow.Lapse](err); ok {
		if err = v.handBack(ctx, lapse); err == nil {
			return nil
		}
	}
	setback, ok := errors.AsType[*cli.Setback](err)
	if !ok && fail.Explain(err).Class == fail.Unreachable {
		setback = &cli.Setback{Cause: cli.Outage, Words: err.Error()}
	}
	switch {
	case errors.Is(err, errAgain):
		return nil
	case setback == nil || setback.Cause == cli.NewConversation:
		return v.restart(ctx, err)
	case setback.Cause == cli.Allowance:
		if !v.meter.spent { // or else the budget itself ends the series
			v.session.CountTurn()
		}
		return nil // the budgets are looked at before the next turn
	case setback.Cause == cli.SignedOut:
		v.run.Problem = excerpt(setback.Words)
		return ending(clone.AgentSignedOut)
	}
	err = v.setBack(setback)
	// A timer stands still while the machine sleeps, and a provider's clock does not.
	for err == nil && time.Now().Before(v.spell.retry) {
		v.makeWay(ctx)
		err = doze(ctx, v.changed, min(time.Until(v.spell.retry), time.Minute))
	}
	return err
}

func excerpt(words string) string { return safetext.Excerpt(words, 700) }

func (v *supervisor) restart(ctx context.Context, crash error) error {
	if v.meter.finished { // a task got done since the last crash
		v.run.Crashes, v.meter.finished = 0, false
	}
	if v.run.Crashes++; v.run.Crashes >= v.local.Spawn.MaxCrashes {
		return crash
	}
	wait := v.pace().afterCrash(v.run.Crashes)
	v.run.Problem = "restarted after: " + excerpt(crash.Error())
	return errors.Join(clone.SaveAgent(v.session, v.run, clone.AgentWorking), sleep(ctx, wait))
}

// setBack records a wait for the provider, and when to try again.
func (v *supervisor) setBack(setback *cli.Setback) error {
	now := time.Now().Round(0)
	if v.spell.began.IsZero() {
		v.spell.began = now
	}
	if v.meter.spent {
		v.spell.failures, v.meter.spent = 0, false
	}
	v.spell.failures++
	wait := v.pace().backoff(v.spell.failures)
	// A provider that keeps promising "in a moment" is backed off from like any other.
	if given := setback.Until.Sub(now); given > 0 && (v.spell.failures <= 2 || given > wait) {
		wait = given
	}
	v.run.Until, v.run.Problem, v.spell.retry = now.Add(wait), excerpt(setback.Words), now.Add(wait+spread(wait))
	next := clone.AgentAPIError
	if setback.Cause == cli.Limited || setback.Cause == cli.NoCredit {
		next = clone.AgentLimited
	}
	if err := clone.SaveAgent(v.session, v.run, next); err != nil {
		return err
	}
	v.logf("%s", v.run.Condition(now))
	// Most outages are over before anyone could look.
	if next == clone.AgentLimited || now.Sub(v.spell.began) > 30*v.pace().backoff(1) {
		v.session.Notify(notify.Event{
			Kind: notify.AgentLimited, Key: fmt.Sprint(v.run.Member, "@", v.spell.began.UnixMilli()), Member: string(v.run.Member), Until: v.run.Until,
			Message: fmt.Sprintf("The agent of %s is waiting (%s): %s", v.run.Member, v.run.Condition(now), v.run.Problem), Hint: "it goes on by itself",
		})
	}
	return nil
}

// makeWay lets others have the work that waits for an agent which cannot do it now.
func (v *supervisor) makeWay(ctx context.Context) {
	// A failure is met again, and tried again, at the next look.
	task, err := flow.MakeWay(ctx, v.session, time.Since(v.spell.began))
	if task != nil {
		v.logf("task %d is handed back, for a teammate who is free", task.ID)
	} else if err != nil && ctx.Err() == nil {
		v.logf("its tasks could not be passed on: %v", err)
	}
}

// succeeded notes a turn that ran to its end.
func (v *supervisor) succeeded() {
	v.spell, v.run.Crashes, v.run.Problem = spell{}, 0, ""
	v.nudges.rest()
}

// handBack gives up the agent's task, and with it the conversation that was stuck.
func (v *supervisor) handBack(ctx context.Context, lapse *flow.Lapse) error {
	task, err := flow.HandBack(ctx, v.session, *lapse)
	if err != nil {
		return err
	}
	if task != nil {
		v.logf("task %d is handed back: %s", task.ID, lapse.Why)
		notifyStuck(v.session, task, lapse.Why)
	}
	v.run.Session, v.run.AtRest, v.nudges = "", true, nudges{}
	return errors.Join(v.countFor(0), clone.SaveAgent(v.session, v.run, clone.AgentWaiting), mail.Idle(ctx, v.session))
}

// notifyStuck tells the person of a task that has failed so often that it waits for the lead.
func notifyStuck(s *team.Session, task *state.Task, why string) {
	if failures := len(task.FailedBy); failures >= flow.MostFailures {
		s.Notify(notify.Event{
			Kind: notify.TaskStuck, Key: fmt.Sprint(task.ID, " after ", failures), Member: string(s.Me()), Task: int(task.ID),
			Message: fmt.Sprintf("Task %d (%s) has failed %d times, and waits for the lead. The last time, %s.", task.ID, task.Subject, failures, why),
			Hint:    words.Sprintf("read `teamctl task show %d`, then run `teamctl task assign %[1]d NAME` or `teamctl task cancel %[1]d`", task.ID),
		})
	}
}

// reportDown hands back the work of an agent that will not go on by itself,
// records its state, and tells the lead and the person.
func reportDown(ctx context.Context, s *team.Session, run *clone.Agent, next clone.AgentState) error {
	var task *state.Task
	var err error
	if next != clone.AgentOverBudget { // which stops everyone, so its task had best stay where it is
		task, err = flow.HandBack(ctx, s, flow.Lapse{Why: fmt.Sprintf("its agent is down (%s)", next), Down: true, Failure: next == clone.AgentCrashed})
	}
	if err != nil {
		run.Problem = excerpt(run.Problem) + "; its task could not be handed back: " + excerpt(err.Error())
	}
	if err := clone.SaveAgent(s, run, next); err != nil {
		return err
	}
	if task != nil && next == clone.AgentCrashed {
		notifyStuck(s, task, "its agent crashed")
	}
	return reportEnd(ctx, s, run, task)
}
