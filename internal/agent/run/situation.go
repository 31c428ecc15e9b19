package run

import (
	"maps"
	"slices"
	"time"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
)

// Limits say how long a run goes on.
type Limits struct {
	Deadline time.Time // zero for none
	// How long it waits for a person once nothing else can move: for the answer
	// to a question or a plan, and for anything else.
	Answer, Remedy time.Duration
}

// Situation is all that a run knows of its team and its agents at one look.
type Situation struct {
	Now    time.Time
	Limits Limits

	Bookmark        state.Bookmark // the team's latest operation
	Moves           int            // counts its operations, but for the mere signs of life
	Lead            state.MemberName
	StaleAfter      time.Duration
	Deleted, Paused bool
	Progress        *progress.Progress
	Judgements      []Decidable
	Unheard         []state.MessageID     // blockers of the run's agents that the lead has not been told of
	Released        map[state.TaskID]bool // handed back during this run

	Agents    []AgentFacts // the teammates that the run plays
	Judge     *AgentFacts  // the lead's agent; may be nil
	Outsiders []Outsider

	Guest      bool      // the run has joined a team that is led from another clone
	LeadSeenAt time.Time // when a guest last heard of that clone
	SpokeAt    time.Time // when this clone last wrote to the team; zero if no other run needs to hear of it

	Budget         usage.Budget
	OverBudget     bool // the team is
	TaskOverBudget bool // some task is, and waits for the lead

	Queue      QueueFacts
	BaseBroken bool
	Helping    bool // other work beside the loop has yet to catch up with the team
}

// AgentFacts is one of a run's agents at one look.
type AgentFacts struct {
	Member   state.MemberName
	Type     state.MemberType
	Record   *clone.Agent // nil if it has never been started
	Starting bool         // the run is making its worktree or its process
	Refusal  error        // why it could not be started the last time
	Left     bool         // its member has shut down

	CanClaim []state.TaskID // the first few
	Awaited  bool           // a teammate's blocker waits for its word
	// Replaceable is set if it holds a task, and a new member like it could claim another.
	Replaceable bool
}

// Outsider is a teammate whom the run does not play, and who has a task or is about to claim it.
type Outsider struct {
	Member state.MemberName
	Task   *state.Task
	SeenAt time.Time // its last sign of life
	ByRun  bool      // it is an agent of another clone's run
}

// Decidable is something that waits for the lead's decision.
type Decidable struct {
	notify.Event
	Work      state.TaskID // its task, or the one that this follows up at the root
	ForPerson bool         // no agent may decide it
}

// QueueFacts is how the merge queue stands.
type QueueFacts struct {
	Behind  bool  // it has yet to act on the team's latest operation
	Merging bool  // a merge is running
	Trouble error // why it last failed
	Since   time.Time
}

func (a AgentFacts) alive() bool { return a.Starting || a.Record.Alive() }

// hasOwnWork reports whether there is something that no other agent can do in its place.
func (s Situation) hasOwnWork(a AgentFacts) bool {
	return a.Awaited || s.Progress.HeldBy(a.Member) != nil
}

func (s Situation) hasWork(a AgentFacts) bool {
	return !a.Left && (s.hasOwnWork(a) || len(a.CanClaim) > 0)
}

// busy reports whether a teammate's agent may yet do something unprompted.
func (s Situation) busy(a AgentFacts) bool {
	return a.Starting || a.Record.Busy(s.Bookmark) || a.Record.Retrying() && s.hasWork(a)
}

func (s Situation) judgeBusy() bool {
	if s.Judge == nil {
		return false
	}
	return s.busy(*s.Judge) || s.Judge.Record.Retrying() && len(s.Judgements) > 0
}

func (s Situation) awaitsReviewer() bool { return len(s.Progress.At(progress.InReview)) > 0 }

func (s Situation) anyBusy() bool { return s.judgeBusy() || slices.ContainsFunc(s.Agents, s.busy) }

// agent returns nil for a member that is no teammate of the run's.
func (s Situation) agent(name state.MemberName) *AgentFacts {
	at := slices.IndexFunc(s.Agents, func(a AgentFacts) bool { return a.Member == name })
	if at < 0 {
		return nil
	}
	return &s.Agents[at]
}

// A milestone changes whenever a task ends or fails. Both are bounded, so
// whatever is tried once for each milestone is not tried for ever.
type milestone struct{ closed, failures int }

func (s Situation) milestone() milestone {
	m := milestone{closed: s.Progress.Tally.Completed + s.Progress.Tally.Cancelled}
	for _, task := range s.Progress.OpenTasks() {
		m.failures += len(task.FailedBy)
	}
	// Past two tasks' worth the fault is more likely the agent's, which would go on to fail all the others.
	m.failures = min(m.failures, 2*flow.MostFailures)
	return m
}

// Memory is what one decision leaves for the next. The zero value begins a run.
// None of it is stored: a run that is started again tries everything once more.
type Memory struct {
	done     map[deed]bool
	hearings map[hearing]int
	reliefs  int // how many agents have been added
	moves    int // as at the last look

	stillSince   time.Time // since when nobody has been busy; zero while somebody is
	waitingSince time.Time // since when the team has waited for a person; zero once it has moved
	doneSince    time.Time // since when all has landed
	showedAlive  time.Time
}

// A deed is something that a run does once: what, and in which circumstances.
type deed struct{ what, when string }

// A hearing is a kind of judgement on a piece of work.
type hearing struct {
	kind notify.Kind
	work state.TaskID
}

func (m Memory) clone() Memory {
	done, hearings := map[deed]bool{}, map[hearing]int{}
	maps.Copy(done, m.done)
	maps.Copy(hearings, m.hearings)
	m.done, m.hearings = done, hearings
	return m
}

// once records a deed, and reports whether it is new.
func (m *Memory) once(d deed) bool {
	before := m.done[d]
	m.done[d] = true
	return !before
}
