package life

import (
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/state"
)

// Kind says what has happened to an agent.
type Kind string

// The kinds of Event.
const (
	Started  Kind = "started"  // by a person, or by run
	Revived  Kind = "revived"  // by its warden, after a kill
	Looked   Kind = "looked"   // its supervisor has read the Situation, between two turns
	Watched  Kind = "watched"  // the same, during a turn
	Answered Kind = "answered" // its turn has run to its end
	Failed   Kind = "failed"   // its turn, or something that was done for it
	GaveUp   Kind = "gave up"  // a HandBack or a PassOver has been carried out
	Killed   Kind = "killed"   // its supervisor
	Paused   Kind = "paused"
	Stopped  Kind = "stopped" // by a person, at shutdown, or with its work done
)

// Event is something that has happened, with all that is needed to judge it.
type Event struct {
	Kind      Kind
	Situation Situation   // for Looked and Watched
	Failure   cli.Setback // for Failed
	Chance    float64     // random, from 0 to 1, so that agents do not all retry at once

	// What has been seen since the last event.
	Spent    bool  // its model has answered a request
	Finished bool  // it has completed a task
	Context  int64 // the tokens in its conversation, or zero if that is not known
}

// Situation is what an agent could be doing.
type Situation struct {
	Seen       state.Bookmark // of the team's history
	Held       state.TaskID
	Follows    state.TaskID // the task whose work Held mends
	Waits      bool         // for a verdict, a file or an answer, so it is not to be nudged
	Progress   string       // changes whenever the work on Held does
	Ready      state.TaskID // the task to claim for it, if it holds none
	Yields     bool         // a task is ready, and waits a moment for another agent or for a landing
	Unread     int          // messages that are worth a turn
	Question   bool         // teamctl itself has a prompt that waits for its answer
	Unprompted bool         // its window shows a turn that teamctl did not give it
	Problem    string       // to be shown, although it stops nothing

	OverBudget     string  // why nothing more may be spent at all
	TaskOverBudget bool    // nothing more may be spent on Held
	Allowance      float64 // the US dollars that a turn may cost, or zero for any amount
	Unfunded       bool    // all that is left of the budget is set aside for others' turns
}

// Action is what a supervisor does next.
type Action string

// The actions.
const (
	Look     Action = "look"      // read the Situation
	Wait     Action = "wait"      // until Step.Until or a change in the team, then look
	Claim    Action = "claim"     // Step.Task, then look
	Turn     Action = "turn"      // give one, for Step.Reason
	GoOn     Action = "go on"     // leave the turn alone
	Cut      Action = "cut"       // end the turn, which counts as answered
	HandBack Action = "hand back" // its task, ending the turn if there is one
	PassOver Action = "pass over" // Step.Task, which cannot be claimed for it
	End      Action = "end"       // the agent, and the turn if there is one
)

// Reason is why an agent is given a turn.
type Reason string

// The reasons.
const (
	ForTask     Reason = "task" // of which its conversation has not been told
	ForMail     Reason = "mail"
	ForQuestion Reason = "question"
	ToBegin     Reason = "begin" // it has been started, or its last turn was cut short
	ToNudge     Reason = "nudge"
	Unprompted  Reason = "unprompted" // the turn is under way, and needs no prompt
)

// Step is what follows from an event.
type Step struct {
	Do     Action
	Task   state.TaskID
	Until  time.Time // zero for a wait that only a change ends
	Reason Reason
	Again  bool   // the last turn of this conversation was cut short
	Why    string // a task is handed back or passed over
	ToLead bool   // the task goes to the lead; otherwise it counts as failed
}
