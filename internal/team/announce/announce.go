// Package announce finds what a person is to be told of a team, and tells it once.
package announce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// News tells the person of each plan and question that waits, of agents that were
// killed with nobody left to say so, and that all is done. There is no daemon, so
// every command and supervisor calls it, and only the first to see an event sends it.
// It never waits for the network, and what it cannot read is left to the next caller.
func News(ctx context.Context, s *team.Session) {
	if s.Notifier().Command == "" {
		return
	}
	// An agent's sandbox may have no network, and its supervisor has none of that.
	if agent, _ := clone.AgentOf(s, s.Me()); s.Options().Agent != "" && agent.Running() && agent.PID != os.Getpid() {
		return
	}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return
	}
	for _, event := range slices.Concat(Questions(s, v), gateEvents(v), crashEvents(s, v), remoteEvent(s)) {
		s.Notify(event)
	}
	tellIfDone(s, v)
}

// Questions lists the plans, permissions and questions that wait for the lead's answer.
func Questions(s *team.Session, v *state.View) []notify.Event {
	return append(requestEvents(s, v), questionEvents(s, v)...)
}

func gist(text string) string { return safetext.Excerpt(text, 300) }

func requestEvents(s *team.Session, v *state.View) (events []notify.Event) {
	plans, _ := v.OpenRequests(state.PlanRequest)
	permissions, _ := clone.OpenPermissions(s, v.Charter)
	for _, r := range slices.Concat(plans, permissions) {
		event := notify.Event{
			Kind: notify.PlanWaits, Key: string(r.ID), Member: string(r.From), Task: int(r.Task),
			Message: fmt.Sprintf("The plan of %s for task %d waits for a verdict: %s", r.From, r.Task, gist(r.Body)),
			Hint:    progress.HowToJudge(r.ID),
		}
		if r.Kind != state.PlanRequest {
			event.Kind, event.Message = notify.QuestionWaits, fmt.Sprintf("%s asks for leave to run: %s", r.From, gist(r.Body))
		}
		events = append(events, event)
	}
	return events
}

// questionEvents covers the blockers that have reached the lead, and its latest
// unread messages that ask something.
func questionEvents(s *team.Session, v *state.View) (events []notify.Event) {
	question := func(id state.MessageID, from state.MemberName, task state.TaskID, message string) {
		if from != v.Charter.Lead {
			events = append(events, notify.Event{
				Kind: notify.QuestionWaits, Key: string(id), Member: string(from), Task: int(task), Message: message,
				Hint: progress.HowToAnswer(id, from),
			})
		}
	}
	blockers, _ := v.Blockers()
	for _, b := range blockers {
		if b.LeadKnows {
			question(b.Message, b.From, b.Task, progress.Question(v, b))
		}
	}
	const latest = 16
	ids, _ := state.Collect(v.Unread(v.Charter.Lead))
	unread := &state.Entry{MessageIDs: ids[max(0, len(ids)-latest):]}
	_ = v.LoadMessages(unread)
	for _, m := range unread.Messages {
		// One that has raised a blocker is open for as long as that is.
		from := v.Charter.Members[m.From]
		if m.Asks() && (m.Task == 0 || (from == nil || !from.ByRun) && !clone.StartedByRun(s, m.From)) {
			question(m.ID, m.From, m.Task, fmt.Sprintf("%s asks: %s", m.From, gist(m.Body)))
		}
	}
	return events
}

// AgentDown tells of an agent that has ended unasked, once for each supervisor.
func AgentDown(s *team.Session, agent *clone.Agent) notify.Event {
	event := notify.Event{
		Kind: notify.AgentDown, Key: fmt.Sprint(agent.Member, "@", agent.StartedAt.UnixMilli()), Member: string(agent.Member), Until: agent.Until,
		Message: strings.TrimSuffix(fmt.Sprintf("The agent of %s is down (%s): %s", agent.Member, agent.Condition(s.Now()), agent.Problem), ": "),
		Hint:    words.Sprintf("read `teamctl logs %s`, and start it again with `teamctl spawn %[1]s`", agent.Member),
	}
	if agent.Returning() {
		event.Hint = "it starts again by itself"
	}
	return event
}

func crashEvents(s *team.Session, v *state.View) (events []notify.Event) {
	for _, m := range v.Charter.Roster() {
		if agent, _ := clone.AgentOf(s, m.Name); agent.Crashed() && !m.Stopped {
			events = append(events, AgentDown(s, agent))
		}
	}
	return events
}

// remoteEvent tells of trouble with the remote that stops every decision and will
// not pass by itself. It is sent once until a contact has succeeded.
func remoteEvent(s *team.Session) []notify.Event {
	link, _ := s.Link()
	lasting := []error{gitbus.ErrForged, gitbus.ErrDiverged, gitbus.ErrSignIn}
	if !slices.ContainsFunc(lasting, func(err error) bool { return errors.Is(link.Problem, err) }) {
		return nil
	}
	cause := fail.Explain(link.Problem)
	return []notify.Event{{
		Kind: notify.RemoteStuck, Key: fmt.Sprint(cause.Code, "@", link.LastContact.UnixMilli()),
		Message: "Nothing can be decided in this clone, because " + gist(cause.Message), Hint: cause.Hint,
	}}
}
