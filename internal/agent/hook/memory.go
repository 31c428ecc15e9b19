package hook

import (
	"encoding/json"
	"os"
	"path/filepath"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// Memory is what one agent's hooks keep between calls, and how they tell the
// process that watches over the agent what it is doing. Each fact is a file of
// its own, so hooks that run side by side need no lock. A file that cannot be
// read counts as one that was never written.
type Memory struct{ dir string }

// MemoryOf returns the Memory of a member's agent.
func MemoryOf(s *team.Session, name state.MemberName) Memory { return Memory{clone.AgentDir(s, name)} }

func (m Memory) path(name string) string { return filepath.Join(m.dir, "hook-"+name) }

// Session is the conversation that last started, or "" if none has since Forget.
func (m Memory) Session() string {
	data, _ := os.ReadFile(m.path("session"))
	return string(data)
}

// Forget clears what the hooks of an earlier process left.
func (m Memory) Forget() {
	_ = os.Remove(m.path("session"))
	m.Wake()
}

func (m Memory) start(session string) error {
	return clone.WriteFile(m.path("session"), []byte(session))
}

// deferBriefing leaves the briefing to the next prompt, which takes it once.
func (m Memory) deferBriefing() error { return clone.WriteFile(m.path("unbriefed"), nil) }

func (m Memory) takeDeferred() bool { return os.Remove(m.path("unbriefed")) == nil }

// AtRest reports whether the agent has ended its turn and begun no other.
func (m Memory) AtRest() bool {
	_, err := os.Stat(m.path("rest"))
	return err == nil
}

func (m Memory) rest() error { return clone.WriteFile(m.path("rest"), nil) }

// Wake records that a turn is under way.
func (m Memory) Wake() {
	_ = os.Remove(m.path("rest"))
	m.GoOn()
}

// Setback is why the turn stands still, as far as the hooks were told, or nil.
func (m Memory) Setback() *cli.Setback { return load[*cli.Setback](m.path("setback")) }

func (m Memory) setBack(why *cli.Setback) error {
	if why == nil {
		return nil
	}
	return save(m.path("setback"), why)
}

// GoOn records that the Setback is over.
func (m Memory) GoOn() { _ = os.Remove(m.path("setback")) }

// toldMail is a batch of mail that a hook has given to the CLI.
type toldMail struct {
	Text string            `json:"text"`
	IDs  []state.MessageID `json:"ids"`
}

// unanswered is the latest mail that was given since a turn last came to its end.
func (m Memory) unanswered() []toldMail { return load[[]toldMail](m.path("told")) }

func (m Memory) answered() { _ = os.Remove(m.path("told")) }

// noteTold is for the holder of the lock on the mail.
func (m Memory) noteTold(batch mail.Batch) error {
	const most = 3 // a model that has called tools since has seen the earlier ones
	latest := toldMail{Text: batch.Text}
	for _, message := range batch.Shown {
		latest.IDs = append(latest.IDs, message.ID)
	}
	told := append(m.unanswered(), latest)
	return save(m.path("told"), told[max(0, len(told)-most):])
}

type stopState struct {
	Refusals int    `json:"refusals"` // of stops, in a row
	Reminded string `json:"reminded"` // the last holding of a task that it was reminded of
}

func (m Memory) stops() stopState { return load[stopState](m.path("stops")) }

func (m Memory) saveStops(state stopState) error { return save(m.path("stops"), state) }

// noticeCompaction reports, once, that a CLI which has no hook for it has
// replaced the conversation by a summary.
func (m Memory) noticeCompaction(call cli.Call) bool {
	if cli.For(call.CLI).Traits().Hooks.AnnouncesCompaction {
		return false
	}
	before := load[cli.Bookmark](m.path("transcript"))
	compacted, after := call.CompactedSince(before)
	if after != before && save(m.path("transcript"), after) != nil {
		return false // it would be noticed at every call
	}
	return compacted
}

func load[T any](path string) (value T) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &value)
	return value
}

func save[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return clone.WriteFile(path, data)
}
