package echoback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

const (
	mostInvalid = 5                      // replies in a row, after which an agent is taken to be unable to follow the protocol
	lookEvery   = 500 * time.Millisecond // for an approval, which is no change to the bus
)

// driven is the supervise.Role of one worker. A turn gets one reply, and the
// actions are carried out between turns.
type driven struct {
	*Worker
	crew   *crew
	loop   *supervise.Loop
	report Report

	inConversation bool
	invalid        int   // replies in a row
	unresumable    bool  // its agent's own conversation has just failed
	failure        error // that has ended it
	said           string

	// The crew's lock guards these.
	ended      bool
	asking     bool // it waits for mail
	restsUntil chan struct{}
}

func drive(ctx context.Context, c *crew, w *Worker, agent cli.Agent) (*driven, error) {
	record := clone.Agent{Member: w.Name(), CLI: agent.Name, Headless: true, AtRest: true, MaxTurns: c.MaxTurns}
	loop, err := supervise.NewLoop(ctx, w.s, agent, record)
	if err != nil {
		return nil, err
	}
	d := &driven{Worker: w, crew: c, loop: loop}
	d.report = Report{Name: w.Name(), Agent: agent.Name, Completed: []state.TaskID{}, Transcript: w.log.path}
	loop.Role, loop.TurnLimit = d, loop.Settings.Echo.TurnTimeout
	loop.Overdue = fmt.Errorf("%s gave no reply within %s (echo.turn_timeout)", agent.Name, loop.TurnLimit)
	return d, nil
}

func (d *driven) progressf(format string, args ...any) {
	d.crew.Progress(d.Name(), fmt.Sprintf(format, args...))
}

// run gives the worker turns until it ends, and says how it has.
func (d *driven) run(ctx context.Context) Report {
	end, cause := d.loop.Run(ctx)
	d.crew.announce(func() { d.ended, d.asking = true, false })
	r := d.report
	r.Turns = end.Turns
	if end.Down() {
		d.failure = d.whyDown(end, cause)
	}
	switch {
	case d.failure != nil:
		r.Error, r.Status = fail.Explain(d.failure), EndedFailed
		if ending := Ending(r.Error.Code); ending == EndedWaiting || ending == EndedCapped {
			r.Status = ending
		}
	case r.Status != "":
	case len(r.Completed) > 0:
		r.Status = EndedDone
	default:
		r.Status = EndedIdle
	}
	return r
}

func (d *driven) whyDown(end *clone.Agent, cause error) error {
	switch {
	case fail.BudgetReached.Is(cause) && end.Needs() == clone.NeedsBudget:
		return fail.Explain(cause).Hintf("raise it with `teamctl config set budget.team AMOUNT`, then run the same command again to carry on")
	case end.Needs() == clone.NeedsBudget:
		return cause
	case end.Needs() == clone.NeedsRestart && !end.Crashed():
		return fail.TurnLimit.Errorf("it reached the limit of %s", words.Count(end.MaxTurns, "turn")).
			Hintf("run the same command again to carry on, or raise --max-turns")
	}
	return fail.AgentFailed.Errorf("%s", end.Problem).Hintf("mend the cause, then run the same command again to carry on")
}

// stop ends the worker for an error that is not its agent's, and so is not tried again.
func (d *driven) stop(err error) error {
	if err == nil || errors.Is(err, supervise.ErrStop) {
		return err
	}
	d.failure = err
	return supervise.ErrStop
}

// Look carries out replies, and waits for work, until the agent has to be asked.
func (d *driven) Look(ctx context.Context, a *clone.Agent) (life.Situation, error) {
	d.report.Turns = a.Turns
	for d.failure == nil {
		asks, err := d.advance(ctx)
		if asks || err != nil {
			s := d.Glance(ctx)
			s.Question = true
			return s, d.stop(err)
		}
	}
	return life.Situation{}, supervise.ErrStop
}

