package life

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
)

var (
	usual = Policy{Backoff: 10 * time.Second, MaxCrashes: 3}
	dawn  = time.Date(2030, 1, 1, 6, 0, 0, 0, time.UTC)

	spawned = clone.Agent{Headless: true, MaxTurns: 200}
	ofRun   = clone.Agent{Headless: true, MaxTurns: 200, ByRun: true, TurnsPerTask: true}
)

// beat is an event that comes some time after the last, and what must follow from it.
type beat struct {
	after time.Duration
	event Event
	want  string
}

func looked(s Situation, want string) beat {
	return beat{event: Event{Kind: Looked, Situation: s}, want: want}
}

func watched(s Situation, want string) beat {
	return beat{event: Event{Kind: Watched, Situation: s}, want: want}
}

func failed(cause cli.Cause, want string) beat {
	return beat{event: Event{Kind: Failed, Failure: cli.Setback{Cause: cause}}, want: want}
}

func happens(kind Kind, want string) beat { return beat{event: Event{Kind: kind}, want: want} }

func (b beat) later(d time.Duration) beat {
	b.after = d
	return b
}

func (b beat) with(change func(*Event)) beat {
	change(&b.event)
	return b
}

func finished(e *Event) { e.Finished = true }
func spent(e *Event)    { e.Spent = true }

var answered = happens(Answered, "running: look")

func describe(a clone.Agent, step Step, now time.Time) string {
	words := []string{string(a.State) + ":", string(step.Do)}
	if !step.Until.IsZero() {
		words = append(words, step.Until.Sub(now).String())
	}
	if step.Do == Turn {
		words = append(words, string(step.Reason))
	}
	if step.Do == Turn && a.Session == "" {
		words = append(words, "(new)")
	}
	if step.Again {
		words = append(words, "again")
	}
	if step.ToLead {
		words = append(words, "to the lead")
	}
	return strings.Join(words, " ")
}

// live starts an agent and plays the beats. Its CLI names a conversation in every turn.
func live(t *testing.T, a clone.Agent, beats ...beat) clone.Agent {
	t.Helper()
	now := dawn
	a, _ = usual.Next(a, Event{Kind: Started}, now)
	for i, b := range beats {
		now = now.Add(b.after)
		var step Step
		a, step = usual.Next(a, b.event, now)
		if got := describe(a, step, now); got != b.want {
			t.Fatalf("after beat %d (%s): %q, want %q\n%+v", i+1, b.event.Kind, got, b.want, a)
		}
		if step.Do == Turn {
			a.Session = "s"
		}
	}
	return a
}

