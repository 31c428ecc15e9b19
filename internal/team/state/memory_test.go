package state

import (
	"io/fs"
	"maps"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/testing/memfiles"
)

// memory is a team in a map. It is its own Snapshot, Changes and Surroundings.
type memory struct {
	t *testing.T
	memfiles.Files
	now time.Time
}

// newMemory starts a team with the lead lea and the given teammates.
func newMemory(t *testing.T, teammates ...MemberName) *memory {
	t.Helper()
	m := &memory{t: t, Files: memfiles.Files{}, now: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	c := &Charter{Format: 1, ID: "id", Name: "crew", Lead: "lea", Base: "main", Policy: DefaultPolicy(), Members: map[MemberName]*Member{
		"lea": {Type: "lead", Clone: "here", Founder: true},
	}}
	for i, name := range teammates {
		c.Members[name] = &Member{Order: i + 1, Type: "implementer", Clone: "here", Branch: git.Branch("team/crew/" + name)}
	}
	var err error
	if m.Files[CharterPath], err = Encode(c); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m *memory) view() *View {
	m.t.Helper()
	v := NewView(m, m)
	if err := v.ReadCharter(m.Files[CharterPath]); err != nil {
		m.t.Fatal(err)
	}
	return v
}

// decide runs an operation as a member, and keeps its writes unless it fails.
func (m *memory) decide(who MemberName, op func(*Txn) error) error {
	m.t.Helper()
	before, v := maps.Clone(m.Files), m.view()
	err := v.Begin(m, v.Charter.Members[who], m.now).Run(op)
	if err != nil {
		m.Files = before
	}
	return err
}

func (m *memory) must(who MemberName, op func(*Txn) error) {
	m.t.Helper()
	if err := m.decide(who, op); err != nil {
		m.t.Fatal(err)
	}
}

func (m *memory) Now() time.Time                { return m.now }
func (*memory) At(git.Hash) (Snapshot, error)   { return nil, fs.ErrNotExist }
func (*memory) NoteOnce(string, string, ...any) {}
func (*memory) IgnoresCase() bool               { return false }
func (*memory) HasRemote() bool                 { return false }
func (*memory) Strict() bool                    { return true }

func (*memory) Compare(git.Hash, git.Hash) ([]string, bool, error) { return nil, true, nil }
