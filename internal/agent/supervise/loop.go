package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/usage"
)

// lookEvery is how often a running turn is counted and held against its limits.
const lookEvery = 500 * time.Millisecond

// Role is what differs between the agents that a Loop gives turns to: a member, an
// echo-back worker and an Advisor. Any error but ErrStop counts as a failed turn.
type Role interface {
	// Look reads the situation between two turns. The Loop adds the budgets.
	Look(ctx context.Context, a *clone.Agent) (life.Situation, error)
	// Glance reads its tasks during a turn, cheaply and with no effect.
	Glance(ctx context.Context) life.Situation
	// Turn words the prompt, has it played, and deals with the answer.
	Turn(ctx context.Context, a *clone.Agent, step life.Step, play Play) error
	// Wait returns at until, unless that is zero, or sooner if anything may have changed.
	Wait(ctx context.Context, a *clone.Agent, until time.Time) error
	// Act claims, hands back or passes over a task, and reports whether it has given one up.
	Act(ctx context.Context, step life.Step) (gaveUp bool, err error)
}

// Play runs one turn within its limits, and books what it spends.
type Play func(context.Context, cli.Turn) (cli.Answer, error)

var (
	// ErrStop is how a Role ends its Loop.
	ErrStop = errors.New("the agent has stopped")

	errPaused  = errors.New("the team is paused")
	errLingers = errors.New("it has lingered after its task was done, and is ended")
	errLimit   = errors.New("it has reached a limit, and its turn is ended")
)

// Loop is the one loop that gives an agent its turns. Package life decides each
// step, and the Role carries it out.
type Loop struct {
	Role  Role
	Agent cli.Agent
	// Record is how the agent stands. Only a member's is stored.
	Record   clone.Agent
	Settings clone.Local
	Log      io.Writer
	// A turn that takes longer than TurnLimit fails with Overdue. Zero is no limit.
	TurnLimit time.Duration
	Overdue   error

	session  *team.Session // nil for an agent that is on no team
	stored   bool
	spending func() (*usage.Summary, error)
	run      Play // in place of the agent's own Run
	meter    *meter
	cause    error // of the latest failure, or of the end of the budget
}

// NewLoop returns a Loop for an agent that plays the session's member, and whose
// spending counts as that member's.
func NewLoop(ctx context.Context, s *team.Session, agent cli.Agent, record clone.Agent) (*Loop, error) {
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	l := &Loop{Agent: agent, Record: record, Settings: local, Log: io.Discard, session: s}
	l.spending = func() (*usage.Summary, error) { return insight.Spending(s) }
	l.meter = &meter{path: clone.Ledger(s, s.Me()), session: s, agent: agent, model: record.Model}
	return l, l.meter.open(ctx)
}

// Run gives turns until the agent ends. It returns the agent's last record, which
// it leaves to the caller to store, and for one that is down the cause if there is one.
func (l *Loop) Run(ctx context.Context) (end *clone.Agent, cause error) {
	event := life.Event{Kind: life.Started} // which changes nothing for one that has been
	for {
		if ctx.Err() != nil {
			event = l.eventOf(context.Cause(ctx), true)
		}
		next, step, err := l.apply(event)
		if err != nil {
			return crashed(l.Record, err), err // a record that cannot be stored cannot count crashes either
		}
		if step.Do == life.End && next.Down() {
			return &next, l.cause
		}
		if step.Do == life.End {
			return &next, nil
		}
		event, err = l.carryOut(ctx, step)
		if err != nil {
			event = l.eventOf(err, false)
		}
	}
}

