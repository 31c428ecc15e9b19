package clone

import (
	"slices"
	"strings"
	"time"

	"teamctl/internal/agentspec"
	"teamctl/internal/team/state"
)

// AgentState is what an agent's process is doing. Package life says how one state
// follows another. Everyone else asks the questions that are methods of Agent.
type AgentState string

// The states of an Agent that has a process.
const (
	AgentStarting    AgentState = "starting"
	AgentWorking     AgentState = "running"
	AgentWaiting     AgentState = "waiting"     // for mail or work
	AgentLimited     AgentState = "limited"     // by its provider, until Agent.Until
	AgentAPIError    AgentState = "api_error"   // it tries again at Agent.Until
	AgentAsking      AgentState = "permission"  // in its window, it asks for one
	AgentInterrupted AgentState = "interrupted" // by the person at its window
)

// The states of an Agent that has none.
const (
	AgentPaused     AgentState = "paused"
	AgentStopped    AgentState = "stopped" // by a person, or after its shutdown
	AgentCrashed    AgentState = "crashed"
	AgentCapped     AgentState = "capped" // it has used up its turns
	AgentSignedOut  AgentState = "signed_out"
	AgentNoCredit   AgentState = "no_credit" // its provider wants payment
	AgentOverBudget AgentState = "over_budget"
)

// StartupTime is how long an Agent may take to get its process.
const StartupTime = 30 * time.Second

// Agent is the record, in this clone alone, of the agent spawned for a member.
type Agent struct {
	Member   state.MemberName `toml:"-"                 json:"name"`
	CLI      agentspec.Name   `toml:"agent"             json:"agent"`
	Headless bool             `toml:"headless"          json:"headless"`
	Allow    bool             `toml:"allow"             json:"allow"` // the user let it edit and commit unasked
	State    AgentState       `toml:"state"             json:"state"`
	Since    time.Time        `toml:"since"             json:"since"`
	Problem  string           `toml:"problem,omitempty" json:"problem,omitempty"`
	PID      int              `toml:"pid,omitzero"      json:"pid,omitempty"` // of the process that watches over it
	Session  string           `toml:"session,omitempty" json:"session,omitempty"`
	Turns    int              `toml:"-"                 json:"turns"`
	MaxTurns int              `toml:"max_turns"         json:"max_turns"`
	Crashes  int              `toml:"crashes"           json:"crashes"`
	Log      string           `toml:"-"                 json:"log"`
	Path     string           `toml:"path,omitempty"    json:"-"` // the agent's PATH
	RestsAt  state.Bookmark   `toml:"-" json:"-"`
	AtRest   bool             `toml:"at_rest"           json:"-"` // its last turn ran to its end

	Model        string    `toml:"model,omitempty"          json:"model,omitempty"`
	FreshPerTask bool      `toml:"fresh_per_task,omitempty" json:"fresh_per_task,omitempty"` // each task gets a new conversation
	TurnsPerTask bool      `toml:"turns_per_task,omitempty" json:"turns_per_task,omitempty"` // and MaxTurns of its own
	ByRun        bool      `toml:"by_run,omitempty" json:"by_run,omitempty"`                 // the run command started it
	Errand       string    `toml:"errand,omitempty"         json:"-"`                        // all that it was started for
	Until        time.Time `toml:"until,omitempty"          json:"until,omitzero"`           // when it is tried again
}

// The questions below may be asked of a nil Agent, which has never been started.

func (a *Agent) in(states ...AgentState) bool { return a != nil && slices.Contains(states, a.State) }

// Running reports whether it has a process.
func (a *Agent) Running() bool { return a.Working() || a.in(AgentWaiting) || a.HeldUp() }

// Working reports whether it is in a turn, or about to be.
func (a *Agent) Working() bool { return a.in(AgentStarting, AgentWorking) }

// Starting reports whether its supervisor has yet to take over.
func (a *Agent) Starting() bool { return a.in(AgentStarting) }

// HeldUp reports whether it has a process that can do nothing for now.
func (a *Agent) HeldUp() bool {
	return a.in(AgentLimited, AgentAPIError, AgentAsking, AgentInterrupted)
}

// Limited reports whether it waits for a usage limit to end.
func (a *Agent) Limited() bool { return a.in(AgentLimited) }

// Retrying reports whether it goes on by itself at Until.
func (a *Agent) Retrying() bool { return a.in(AgentLimited, AgentAPIError) || a.Returning() }

// Crashed reports whether it has failed too often, or has been killed.
func (a *Agent) Crashed() bool { return a.in(AgentCrashed) }

// Returning reports whether it has been killed, and is about to be started again.
func (a *Agent) Returning() bool { return a.Crashed() && !a.Until.IsZero() }

// Alive reports whether it has a process, or will get one by itself.
func (a *Agent) Alive() bool { return a.Running() || a.Returning() }

// Able reports whether it can be given work.
func (a *Agent) Able() bool { return a.Alive() && !a.HeldUp() }

// Paused reports whether a pause of the team has ended it.
func (a *Agent) Paused() bool { return a.in(AgentPaused) }

// Down reports whether it has ended although nobody asked it to.
func (a *Agent) Down() bool {
	return a.in(AgentCrashed, AgentCapped, AgentSignedOut, AgentNoCredit, AgentOverBudget)
}

// Busy reports whether it may yet act unprompted: it is at work, or has not
// found the team, as of the latest bookmark, to have nothing for it.
func (a *Agent) Busy(latest state.Bookmark) bool {
	return a.Working() || a.in(AgentWaiting) && (a.RestsAt == "" || a.RestsAt != latest)
}

// Need is what a person must do before an agent goes on.
type Need int

// The needs of an agent.
const (
	NeedsNothing   Need = iota
	NeedsAnswer         // to a question in its window
	NeedsDirection      // after it was interrupted in its window
	NeedsSignIn
	NeedsCredit
	NeedsBudget
	NeedsRestart // after crashes, or to get more turns
)

// Needs says what a person must do before it goes on.
func (a *Agent) Needs() Need {
	switch {
	case a.in(AgentAsking):
		return NeedsAnswer
	case a.in(AgentInterrupted):
		return NeedsDirection
	case a.in(AgentSignedOut):
		return NeedsSignIn
	case a.in(AgentNoCredit):
		return NeedsCredit
	case a.in(AgentOverBudget):
		return NeedsBudget
	case a.Down() && !a.Returning():
		return NeedsRestart
	}
	return NeedsNothing
}

// Word is the state in a word or two.
func (a *Agent) Word() string { return strings.ReplaceAll(string(a.State), "_", " ") }

// Condition is the state in words, such as "limited until 03:10".
func (a *Agent) Condition(now time.Time) string {
	until := a.Until.Local().Format("15:04")
	if a.Until.Sub(now) > 20*time.Hour {
		until = a.Until.Local().Format("Jan 2 15:04")
	}
	switch {
	case a.in(AgentAsking):
		return "at a permission prompt"
	case a.in(AgentLimited):
		return "limited until " + until
	case a.in(AgentAPIError):
		return "API error, retry at " + until
	case a.Returning():
		return "crashed, starts again at " + until
	}
	return a.Word()
}
