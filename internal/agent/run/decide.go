package run

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
)

const (
	// settling is how long nothing must move for that to count as a standstill.
	settling = 600 * time.Millisecond
	// lastWords is how long a turn may go on once all has landed. One that ends by itself gives its price.
	lastWords = 30 * time.Second

	// How long the merge queue may fail before that counts as a standstill.
	patienceWithCheckout = 3 * time.Second
	patienceWithOthers   = 10 * time.Minute // the remote, or another merge
)

// Decision is what a run does after one look.
type Decision struct {
	Steps  []Step
	Stop   recap.Stop // empty while the run goes on
	Memory Memory     // for the next decision
}

// Decide is all of a run's judgement, as a pure function. Whatever the agents
// do, a run that keeps calling it sees every task end, or stops and says why.
func Decide(s Situation, before Memory) Decision {
	d := &decider{Situation: s, Memory: before.clone()}
	stop := d.decide()
	return Decision{Steps: d.steps, Stop: stop, Memory: d.Memory}
}

// decider is one call of Decide.
type decider struct {
	Situation
	Memory
	steps []Step
}

func (d *decider) do(step Step) { d.steps = append(d.steps, step) }

func (d *decider) decide() recap.Stop {
	switch {
	case d.Guest:
		return d.decideAsGuest()
	case d.Deleted:
		return recap.Deleted
	case d.Paused:
		return recap.Paused
	case d.allLanded():
		return d.finish()
	case d.pastDeadline():
		return recap.Deadline
	}
	d.doneSince = time.Time{}
	d.keepInTouch()
	started := d.startAgents()
	referred := d.referJudgements()
	othersAtWork := d.awaitOutsiders()
	restMoves := started || referred || othersAtWork || d.queueBusy() || d.Helping
	if !restMoves && d.limitedPastDeadline() {
		return recap.Deadline
	}
	if d.stoodStill(restMoves) {
		return d.standstill()
	}
	return ""
}

func (d *decider) pastDeadline() bool {
	return !d.Limits.Deadline.IsZero() && d.Now.After(d.Limits.Deadline)
}

// stoodStill reports whether the team, the agents and the rest have all been at rest for long enough to count.
func (d *decider) stoodStill(restMoves bool) bool {
	moved := d.moves != d.Moves
	d.moves = d.Moves
	if moved {
		d.waitingSince = time.Time{}
	}
	if moved || restMoves || d.anyBusy() {
		d.stillSince = time.Time{}
		return false
	}
	if d.stillSince.IsZero() {
		d.stillSince = d.Now
	}
	return d.Now.Sub(d.stillSince) > settling
}

// allLanded also asks the queue, which may have a push left to make.
func (d *decider) allLanded() bool {
	return d.Progress.Done() && !d.Queue.Behind && d.Queue.Trouble == nil && !d.Helping
}

// finish lets the agents end their turns.
func (d *decider) finish() recap.Stop {
	if d.doneSince.IsZero() {
		d.doneSince = d.Now
	}
	if d.anyBusy() && d.Now.Sub(d.doneSince) <= lastWords {
		return ""
	}
	return recap.Done
}

// queueBusy reports whether the merge queue may yet get further by itself.
func (d *decider) queueBusy() bool {
	q := d.Queue
	if q.Behind || q.Trouble == nil {
		return q.Behind
	}
	patience := patienceWithCheckout
	unreachable := fail.Explain(q.Trouble).Class == fail.Unreachable
	if unreachable || fail.BaseMoved.Is(q.Trouble) || fail.Busy.Is(q.Trouble) {
		patience = patienceWithOthers
	}
	return q.Merging || d.Now.Sub(q.Since) < patience
}

// limitedPastDeadline reports whether every agent that runs has been told to come back too late.
func (d *decider) limitedPastDeadline() bool {
	agents := slices.Clone(d.Agents)
	if d.Judge != nil {
		agents = append(agents, *d.Judge)
	}
	alive := slices.DeleteFunc(agents, func(a AgentFacts) bool { return !a.alive() })
	tooLate := func(a AgentFacts) bool { return a.Record.Limited() && !a.Record.Until.Before(d.Limits.Deadline) }
	return !d.Limits.Deadline.IsZero() && len(alive) > 0 && state.Every(alive, tooLate)
}

