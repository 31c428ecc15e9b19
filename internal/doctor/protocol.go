package doctor

import (
	"context"
	"fmt"
	"strconv"

	"teamctl/internal/safetext"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (e *exam) examinePlan(m *insight.Vitals) {
	task := m.Holding
	if !m.OwesPlan {
		return
	}
	state := "none has been submitted"
	if task.PlanState != "" {
		state = fmt.Sprintf("%s was %s, and none has followed", task.PlanRequest, task.PlanState)
	}
	var f *Finding
	switch mail := m.PlanMail; {
	case mail != nil:
		f = newFinding(MissingRequestID, m.Name, "%s sent its plan as ordinary mail, which has no request ID to approve", m.Name).
			cite("teamctl show "+string(mail.ID), "%q", safetext.Excerpt(mail.Body, 100)).
			prescribeFor(m, "Have it submit that text as its plan.", "plan", "submit", "--message", string(mail.ID))
	case m.Mail != nil && task.PlanState != "", e.isGone(m): // it has yet to read the verdict, or cannot
		return
	case m.State == insight.Idle || m.Waiting || e.asked || m.PlanOwed >= e.Charter.Policy.EscalateAfter:
		f = newFinding(MissingRequestID, m.Name, "%s has submitted no plan, so there is no request to approve", m.Name).
			prescribeFor(m, "Have it submit its plan.", "plan", "submit", "THE PLAN")
	default:
		return
	}
	e.report(f.cite(fmt.Sprintf("teamctl task show %d", task.ID), "it needs an approved plan; %s", state))
}

func (e *exam) examineShutdown(m *insight.Vitals) {
	sd := m.Shutdown
	if sd.Status != state.Rejected || m.Holding != nil && e.isGone(m) {
		return
	}
	f := newFinding(ShutdownRejected, m.Name, "%s rejected its shutdown", m.Name).
		cite("teamctl show "+string(sd.Request), "its reason: %q", safetext.Excerpt(sd.Reason, 300))
	if m.Holding == nil {
		e.report(f.cite("teamctl members", "it holds no task, so nothing will ask it again").
			prescribe("Ask again.", "teamctl", "shutdown", "request", string(m.Name)).
			safely(func(ctx context.Context) error {
				_, err := lifecycle.RequestShutdown(ctx, e.session, []string{string(m.Name)}, "")
				return err
			}))
		return
	}
	id := strconv.Itoa(int(m.Holding.ID))
	e.report(f.cite("teamctl task show "+id, "task %s (%q) has been running for %s", id, m.Holding.Subject, words.Span(m.HeldFor)).
		prescribe("Let it finish: it is asked again when the task ends. If that cannot wait, ask again now; it can approve with --pending.",
			"teamctl", "shutdown", "request", string(m.Name)))
}

func (e *exam) examineBroadcasts(m *insight.Vitals) {
	limit, sent := e.Charter.Policy.BroadcastsPerHour, len(m.Broadcast.At)
	// One broadcast is never a habit. Nobody can remind the lead, who has no limit.
	if m.Lead || m.Broadcast.Reminded || sent < max(limit, 2) {
		return
	}
	const reminder = "Please send direct messages. A broadcast is for a critical blocker or shared change that affects everyone."
	draft := mail.Draft{To: []string{string(m.Name)}, ReplyTo: m.Broadcast.Last, Body: reminder}
	f := newFinding(ExcessiveBroadcasts, m.Name, "%s has sent %s in the last hour", m.Name, words.Count(sent, "broadcast")).
		cite("teamctl log --kind broadcast --member "+string(m.Name), "each interrupted everyone; the policy allows %d an hour", limit).
		prescribe("Remind it to write only to those concerned.", "teamctl", "send", string(m.Name), "--reply-to", string(draft.ReplyTo), reminder)
	if e.session.Me() == e.Charter.Lead {
		f.safely(func(ctx context.Context) error {
			_, err := mail.Send(ctx, e.session, draft)
			return err
		})
	}
	e.report(f)
}
