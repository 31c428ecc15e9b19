// Package life is an agent's whole life, as one state machine. Policy.Next takes
// the agent's record, an event and the time, and returns the next record and
// what to do. It does no I/O: package supervise makes the events and carries out
// the steps.
//
//	Started, Revived ──► starting ──► running ◄──────► waiting (for mail or work)
//	                                   │   ▲
//	                            Failed ▼   │ when the time has come, or a person has acted
//	                 limited, api_error, permission, interrupted
//
//	from any of those:  paused, stopped                                      as asked
//	                    crashed, capped, signed_out, no_credit, over_budget  down
//
// Two changes happen with no supervisor to make an event, and so in package clone:
// whoever ends a supervisor records its agent as paused or stopped, and an agent
// whose supervisor and warden have both died reads as crashed.
package life

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
)

type states = []clone.AgentState

var (
	turning = states{clone.AgentWorking}
	heldUp  = states{clone.AgentLimited, clone.AgentAPIError, clone.AgentAsking, clone.AgentInterrupted}
	running = slices.Concat(states{clone.AgentStarting, clone.AgentWorking, clone.AgentWaiting}, heldUp)
	refused = states{clone.AgentSignedOut, clone.AgentNoCredit}
	usedUp  = states{clone.AgentCapped, clone.AgentOverBudget}
	crashed = states{clone.AgentCrashed}
	ended   = slices.Concat(states{"", clone.AgentPaused, clone.AgentStopped}, crashed, refused, usedUp)
)

// transitions is the table of the machine. An event in any other state than
// from changes nothing. A rule leaves the state as it is, or moves it to one of to.
var transitions = map[Kind]struct {
	from, to states
	rule     func(*machine) Step
}{
	Started:  {ended, states{clone.AgentStarting}, (*machine).start},
	Revived:  {crashed, states{clone.AgentStarting}, (*machine).revive},
	Looked:   {running, slices.Concat(turning, states{clone.AgentWaiting}, usedUp), (*machine).look},
	Watched:  {turning, usedUp, (*machine).watch},
	Answered: {turning, states{clone.AgentStopped}, (*machine).answer},
	Failed:   {running, slices.Concat(turning, heldUp, refused, crashed), (*machine).fail},
	GaveUp:   {running, turning, (*machine).giveUp},
	Killed:   {running, crashed, (*machine).kill},
	Paused:   {running, states{clone.AgentPaused}, func(m *machine) Step { return m.end(clone.AgentPaused, "") }},
	Stopped:  {running, states{clone.AgentStopped}, func(m *machine) Step { return m.end(clone.AgentStopped, "") }},
}

const (
	mostNudges  = 3                // in vain, before the agent loses its task
	lingering   = 20 * time.Second // how long a turn may last after done with no word from its model
	soon        = time.Second / 2  // when an agent that waits for other agents looks again
	cacheLasts  = 5 * time.Minute  // providers keep a conversation's prompt cache for this long
	assumedTurn = 20_000           // tokens that a turn is taken to add, where the CLI does not say
)

// machine is an agent while one event is applied to it.
type machine struct {
	clone.Agent
	policy Policy
	event  Event
	now    time.Time
}

// Next returns an agent's record after an event, and what is to be done next.
func (p Policy) Next(agent clone.Agent, event Event, now time.Time) (clone.Agent, Step) {
	transition := transitions[event.Kind]
	if !slices.Contains(transition.from, agent.State) {
		if agent.Running() {
			return agent, Step{Do: Look}
		}
		return agent, Step{Do: End}
	}
	m := &machine{Agent: agent, policy: p, event: event, now: now}
	m.noteProgress()
	step := transition.rule(m)
	return m.Agent, step
}

// noteProgress forgives what has gone wrong, as far as the event shows that things move.
func (m *machine) noteProgress() {
	if m.event.Context > 0 {
		m.Conversation.Tokens = m.event.Context
	}
	if m.event.Spent {
		m.Setbacks, m.Conversation.Untold = 0, false
	}
	if m.event.Finished {
		m.Crashes = 0
		m.countTurnsAfresh()
	}
	if m.event.Finished || m.event.Spent && !m.Turn.QuietSince.IsZero() {
		m.Turn.QuietSince = m.now
	}
}

func (m *machine) enter(next clone.AgentState) {
	if m.State != next {
		m.State, m.Since = next, m.now
	}
	m.Until, m.RetryAt, m.RestsAt, m.Allowance = time.Time{}, time.Time{}, "", 0
}

