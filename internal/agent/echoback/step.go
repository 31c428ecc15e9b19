package echoback

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// Result is the answer to one reply.
type Result struct {
	Status  Status          `json:"status"`
	Resume  string          `json:"resume"`
	Action  Verb            `json:"action,omitempty"`
	Code    fail.Code       `json:"code,omitempty"`       // why it was refused or invalid, or that it ended by a shutdown
	Request state.RequestID `json:"request_id,omitempty"` // the plan or permission that it concerns

	// Mail is what Resume shows and MarkShown is to be given. A result that
	// waits may never reach the worker, so its mail stays unread.
	Mail []state.MessageID `json:"-"`
}

// Step carries out one reply. An error is a failure that the worker can do
// nothing about. While an action waits, the same reply or an empty one looks
// again for its answer.
func (w *Worker) Step(ctx context.Context, reply string) (Result, error) {
	return w.step(ctx, entry{Kind: kindReply, Text: reply})
}

func (w *Worker) step(ctx context.Context, reply entry) (Result, error) {
	me, err := insight.Member(ctx, w.s, "")
	if err != nil {
		return Result{}, err
	}
	if me.State == insight.ShutDown {
		return Result{Status: Finished, Code: codeShutdown, Resume: shutDownWords}, nil
	}
	if !w.log.open() {
		if err := w.log.archive(); err != nil {
			return Result{}, err
		}
	}
	if pending := w.log.reply; pending != nil && (isBlank(reply.Text) || reply.Text == pending.Text) {
		reply = *pending
	} else {
		reply.Task = me.Task
		if err := w.record(reply); err != nil {
			return Result{}, err
		}
	}
	if err := w.place(ctx); err != nil {
		return Result{}, err
	}
	outcome, err := w.answer(ctx, reply.Text)
	if err != nil {
		return Result{}, err
	}
	return w.resume(ctx, outcome)
}

// answer settles what earlier steps left open, then sees to the reply itself.
func (w *Worker) answer(ctx context.Context, reply string) (entry, error) {
	if started := w.log.started; started != nil {
		if _, err := w.conclude(*started.Action)(w.trace(ctx, *started)); err != nil {
			return entry{}, err
		}
	}
	shutdown, err := askedToShutDown(ctx, w.s)
	if err != nil {
		return entry{}, err
	}
	// Finished work is completed first, so that it is not handed back as unfinished.
	if action, _ := Parse(reply); shutdown != "" && action.Verb != Done {
		return w.shutDown(ctx, shutdown)
	}
	outcome, err := w.act(ctx, reply)
	if shutdown != "" && err == nil {
		return w.shutDown(ctx, shutdown)
	}
	return outcome, err
}

// act carries out a reply's action, unless it repeats one whose outcome the worker has yet to hear.
func (w *Worker) act(ctx context.Context, reply string) (entry, error) {
	if w.log.done != nil {
		return *w.log.done, nil
	}
	for _, awaited := range slices.Clone(w.log.awaited) {
		if _, err := w.conclude(*awaited.Action)(w.poll(ctx, awaited)); err != nil {
			return entry{}, err
		}
	}
	action, fault := Parse(reply)
	known := slices.Concat(w.log.awaited, w.log.untold)
	at := slices.IndexFunc(known, func(e entry) bool { return e.Action.equals(action) })
	switch {
	case at >= 0:
		return known[at], nil
	case isBlank(reply) && len(known) > 0:
		return known[len(known)-1], nil
	case fault != nil:
		correction := refusal(fault)
		correction.Status = Invalid
		return correction, nil
	}
	return w.conclude(action)(w.perform(ctx, action))
}

// perform does what a new action asks.
func (w *Worker) perform(ctx context.Context, a Action) (entry, error) {
	switch a.Verb {
	case Read:
		return w.read(ctx, a)
	case Write:
		return w.write(ctx, a)
	case Relay:
		return w.relay(ctx, a)
	case Plan:
		return w.plan(ctx, a)
	case Done:
		return w.done(ctx, a)
	}
	if shape, _ := formOf(a.Verb); shape.op != nil {
		return w.operate(ctx, shape.op, a)
	}
	return w.reachOut(ctx, a)
}

// begin records that an action is about to change something. If the process
// dies before its outcome is recorded, the action is not run again.
func (w *Worker) begin(ctx context.Context, a Action, request state.RequestID) error {
	me, err := insight.Member(ctx, w.s, "")
	if err != nil {
		return err
	}
	return w.record(entry{Kind: kindStart, Task: me.Task, Action: &a, Request: request})
}

// conclude returns the function that records how an attempt at a ended. A
// refusal is an outcome too; other errors leave the attempt for the next step.
func (w *Worker) conclude(a Action) func(entry, error) (entry, error) {
	return func(outcome entry, err error) (entry, error) {
		if changedNothing(err) && w.log.started != nil {
			return entry{}, cmp.Or(w.record(entry{Kind: kindUndone}), err)
		}
		if err != nil && !concernsWorker(err) {
			return entry{}, err
		}
		if err != nil {
			outcome = refusal(err)
		}
		if outcome.Kind == kindAwait {
			return outcome, nil // it waits as before
		}
		outcome.Kind, outcome.Action = kindOutcome, &a
		if outcome.Status == Waiting {
			outcome.Kind = kindAwait
		}
		return outcome, w.record(outcome)
	}
}

// resume words the outcomes that the worker has not heard of, and its mail.
func (w *Worker) resume(ctx context.Context, outcome entry) (Result, error) {
	var text strings.Builder
	result := Result{Status: outcome.Status, Code: outcome.Code, Request: outcome.Request}
	for _, e := range w.log.untold {
		text.WriteString(e.words())
	}
	if outcome.Kind != kindOutcome {
		text.WriteString(outcome.words())
	}
	if outcome.Action != nil {
		result.Action = outcome.Action.Verb
	}
	if result.Status != Finished {
		mail, shown, err := w.mail(ctx)
		if err != nil {
			return Result{}, err
		}
		text.WriteString(mail)
		if result.Status == Waiting {
			result.Resume, w.showing = text.String(), bookmark{}
			return result, nil
		}
		text.WriteString(nextWords)
		result.Mail = shown
	}
	result.Resume = text.String()
	return result, w.record(entry{Kind: kindResume, Status: result.Status, Code: result.Code, Text: result.Resume, Mail: result.Mail})
}
