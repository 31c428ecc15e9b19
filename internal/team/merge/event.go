package merge

import (
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// EventKind says what has happened in the queue.
type EventKind string

// The kinds of event.
const (
	EventWatching    EventKind = "watching" // a watch has begun
	EventLanded      EventKind = "landed"   // also for work that the base was found to have
	EventGathered    EventKind = "gathered"
	EventSentBack    EventKind = "sent_back"
	EventHeld        EventKind = "held"
	EventFlaky       EventKind = "flaky"
	EventBaseBroken  EventKind = "base_broken"
	EventBaseMended  EventKind = "base_mended"
	EventBaseMoved   EventKind = "base_moved" // during a check, so that the work starts again
	EventPushed      EventKind = "pushed"
	EventPullRequest EventKind = "pull_request" // opened, updated or found closed
	EventNoGH        EventKind = "gh_missing"
	EventTrouble     EventKind = "trouble"  // a merge ended in an error, and will be repeated
	EventAllDone     EventKind = "all_done" // no task is open, and no work waits
)

// Event is one thing that has happened in the queue.
type Event struct {
	Kind        EventKind       `json:"event"`
	Message     string          `json:"message"` // all of it, for a person
	Branch      git.Branch      `json:"branch,omitempty"`
	Commit      git.Hash        `json:"commit,omitempty"`
	*Landing                    // of landed, gathered, sent_back and held
	Flake       *Flake          `json:"flaky,omitempty"`
	Breakage    *clone.Breakage `json:"base_broken,omitempty"`
	PullRequest *PullRequest    `json:"pull_request,omitempty"`
	Description string          `json:"description,omitempty"` // of gh_missing
	Code        fail.Code       `json:"code,omitempty"`
	Hint        string          `json:"hint,omitempty"`
}

func (opts Options) tell(e Event) {
	if opts.Tell != nil && !opts.DryRun {
		opts.Tell(e)
	}
}

func (m *merger) tellOf(l *Landing) {
	e := eventOf(l, m.Branch, m.tip)
	if e.Kind == EventGathered && m.opts.PR {
		e.Message = fmt.Sprintf("%s is %s, on %s", l.what(), progress.Gathered.Words(), m.Branch)
	}
	m.opts.tell(e)
}

// tellSentBack also calls the person, if the work has failed so often that its follow-up is the lead's.
func (m *merger) tellSentBack(l *Landing) {
	e := eventOf(l, m.Branch, m.tip)
	if l.stuck {
		e.Message += "; it has failed too often, and waits for the lead"
		e.Hint = words.Sprintf(flow.HowToRetry, l.FollowUp)
		m.s.Notify(notify.Event{
			Kind: notify.TaskStuck, Key: fmt.Sprint(l.FollowUp, " sent back"), Member: string(l.Author), Task: int(l.FollowUp),
			Message: e.Message, Hint: e.Hint,
		})
	}
	m.opts.tell(e)
}

// what names the work, as the subject of a sentence.
func (l *Landing) what() string {
	what := fmt.Sprintf("task %d by %s (%s)", l.Task, l.Author, l.Subject)
	if l.Task == 0 {
		what = fmt.Sprintf("%s's commits (%s)", l.Author, l.Subject)
	}
	if len(l.With) > 0 && l.Outcome != FateHeld {
		what += fmt.Sprintf(", with commits of task %s,", words.Join(l.With))
	}
	return what
}

func eventOf(l *Landing, branch git.Branch, commit git.Hash) Event {
	e, what := Event{Branch: branch, Landing: l, Code: l.Code}, l.what()
	switch l.Outcome {
	case FateFailed:
		e.Kind, e.Message = EventSentBack, fmt.Sprintf("%s was sent back as task %d: %s", what, l.FollowUp, l.Reason)
	case FateHeld:
		e.Kind, e.Message = EventHeld, fmt.Sprintf("%s is held: %s", what, l.Reason)
	case FateGathered:
		e.Kind, e.Commit, e.Message = EventGathered, commit, fmt.Sprintf("%s is gathered on %s", what, branch)
	default:
		e.Kind, e.Commit, e.Message = EventLanded, commit, fmt.Sprintf("%s has landed on %s", what, branch)
	}
	return e
}
