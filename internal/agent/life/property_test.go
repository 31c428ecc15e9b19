package life

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) agent() clone.Agent {
	a := pick(d, spawned, ofRun)
	a.MaxTurns, a.Headless, a.FreshPerTask = pick(d, 1, 3, 200), !d.oneIn(4), d.oneIn(4)
	return a
}

func (d dice) event(now time.Time) Event {
	kinds := append(slices.Sorted(maps.Keys(transitions)), Looked, Looked, Looked, Answered, Answered, Failed)
	e := Event{Kind: pick(d, kinds...), Chance: d.Float64(), Spent: d.oneIn(3), Finished: d.oneIn(8), Context: pick[int64](d, 0, 9, 200_000)}
	e.Failure.Cause = pick(d,
		cli.Limited, cli.Outage, cli.NewConversation, cli.SignedOut, cli.NoCredit, cli.Crashed, cli.Allowance, cli.Asking, cli.Interrupted)
	e.Failure.Until = pick(d, time.Time{}, now.Add(time.Second), now.Add(5*time.Hour))
	e.Situation = Situation{
		Seen: "b", Unread: pick(d, 0, 0, 1, 2), Unprompted: d.oneIn(12), Unfunded: d.oneIn(12), TaskOverBudget: d.oneIn(12),
		OverBudget: pick(d, "", "", "", "", "", "", "", "", "", "Spent"),
	}
	if id := pick[state.TaskID](d, 0, 1, 1, 2); d.oneIn(2) {
		e.Situation.Ready = id
	} else if id != 0 {
		e.Situation.Held, e.Situation.Waits, e.Situation.Progress = id, d.oneIn(4), pick(d, "a", "a", "b")
	}
	return e
}

// wander takes a new agent through events of any kind in any order, and checks each transition.
func wander(t *testing.T, d dice, reached map[Kind][]clone.AgentState) (clone.Agent, time.Time) {
	a, now := d.agent(), dawn
	for range d.IntN(60) {
		now = now.Add(pick(d, 0, time.Second, time.Minute, 6*time.Hour))
		if d.oneIn(6) {
			a.Turns++ // it has read mail
		}
		e := d.event(now)
		next, step := usual.Next(a, e, now)
		table, spends := transitions[e.Kind], step.Do == Claim || step.Do == Turn && step.Reason != Unprompted
		for rule, holds := range map[string]bool{
			"an event out of place changes nothing":   slices.Contains(table.from, a.State) || next == a,
			"the state moves as the table says":       next.State == a.State || slices.Contains(table.to, next.State),
			"an agent that is told to end has ended":  step.Do != End || !next.Running(),
			"an agent that has ended is not used":     next.Running() || step.Do == End || next.Returning(),
			"nothing is spent past a budget":          !spends || e.Situation.OverBudget == "" && !e.Situation.Unfunded,
			"nothing is tried before its time":        !spends || !now.Before(a.RetryAt),
			"no turn is given past the cap":           !spends || step.Do == Claim || next.Turns < next.MaxTurns,
			"no key is pressed at a dialog":           !spends || a.Needs() == clone.NeedsNothing,
			"a wait that ends by itself is not over":  step.Do != Wait || step.Until.IsZero() || step.Until.After(now),
			"an agent is idle only while it so waits": e.Kind != Looked || !next.Running() || next.Busy("b") || next.HeldUp() || step.Do == Wait,
			"an agent that crashes is not kept going": !next.Running() || next.Crashes < usual.MaxCrashes || a.Crashed() ||
				a.Crashes == next.Crashes,
		} {
			if !holds {
				t.Fatalf("it does not hold that %s\nfrom %+v\nat %+v\nto %+v\nwith %+v", rule, a, e, next, step)
			}
		}
		if next.State != a.State && !slices.Contains(reached[e.Kind], next.State) {
			reached[e.Kind] = append(reached[e.Kind], next.State)
		}
		a = next
	}
	return a, now
}

func TestEveryTransitionIsInTheTableAndEveryOneThereIsTaken(t *testing.T) {
	reached := map[Kind][]clone.AgentState{}
	for seed := range uint64(1000) {
		wander(t, dice{rand.New(rand.NewPCG(seed, 1))}, reached)
	}
	delete(reached, Answered) // only an errand moves its state
	for kind, states := range reached {
		if want := transitions[kind].to; len(states) != len(want) {
			t.Errorf("%s leads to %v, and the table says %v", kind, states, want)
		}
	}
}

// From any state, an agent that never gets on with its task does not keep it
// in silence: the task is given up, or the agent comes to need a person.
func TestFromAnyStateAStuckTaskIsGivenUpOrAPersonIsNeeded(t *testing.T) {
	for seed := range uint64(1000) {
		d := dice{rand.New(rand.NewPCG(seed, 2))}
		a, now := wander(t, d, map[Kind][]clone.AgentState{})
		a, _ = usual.Next(a, Event{Kind: Started}, now)
		stuck := Event{Kind: Looked, Situation: pick(d, Situation{Held: 3, Progress: "a"}, Situation{Ready: 3})}
		event, outages := stuck, 5
		for steps := 0; ; steps++ {
			var step Step
			a, step = usual.Next(a, event, now)
			if step.Do == HandBack || step.Do == PassOver || a.Needs() != clone.NeedsNothing {
				break
			}
			if steps == 1000 || step.Do == End || step.Do == Wait && step.Until.IsZero() {
				t.Fatalf("seed %d: after %d steps, %+v\n%+v", seed, steps, step, a)
			}
			event = stuck
			switch {
			case step.Do == Wait:
				now = step.Until
			case step.Do == Turn && outages > 0 && d.oneIn(3):
				outages--
				event = Event{Kind: Failed, Failure: cli.Setback{Cause: pick(d, cli.Limited, cli.Outage)}}
			case step.Do == Turn && d.oneIn(2):
				event = Event{Kind: Failed, Failure: cli.Setback{Cause: pick(d, cli.Crashed, cli.NewConversation, cli.Allowance)}}
			case step.Do == Turn:
				event = Event{Kind: Answered}
			}
		}
	}
}
