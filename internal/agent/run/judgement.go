package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// judgementsIn lists what waits for the lead's decision. Each has the key that
// a supervisor or the merge queue gives it, so the person is told once.
func judgementsIn(s *team.Session, n *scene) []notify.Event {
	events := announce.Questions(s, n.View)
	for _, task := range n.open {
		if task.Status != state.Pending || task.Owner != n.Charter.Lead || len(task.BlockedBy) > 0 || n.overBudget(task) {
			continue
		}
		key := fmt.Sprint(task.ID, " after ", len(task.FailedBy))
		if task.Mends && len(task.FailedBy) == 0 {
			key = fmt.Sprint(task.ID, " sent back")
		}
		events = append(events, notify.Event{
			Kind: notify.TaskStuck, Key: key, Task: int(task.ID),
			Message: fmt.Sprintf("Task %s %s.", task.Title(), whyWithLead(task)), Hint: howToPassOn(task),
		})
	}
	return events
}

func whyWithLead(task *state.Task) string {
	switch {
	case len(task.FailedBy) >= flow.MostFailures:
		return fmt.Sprintf("has failed %d times, and waits for the lead%s", len(task.FailedBy), lastNote(task))
	case task.Mends:
		return fmt.Sprintf("mends work that has failed %d times, and waits for the lead", flow.MostFailures)
	}
	return "is assigned to the lead, and no agent takes it"
}

// lastNote is the first sentence of what was noted at a task's last failure, in brackets.
func lastNote(task *state.Task) string {
	if len(task.Notes) == 0 {
		return ""
	}
	sentence, _, _ := strings.Cut(task.Notes[len(task.Notes)-1].Text, ". ")
	return " (" + safetext.Excerpt(sentence, 200) + ")"
}

func howToPassOn(task *state.Task) string {
	read := words.Sprintf("read `teamctl task show %d`", task.ID)
	if len(task.FailedBy) > 0 { // what a check or an agent has printed is only there
		read += words.Sprintf(" and `teamctl logs %s`", task.FailedBy[len(task.FailedBy)-1])
	}
	return read + words.Sprintf(", then run `teamctl task assign %d NAME` or `teamctl task cancel %[1]d`", task.ID)
}

// docket is what a run remembers of judgements and other things that it does once.
type docket struct {
	seen     map[string]bool
	hearings map[string]int // how often it has had a kind of judgement on a piece of work
	waiting  bool           // the person has been told of this standstill
}

func newDocket() docket {
	return docket{seen: map[string]bool{}, hearings: map[string]int{}}
}

func (d *docket) first(key string) bool {
	seen := d.seen[key]
	d.seen[key] = true
	return !seen
}

// hears reports whether the lead's agent gets a judgement. Two agents could
// pass one task to and fro for ever, so in the end the person does.
func (d *docket) hears(v *state.View, e notify.Event) bool {
	id, most := state.TaskID(e.Task), 5
	for task, _ := v.Task(id); task != nil && task.Follows != 0 && task.Follows < id; task, _ = v.Task(id) {
		id = task.Follows
	}
	if e.Kind == notify.TaskStuck {
		most = 1
	}
	about := fmt.Sprint(e.Kind, " ", id)
	d.hearings[about]++
	return d.hearings[about] <= most && (e.Kind != notify.PlanWaits || v.Charter.Policy.Approvals != state.ApprovalsHuman)
}

func keyOf(e notify.Event) string { return string(e.Kind) + " " + e.Key }

// refer gives each new judgement to the lead's agent, which runs only while it
// has some. Whatever it leaves open, or may not have, goes to the person.
func (c *conductor) refer(ctx context.Context, n *scene) {
	d, judge := &c.docket, c.judge
	if judge != nil && c.busy(n, judge) {
		return
	}
	if judge != nil && judge.alive() && judge.run.Errand != "" {
		c.end(ctx, judge)
	}
	var errand []string
	for _, e := range n.judgements {
		switch isNew := d.first(keyOf(e)); {
		case isNew && judge != nil && !judge.alive() && d.hears(n.View, e):
			errand = append(errand, fmt.Sprintf("- %s: %s", strings.ReplaceAll(string(e.Kind), "_", " "), e.Hint))
			c.tell(Event{Kind: EventReferred, Member: state.MemberName(e.Member), Task: state.TaskID(e.Task), Message: "for the lead's agent: " + e.Message})
		case d.first("person " + keyOf(e)):
			c.tell(Event{Kind: EventKind(e.Kind), Member: state.MemberName(e.Member), Task: state.TaskID(e.Task), Message: e.Message, Hint: e.Hint})
			c.notify(e)
		}
	}
	if len(errand) == 0 {
		return
	}
	r := judge.request()
	r.Fresh = true
	r.Errand = new("A program lands the work and shuts the team down, so do not merge, shut down or delete, and change no file. " +
		"Decide only the following, and leave open what needs a person:\n" + strings.Join(errand, "\n"))
	c.start(ctx, judge, r)
	c.still = time.Time{} // if it has not started, the person is asked before that is called a standstill
}

// notify goes past the session, which holds judgements back while there is a lead's agent.
func (c *conductor) notify(e notify.Event) {
	e.Team, e.At, e.Hint = string(c.Team), c.s.Now(), c.aim(e.Hint)
	if err := c.s.Notifier().Send(e); err != nil {
		c.s.Notef("notify.command did not start: %v", err)
	}
}