func (m *machine) end(next clone.AgentState, problem string) Step {
	m.enter(next)
	m.Problem, m.PID = problem, 0
	return Step{Do: End}
}

// Beginning.

// start gives the agent all its turns, and forgets its failures.
func (m *machine) start() Step {
	m.Turns, m.Turn.Counted, m.Crashes, m.Problem = 0, 0, 0, ""
	m.Nudges, m.IgnoredMail = clone.Nudges{}, 0
	return m.revive()
}

func (m *machine) revive() Step {
	m.enter(clone.AgentStarting)
	m.StartedAt, m.PID = m.now, 0
	m.Setbacks, m.HeldUpSince = 0, time.Time{}
	return Step{Do: Look}
}

// Between turns.

// look finds the first thing that the agent is to do.
func (m *machine) look() Step {
	s := m.event.Situation
	m.RestsAt = ""
	m.noteTask()
	m.IgnoredMail = min(m.IgnoredMail, s.Unread)
	if m.AtRest && m.Crashes == 0 {
		m.Problem = s.Problem
	}
	if step, over := m.overLimit(); over {
		return step
	}
	needsPerson := m.Needs() != clone.NeedsNothing
	switch {
	case s.Unprompted:
		return m.joinTurn()
	case needsPerson:
		return Step{Do: Wait}
	case m.now.Before(m.RetryAt):
		return Step{Do: Wait, Until: m.RetryAt}
	case s.Unfunded:
		return m.rest(m.now.Add(soon))
	case s.Question:
		return m.giveTurn(ForQuestion)
	case s.Ready != 0 && m.mayTryAgain():
		return m.claim()
	case s.Held != 0 && m.Conversation.Untold:
		return m.giveTurn(ForTask)
	case s.Unread > m.IgnoredMail:
		return m.giveTurn(ForMail)
	case m.owesTurn():
		return m.giveTurn(ToBegin)
	case s.Ready != 0 || s.Held != 0 && !s.Waits:
		return m.keepAtWork()
	}
	m.Nudges.Count = 0
	if s.Yields {
		return m.rest(m.now.Add(soon))
	}
	return m.rest(time.Time{})
}

// noteTask starts the counts that belong to a task, and chooses its conversation.
func (m *machine) noteTask() {
	s := m.event.Situation
	m.countTurnsFor()
	if s.Held != 0 && s.Held != m.Conversation.Task {
		if !m.keepsConversation() {
			m.dropConversation()
		}
		m.Conversation.Task, m.Conversation.Untold = s.Held, true
	}
	task := max(s.Held, s.Ready)
	if task != 0 && task != m.Nudges.Task {
		m.Nudges = clone.Nudges{Task: task}
	}
	if !s.Waits && s.Progress != m.Nudges.Progress {
		m.Nudges.Progress, m.Nudges.Count = s.Progress, 0
	}
	// A new commit in every turn would pass for progress for as long as there are turns.
	if m.TurnsPerTask && s.Held != 0 && m.FailedCheck == s.Held {
		m.Nudges.FailedChecks++
	}
	m.FailedCheck = 0
}

// keepsConversation reports whether the next task is better done by a model that remembers the last.
func (m *machine) keepsConversation() bool {
	last := m.Conversation.Task
	if last == 0 || last == m.event.Situation.Follows {
		return true
	}
	cold := Cold(m.now.Sub(m.Turn.EndedAt))
	tooDear := m.ByRun && (cold || m.Conversation.Large())
	return !m.FreshPerTask && !tooDear
}

// Cold reports whether a conversation that has rested this long must be paid for again in full.
func Cold(rested time.Duration) bool { return rested > cacheLasts }

func (m *machine) dropConversation() { m.Session, m.Conversation = "", clone.Conversation{} }

func (m *machine) countTurnsFor() {
	if held := m.event.Situation.Held; held != 0 && held != m.TurnsTask {
		m.countTurnsAfresh()
		m.TurnsTask = held
	}
}

func (m *machine) countTurnsAfresh() {
	if m.TurnsPerTask {
		m.Turns, m.Turn.Counted = 0, 0
	}
}

