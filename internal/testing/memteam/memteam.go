// Package memteam is a team in memory, for testing rules that need only a snapshot.
package memteam

import (
	"io/fs"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/memfiles"
)

// Lead is the name of every Team's lead.
const Lead state.MemberName = "lea"

// Team is a team's files, and its own state.Surroundings.
type Team struct {
	Clock time.Time

	t     testing.TB
	files memfiles.Files
}

// New starts a team that has no tasks.
func New(t testing.TB, teammates ...state.MemberName) *Team {
	t.Helper()
	c := &state.Charter{Format: 1, ID: "id", Name: "crew", Lead: Lead, Base: "main", Policy: state.DefaultPolicy()}
	c.Members = map[state.MemberName]*state.Member{Lead: {Type: "lead", Clone: "here", Founder: true}}
	for i, name := range teammates {
		c.Members[name] = &state.Member{Order: i + 1, Type: "implementer", Clone: "here", Branch: git.Branch("team/crew/" + name)}
	}
	charter, err := state.Encode(c)
	if err != nil {
		t.Fatal(err)
	}
	return &Team{Clock: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), t: t, files: memfiles.Files{state.CharterPath: charter}}
}

// View reads the team as it stands.
func (m *Team) View() *state.View {
	m.t.Helper()
	v := state.NewView(m.files, m)
	if err := v.ReadCharter(m.files[state.CharterPath]); err != nil {
		m.t.Fatal(err)
	}
	return v
}

// Do runs an operation as a member.
func (m *Team) Do(who state.MemberName, op func(*state.Txn)) {
	m.t.Helper()
	v := m.View()
	err := v.Begin(m.files, v.Charter.Members[who], m.Clock).Run(func(t *state.Txn) error {
		op(t)
		return nil
	})
	if err != nil {
		m.t.Fatal(err)
	}
}

// Now is the Clock.
func (m *Team) Now() time.Time { return m.Clock }

// At finds no history.
func (*Team) At(git.Hash) (state.Snapshot, error) { return nil, fs.ErrNotExist }

// NoteOnce tells nobody.
func (*Team) NoteOnce(string, string, ...any) {}

// IgnoresCase is false.
func (*Team) IgnoresCase() bool { return false }

// HasRemote is false.
func (*Team) HasRemote() bool { return false }

// Strict makes a malformed record an error.
func (*Team) Strict() bool { return true }

// Compare finds no change.
func (*Team) Compare(git.Hash, git.Hash) ([]string, bool, error) { return nil, true, nil }
