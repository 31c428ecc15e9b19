package board

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"teamctl/internal/team/branches"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/permission"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

// target is what a row is about. Any part of it may be empty.
type target struct {
	member  state.MemberName
	request *state.Request // a plan, or a worker's command or search
	replyTo state.MessageID
	task    state.TaskID // of a row that is a task which has been claimed
}

// action is a key that does something to the selected row.
type action struct {
	key, label string
	start      func() tea.Cmd
}

// deed carries an action out with the text that was typed, and says what it did.
type deed func(ctx context.Context, t target, text string) (string, error)

// outcome is how an action that was asked for in a prompt ended.
type outcome struct {
	done string
	err  error
}

// actions lists what can be done to the target now.
func (m *model) actions() []action {
	t, leads := m.target(), m.session.Me() == m.team.Lead
	var actions []action
	ask := func(key, label, title, hint string, do deed) {
		actions = append(actions, action{key, label, func() tea.Cmd {
			// The prompt holds on to t, so rows that move meanwhile do not change whom it is for.
			m.prompt = &prompt{title: title, hint: hint, verb: label, submit: func(ctx context.Context, text string) tea.Msg {
				done, err := do(ctx, t, text)
				return outcome{done, err}
			}}
			return nil
		}})
	}
	switch r := t.request; {
	case r == nil || !slices.ContainsFunc(m.team.Requests, func(open *state.Request) bool { return open.ID == r.ID }):
	case !state.IsPermission(string(r.ID)) && leads:
		about := fmt.Sprintf("%s of %s for task %d", r.ID, r.From, r.Task)
		ask("a", "approve", "Approve "+about, "a remark, if you like", m.approve)
		ask("r", "reject", "Reject "+about, "what should change", m.reject)
	case state.IsPermission(string(r.ID)) && m.reader != nil && m.reader.shows == r.ID && m.reader.atEnd:
		// A command runs as the user, so a row's first words are not enough to go by.
		ask("a", "approve", fmt.Sprintf("Allow %s of %s", r.ID, r.From), "a remark, if you like", m.permit(state.Approved))
		ask("r", "reject", fmt.Sprintf("Refuse %s of %s", r.ID, r.From), "a reason, if you like", m.permit(state.Rejected))
	}
	if t.task != 0 {
		actions = append(actions, action{"d", "diff", func() tea.Cmd { return m.taskDiff(t) }})
	}
	at := slices.IndexFunc(m.team.Members, func(info *insight.MemberInfo) bool { return info.Name == t.member })
	if at < 0 {
		return actions
	}
	member := m.team.Members[at]
	reachable := member.State != insight.ShutDown && member.Name != m.session.Me() && m.session.Me() != ""
	if reachable {
		ask("m", "message", "Message to "+string(t.member), "your message", m.send)
	}
	if !member.Lead && t.task == 0 {
		actions = append(actions, action{"d", "diff", func() tea.Cmd { return m.diff(t) }})
	}
	if reachable && leads {
		ask("s", "shutdown", fmt.Sprintf("Ask %s to shut down", t.member), "a reason, if you like", m.shutdown)
	}
	return actions
}

func (m *model) approve(ctx context.Context, t target, remark string) (string, error) {
	_, err := flow.Judge(ctx, m.session, flow.Answer{ID: string(t.request.ID), Approve: true, Feedback: remark})
	return fmt.Sprintf("Approved %s. %s can go ahead.", t.request.ID, t.request.From), err
}

func (m *model) reject(ctx context.Context, t target, feedback string) (string, error) {
	verdict, err := flow.Judge(ctx, m.session, flow.Answer{ID: string(t.request.ID), Feedback: feedback})
	if err == nil && verdict.HandedToLead {
		return fmt.Sprintf("Rejected %s. That was the second time, so task %d is now yours.", t.request.ID, t.request.Task), nil
	}
	return fmt.Sprintf("Rejected %s. %s has your feedback.", t.request.ID, t.request.From), err
}

func (m *model) permit(verdict state.RequestStatus) deed {
	return func(ctx context.Context, t target, remark string) (string, error) {
		_, err := permission.Answer(ctx, m.session, string(t.request.ID), verdict, remark)
		return fmt.Sprintf("%s is %s.", t.request.ID, verdict), err
	}
}

func (m *model) send(ctx context.Context, t target, body string) (string, error) {
	receipt, err := mail.Send(ctx, m.session, mail.Draft{To: []string{string(t.member)}, Body: body, ReplyTo: t.replyTo})
	if err == nil && receipt.Queued {
		return fmt.Sprintf("Queued for %s until the remote is in reach.", t.member), nil
	}
	return fmt.Sprintf("Sent to %s.", t.member), err
}

func (m *model) shutdown(ctx context.Context, t target, reason string) (string, error) {
	_, err := lifecycle.RequestShutdown(ctx, m.session, []string{string(t.member)}, reason)
	return fmt.Sprintf("Asked %s to shut down.", t.member), err
}

// conclude closes the prompt, or after a refusal leaves its text to be mended.
func (m *model) conclude(o outcome) {
	if o.err != nil {
		m.prompt.busy, m.notice = false, failure(o.err)
		return
	}
	m.prompt, m.reader, m.notice = nil, nil, notice{o.done, tint.Good}
}

func (m *model) diff(t target) tea.Cmd {
	m.notice = notice{fmt.Sprintf("Reading the work of %s…", t.member), tint.Faint}
	base := m.team.Base
	return m.inBackground(func(ctx context.Context) tea.Msg {
		d, err := insight.ReadDiff(ctx, m.session, string(t.member))
		if err != nil {
			return failure(err)
		}
		r := diffReader(d, fmt.Sprintf("Work of %s that is not on %s", t.member, base))
		r.target = t
		return r
	})
}

func (m *model) taskDiff(t target) tea.Cmd {
	m.notice = notice{fmt.Sprintf("Reading the changes of task %d…", t.task), tint.Faint}
	return m.inBackground(func(ctx context.Context) tea.Msg {
		d, err := branches.Diff(ctx, m.session, t.task, branches.DiffOptions{Limit: insight.MostDiffBytes})
		if err != nil {
			return failure(err)
		}
		r := taskDiffReader(d)
		r.target = t
		return r
	})
}