// overLimit applies the budgets and the cap on turns, between turns and during one.
func (m *machine) overLimit() (step Step, over bool) {
	s := m.event.Situation
	switch {
	case s.OverBudget != "":
		return m.end(clone.AgentOverBudget, s.OverBudget), true
	case s.Held != 0 && s.TaskOverBudget:
		why := "it has reached its budget; to go on, first raise the setting budget.task"
		return Step{Do: HandBack, Task: s.Held, Why: why, ToLead: true}, true
	case m.Turns > m.MaxTurns: // hooks and tools give no mail past the cap, but a shell can read it
		return m.outOfTurns(), true
	}
	return Step{}, false
}

func (m *machine) outOfTurns() Step {
	if held := m.event.Situation.Held; m.TurnsPerTask && held != 0 {
		return Step{Do: HandBack, Task: held, Why: fmt.Sprintf("it has taken %d turns (spawn.max_turns)", m.MaxTurns)}
	}
	return m.end(clone.AgentCapped, "")
}

// owesTurn reports whether the agent has a turn to begin or to finish. One that
// run has started for its tasks gets none without work.
func (m *machine) owesTurn() bool {
	hasWork := m.event.Situation.Held != 0 || Reason(m.Turn.Reason) == ForMail
	return !m.AtRest && (hasWork || !m.TurnsPerTask)
}

func (m *machine) nextTry() time.Time { return m.Nudges.At.Add(m.policy.beforeNudge(m.Nudges.Count)) }

func (m *machine) mayTryAgain() bool {
	return m.Nudges.Count < mostNudges && !m.now.Before(m.nextTry())
}

// claim counts as a nudge, so that a task which cannot be claimed is not tried for ever.
func (m *machine) claim() Step {
	if !m.TurnsPerTask && m.Turns >= m.MaxTurns {
		return m.outOfTurns() // a task is not claimed only to be left untouched
	}
	m.enter(clone.AgentWorking)
	m.Nudges.Count++
	m.Nudges.At, m.ClaimedFor, m.Conversation.Untold = m.now, m.event.Situation.Ready, true
	return Step{Do: Claim, Task: m.event.Situation.Ready}
}

// keepAtWork sees to an agent that has ended its turn with work to do.
func (m *machine) keepAtWork() Step {
	s := m.event.Situation
	switch {
	case m.Nudges.FailedChecks >= mostNudges:
		return Step{Do: HandBack, Task: s.Held, Why: fmt.Sprintf("its work has failed done.check in %d turns", m.Nudges.FailedChecks)}
	case m.Nudges.Count > mostNudges: // the lead has been told, and anyone may take it
		return m.rest(time.Time{})
	case m.Nudges.Count == mostNudges && s.Held == 0:
		m.Nudges.Count++
		return Step{Do: PassOver, Task: s.Ready, Why: fmt.Sprintf("it could not be claimed in %d tries", mostNudges)}
	case m.Nudges.Count == mostNudges:
		return Step{Do: HandBack, Task: s.Held, Why: fmt.Sprintf("its agent made no progress after %d nudges", mostNudges)}
	case !m.mayTryAgain():
		return m.rest(m.nextTry())
	}
	m.Nudges.Count++
	return m.giveTurn(ToNudge)
}

func (m *machine) rest(until time.Time) Step {
	m.enter(clone.AgentWaiting)
	if until.IsZero() {
		m.RestsAt = m.event.Situation.Seen
	}
	return Step{Do: Wait, Until: until}
}

// giveUp leaves behind, with the task, the conversation that was stuck on it.
func (m *machine) giveUp() Step {
	m.enter(clone.AgentWorking)
	m.dropConversation()
	m.countTurnsAfresh()
	m.AtRest, m.Nudges, m.TurnsTask = true, clone.Nudges{}, 0
	return Step{Do: Look}
}

// Turns.

func (m *machine) giveTurn(reason Reason) Step {
	if m.Turns >= m.MaxTurns {
		return m.outOfTurns()
	}
	s := m.event.Situation
	again := !m.AtRest && m.Session != ""
	m.enter(clone.AgentWorking)
	m.Since, m.AtRest, m.Allowance = m.now, false, s.Allowance
	m.Turn = clone.Turn{Reason: string(reason), Counted: m.Turns, Unread: s.Unread, BeganAt: m.now}
	return Step{Do: Turn, Task: s.Held, Reason: reason, Again: again}
}

// joinTurn follows a turn that the person at the window has begun, or has let go on.
func (m *machine) joinTurn() Step {
	if m.AtRest {
		m.Turn = clone.Turn{Reason: string(Unprompted), Counted: m.Turns}
	}
	m.enter(clone.AgentWorking)
	m.AtRest, m.Problem = false, ""
	return Step{Do: Turn, Task: m.event.Situation.Held, Reason: Unprompted}
}

