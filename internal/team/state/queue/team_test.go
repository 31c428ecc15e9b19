package queue

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/memfiles"
	"teamctl/ownership"
)

// team is a team in memory, and its own state.Surroundings.
type team struct {
	*testing.T
	files memfiles.Files
	now   time.Time
}

// newTeam starts a team with the lead lea.
func newTeam(t *testing.T, teammates ...state.MemberName) *team {
	t.Helper()
	c := &state.Charter{Format: 1, ID: "id", Name: "crew", Lead: "lea", Base: "main", Policy: state.DefaultPolicy(),
		Members: map[state.MemberName]*state.Member{
			"lea": {Type: "lead", Clone: "here", Founder: true},
		}}
	for i, name := range teammates {
		c.Members[name] = &state.Member{Order: i + 1, Type: "implementer", Clone: "here", Branch: git.Branch("team/crew/" + name)}
	}
	charter, err := state.Encode(c)
	m := &team{t, memfiles.Files{state.CharterPath: charter}, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	m.check(err)
	return m
}

func (m *team) Now() time.Time                                   { return m.now }
func (*team) At(git.Hash) (state.Snapshot, error)                { return nil, fs.ErrNotExist }
func (*team) NoteOnce(string, string, ...any)                    {}
func (*team) IgnoresCase() bool                                  { return false }
func (*team) HasRemote() bool                                    { return false }
func (*team) Strict() bool                                       { return true }
func (*team) Compare(git.Hash, git.Hash) ([]string, bool, error) { return nil, true, nil }

func (m *team) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *team) view() *state.View {
	v := state.NewView(m.files, m)
	m.check(v.ReadCharter(m.files[state.CharterPath]))
	return v
}

func (m *team) line() *Line {
	l, err := Read(m.view())
	m.check(err)
	return l
}

func (m *team) do(who state.MemberName, op func(*state.Txn) error) {
	m.Helper()
	v := m.view()
	m.check(v.Begin(m.files, v.Charter.Members[who], m.now).Run(Serving(op)))
}

func (m *team) add(owns ...ownership.Pattern) (id state.TaskID) {
	m.do("lea", func(t *state.Txn) error {
		id = state.Tasks.Next(t)
		state.Tasks.Put(t, &state.Task{ID: id, Subject: "Work", Status: state.Pending, Owns: owns})
		t.Describe(state.EventClaim, "add")
		return nil
	})
	return id
}

// claim reports whether the task's files were free.
func (m *team) claim(who state.MemberName, id state.TaskID) (claimed bool) {
	m.do(who, func(t *state.Txn) error {
		task, _, refusal := t.Choose(t.Me, id)
		claimed = refusal == nil
		if claimed {
			task.Status, task.Owner = state.InProgress, who
			state.Tasks.Put(t, task)
			t.EditHolding(who, func(held *state.Holding) {
				held.Task, held.Grants = id, append(state.TaskGrants(t.Me, task), held.Grants...)
			})
			t.Describe(state.EventClaim, "claim")
		}
		return nil
	})
	return claimed
}

func (m *team) start(who state.MemberName, owns ...ownership.Pattern) {
	m.Helper()
	if !m.claim(who, m.add(owns...)) {
		m.Fatalf("%s cannot claim %s", who, owns)
	}
}

func finish(t *state.Txn) error {
	task, err := t.CurrentTask(t.Me.Name)
	if err == nil {
		t.Describe(state.EventDone, "done")
		_, err = t.Finish(task, state.Completed)
	}
	return err
}

// yield breaks the cycles that the acting member closes.
func yield(t *state.Txn) error {
	for {
		l, err := Read(t.View)
		if err != nil {
			return err
		}
		c, err := l.CycleClosedBy(t.Me.Name)
		if c == nil || err != nil {
			return err
		}
		if err := Yield(t, c); err != nil {
			return err
		}
	}
}

func (m *team) take(who state.MemberName, files ...ownership.Pattern) {
	m.Helper()
	m.do(who, func(t *state.Txn) error {
		if _, err := Join(t, who, files); err != nil {
			return err
		}
		return yield(t)
	})
}

// look is what a member's inbox or wait does. It reports whether anything was due.
func (m *team) look(who state.MemberName) bool {
	due := m.line().Due(who)
	if due {
		m.do(who, yield)
	}
	return due
}

// holders lists whoever holds a path.
func (m *team) holders(path string) (names []state.MemberName) {
	all, err := m.view().Holders("")
	m.check(err)
	for _, h := range all {
		if h.Region.Match(path) {
			names = append(names, h.Name)
		}
	}
	return names
}

func (m *team) wantHolder(path string, want ...state.MemberName) {
	m.Helper()
	if got := m.holders(path); !slices.Equal(got, want) {
		m.Fatalf("%s is held by %v, want %v", path, got, want)
	}
}

func (m *team) wantMail(who state.MemberName, text string, want int) {
	m.Helper()
	mail, err := m.view().UnreadMessages(who, 0)
	m.check(err)
	mail = slices.DeleteFunc(mail, func(m *state.Message) bool { return !strings.Contains(m.Body, text) })
	if len(mail) != want {
		m.Fatalf("%s has %d messages with %q, want %d", who, len(mail), text, want)
	}
}