// crashed is an agent's record after a failure that no second try could get past.
func crashed(a clone.Agent, err error) *clone.Agent {
	failure := cli.Setback{Cause: cli.Crashed, Words: excerpt(err.Error())}
	a, _ = life.Policy{MaxCrashes: 1}.Next(a, life.Event{Kind: life.Failed, Failure: failure}, now())
	return &a
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// apply moves the record on by one event, unless that ends the agent.
func (l *Loop) apply(event life.Event) (next clone.Agent, step life.Step, err error) {
	event.Spent, event.Finished, event.Context = l.meter.takeNews()
	event.Chance = rand.Float64()
	at := now()
	err = l.update(func(a *clone.Agent) {
		next, step = life.PolicyOf(l.Settings).Next(*a, event, at)
		if step.Do != life.End {
			*a = next
		}
	})
	if event.Kind == life.Failed && next.Retrying() {
		l.logf("%s", next.Condition(at))
	}
	return next, step, err
}

func (l *Loop) update(change func(*clone.Agent)) error {
	if !l.stored {
		change(&l.Record)
		return nil
	}
	a, err := clone.UpdateAgent(l.session, l.Record.Member, change)
	if a == nil {
		return cmp.Or(err, errors.New("the agent's record has been removed"))
	}
	l.Record = *a
	return err
}

// carryOut takes a step, and returns what came of it.
func (l *Loop) carryOut(ctx context.Context, step life.Step) (life.Event, error) {
	record := l.Record
	switch step.Do {
	case life.Turn:
		err := l.Role.Turn(ctx, &record, step, l.play)
		if !errors.Is(err, errLimit) { // the next look finds the same limit
			return life.Event{Kind: life.Answered}, err
		}
	case life.Wait:
		if err := l.Role.Wait(ctx, &record, step.Until); err != nil {
			return life.Event{}, err
		}
	case life.Claim, life.HandBack, life.PassOver:
		gaveUp, err := l.Role.Act(ctx, step)
		if gaveUp || err != nil {
			return life.Event{Kind: life.GaveUp}, err
		}
	}
	record = l.Record
	situation, err := l.Role.Look(ctx, &record)
	if err == nil {
		err = l.addBudgets(&situation)
	}
	return life.Event{Kind: life.Looked, Situation: situation}, err
}

// eventOf sorts an error, or the cause with which the Loop's context has ended.
func (l *Loop) eventOf(err error, ended bool) life.Event {
	switch {
	case errors.Is(err, errPaused):
		return life.Event{Kind: life.Paused}
	case ended || errors.Is(err, ErrStop) || errors.Is(err, context.Canceled):
		return life.Event{Kind: life.Stopped}
	}
	l.cause = err
	l.logf("%v", err)
	failure := cli.Setback{Cause: cli.CauseOf(err), Words: err.Error()}
	if setback, ok := errors.AsType[*cli.Setback](err); ok {
		failure = *setback
	} else if fail.Explain(err).Class == fail.Unreachable {
		failure.Cause = cli.Outage
	}
	failure.Words = excerpt(failure.Words)
	return life.Event{Kind: life.Failed, Failure: failure}
}

func excerpt(words string) string { return safetext.Excerpt(words, 700) }

func (l *Loop) logf(format string, args ...any) { note(l.Log, fmt.Sprintf(format, args...)) }

func note(log io.Writer, text string) {
	fmt.Fprintf(log, "%s%s %s\n", cli.NotePrefix, time.Now().Format(time.DateTime), safetext.Line(text))
}

// play runs the turn on a goroutine of its own, and meanwhile watches it on this one.
func (l *Loop) play(ctx context.Context, turn cli.Turn) (cli.Answer, error) {
	if err := l.meter.begin(ctx, turn.Session); err != nil {
		return cli.Answer{}, err
	}
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	began, ended := make(chan string, 8), make(chan error)
	turn.Model, turn.MaxCostUSD = l.Record.Model, l.Record.Allowance
	turn.Began = func(session string) { began <- session }
	var answer cli.Answer
	go func() {
		var err error
		answer, err = l.runWithinLimit(running, turn)
		ended <- err
	}()
	session := turn.Session
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		var err error
		select {
		case session = <-began:
			err = l.enterConversation(session)
		case <-ticker.C:
			if running.Err() == nil {
				err = l.watch(running)
			}
		case err = <-ended:
			if err != nil {
				err = cmp.Or(context.Cause(running), err)
			}
			return answer, l.book(ctx, cmp.Or(answer.Session, session), answer, err)
		}
		if err != nil {
			end(err)
		}
	}
}

func (l *Loop) runWithinLimit(ctx context.Context, turn cli.Turn) (cli.Answer, error) {
	if l.TurnLimit > 0 {
		var cancel func()
		ctx, cancel = awake.WithTimeout(ctx, l.TurnLimit)
		defer cancel()
	}
	run := l.run
	if run == nil {
		run = l.Agent.Run
	}
	answer, err := run(ctx, turn)
	if errors.Is(err, context.DeadlineExceeded) && l.Overdue != nil {
		err = l.Overdue
	}
	return answer, err
}

// enterConversation records it at once, so that it can be resumed and counted after a kill.
func (l *Loop) enterConversation(session string) error {
	if err := l.meter.follow(session); err != nil {
		return err
	}
	return l.update(func(a *clone.Agent) { a.Session = session })
}

// watch returns why the turn is to end, or nil.
func (l *Loop) watch(ctx context.Context) error {
	if err := l.meter.tick(ctx); err != nil {
		return err
	}
	situation := l.Role.Glance(ctx)
	if err := l.addBudgets(&situation); err != nil {
		return err
	}
	_, step, err := l.apply(life.Event{Kind: life.Watched, Situation: situation})
	switch {
	case err != nil || step.Do == life.GoOn:
		return err
	case step.Do == life.Cut:
		return errLingers
	}
	return errLimit
}

// book counts a turn that has ended with err.
func (l *Loop) book(ctx context.Context, session string, answer cli.Answer, err error) error {
	if errors.Is(err, errLingers) || errors.Is(err, errLimit) {
		l.logf("%v", err)
	}
	if errors.Is(err, errLingers) {
		err = nil
	}
	unbooked := cmp.Or(l.enterConversation(session), l.meter.end(context.WithoutCancel(ctx), answer))
	if l.stored {
		unbooked = cmp.Or(unbooked, clone.NoteRefusals(l.session, l.Record.Member, answer.Refused))
	}
	return cmp.Or(err, unbooked)
}

// Sleep returns at until, unless that is zero, or when changed is ready. A timer
// stands still while the machine sleeps, and a provider's clock does not, so it
// also returns after a minute.
func Sleep(ctx context.Context, changed <-chan struct{}, until time.Time) error {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(min(time.Until(until), time.Minute))
	}
	select {
	case <-due:
	case <-changed:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) error { return Sleep(ctx, nil, time.Now().Add(d)) }
