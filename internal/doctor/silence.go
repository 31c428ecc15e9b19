package doctor

import (
	"cmp"
	"strconv"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// State tells apart the members who leave mail unread.
type State string

// The states of an unresponsive member.
const (
	Idle         State = "idle"          // it is between turns, and needs waking
	MidExecution State = "mid-execution" // it is at work, and will read when it pauses
	Gone         State = "gone"          // it shows no sign of life
)

func (e *exam) examinePause() {
	if !e.Paused {
		return
	}
	f := newFinding(Paused, "", "the team is paused").cite("teamctl log --kind pause", "its agents and its timers are stopped")
	for _, m := range e.Members {
		f.Members = append(f.Members, m.Name)
	}
	// No timer runs out for these while it is paused, and they would stop it again.
	for _, w := range e.Waits {
		if b := w.Blocker; b != nil && b.On == e.Charter.Lead {
			f.cite("teamctl show "+string(b.Message), "%s waits for the lead's answer: %q", b.From, b.About)
		}
	}
	e.report(f.prescribe("Resume it when you are ready.", clone.CarryOn(e.session, e.session.Team(), e.Charter)...))
}

func (e *exam) examineRun() {
	if !e.Paused && clone.RunWasKilled(e.session, e.Charter) {
		e.report(newFinding(RunKilled, e.Charter.Lead, "the team's run has died, so nothing lands").
			cite("teamctl status", "`teamctl run` started its agents, and is gone without having paused them").
			prescribe("Carry it on.", clone.CarryOn(e.session, e.session.Team(), e.Charter)...))
	}
}

func (e *exam) examineSilence(m *insight.Vitals) {
	policy := e.Charter.Policy
	if e.Paused || e.explained(m.Name, WorktreeMissing, MissingTool) {
		return
	}
	// A lead or a founder is often a person, who may be away without being lost.
	self, dispensable := m.Name == e.session.Me(), !m.Lead && !m.Founder
	switch agent := m.Agent; {
	case agent.HeldUp() || agent.Returning():
		if m.Mail != nil && m.MailAge >= policy.EscalateAfter || e.asked || agent.Until.IsZero() {
			e.report(e.heldUp(m))
		}
	case !self && dispensable && (m.Mail != nil || m.Holding != nil || m.State == insight.Down) && e.isGone(m):
		e.report(e.gone(m))
	case m.Request != nil && m.Request.Kind == state.PlanRequest && (m.AskedFor >= policy.EscalateAfter || e.asked):
		r := m.Request
		e.report(newFinding(Unresponsive, m.Name, "%s cannot start task %d until %s answers its plan", r.From, r.Task, m.Name).
			cite("teamctl plan list", "%s has been open for %s", r.ID, words.Span(m.AskedFor)).
			prescribe(words.Sprintf("Read it with `teamctl show %s`, then approve it or reject it with feedback.", r.ID),
				"teamctl", "approve", string(r.ID)))
	case self || e.explained(m.Name, Deadlock, IdleHolder, MissingRequestID, ShutdownRejected):
	case m.Mail == nil:
		e.examineUnanswered(m)
	case (m.Waiting || running(m)) && m.MailAge < policy.EscalateAfter && !e.asked: // it is being woken
	case (m.Woken || m.State == insight.Idle) && !working(m):
		f := e.silent(m, Idle, "%s is idle, and has not woken for its mail", m.Name).cite("teamctl members",
			"it went idle, and has read nothing since")
		e.report(f.prescribeFor(m, "Wake it: have its agent run this. Idle does not mean done or gone.", "inbox"))
	case m.MailAge < policy.EscalateAfter && (!e.asked || e.explained(m.Name, FileWait)):
	case m.Life == "" && !working(m):
		f := e.silent(m, Idle, "%s has not started", m.Name)
		e.report(f.prescribeFor(m, words.Sprintf("Start its agent (`teamctl spawn %s`), or have whoever plays it run this.", m.Name), "inbox"))
	default:
		f := e.silent(m, MidExecution, "%s is in the middle of its work, and has not looked at its mail", m.Name)
		e.report(f.prescribe("Wait. Each teamctl command that it runs reminds it of the mail.", "teamctl", "wait", "--timeout", "5m"))
	}
}

func running(m *insight.Vitals) bool { return m.Agent.Running() }

func working(m *insight.Vitals) bool { return m.Agent.Working() || m.Agent.HeldUp() }

// agentEnded is false once someone has carried on as the member by hand.
func agentEnded(m *insight.Vitals) bool {
	return m.Agent != nil && !running(m) && !m.Agent.Paused() && !m.Waiting &&
		(m.Agent.Crashed() || !m.LastSeen.After(m.Agent.Since.Add(clone.StartupTime)))
}

// isGone allows a member who has just been written to, and holds nothing, time to come back.
func (e *exam) isGone(m *insight.Vitals) bool {
	limit := e.Charter.Policy.StaleAfter
	if agentEnded(m) {
		return true
	}
	if m.State == insight.Idle && m.Mail == nil || m.Waiting || running(m) {
		return false
	}
	if m.Holding == nil || m.Woken {
		return min(m.Silence, m.MailAge) >= limit
	}
	return m.Silence >= limit
}

// heldUp explains an agent that waits for its provider, or for the person at its window.
func (e *exam) heldUp(m *insight.Vitals) *Finding {
	f := e.silent(m, MidExecution, "the agent of %s stands still: %s", m.Name,
		m.Agent.Condition(e.session.Now())).cite(m.Agent.Log, "%s", cmp.Or(m.Agent.Problem, "its turn was cut short"))
	if m.Agent.Until.IsZero() {
		return f.prescribe("Answer it in its tmux window. This shows what it was doing.", "teamctl", "logs", string(m.Name))
	}
	return f.prescribe("Wait. It goes on by itself.", "teamctl", "logs", string(m.Name), "--follow")
}

func (e *exam) gone(m *insight.Vitals) *Finding {
	if agentEnded(m) && m.Agent.Needs() == clone.NeedsBudget {
		return e.silent(m, Gone, "%s is gone: the team has reached its budget", m.Name).
			cite(m.Agent.Log, "%s", m.Agent.Problem).prescribe("Raise the setting budget.team, and then start the agents again.",
			clone.CarryOn(e.session, e.session.Team(), e.Charter)...)
	}
	if agentEnded(m) {
		advice := "Start it again; it keeps its files and conversation."
		switch m.Agent.Needs() {
		case clone.NeedsSignIn:
			advice = "Sign in to its CLI. " + advice
		case clone.NeedsCredit:
			advice = "Add credit with its provider. " + advice
		}
		if m.Holding != nil {
			advice += words.Sprintf(" Or reassign the task, keeping its work, with `teamctl task assign %d NAME --force`.", m.Holding.ID)
		}
		return e.silent(m, Gone, "%s is gone: its agent's state is %s", m.Name, m.Agent.State).
			cite(m.Agent.Log, "%s", cmp.Or(m.Agent.Problem, "it is not running")).prescribe(advice, "teamctl", "spawn", string(m.Name))
	}
	if m.Holding == nil {
		return e.silent(m, Gone, "%s is gone, and mail to it goes unread", m.Name).
			prescribe(words.Sprintf("Start its agent again (`teamctl spawn %s`), or take it off the team. Its work is kept.", m.Name),
				"teamctl", "remove", string(m.Name), "--force")
	}
	id := strconv.Itoa(int(m.Holding.ID))
	f := e.silent(m, Gone, "%s is gone, and still holds task %s", m.Name, id).cite("teamctl task show "+id,
		"it claimed %q %s ago", m.Holding.Subject, words.Span(m.HeldFor))
	const kept = "Its commits go along, and its uncommitted work is saved under a ref."
	for _, other := range e.Members {
		if other.Type == m.Type && other.Name != m.Name && other.Holding == nil && !other.ReadOnly && !other.Lead &&
			other.Silence < e.Charter.Policy.StaleAfter {
			return f.prescribe("Reassign the task. "+kept, "teamctl", "task", "assign", id, string(other.Name), "--force")
		}
	}
	return f.prescribe("Free the task for the next claim. "+kept, "teamctl", "task", "release", id, "--force", "--note",
		string(m.Name)+" stopped responding")
}

func (e *exam) silent(m *insight.Vitals, state State, format string, args ...any) *Finding {
	f := newFinding(Unresponsive, m.Name, format, args...)
	f.State = state
	if m.Mail != nil {
		f.cite(string(m.Name)+"'s inbox", "%s; %s from %s has waited %s", words.Count(m.Unread, "unread message"), m.Mail.ID,
			m.Mail.From, words.Span(m.MailAge))
	}
	source := "signs of life"
	if !m.Local {
		source = "the branch alone, as it works in another clone"
	}
	if m.Life == "" {
		return f.cite(source, "it has shown none")
	}
	return f.cite(source, "it last %s %s ago", m.Life, words.Span(m.Silence))
}

// examineUnanswered finds a member who has read a blocker or a shutdown request and left it.
func (e *exam) examineUnanswered(m *insight.Vitals) {
	limit := e.Charter.Policy.EscalateAfter
	for _, w := range e.Waits {
		if b := w.Blocker; b != nil && b.On == m.Name && (w.For >= limit || e.asked) {
			f := newFinding(Unresponsive, m.Name, "%s has read %s's blocker, and has not answered", m.Name, b.From).
				cite("teamctl show "+string(b.Message), "open for %s: %q", words.Span(w.For), b.About)
			if m.Name == e.Charter.Lead && m.Holding == nil { // it has no code to make a stub of
				e.report(f.prescribe("Answer it.", "teamctl", "send", string(b.From), "TEXT", "--reply-to", string(b.Message)))
				return
			}
			e.report(f.prescribe("Ask it for a stub, so that "+string(b.From)+" can go on.", "teamctl", "unblock",
				string(b.From), "--stub-from", string(m.Name)))
			return
		}
	}
	if r := m.Request; r != nil && r.Kind == state.ShutdownRequest && (m.AskedFor >= limit || e.asked) {
		e.report(newFinding(Unresponsive, m.Name, "%s has read its shutdown request, and has not answered", m.Name).
			cite("teamctl shutdown status", "%s has been open for %s", r.ID, words.Span(m.AskedFor)).
			prescribeFor(m, "Have it answer by the request's ID.", "shutdown", "approve", string(r.ID)))
	}
}