// startAgents starts each agent that has work of its own, and one for each ready
// task that no other is about to take. It reports whether it has started any.
func (d *decider) startAgents() (started bool) {
	taken := map[state.TaskID]bool{}
	take := func(a AgentFacts) bool {
		at := slices.IndexFunc(a.CanClaim, func(id state.TaskID) bool { return !taken[id] })
		if at >= 0 {
			taken[a.CanClaim[at]] = true
		}
		return at >= 0
	}
	for _, a := range d.Agents {
		if a.alive() {
			d.once(firstStart(a)) // it may have outlived a run that was killed
		}
		aboutToClaim := (a.Starting || a.Record.Busy(d.Bookmark)) && d.Progress.HeldBy(a.Member) == nil
		if aboutToClaim {
			take(a)
		}
	}
	// Those that have not been tried come before those that have failed.
	var untried, tried []AgentFacts
	for _, a := range d.Agents {
		if d.done[firstStart(a)] {
			tried = append(tried, a)
		} else {
			untried = append(untried, a)
		}
	}
	for i, a := range append(untried, tried...) {
		chance, possible := d.chanceToStart(a)
		if possible && (d.hasOwnWork(a) || take(a)) {
			d.once(chance)
			d.do(start{member: a.Member, fresh: i >= len(untried) && a.Record.Needs() == clone.NeedsRestart})
			started = true
		}
	}
	return started
}

func firstStart(a AgentFacts) deed { return deed{"start", string(a.Member)} }

// chanceToStart returns the reason why an agent may be started now, if there is
// one that it has not had. An agent that a person has stopped gets none.
func (d *decider) chanceToStart(a AgentFacts) (chance deed, possible bool) {
	switch {
	case a.alive() || a.Left || d.OverBudget:
		return deed{}, false
	case !d.done[firstStart(a)]:
		chance = firstStart(a)
	case a.Record.Needs() == clone.NeedsBudget || fail.BudgetReached.Is(a.Refusal):
		chance = deed{"start within", fmt.Sprint(a.Member, " ", d.Budget)}
	case a.Record.Needs() == clone.NeedsRestart:
		chance = deed{"restart", fmt.Sprint(a.Member, " ", d.milestone())}
	default:
		return deed{}, false
	}
	return chance, !d.done[chance]
}

// referJudgements gives each new judgement to the lead's agent, which runs only
// while it has some. Whatever it leaves open, or may not have, goes to the person.
// It reports whether it has started that agent.
func (d *decider) referJudgements() bool {
	if d.judgeBusy() {
		return false
	}
	judgeFree := d.Judge != nil && !d.Judge.alive()
	if d.Judge != nil && d.Judge.alive() && d.Judge.Record.Errand != "" {
		d.do(stopAgent{d.Judge.Member})
		judgeFree = true
	}
	var errand []notify.Event
	for _, j := range d.Judgements {
		key := fmt.Sprint(j.Kind, " ", j.Key)
		isNew := d.once(deed{"refer", key})
		if isNew && judgeFree && d.judgeHears(j) {
			errand = append(errand, j.Event)
		} else if d.once(deed{"tell", key}) {
			d.do(tellPerson{j.Event})
		}
	}
	if len(errand) > 0 {
		d.do(askJudge{errand})
	}
	return len(errand) > 0
}

// judgeHears reports whether the lead's agent gets a judgement. Two agents could
// pass one task to and fro for ever, so in the end the person does.
func (d *decider) judgeHears(j Decidable) bool {
	most := 5
	if j.Kind == notify.TaskStuck {
		most = 1
	}
	about := hearing{j.Kind, j.Work}
	d.hearings[about]++
	return d.hearings[about] <= most && !j.ForPerson
}
