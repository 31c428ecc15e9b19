package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// meter keeps the ledger of the session's member, which only its supervisor writes.
type meter struct {
	session *team.Session
	agent   cli.Agent
	model   string // as asked for
	ledger  *usage.Ledger

	conversation *usage.Conversation
	transcript   *cli.Transcript
	onStep       func(cli.Step) // if set, is given what the transcript gains

	task          state.TaskID   // the latest of this turn
	seen          state.Bookmark // how far the team's history has been searched for claims
	missed        []state.TaskID // claimed while a killed supervisor looked away
	ticked, saved time.Time
	spent         bool // in this turn
	finished      bool // a task
}

// openMeter first books what a supervisor that was killed left uncounted.
func openMeter(ctx context.Context, s *team.Session, agent cli.Agent, model string) (*meter, error) {
	ledger, err := usage.Load(clone.Ledger(s, s.Me()))
	if err != nil {
		return nil, err
	}
	m := &meter{session: s, agent: agent, model: model, ledger: ledger}
	if n := len(ledger.Conversations); n > 0 && ledger.Conversations[n-1].Agent == string(agent.Name) {
		m.begin(ctx, ledger.Conversations[n-1].ID)
		m.follow(ledger.Conversations[n-1].ID)
		m.missed = claimedSinceSaved(ctx, s)
		err = m.end(ctx, cli.Answer{})
	}
	return m, err
}

// claimedSinceSaved lists the tasks that the member has claimed since its ledger was last written.
func claimedSinceSaved(ctx context.Context, s *team.Session) (tasks []state.TaskID) {
	info, err := os.Stat(clone.Ledger(s, s.Me()))
	v, unread := s.ReadLocalAny(ctx)
	if err != nil || unread != nil {
		return nil
	}
	since := info.ModTime().Add(-2 * time.Second) // commits are dated in whole seconds
	for e, err := range v.History() {
		if err != nil || e.Time.Before(since) {
			break
		}
		if e.Author == s.Me() && e.Event == state.EventClaim {
			tasks = append(tasks, e.Tasks...)
		}
	}
	slices.Reverse(tasks)
	return tasks
}

// begin starts a turn in a conversation, or in a new one.
func (m *meter) begin(ctx context.Context, session string) {
	if session != "" || m.agent.Templated() {
		m.resume(session)
	} else {
		m.conversation = nil
	}
	m.task, m.ticked, m.spent = 0, time.Now(), false
	if standing, err := insight.ReadStanding(ctx, m.session); err == nil {
		m.task = standing.Task
	}
	if v, err := m.session.ReadLocalAny(ctx); err == nil {
		m.seen = v.Bookmark()
	}
}

// follow makes a conversation the one that is counted.
func (m *meter) follow(session string) {
	if m.agent.Templated() {
		session = "" // it has no transcript to find, so one entry serves for all
	}
	if m.conversation != nil && m.conversation.ID == session {
		return
	}
	if m.conversation != nil {
		m.transcript.Read()
		m.conversation.Count(m.transcript.Total, 0, []int{int(m.task)})
	}
	m.conversation, m.transcript = m.ledger.Conversation(string(m.agent.Name), session), m.agent.Transcript(session)
	m.saved = time.Time{}
}

// resume follows a conversation whose past is neither news nor a reason to stand still.
func (m *meter) resume(session string) {
	m.follow(session)
	m.transcript.OnStep = nil
	m.transcript.Read()
	m.goOn()
}

// setback is what ended the latest turn, as far as the transcript tells.
func (m *meter) setback() *cli.Setback {
	if m.conversation == nil {
		return nil
	}
	return m.transcript.Setback
}

func (m *meter) goOn() {
	if m.conversation != nil {
		m.transcript.Setback = nil
	}
}

// held lists the tasks that the agent has had since the last look. One that has
// finished its task is still spending on it.
func (m *meter) held(ctx context.Context) []int {
	var tasks []int
	note := func(id state.TaskID) {
		if id != 0 && !slices.Contains(tasks, int(id)) {
			m.task, tasks = id, append(tasks, int(id))
		}
	}
	for _, id := range append(m.missed, m.task) {
		note(id)
	}
	m.missed = nil
	v, err := m.session.ReadLocalAny(ctx)
	var entries []*state.Entry
	if err == nil {
		entries, err = state.Collect(v.Since(m.seen))
	}
	if err != nil {
		return tasks // the next look finds what this one cannot
	}
	m.seen = v.Bookmark()
	for _, e := range slices.Backward(entries) {
		if e.Author != m.session.Me() || len(e.Tasks) == 0 {
			continue
		}
		if m.finished = m.finished || e.Event == state.EventDone; e.Event == state.EventClaim {
			note(e.Tasks[0])
		}
	}
	return tasks
}

// tick books what has been spent since the last one, and the time if the agent
// was working.
func (m *meter) tick(ctx context.Context, working bool) error {
	if m.conversation == nil {
		return nil
	}
	now := time.Now()
	if !working {
		m.ticked = now
	}
	m.transcript.OnStep = m.onStep
	m.transcript.Read()
	m.conversation.Model = cmp.Or(m.conversation.Model, m.model, m.transcript.Model)
	spent := m.conversation.Count(m.transcript.Total, now.Sub(m.ticked), m.held(ctx))
	m.ticked, m.spent = now, m.spent || spent
	if spent || m.saved.IsZero() || working && now.Sub(m.saved) > 15*time.Second {
		return m.save()
	}
	return nil
}

// end books the rest of a turn, however that ended.
func (m *meter) end(ctx context.Context, answer cli.Answer) error {
	m.conversation.Take(answer.Usage)
	m.conversation.Model = cmp.Or(m.conversation.Model, m.model, answer.Model)
	if err := m.tick(context.WithoutCancel(ctx), true); err != nil {
		return err
	}
	m.conversation.EndTurn()
	return m.save()
}

func (m *meter) save() error {
	data, err := json.Marshal(m.ledger)
	if err != nil {
		return err
	}
	m.saved = time.Now()
	return clone.WriteFile(clone.Ledger(m.session, m.session.Me()), data)
}
