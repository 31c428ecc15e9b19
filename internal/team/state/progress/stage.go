package progress

import "teamctl/internal/team/state"

// Stage is how far a task has come on its way to the base.
type Stage string

// The stages of an open task.
const (
	Blocked       Stage = "blocked" // other tasks come first
	Ready         Stage = "ready"
	Working       Stage = "working"
	PlanWaiting   Stage = "plan_waiting"
	Asking        Stage = "question_waiting"
	NeedsTeammate Stage = "needs_teammate" // its holder has sent a blocker
	NeedsFiles    Stage = "needs_files"    // its holder is in the queue for files
	WithLead      Stage = "with_lead"      // it is assigned to the lead, who has not started it
	Proposed      Stage = "proposed"       // a teammate has added it, and it is no part of the work until the lead approves
	GivenUp       Stage = "given_up"       // the team has failed at it, and left it to the lead
)

// The stages of finished work that the base lacks.
const (
	SentBack    Stage = "sent_back"
	NeedsReview Stage = "needs_review" // a review task comes after it
	Landing     Stage = "landing"
	Gathered    Stage = "gathered" // on the branch that it was to reach
)

// The stages under the gate and the reviewer.
const (
	InReview     Stage = "in_review"
	NeedsVerdict Stage = "needs_verdict" // it is flagged, or the reviewer has left it to the lead
	Missing      Stage = "missing"       // the plan asks for it, the reviewer says, and no task has done it
)

// The stages at which a task ends.
const (
	Landed    Stage = "landed"
	Unchanged Stage = "unchanged" // it needed no change
	Cancelled Stage = "cancelled"
	Undone    Stage = "undone" // it has been taken back, which only the clone knows
)

// Party is who has to act before a task can leave its stage.
type Party string

// The parties.
const (
	Nobody     Party = "nobody" // the team has done its part
	Agent      Party = "agent"  // or the person who plays a teammate
	OtherTasks Party = "tasks"
	Lead       Party = "lead"
	Reviewer   Party = "reviewer"
	Queue      Party = "queue" // of merge
)

// WaitsFor returns who has to act next.
func (s Stage) WaitsFor() Party {
	switch s {
	case Ready, Working, NeedsTeammate, NeedsFiles:
		return Agent
	case Blocked, SentBack, NeedsReview:
		return OtherTasks
	case PlanWaiting, Asking, WithLead, GivenUp, NeedsVerdict, Missing:
		return Lead
	case InReview:
		return Reviewer
	case Landing:
		return Queue
	}
	return Nobody
}

// Outcome is the stage of a closed task that is no Item, since nothing of it is left to land.
func Outcome(task *state.Task) Stage {
	if task.Status == state.Cancelled {
		return Cancelled
	}
	return Landed
}

// Words is the stage as a person is told it.
func (s Stage) Words() string {
	if s == Gathered {
		return "ready to merge"
	}
	return string(s)
}
