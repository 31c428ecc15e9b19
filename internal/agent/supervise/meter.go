package supervise

import (
	"cmp"
	"context"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// meter keeps one agent's ledger, which nobody else writes.
type meter struct {
	path    string
	session *team.Session // whose claims say what the spending is for; nil if tasks does
	tasks   []int
	agent   cli.Agent
	model   string // as asked for
	lasting bool   // one process takes many turns, and gives their price when it ends

	ledger        *usage.Ledger
	conversation  *usage.Conversation
	transcript    *cli.Transcript
	unnamed       bool // the turn has begun a conversation, and has yet to say which
	ticked, saved time.Time

	// The news for the next event.
	spent, finished bool
	size            int64 // of the conversation
}

// open first books what a process that was killed left uncounted.
func (m *meter) open(ctx context.Context) (err error) {
	m.ledger, err = usage.Load(m.path)
	if err != nil || len(m.ledger.Conversations) == 0 {
		return err
	}
	last := m.ledger.Conversations[len(m.ledger.Conversations)-1]
	if last.Agent != string(m.agent.Name) {
		return nil
	}
	m.ticked = time.Now()
	if m.ledger.Seen == "" {
		m.lookAtTeam(ctx)
	}
	err = cmp.Or(m.follow(last.ID), m.close(ctx))
	m.takeNews()
	return err
}

func (m *meter) takeNews() (spent, finished bool, size int64) {
	spent, finished, size = m.spent, m.finished, m.size
	m.spent, m.finished, m.size = false, false, 0
	return spent, finished, size
}

// begin starts a turn in a conversation, or in a new one.
func (m *meter) begin(ctx context.Context, session string) error {
	m.ticked, m.unnamed = time.Now(), true
	m.lookAtTeam(ctx)
	if session == "" && !m.agent.Templated() {
		return nil
	}
	return m.follow(session)
}

// lookAtTeam notes the task that the member holds, and the point after which its claims count.
func (m *meter) lookAtTeam(ctx context.Context) {
	m.ledger.Task = 0
	if m.session == nil {
		return
	}
	v, err := m.session.ReadLocalAny(ctx)
	if err != nil {
		return // the tokens then count for no task
	}
	m.ledger.Seen = string(v.Bookmark())
	if held, err := v.Holding(m.session.Me()); err == nil {
		m.ledger.Task = int(held.Task)
	}
}

// follow makes a conversation the one that is counted.
func (m *meter) follow(session string) error {
	if m.agent.Templated() {
		session = "" // it has no transcript to find, so one entry serves for all
	}
	same := m.conversation != nil && m.conversation.ID == session
	if same && !m.unnamed {
		return nil
	}
	m.unnamed = false
	if same {
		return m.save()
	}
	if m.conversation != nil {
		m.transcript.Read()
		m.conversation.Count(m.transcript.Total, 0, nil)
		m.conversation.EndTurn()
	}
	m.conversation, m.transcript = m.ledger.Conversation(string(m.agent.Name), session), m.agent.Transcript(session)
	return m.save()
}

// held lists the tasks that the agent has had since the last look. One that has
// finished its task is still spending on it.
func (m *meter) held(ctx context.Context) []int {
	if m.session == nil {
		return m.tasks
	}
	var tasks []int
	if m.ledger.Task != 0 {
		tasks = append(tasks, m.ledger.Task)
	}
	v, err := m.session.ReadLocalAny(ctx)
	if err != nil {
		return tasks // the next look finds what this one cannot
	}
	entries, err := state.Collect(v.Since(state.Bookmark(m.ledger.Seen)))
	if err != nil {
		return tasks
	}
	m.ledger.Seen = string(v.Bookmark())
	for _, e := range slices.Backward(entries) {
		if e.Author != m.session.Me() || len(e.Tasks) == 0 {
			continue
		}
		m.finished = m.finished || e.Event == state.EventDone
		if id := int(e.Tasks[0]); e.Event == state.EventClaim && !slices.Contains(tasks, id) {
			m.ledger.Task, tasks = id, append(tasks, id)
		}
	}
	return tasks
}

// tick books the tokens and the time since the last one.
func (m *meter) tick(ctx context.Context) error {
	const saveEvery = 15 * time.Second
	tasks := m.held(ctx)
	if m.unnamed {
		return nil
	}
	at := time.Now()
	m.transcript.Read()
	m.conversation.Model = cmp.Or(m.conversation.Model, m.model, m.transcript.Model)
	spent := m.conversation.Count(m.transcript.Total, at.Sub(m.ticked), tasks)
	m.ticked, m.spent = at, m.spent || spent
	if spent {
		m.size = m.transcript.Context
	}
	if spent || at.Sub(m.saved) > saveEvery {
		return m.save()
	}
	return nil
}

// end books the rest of a turn, however that ended.
func (m *meter) end(ctx context.Context, answer cli.Answer) error {
	m.conversation.Take(answer.Usage)
	m.conversation.Model = cmp.Or(m.conversation.Model, m.model, answer.Model)
	err := m.tick(ctx)
	m.size = cmp.Or(answer.Context, m.transcript.Context)
	if !m.lasting {
		m.conversation.EndTurn()
	}
	return cmp.Or(err, m.save())
}

// close books what a process has recorded as it ended.
func (m *meter) close(ctx context.Context) error {
	if m.conversation == nil {
		return nil
	}
	m.ticked, m.unnamed = time.Now(), false
	err := m.tick(ctx)
	m.conversation.EndTurn()
	return cmp.Or(err, m.save())
}

func (m *meter) save() error {
	m.saved = time.Now()
	return m.ledger.Save(m.path)
}
