package board

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// waiting is what only the lead can move on: first what holds others up, then mail.
func (s *scene) waiting() content {
	c := content{
		title: "Waiting for you", empty: "Nothing.",
		columns: []column{{most: 15}, {most: 20}, {}, {most: 10, right: true}},
		rows:    slices.Concat(s.decisions(), s.troubles(), s.mail()),
	}
	if s.me != s.Lead {
		c.title = "Waiting for " + string(s.Lead)
	}
	count := 0
	for _, r := range c.rows {
		if !s.opened[r.replyTo] {
			count++
		}
	}
	if count > 0 {
		c.title, c.accent = fmt.Sprintf("%s (%d)", c.title, count), tint.Waiting
	}
	for _, m := range s.Members {
		if m.Lead && m.Unread > 0 {
			c.summary = []string{fmt.Sprintf("%d unread in teamctl inbox", m.Unread)}
		}
	}
	return c
}

func (s *scene) waitingRow(key string, kind cell, text string, since time.Time, t target, read func() *reader) row {
	return row{key: key, cells: []cell{kind, name(t.member), {text: excerpt(text)}, s.age(since)}, target: t, read: read}
}

func (s *scene) decisions() (rows []row) {
	for _, r := range s.Requests {
		if r.Kind == state.ShutdownRequest {
			continue
		}
		text := excerpt(r.Body)
		if r.Review != nil {
			text = excerpt(r.Letter())
		} else if r.Task != 0 && !state.IsPermission(string(r.ID)) {
			text = fmt.Sprintf("#%d %s", r.Task, text)
		}
		rows = append(rows, s.waitingRow(string(r.ID), cell{string(r.Kind), tint.Waiting}, text, r.AskedAt,
			target{member: r.From, request: r}, func() *reader { return s.requestReader(r) }))
	}
	for _, task := range s.Tasks {
		if task.Owner == s.Lead && task.Status == state.Pending && len(task.BlockedBy) == 0 {
			rows = append(rows, s.waitingRow(fmt.Sprint("task ", task.ID), cell{"task", tint.Waiting}, taskTitle(task), time.Time{},
				target{member: s.Lead}, func() *reader { return s.taskReader(task) }))
		}
	}
	return rows
}

func (s *scene) troubles() (rows []row) {
	for _, m := range s.Members {
		t, read := target{member: m.Name}, func() *reader { return s.memberReader(m) }
		for _, b := range s.Blockers {
			if b.From == m.Name && b.LeadKnows {
				rows = append(rows, s.waitingRow(fmt.Sprint("blocker ", b.From, " ", b.On),
					cell{"blocked", tint.Bad}, fmt.Sprintf("on %s: %s", b.On, b.About), b.RaisedAt, t, read))
			}
		}
		if need := s.agentNeeds(m); need != "" {
			rows = append(rows, s.waitingRow("agent "+string(m.Name), cell{m.Agent.Word(), tint.Bad}, need, m.Agent.Since, t, read))
		}
		if len(s.Silent) == 1 && s.Silent[0] == m.Name {
			rows = append(rows, s.waitingRow("silent", cell{"silent", tint.Bad},
				fmt.Sprintf("holds #%d and shows no sign of life", m.Task), m.LastSeen, t, read))
		}
	}
	if len(s.Silent) > 1 { // when a machine sleeps they all fall silent, and would bury the rest
		text := fmt.Sprintf("%d hold a task and show no sign of life: %s", len(s.Silent), words.Join(s.Silent))
		rows = append(rows, s.waitingRow("silent", cell{"silent", tint.Bad}, text, time.Time{}, target{}, nil))
	}
	if remote := s.Remote; remote != nil && remote.Problem != "" {
		rows = append(rows, s.waitingRow("remote", cell{"remote", tint.Bad}, remote.Problem, remote.LastContact, target{}, func() *reader {
			r := &reader{title: "Remote " + remote.Name}
			r.field("Contact", s.when(remote.LastContact))
			r.field("Queued", words.Count(len(remote.Queue), "operation"))
			r.quote("Problem", remote.Problem, nil)
			return r
		}))
	}
	left := s.Unlanded
	for _, g := range s.Gathered {
		left -= g.Handovers
	}
	if left > 0 && len(s.Awaited) == 0 && !s.Watching {
		text := fmt.Sprintf("%s not on %s yet: run teamctl merge", words.Count(left, "handover"), s.Base)
		rows = append(rows, s.waitingRow("merge", cell{"merge", tint.Good}, text, time.Time{}, target{}, nil))
	}
	return rows
}

// agentNeeds says what a person must do before a member's agent can go on.
func (s *scene) agentNeeds(m *insight.MemberInfo) string {
	switch agent := m.Agent; {
	case agent == nil || agent.Returning():
	case agent.Needs() == clone.NeedsAnswer:
		return "answer in its window: " + agent.Problem
	case agent.Needs() == clone.NeedsDirection:
		return "tell it in its window how to go on"
	case s.halted(m.Name) == nil:
	case agent.Needs() == clone.NeedsBudget:
		return "raise budget.team, then run teamctl resume"
	case agent.Needs() == clone.NeedsCredit:
		return fmt.Sprintf("add credit for %s, then run teamctl spawn %s", agent.CLI, m.Name)
	case agent.Needs() == clone.NeedsSignIn:
		return fmt.Sprintf("sign in to %s, then run teamctl spawn %s", agent.CLI, m.Name)
	default:
		return "its agent has ended: run teamctl spawn " + string(m.Name)
	}
	return ""
}

func (s *scene) mail() (rows []row) {
	for _, m := range slices.Backward(s.Mail) {
		// A request or a blocker has its own row for as long as it is open.
		asksHere := m.Kind == state.KindPermissionRequest && slices.ContainsFunc(s.Members, func(from *insight.MemberInfo) bool {
			return from.Name == m.From && from.Local
		})
		if m.Kind == state.KindPlanRequest || m.Kind == state.KindReviewRequest || m.Kind == state.KindProposal || asksHere ||
			slices.ContainsFunc(s.Blockers, func(b *state.Blocker) bool { return b.Message == m.ID }) {
			continue
		}
		r := s.waitingRow(string(m.ID), mailKind(m.Kind), gist(m), m.SentAt, target{member: m.From, replyTo: m.ID}, func() *reader {
			return s.mailReader(m)
		})
		if s.opened[m.ID] {
			for i := range r.cells {
				r.cells[i].tint = tint.Faint
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func mailKind(kind state.Kind) cell {
	switch kind {
	case state.KindViolation:
		return cell{"refused", tint.Bad}
	case state.KindPermissionRequest:
		return cell{"asks", tint.Waiting}
	case state.KindCompletion:
		return cell{"done", tint.Good}
	case state.KindShutdownApproved:
		return cell{"left", tint.Plain}
	case state.KindShutdownRejected:
		return cell{"stays", tint.Waiting}
	}
	return cell{text: string(kind)}
}
