package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/preflight"
	"teamctl/internal/safetext"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/notify"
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
	Output  string           `json:"output,omitempty"`  // of a check, or for a pull request
	Routine bool             `json:"routine,omitempty"` // a person has been told as much already
}

// Progress is how the run stands.
type Progress struct {
	Landed, Landing, Working, Pending int // tasks
	Agents                            []Activity
	Check                             string // the one that is running, in words
	Waiting                           int    // judgements
	Spent                             usage.Spent
	Began                             time.Time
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

func (r *runner) tell(e Event) {
	r.telling.Lock()
	defer r.telling.Unlock()
	e.At, e.Hint = time.Now().UTC().Truncate(time.Millisecond), r.aim(e.Hint)
	r.observer.Event(e)
}

// whileSlow tells of a step for as long as it takes, if that is long.
func (r *runner) whileSlow(doing string) (done func()) {
	return preflight.WhileSlow(doing, func(note string) { r.tell(Event{Kind: EventNote, Message: note}) })
}

// aim makes the commands of a hint work where the checkout has several teams.
func (r *runner) aim(hint string) string {
	if teams, _ := clone.SeatedTeams(r.Checkout); len(teams) < 2 {
		return hint
	}
	return words.Reader(func(command words.Part) string {
		if command.Argv[0] != "teamctl" || slices.Contains(command.Argv, "--team") {
			return command.Text
		}
		return strings.Replace(command.Text, "teamctl ", "teamctl --team "+string(r.Team)+" ", 1)
	}).Reword(hint)
}

// routine are the operations that are not told: the merge queue tells of some, and the rest are noise.
var routine = []state.Event{
	state.EventRead, state.EventIdle, state.EventOffer, state.EventSend, state.EventTidy, state.EventScratch,
	state.EventLand, state.EventGather, state.EventShutdownApprove, state.EventEscalate, state.EventDraft, state.EventAlive,
	state.EventReviewed,
}

// windingUp are those that are routine once all has landed.
var windingUp = []state.Event{state.EventRemove, state.EventShutdownRequest, state.EventDelete}

// narrate tells of the team's operations since it last did.
func (r *runner) narrate(v *state.View) {
	fresh, err := state.Collect(v.Since(r.told))
	if err != nil {
		return // the next look tells of them
	}
	r.told = v.Bookmark()
	for _, e := range slices.Backward(fresh) {
		r.heard[e.Author] = time.Now()
		if e.Event != state.EventAlive {
			r.moves++
		}
		if e.Event == state.EventRelease && len(e.Tasks) > 0 {
			r.released[e.Tasks[0]] = true
		}
		if e.Event == state.EventSend {
			r.tellOfMail(v, e)
		}
		if slices.Contains(windingUp, e.Event) && r.last != nil && r.last.progress.Done() {
			continue
		}
		if slices.Contains(routine, e.Event) || e.Event == state.EventReopen && e.Author == v.Charter.Lead {
			continue
		}
		event := Event{Kind: EventKind(e.Event), Member: e.Author, Message: e.Subject}
		// The proposal has shown the agents and the tasks.
		event.Routine = e.Author == v.Charter.Lead && (e.Event == state.EventAdd || e.Event == state.EventImport)
		if len(e.Tasks) > 0 && e.Event != state.EventImport {
			event.Task = e.Tasks[0]
		}
		if !strings.HasPrefix(e.Subject, string(e.Author)+": ") {
			event.Message = fmt.Sprintf("%s: %s", e.Author, e.Subject)
		}
		r.tell(event)
	}
}

// tellOfMail shows what a teammate writes to the lead. A question is shown as a judgement.
func (r *runner) tellOfMail(v *state.View, e *state.Entry) {
	_ = v.LoadMessages(e) // the summary reads them again
	for _, m := range e.Messages {
		if insight.TellsLead(v, m) && !m.Asks() {
			message := fmt.Sprintf("%s tells the lead: %s", m.From, safetext.Excerpt(m.Body, 300))
			r.tell(Event{Kind: EventKind(e.Event), Member: m.From, Task: m.Task, Message: message})
		}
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

// show tells of the agents' setbacks, and how the run stands.
func (r *runner) show(s Situation) {
	p := Progress{Landing: len(s.Progress.Unlanded()), Waiting: len(s.Judgements), Spent: r.last.spent.Total, Began: r.began}
	p.Landed = max(0, s.Progress.Tally.Completed-p.Landing)
	for _, task := range s.Progress.OpenTasks() {
		if task.Status == state.InProgress {
			p.Working++
		} else {
			p.Pending++
		}
	}
	add := func(a *agent, facts AgentFacts) {
		r.tellOfSetback(a, facts, s.Now)
		activity := Activity{Member: a.Member, Task: s.Progress.HeldBy(a.Member)}
		switch {
		case facts.Starting:
			activity.Condition = "getting ready"
		case facts.Record != nil:
			activity.Condition = facts.Record.Condition(s.Now)
		default:
			return
		}
		p.Agents = append(p.Agents, activity)
	}
	for i, a := range r.agents {
		add(a, s.Agents[i])
	}
	if r.judge != nil {
		add(r.judge, *s.Judge)
	}
	if activity := r.reviewing.activity(s); activity != nil {
		p.Agents = append(p.Agents, *activity)
	}
	if merging := clone.MergingNow(r.s); merging != nil {
		p.Check = merging.Describe(s.Now)
	}
	r.telling.Lock()
	defer r.telling.Unlock()
	r.observer.Progress(p)
}

// tellOfSetback tells once of each setback of an agent that this run has seen at work.
func (r *runner) tellOfSetback(a *agent, facts AgentFacts, now time.Time) {
	record := facts.Record
	a.tried = a.tried || record.Alive()
	if facts.Starting {
		return // the record is that of its last life
	}
	if record == nil || !a.tried || record.Problem == "" {
		a.reported = ""
		return
	}
	setback := fmt.Sprint(record.Down(), record.Problem)
	if setback == a.reported {
		return
	}
	a.reported = setback
	event := Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s: %s", a.Member, record.Problem)}
	switch {
	case record.Down():
		down := announce.AgentDown(r.s, record)
		event.Kind, event.Message = EventKind(down.Kind), down.Message
	case record.HeldUp():
		event.Message = fmt.Sprintf("%s: %s (%s)", a.Member, record.Condition(now), record.Problem)
	}
	r.tell(event)
}

// notify goes past the session, which holds judgements back while there is a lead's agent.
func (r *runner) notify(e notify.Event) {
	e.Team, e.At, e.Hint = string(r.Team), r.s.Now(), r.aim(e.Hint)
	if err := r.s.Notifier().Send(e); err != nil {
		r.s.Notef("notify.command did not start: %v", err)
	}
}
