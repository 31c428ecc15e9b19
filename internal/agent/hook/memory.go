package hook

import (
	"encoding/json"
	"reflect"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/sys/plain"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// Memory is what one agent's hooks keep between calls, and how they tell its
// supervisor what it is doing. It is one file beside the agent's record, since
// hooks also run for agents that teamctl did not start.
type Memory struct {
	session *team.Session
	member  state.MemberName
}

// facts are the content of a Memory.
type facts struct {
	Session    string       `json:"session,omitempty"` // the conversation that last started
	AtRest     bool         `json:"at_rest,omitempty"`
	TurnsEnded int          `json:"turns_ended,omitempty"`
	Setback    *cli.Setback `json:"setback,omitempty"`

	Unbriefed  bool         `json:"unbriefed,omitempty"`  // the briefing is left to the next prompt
	Unanswered []toldMail   `json:"unanswered,omitempty"` // the latest mail given since a turn last came to its end
	Stops      stopState    `json:"stops,omitzero"`
	Transcript cli.Bookmark `json:"transcript,omitzero"` // how far it has been searched for a compaction
}

// toldMail is a batch of mail that a hook has given to the CLI.
type toldMail struct {
	Text string            `json:"text"`
	IDs  []state.MessageID `json:"ids"`
}

type stopState struct {
	Refusals int    `json:"refusals"` // of stops, in a row
	Reminded string `json:"reminded"` // the last holding of a task that it was reminded of
}

// MemoryOf returns the Memory of a member's agent.
func MemoryOf(s *team.Session, name state.MemberName) Memory { return Memory{s, name} }

func (m Memory) path() string { return clone.AgentFile(m.session, m.member, "hooks.json") }

// load takes a file that cannot be read for one that was never written.
func (m Memory) load() (f facts) {
	data, err := plain.ReadFile(m.path())
	if err == nil {
		_ = json.Unmarshal(data, &f)
		return f
	}
	// A clone of format 2 or before has this mail, which must not be lost, in a file of its own.
	if data, err := plain.ReadFile(clone.AgentFile(m.session, m.member, "hook-told")); err == nil {
		_ = json.Unmarshal(data, &f.Unanswered)
	}
	return f
}

// update changes the facts in one step, and returns them as they were. A change
// that changes nothing, as most do, takes no lock. It may be called twice.
func (m Memory) update(change func(*facts)) (before facts, err error) {
	before = m.load()
	after := before
	change(&after)
	if reflect.DeepEqual(before, after) {
		return before, nil
	}
	unlock, err := clone.LockRecords(m.session, m.member)
	defer unlock()
	if err != nil {
		return before, err
	}
	before = m.load()
	after = before
	change(&after)
	data, err := json.Marshal(after)
	if err != nil {
		return before, err
	}
	// What a power cut loses of this is made again by the next hooks.
	return before, whole.File{Data: data}.Replace(m.path())
}

// Session is the conversation that last started, or "" if none has since Forget.
func (m Memory) Session() string { return m.load().Session }

// AtRest reports whether the agent has ended its turn and begun no other.
func (m Memory) AtRest() bool { return m.load().AtRest }

// TurnsEnded grows whenever the agent comes to rest.
func (m Memory) TurnsEnded() int { return m.load().TurnsEnded }

// Setback is why the turn stands still, as far as the hooks were told, or nil.
func (m Memory) Setback() *cli.Setback { return m.load().Setback }

// Forget clears what the hooks of an earlier process left. Where that fails, so do the hooks.
func (m Memory) Forget() {
	_, _ = m.update(func(f *facts) { f.Session, f.AtRest, f.Setback = "", false, nil })
}

// Wake records that a turn is under way. Where .git is read-only, nobody watches.
func (m Memory) Wake() { _, _ = m.update((*facts).wake) }

func (f *facts) wake() { f.AtRest, f.Setback = false, nil }

func (m Memory) set(change func(*facts)) error {
	_, err := m.update(change)
	return err
}

// noteTold is for the holder of the lock on the mail.
func (m Memory) noteTold(batch mail.Batch) error {
	const most = 3 // a model that has called tools since has seen the earlier ones
	latest := toldMail{Text: batch.Text}
	for _, message := range batch.Shown {
		latest.IDs = append(latest.IDs, message.ID)
	}
	return m.set(func(f *facts) {
		f.Unanswered = slices.Concat(f.Unanswered[max(0, len(f.Unanswered)+1-most):], []toldMail{latest})
	})
}

// noticeCompaction reports, once, that a CLI which has no hook for it has
// replaced the conversation by a summary.
func (m Memory) noticeCompaction(call cli.Call, before cli.Bookmark) bool {
	if cli.For(call.CLI).Traits().Hooks.AnnouncesCompaction {
		return false
	}
	compacted, after := call.CompactedSince(before)
	if after != before && m.set(func(f *facts) { f.Transcript = after }) != nil {
		return false // it would be noticed at every call
	}
	return compacted
}