// advance does the next thing that needs no model, or reports that the model is needed.
func (d *driven) advance(ctx context.Context) (asks bool, err error) {
	if !d.inConversation {
		news := d.crew.nextNews()
		d.inConversation, err = d.findWork(ctx, false)
		if err == nil && !d.inConversation {
			err = d.crew.rest(ctx, d, news)
		}
		return false, err
	}
	me, err := insight.Member(ctx, d.s, "")
	if err != nil || me.State == insight.ShutDown || !d.continues(me.Task) {
		d.inConversation = false
		return false, err
	}
	if d.log.reply != nil {
		return false, d.answerReply(ctx, *d.log.reply)
	}
	shutdown, err := askedToShutDown(ctx, d.s)
	if err != nil {
		return false, err
	}
	if shutdown != "" { // an empty reply is enough to honour it, and costs no turn
		return false, d.answerReply(ctx, entry{Kind: kindReply})
	}
	return true, d.place(ctx)
}

// findWork reports whether the worker has a conversation to go on with, and
// starts one if it can claim a task or owes an answer.
func (d *driven) findWork(ctx context.Context, first bool) (bool, error) {
	me, err := insight.Member(ctx, d.s, "")
	if err != nil {
		return false, err
	}
	if me.State == insight.ShutDown {
		d.report.Status = EndedShutDown
		return false, nil
	}
	shutdown, err := askedToShutDown(ctx, d.s)
	if err := cmp.Or(err, d.place(ctx)); err != nil {
		return false, err
	}
	// A task is not claimed only to be left untouched.
	if me.Task == 0 && shutdown == "" && d.log.reply == nil && d.report.Turns < d.crew.MaxTurns {
		me, err = d.claim(ctx)
		if err != nil {
			return false, err
		}
	}
	if d.continues(me.Task) {
		d.progressf("carries on")
		return true, nil
	}
	if me.Task != 0 {
		d.progressf("starts task %d", me.Task)
	} else if owes, err := d.owesAnswer(ctx, first); err != nil || !owes && shutdown == "" {
		return false, err
	}
	return true, d.open(ctx, me)
}

// owesAnswer reports whether mail is reason to start a worker that has no task:
// a message that was there at the start, or one from a worker who waits for the reply.
func (d *driven) owesAnswer(ctx context.Context, first bool) (bool, error) {
	unread, err := mail.Inbox(ctx, d.s, 0)
	return slices.ContainsFunc(unread, func(m *state.Message) bool {
		return m.Kind == state.KindMessage && (first || d.crew.awaitsReply(m.From))
	}), err
}

// Glance names the worker's task, for its budget. A worker is never nudged: it is always asked for its next action.
func (d *driven) Glance(ctx context.Context) life.Situation {
	standing, _ := insight.ReadStanding(ctx, d.s) // the next step meets the same error
	return life.Situation{Held: standing.Task, Waits: true}
}

// Turn resumes the agent's own conversation. If it has none, or that has just
// failed, the transcript is replayed into a new one.
func (d *driven) Turn(ctx context.Context, _ *clone.Agent, _ life.Step, play supervise.Play) error {
	turn, err := d.nextTurn(ctx)
	if err != nil {
		return d.stop(err)
	}
	answer, err := play(ctx, turn)
	cause := cli.CauseOf(err)
	d.unresumable = turn.Session != "" && ctx.Err() == nil && (cause == cli.Crashed || cause == cli.NewConversation)
	if d.unresumable {
		d.progressf("could not be resumed, so the transcript is replayed: %v", err)
	}
	if err != nil {
		return err
	}
	shown := d.log.told.Mail
	if err := d.record(entry{Kind: kindReply, Text: answer.Text, Agent: d.report.Agent, Session: answer.Session}); err != nil {
		return d.stop(err)
	}
	return d.stop(d.MarkShown(ctx, shown))
}

func (d *driven) nextTurn(ctx context.Context) (cli.Turn, error) {
	// TEAMCTL_ECHO silences the agent's own hooks, which would take its mail.
	env, err := d.environment(ctx, "TEAMCTL_ECHO=1")
	if err != nil {
		return cli.Turn{}, err
	}
	turn := cli.Turn{Dir: d.checkout.Root, Rights: cli.NoTools, Env: env}
	if session := d.log.session(d.report.Agent); session != "" && d.loop.Agent.Traits().Resumes && !d.unresumable {
		turn.Prompt, turn.Session = d.log.told.Text, session
		return turn, nil
	}
	me, err := insight.Member(ctx, d.s, "")
	if err != nil {
		return turn, err
	}
	briefing, err := d.briefing(ctx, me)
	turn.Prompt = d.log.replay(briefing)
	return turn, err
}

