package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// Blocker is one member's open wait for another. It ends when that member
// writes back, when anyone replies to its message, or when either's task ends.
type Blocker struct {
	Message   MessageID  `toml:"message"             json:"message"`
	From      MemberName `toml:"from"                json:"from"`
	On        MemberName `toml:"on"                  json:"on"`
	Task      TaskID     `toml:"task,omitzero"       json:"task,omitempty"`
	About     string     `toml:"about"               json:"about"`
	RaisedAt  time.Time  `toml:"raised_at"           json:"raised_at"`
	LeadKnows bool       `toml:"lead_knows,omitempty" json:"lead_knows"`
	Order     int        `toml:"order,omitzero" json:"-"` // among the open ones, since clocks may disagree

	// Unpublished is work that waits for the lead to push the base beneath it. That ends the wait by itself.
	Unpublished git.Hash `toml:"unpublished,omitempty" json:"-"`
}

// BlockersDir is the folder of the open blockers.
const BlockersDir = "blockers"

// Validate checks a record as it is read or written.
func (b *Blocker) Validate() error {
	return fail.First(
		Want(b.Message.Valid(), "message"),
		Want(ValidName(b.From), "from"),
		Want(ValidName(b.On), "on"),
		Want(b.Unpublished == "" || b.Unpublished.Valid(), "unpublished"),
	)
}

// Path gives each pair of members one record, which bounds the folder.
func (b *Blocker) Path() string { return fmt.Sprintf("%s/%s+%s.toml", BlockersDir, b.From, b.On) }

// Blockers lists the open blockers, oldest first. With none it reads no file.
func (v *View) Blockers() ([]*Blocker, error) {
	files, err := v.Snap.List(BlockersDir)
	if err != nil {
		return nil, err
	}
	var open []*Blocker
	for _, file := range files {
		b, err := Load[Blocker](v, BlockersDir+"/"+file)
		if err != nil && !v.Tolerate(err) {
			return nil, err
		}
		if b == nil || b.Path() != BlockersDir+"/"+file {
			continue
		}
		if from := v.Charter.Members[b.From]; from != nil && IsActive(from) && v.Charter.Members[b.On] != nil {
			open = append(open, b)
		}
	}
	slices.SortStableFunc(open, func(a, b *Blocker) int { return cmp.Compare(a.Order, b.Order) })
	return open, nil
}

// trackBlockers opens the waits that a message raises and ends those it answers.
func (t *Txn) trackBlockers(m *Message, raised []Blocker) {
	open, err := t.Blockers()
	t.Fail(err)
	for _, b := range open {
		answers := m.Kind == KindMessage && b.On == m.From && slices.Contains(m.To, b.From)
		// A blocker in return answers nothing: now both are waiting.
		if len(raised) == 0 && (answers || m.ReplyTo == b.Message && slices.Contains(m.To, b.From)) {
			t.Remove(b.Path())
		}
	}
	for _, b := range raised {
		b.LeadKnows = m.From == t.Charter.Lead || slices.Contains(m.To, t.Charter.Lead)
		if len(open) > 0 {
			b.Order = open[len(open)-1].Order + 1
		}
		for _, earlier := range open {
			if earlier.Path() == b.Path() && !earlier.LeadKnows {
				b.RaisedAt, b.Order = earlier.RaisedAt, earlier.Order // asking again does not put the escalation off
			}
		}
		Put(t, b.Path(), &b)
	}
}

// endBlockers ends the waits of a member whose task leaves its hands, and
// tells those who waited on it.
func (t *Txn) endBlockers(task *Task) {
	open, err := t.Blockers()
	t.Fail(err)
	for _, b := range open {
		if b.On == task.Owner {
			t.Tell(b.From, Message{Kind: KindUnblocked, Task: b.Task, ReplyTo: b.Message, Body: fmt.Sprintf(
				"%s, whom you wait on, no longer holds task %s.\n", b.On, task.Title())}.
				Hintf("Bring in its commits with: teamctl pull --from %s\nIf you are still blocked, send the blocker again.", b.On))
		}
		if b.On == task.Owner || b.From == task.Owner {
			t.Remove(b.Path())
		}
	}
}

// escalate mails the lead once for each of these blockers that is still open.
// The record is checked here, so that readers who notice together send one mail.
func (t *Txn) escalate(ids []MessageID) error {
	open, err := t.Blockers()
	if err != nil {
		return err
	}
	var waiting []MemberName
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		var silent []MemberName
		var first *Blocker
		for _, b := range open {
			if b.Message == id && !b.LeadKnows {
				first, silent, b.LeadKnows = b, append(silent, b.On), true
				Put(t, b.Path(), b)
			}
		}
		if first == nil {
			continue
		}
		body := first.About
		if m, _ := t.Message(id); m != nil {
			body = m.Body
		}
		t.Mail(t.Charter.Lead, Message{From: first.From, Kind: KindEscalation, Task: first.Task, ReplyTo: id, Body: fmt.Sprintf(
			"%s has not answered this blocker within %s.\n\n%s\n", words.Join(silent), words.Span(t.Charter.Policy.EscalateAfter), body)}.
			Hintf("See why with: teamctl doctor %s\n", silent[0]))
		waiting = append(waiting, first.From)
	}
	if len(waiting) > 0 {
		t.Describe(EventEscalate, "escalate the blocker of %s to the lead", words.Join(waiting))
	}
	return nil
}
