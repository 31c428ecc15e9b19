package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// EventKind is one of the kinds below, or else that of an operation of the
// team, of the merge queue or of a notification.
type EventKind string

// The run's own kinds of event.
const (
	EventAgent    EventKind = "agent" // one was started, or is held up
	EventReferred EventKind = "referred"
	EventWaiting  EventKind = "waiting" // for a person
	EventNote     EventKind = "note"
)

// Event is one thing that has happened.
type Event struct {
	At      time.Time        `json:"at"`
	Kind    EventKind        `json:"event"`
	Member  state.MemberName `json:"member,omitempty"`
	Task    state.TaskID     `json:"task,omitempty"`
	Message string           `json:"message"`
	Hint    string           `json:"hint,omitempty"`
	Output  string           `json:"output,omitempty"` // of a check, or for a pull request
}

// Progress is how the run stands.
type Progress struct {
	Landed, Landing, Working, Pending int // tasks
	Agents                            []Activity
	Check                             string // the one that is running, in words
	Waiting                           int    // judgements
	Spent                             usage.Spent
}

// Activity is what one agent is doing.
type Activity struct {
	Member    state.MemberName
	Condition string
	Task      *state.Task // nil if it holds none
}

// Observer follows a run. It is called by one goroutine at a time.
type Observer interface {
	Event(Event)
	Progress(Progress)
}

func (c *conductor) tell(e Event) {
	c.telling.Lock()
	defer c.telling.Unlock()
	e.At, e.Hint = time.Now().UTC().Truncate(time.Millisecond), c.aim(e.Hint)
	c.observer.Event(e)
}

// aim makes the commands of a hint work where the checkout has several teams.
func (c *conductor) aim(hint string) string {
	if teams, _ := clone.SeatedTeams(c.Checkout); len(teams) < 2 {
		return hint
	}
	return words.Reader(func(command words.Part) string {
		if command.Argv[0] != "teamctl" || slices.Contains(command.Argv, "--team") {
			return command.Text
		}
		return strings.Replace(command.Text, "teamctl ", "teamctl --team "+string(c.Team)+" ", 1)
	}).Reword(hint)
}

// routine are the operations that are not told: the merge queue tells of some, and the rest are noise.
var routine = []state.Event{
	state.EventRead, state.EventIdle, state.EventOffer, state.EventSend, state.EventTidy, state.EventScratch, state.EventLand, state.EventGather,
	state.EventShutdownApprove, state.EventEscalate, state.EventDraft,
}

// narrate tells of the team's operations since it last did.
func (c *conductor) narrate(v *state.View) {
	fresh, err := state.Collect(v.Since(c.told))
	if err != nil {
		return // the next look tells of them
	}
	c.told = v.Bookmark()
	for _, e := range slices.Backward(fresh) {
		c.heard[e.Author] = time.Now()
		if e.Event == state.EventRelease && len(e.Tasks) > 0 {
			c.released[e.Tasks[0]] = true
		}
		if slices.Contains(routine, e.Event) || e.Event == state.EventReopen && e.Author == v.Charter.Lead {
			continue
		}
		event := Event{Kind: EventKind(e.Event), Member: e.Author, Message: e.Subject}
		if len(e.Tasks) > 0 && e.Event != state.EventImport {
			event.Task = e.Tasks[0]
		}
		if !strings.HasPrefix(e.Subject, string(e.Author)+": ") {
			event.Message = fmt.Sprintf("%s: %s", e.Author, e.Subject)
		}
		c.tell(event)
	}
}

func eventOfMerge(e merge.Event) Event {
	event := Event{Kind: EventKind(e.Kind), Message: e.Message, Hint: e.Hint, Output: e.Description}
	switch {
	case e.Landing != nil:
		event.Member, event.Task, event.Output = e.Author, e.Task, e.Output
	case e.Breakage != nil:
		event.Output = e.Breakage.Output
	}
	return event
}

func (c *conductor) showProgress(n *scene) {
	p := Progress{Landing: len(n.unlanded), Waiting: len(n.judgements), Spent: n.spent.Total}
	for _, task := range n.open {
		if task.Status == state.InProgress {
			p.Working++
		} else {
			p.Pending++
		}
	}
	p.Landed = max(0, n.tally.Completed-p.Landing)
	for _, a := range c.agents {
		if a.run != nil {
			p.Agents = append(p.Agents, Activity{Member: a.Member, Condition: a.run.Condition(n.now), Task: n.heldBy(a.Member)})
		}
	}
	if n.merging != nil {
		p.Check = n.merging.Describe(n.now)
	}
	c.telling.Lock()
	defer c.telling.Unlock()
	c.observer.Progress(p)
}
