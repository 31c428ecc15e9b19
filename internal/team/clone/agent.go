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

// Agent is the one record, in this clone alone, of the agent that plays a member.
type Agent struct {
	Member state.MemberName `toml:"-" json:"name"`
	Log    string           `toml:"-" json:"log"`

	// How it is started.
	CLI          agentspec.Name `toml:"agent"                    json:"agent"`
	Custom       bool           `toml:"custom,omitempty"         json:"-"` // its CLI has no terminal, and no hooks
	Model        string         `toml:"model,omitempty"          json:"model,omitempty"`
	Headless     bool           `toml:"headless"                 json:"headless"`
	Allow        bool           `toml:"allow"                    json:"allow"`            // the user let it work unasked
	AllowCmd     string         `toml:"allow_cmd,omitempty"      json:"-"`                // and run these commands, one to a line, should it have no sandbox
	ByRun        bool           `toml:"by_run,omitempty"         json:"by_run,omitempty"` // the run command started it
	Errand       string         `toml:"errand,omitempty"         json:"-"`                // all that it was started for
	MaxTurns     int            `toml:"max_turns"                json:"max_turns"`
	TurnsPerTask bool           `toml:"turns_per_task,omitempty" json:"turns_per_task,omitempty"` // each task has MaxTurns of its own
	FreshPerTask bool           `toml:"fresh_per_task,omitempty" json:"fresh_per_task,omitempty"` // each task has a new conversation
	Path         string         `toml:"path,omitempty"           json:"-"`                        // its PATH

	// How it stands.
	State       AgentState     `toml:"state"                   json:"state"`
	Since       time.Time      `toml:"since"                   json:"since"`
	Problem     string         `toml:"problem,omitempty"       json:"problem,omitempty"`
	PID         int            `toml:"pid,omitzero"            json:"pid,omitempty"` // of its supervisor
	StartedAt   time.Time      `toml:"started_at,omitempty"    json:"-"`             // tells one supervisor from the next
	Crashes     int            `toml:"crashes"                 json:"crashes"`       // in a row
	Setbacks    int            `toml:"setbacks,omitzero"       json:"-"`             // since its provider last answered
	HeldUpSince time.Time      `toml:"held_up_since,omitempty" json:"-"`             // by its provider, with no turn finished since
	Until       time.Time      `toml:"until,omitempty"         json:"until,omitzero"`
	RetryAt     time.Time      `toml:"retry_at,omitempty"      json:"-"` // it gets no turn before this
	RestsAt     state.Bookmark `toml:"rests_at,omitempty"      json:"-"` // as of which the team has nothing for it

	// Its turns. The agent's own commands and hooks write some of these.
	Session      string       `toml:"session,omitempty"      json:"session,omitempty"` // its CLI's name for Conversation
	AtRest       bool         `toml:"at_rest"                json:"-"`                 // its last turn ran to its end
	Turns        int          `toml:"turns"                  json:"turns"`             // how often it has been woken or given mail
	TurnsTask    state.TaskID `toml:"turns_task,omitzero"    json:"-"`                 // the task that those count for
	IgnoredMail  int          `toml:"ignored_mail,omitzero"  json:"-"`                 // it was woken for so many, and left them unread
	Allowance    float64      `toml:"allowance,omitzero"     json:"-"`                 // the US dollars set aside for this turn
	ClaimedFor   state.TaskID `toml:"claimed_for,omitzero"   json:"-"`                 // the last task that teamctl claimed for it
	FailedCheck  state.TaskID `toml:"failed_check,omitzero"  json:"-"`                 // done.check has just refused its work on this
	Conversation Conversation `toml:"conversation,omitempty" json:"-"`
	Turn         Turn         `toml:"turn,omitempty"         json:"-"`
	Nudges       Nudges       `toml:"nudges,omitempty"       json:"-"`
}

// Conversation is what an agent's model remembers.
type Conversation struct {
	Task   state.TaskID `toml:"task,omitzero"`    // the latest that it has served
	Untold bool         `toml:"untold,omitempty"` // the model has yet to hear of that task
	Tokens int64        `toml:"tokens,omitzero"`
}

// Large reports whether carrying the conversation through another task would
// cost more than reading the code again in a new one.
func (c Conversation) Large() bool { return c.Tokens > 80_000 }

// Turn is an agent's latest turn.
type Turn struct {
	Reason     string    `toml:"reason,omitempty"`
	Counted    int       `toml:"counted,omitzero"`      // Agent.Turns when it began
	Unread     int       `toml:"unread,omitzero"`       // messages when it began
	QuietSince time.Time `toml:"quiet_since,omitempty"` // its model's last sign of work, once its task is done
	Dismissed  bool      `toml:"dismissed,omitempty"`   // done has told it to end the turn
	BeganAt    time.Time `toml:"began_at,omitempty"`
	EndedAt    time.Time `toml:"ended_at,omitempty"`
}

// Nudges counts the tries to get an agent on with one task.
type Nudges struct {
	Task         state.TaskID `toml:"task,omitzero"`
	Progress     string       `toml:"progress,omitempty"`     // how the work stood at the last look
	Count        int          `toml:"count,omitzero"`         // since that changed
	FailedChecks int          `toml:"failed_checks,omitzero"` // turns that have ended with done.check failing
	At           time.Time    `toml:"at,omitempty"`           // when the last try ended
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

// InTerminal reports whether it shows its CLI's own interface, in a tmux window.
func (a *Agent) InTerminal() bool { return a != nil && !a.Headless && !a.Custom }

// TakesAnotherTask reports whether it may go on to a second task within one turn.
func (a *Agent) TakesAnotherTask() bool {
	if a == nil {
		return true
	}
	startsAfresh := a.FreshPerTask || a.ByRun && (a.Custom || a.Conversation.Large())
	return !startsAfresh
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

// AllowedCommands lists those of AllowCmd.
func (a *Agent) AllowedCommands() []string {
	return strings.FieldsFunc(a.AllowCmd, func(c rune) bool { return c == '\n' })
}