// watch ends a turn that passes a limit, or that lingers after its task is done.
func (m *machine) watch() Step {
	s := m.event.Situation
	m.countTurnsFor()
	if step, over := m.overLimit(); over {
		return step
	}
	if s.Held != 0 {
		m.Turn.QuietSince = time.Time{}
	}
	lingers := !m.Turn.QuietSince.IsZero() && m.now.Sub(m.Turn.QuietSince) >= lingering
	holdsUp := m.ByRun || s.Ready != 0
	if lingers && holdsUp && !m.InTerminal() {
		return Step{Do: Cut}
	}
	return Step{Do: GoOn}
}

func (m *machine) answer() Step {
	if m.Errand != "" { // mail that has come meanwhile is no reason for another turn
		m.AtRest = true
		return m.end(clone.AgentStopped, "")
	}
	// Reading mail counts as a turn. An agent is not woken twice for mail that it leaves unread.
	readMail, reason := m.Turns != m.Turn.Counted, Reason(m.Turn.Reason)
	switch {
	case readMail:
		m.IgnoredMail = 0
	case reason != Unprompted:
		m.Turns++
		if reason == ForMail {
			m.IgnoredMail = m.Turn.Unread
		}
	}
	if m.event.Context == 0 {
		m.Conversation.Tokens += assumedTurn
	}
	m.enter(clone.AgentWorking)
	m.AtRest, m.Conversation.Untold = true, false
	m.Crashes, m.Setbacks, m.HeldUpSince, m.Problem = 0, 0, time.Time{}, ""
	m.Turn, m.Nudges.At = clone.Turn{EndedAt: m.now}, m.now
	return Step{Do: Look}
}

// Failures: the one policy for starting an agent again.

func (m *machine) fail() Step {
	failure := m.event.Failure
	switch failure.Cause {
	case cli.Limited:
		return m.waitForProvider(clone.AgentLimited)
	case cli.Outage:
		return m.waitForProvider(clone.AgentAPIError)
	case cli.SignedOut:
		return m.end(clone.AgentSignedOut, failure.Words)
	case cli.NoCredit:
		return m.end(clone.AgentNoCredit, failure.Words)
	case cli.Asking:
		m.enter(clone.AgentAsking)
		m.Problem = failure.Words
		return Step{Do: Look}
	case cli.Interrupted: // by a person, who may have reasons
		m.enter(clone.AgentInterrupted)
		m.Problem = ""
		return Step{Do: Look}
	case cli.Allowance: // the budget ends a series of these, or else the cap does
		m.enter(clone.AgentWorking)
		m.Turns = max(m.Turns, m.Turn.Counted+1)
		return Step{Do: Look}
	case cli.NewConversation:
		m.dropConversation()
	}
	m.Crashes++
	if m.Crashes >= m.policy.MaxCrashes {
		return m.end(clone.AgentCrashed, failure.Words)
	}
	m.enter(clone.AgentWorking)
	m.Problem, m.RetryAt = "restarted after: "+failure.Words, m.now.Add(m.policy.afterCrash(m.Crashes))
	return Step{Do: Look}
}

// waitForProvider waits out a limit or an outage, for as long as it lasts.
func (m *machine) waitForProvider(next clone.AgentState) Step {
	m.Setbacks++
	wait := m.policy.backoff(m.Setbacks)
	// A provider that keeps promising "in a moment" is backed off from like any other.
	promised := m.event.Failure.Until.Sub(m.now)
	if promised > 0 && (m.Setbacks <= 2 || promised > wait) {
		wait = promised
	}
	m.enter(next)
	m.Since, m.Problem = m.now, m.event.Failure.Words
	m.Until, m.RetryAt = m.now.Add(wait), m.now.Add(wait+spread(wait, m.event.Chance))
	if m.HeldUpSince.IsZero() {
		m.HeldUpSince = m.now
	}
	return Step{Do: Look}
}

// kill counts as a crash. The warden revives the agent once the wait is over.
func (m *machine) kill() Step {
	m.Crashes++
	step := m.end(clone.AgentCrashed, "its supervisor was killed")
	if m.Crashes >= m.policy.MaxCrashes {
		return step
	}
	m.Until = m.now.Add(m.policy.backoff(m.Crashes))
	return Step{Do: Wait, Until: m.Until}
}