// Wait waits for the agent's provider, or after a crash.
func (d *driven) Wait(ctx context.Context, a *clone.Agent, until time.Time) error {
	line := a.Problem
	if a.Retrying() {
		line = a.Condition(time.Now()) + ": " + line
	}
	if line != d.said {
		d.said = line
		d.progressf("%s", line)
	}
	if patience := d.crew.Patience; a.Retrying() && patience > 0 && until.Sub(a.HeldUpSince) > patience {
		return d.stop(fail.Waiting.Errorf("%s", line).Hintf("run the same command again to carry on"))
	}
	return supervise.Sleep(ctx, d.crew.nextNews(), until)
}

// Act hands back a task that has reached its budget.
func (d *driven) Act(ctx context.Context, step life.Step) (gaveUp bool, err error) {
	d.progressf("hands back task %d, because %s", step.Task, step.Why)
	return true, d.stop(d.loop.HandBack(ctx, step))
}

// answerReply carries out a reply, and fails for a worker that cannot go on.
func (d *driven) answerReply(ctx context.Context, reply entry) error {
	result, err := d.settle(ctx, reply)
	if err != nil {
		return err
	}
	d.invalid++
	if result.Status != Invalid {
		d.invalid = 0
	}
	switch {
	case d.invalid == mostInvalid:
		return fail.InvalidReplies.Errorf("%d replies in a row held no usable action", d.invalid).Hintf("read them in %s", d.log.path)
	case result.Code == fail.ShutdownBlocked.Code:
		return fail.ShutdownBlocked.Errorf("it cannot shut down, because its work cannot be committed").
			Hintf("the reason is in `teamctl shutdown status`")
	case d.log.done != nil && d.log.done.Task != 0:
		d.report.Completed = append(d.report.Completed, d.log.done.Task)
	}
	return nil
}

// settle takes the step for a reply, again and again while it waits. The agent
// is not called meanwhile, so waiting costs nothing.
func (d *driven) settle(ctx context.Context, reply entry) (Result, error) {
	waiting := ctx
	if d.crew.Patience > 0 {
		var cancel func()
		waiting, cancel = awake.WithTimeout(ctx, d.crew.Patience)
		defer cancel()
	}
	for said := ""; ; {
		news := d.crew.nextNews()
		result, err := d.step(ctx, reply)
		if err != nil {
			return result, err
		}
		if line := progress(result, reply); line != said {
			said = line
			d.progressf("%s", line)
			d.crew.announce(func() { d.asking = result.Status == Waiting && result.Request == "" })
		}
		if result.Status != Waiting {
			return result, nil
		}
		if supervise.Sleep(waiting, news, time.Now().Add(lookEvery)) != nil {
			return result, cmp.Or[error](ctx.Err(), fail.Waiting.Errorf("%s", said).Hintf("answer it, then run the same command again to carry on"))
		}
	}
}

// progress says in one line what a step did, and what the user is to do about it.
func progress(r Result, reply entry) string {
	action, _ := Parse(reply.Text)
	switch {
	case r.Code == codeShutdown:
		return "shut down"
	case r.Status == Invalid:
		return fmt.Sprintf("invalid reply (%s): %s", r.Code, safetext.Excerpt(reply.Text, 60))
	case r.Status == Waiting && r.Request != "":
		return words.Sprintf("%s: waiting for `teamctl approve %s` or `teamctl reject %[2]s`; read it with `teamctl show %[2]s`",
			action, r.Request)
	case r.Status == Waiting:
		return fmt.Sprintf("%s: waiting for mail", action)
	case r.Code == fail.OutcomeUnknown.Code:
		return fmt.Sprintf("%s: interrupted earlier; its outcome is unknown, and it was not run again", action)
	case r.Code != "":
		return fmt.Sprintf("%s: %s (%s)", action, r.Status, r.Code)
	case r.Status == Finished:
		return "done: " + safetext.Excerpt(action.Summary, 80)
	}
	return fmt.Sprintf("%s: %s", action, r.Status)
}