func TestLives(t *testing.T) {
	idle, one, two := Situation{}, Situation{Held: 1, Progress: "a"}, Situation{Held: 2, Progress: "a"}
	begins := []beat{looked(Situation{Ready: 1}, "running: claim"), looked(one, "running: turn task (new)")}
	finishes := slices.Concat(begins, []beat{answered.with(finished)})
	claimsNext := looked(Situation{Ready: 2}, "running: claim")
	change := func(a clone.Agent, change func(*clone.Agent)) clone.Agent {
		change(&a)
		return a
	}
	twoTurns := func(a *clone.Agent) { a.MaxTurns = 2 }

	for name, c := range map[string]struct {
		agent        clone.Agent
		before, then []beat
	}{
		"one that a person starts is briefed, and then woken by mail": {spawned, nil, []beat{
			looked(idle, "running: turn begin (new)"), answered, looked(idle, "waiting: wait"),
			looked(Situation{Unread: 1}, "running: turn mail"),
		}},
		"one of a run gets no turn without work": {ofRun, nil, []beat{
			looked(idle, "waiting: wait"), looked(Situation{Ready: 1}, "running: claim"),
			looked(idle, "waiting: wait"), looked(Situation{Yields: true}, "waiting: wait 500ms"),
		}},
		"mail that is left unread wakes it once": {ofRun, finishes, []beat{
			looked(Situation{Unread: 1}, "running: turn mail"), answered,
			looked(Situation{Unread: 1}, "waiting: wait"), looked(Situation{Unread: 2}, "running: turn mail"),
		}},
		"an errand is one turn": {change(ofRun, func(a *clone.Agent) { a.Errand, a.TurnsPerTask = "Decide", false }), nil, []beat{
			looked(idle, "running: turn begin (new)"), happens(Answered, "stopped: end"),
		}},

		"a small, warm conversation goes on": {ofRun, finishes, []beat{claimsNext, looked(two, "running: turn task")}},
		"a cold one does not":                {ofRun, finishes, []beat{claimsNext.later(time.Hour), looked(two, "running: turn task (new)")}},
		"nor a large one": {ofRun, finishes, []beat{
			claimsNext.with(func(e *Event) { e.Context = 100_000 }), looked(two, "running: turn task (new)"),
		}},
		"nor any with fresh_per_task": {change(spawned, func(a *clone.Agent) { a.FreshPerTask = true }), finishes, []beat{
			claimsNext, looked(two, "running: turn task (new)"),
		}},
		"a follow-up goes to the conversation that did the work": {ofRun, finishes, []beat{
			claimsNext.later(time.Hour), looked(Situation{Held: 2, Follows: 1}, "running: turn task"),
		}},

		"three nudges in vain lose it the task, and the conversation": {spawned, begins, []beat{
			answered, looked(one, "running: turn nudge"),
			answered, looked(one, "waiting: wait 10s"), looked(one, "running: turn nudge").later(10 * time.Second),
			answered, looked(one, "waiting: wait 40s"), looked(one, "running: turn nudge").later(40 * time.Second),
			answered, looked(one, "running: hand back"), happens(GaveUp, "running: look"),
			claimsNext, looked(two, "running: turn task (new)"),
		}},
		"progress starts the nudges again": {spawned, begins, []beat{
			answered, looked(one, "running: turn nudge"), answered, looked(Situation{Held: 1, Progress: "b"}, "running: turn nudge"),
		}},
		"one that waits for others is left in peace": {spawned, begins, []beat{
			answered, looked(Situation{Held: 1, Waits: true}, "waiting: wait"),
		}},
		"a task that cannot be claimed is passed over": {ofRun, nil, []beat{
			claimsNext, looked(Situation{Ready: 2}, "waiting: wait 10s"), claimsNext.later(10 * time.Second), claimsNext.later(time.Minute),
			looked(Situation{Ready: 2}, "running: pass over"), looked(Situation{Ready: 2}, "waiting: wait"),
		}},

		"a limit is waited out, and the task told again if it was never heard": {ofRun, begins, []beat{
			failed(cli.Limited, "limited: look").with(func(e *Event) { e.Failure.Until, e.Chance = dawn.Add(3*time.Hour), 0.5 }),
			looked(Situation{Held: 1, Unread: 1}, "limited: wait 3h0m15s"), looked(one, "running: turn task again").later(4 * time.Hour),
		}},
		"outages are backed off from until the provider answers": {ofRun, begins, []beat{
			failed(cli.Outage, "api_error: look"), looked(one, "api_error: wait 10s"), looked(one, "running: turn task again").later(time.Minute),
			failed(cli.Outage, "api_error: look"), looked(one, "api_error: wait 20s"), looked(one, "running: turn task again").later(time.Minute),
			failed(cli.Outage, "api_error: look").with(spent), looked(one, "api_error: wait 10s"),
			looked(one, "running: turn begin again").later(time.Minute),
		}},
		"three crashes in a row end it": {ofRun, begins, []beat{
			failed(cli.Crashed, "running: look"), looked(one, "running: wait 1s"), looked(one, "running: turn task again").later(time.Second),
			failed(cli.Crashed, "running: look"), looked(one, "running: wait 10s"), looked(one, "running: turn task again").later(time.Minute),
			failed(cli.Crashed, "crashed: end"), happens(Looked, "crashed: end"),
		}},
		"a finished task starts the count of crashes again": {ofRun, begins, []beat{
			failed(cli.Crashed, "running: look"), failed(cli.Crashed, "running: look"), failed(cli.Crashed, "running: look").with(finished),
		}},
		"a refused conversation is left behind": {ofRun, begins, []beat{
			failed(cli.NewConversation, "running: look"), looked(one, "running: turn task (new)").later(time.Second),
		}},
		"a refused key needs a person": {ofRun, begins, []beat{failed(cli.SignedOut, "signed_out: end")}},
		"so does an empty account":     {ofRun, begins, []beat{failed(cli.NoCredit, "no_credit: end"), happens(Started, "starting: look")}},
		"a kill is a crash, after which it is revived": {ofRun, begins, []beat{
			happens(Killed, "crashed: wait 10s"), happens(Revived, "starting: look"),
			happens(Killed, "crashed: wait 20s"), happens(Revived, "starting: look"), happens(Killed, "crashed: end"),
		}},
		"a pause keeps the turn for later": {ofRun, begins, []beat{
			happens(Paused, "paused: end").with(spent), happens(Started, "starting: look"), looked(one, "running: turn begin again"),
		}},
		"a dialog waits for the person": {clone.Agent{MaxTurns: 9}, begins, []beat{
			failed(cli.Asking, "permission: look"), looked(Situation{Held: 1, Unread: 1}, "permission: wait").later(time.Hour),
			looked(Situation{Held: 1, Unprompted: true}, "running: turn unprompted"),
		}},

		"the team's budget ends it in mid-turn": {ofRun, begins, []beat{watched(Situation{Held: 1, OverBudget: "Spent"}, "over_budget: end")}},
		"a task's budget sends that to the lead": {ofRun, begins, []beat{
			watched(Situation{Held: 1, TaskOverBudget: true}, "running: hand back to the lead"),
		}},
		"with no share of the budget it waits for others' turns": {ofRun, nil, []beat{
			looked(Situation{Ready: 1, Unfunded: true}, "waiting: wait 500ms"),
		}},
		"its turns run out": {change(spawned, twoTurns), finishes, []beat{
			looked(Situation{Unread: 1}, "running: turn mail"), answered, looked(Situation{Ready: 2}, "capped: end"),
		}},
		"in a run they run out for one task": {change(ofRun, twoTurns), begins, []beat{
			answered, looked(one, "running: turn nudge"), answered, looked(Situation{Held: 1, Progress: "b"}, "running: hand back"),
			happens(GaveUp, "running: look"), claimsNext, looked(two, "running: turn task (new)"),
		}},

		"a turn that lingers after done is cut, unless its model is at work": {ofRun, begins, []beat{
			watched(one, "running: go on").later(time.Hour), watched(idle, "running: go on").with(finished),
			watched(idle, "running: go on").with(spent).later(15 * time.Second), watched(idle, "running: go on").later(15 * time.Second),
			watched(idle, "running: cut").later(5 * time.Second),
		}},
		"outside a run, only once a task waits": {spawned, begins, []beat{
			watched(idle, "running: go on").with(finished), watched(idle, "running: go on").later(time.Hour),
			watched(Situation{Ready: 2}, "running: cut"),
		}},
		"one that has gone on to another task does not linger": {ofRun, begins, []beat{
			watched(two, "running: go on").with(finished), watched(two, "running: go on").later(time.Hour),
		}},
	} {
		t.Run(name, func(t *testing.T) { live(t, c.agent, slices.Concat(c.before, c.then)...) })
	}
}

func TestWorkThatKeepsFailingItsCheckIsHandedBackDespiteNewCommits(t *testing.T) {
	a, step := live(t, ofRun, looked(Situation{Held: 1}, "running: turn task (new)")), Step{}
	var steps []Action
	for i := range 3 {
		a.FailedCheck = 1
		a, _ = usual.Next(a, Event{Kind: Answered}, dawn)
		a, step = usual.Next(a, Event{Kind: Looked, Situation: Situation{Held: 1, Progress: fmt.Sprint(i)}}, dawn)
		steps = append(steps, step.Do)
	}
	if !slices.Equal(steps, []Action{Turn, Turn, HandBack}) {
		t.Errorf("the steps were %v", steps)
	}
}

func TestBackingOffGoesFromTenSecondsToFifteenMinutes(t *testing.T) {
	var seconds []float64
	for _, failures := range []int{1, 2, 3, 7, 8, 1000} {
		seconds = append(seconds, usual.backoff(failures).Seconds())
	}
	if !slices.Equal(seconds, []float64{10, 20, 40, 640, 900, 900}) {
		t.Errorf("the waits are %v", seconds)
	}
}
