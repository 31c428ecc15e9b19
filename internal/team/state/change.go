package state

import (
	"slices"
	"strings"
	"time"

	"teamctl/internal/safetext"
)

// ChangesPath is where the lead's changes are stored.
const ChangesPath = "changes.toml"

// The limits on the changes, which every first prompt carries whole.
const (
	// MaxChangeBytes is how much of one broadcast is kept. Its message has the rest.
	MaxChangeBytes = 8000
	maxChanges     = 50
)

// A Change is something that the lead has said to everybody. It is kept for
// the conversations that begin later, whose members have long since read the mail.
type Change struct {
	Message MessageID  `toml:"message" json:"message"`
	By      MemberName `toml:"by"      json:"by"`
	At      time.Time  `toml:"at"      json:"at"`
	Because Because    `toml:"because" json:"because"`
	Text    string     `toml:"text"    json:"text"`
}

// ChangeList holds the lead's latest changes, the oldest first.
type ChangeList struct {
	Changes []Change `toml:"change"`
}

// Validate checks the record.
func (c *ChangeList) Validate() error {
	return Want(len(c.Changes) <= maxChanges, "change")
}

// Changes returns what the lead has said to everybody, the oldest first.
func (v *View) Changes() ([]Change, error) {
	stored, err := LoadOrZero[ChangeList](v, ChangesPath)
	if err != nil {
		return nil, err
	}
	return OrEmpty(stored.Changes), nil
}

// KeepChange stores a broadcast of the lead's for later tasks. When the record is
// full the oldest blocker goes first, since a blocker passes and a requirement stays.
func (t *Txn) KeepChange(m *Message) error {
	changes, err := t.Changes()
	if err != nil {
		return err
	}
	if len(changes) == maxChanges {
		oldest := max(0, slices.IndexFunc(changes, func(c Change) bool { return c.Because == BecauseBlocker }))
		changes = slices.Delete(slices.Clone(changes), oldest, oldest+1)
	}
	text := m.Body
	if len(text) > MaxChangeBytes {
		text = strings.ToValidUTF8(text[:MaxChangeBytes], "") + "…\nThe rest is in message " + string(m.ID) + "."
	}
	change := Change{Message: m.ID, By: m.From, At: m.SentAt, Because: m.Because, Text: text}
	Put(t, ChangesPath, &ChangeList{Changes: append(changes, change)})
	return nil
}

// ChangesText puts changes in words for an agent. It is empty if there are none.
func ChangesText(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("The lead has told everybody the following. Where it differs from the brief, a task or an earlier item, it holds.\n")
	for _, c := range changes {
		title := "change from " + string(c.By)
		if c.Because == BecauseBlocker {
			title = "blocker, which may have passed, from " + string(c.By)
		}
		text.WriteString(safetext.Frame(title+" at "+c.At.UTC().Format("2006-01-02 15:04 UTC"), c.Text))
	}
	return text.String()
}
