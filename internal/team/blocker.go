package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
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
}

const blockersDir = "blockers"

func (b *Blocker) validate() error {
	return fail.First(want(b.Message.valid(), "message"), want(validName(b.From), "from"), want(validName(b.On), "on"))
}

// path gives each pair of members one record, which bounds the folder.
func (b *Blocker) path() string { return fmt.Sprintf("%s/%s+%s.toml", blockersDir, b.From, b.On) }

// blockers lists the open blockers, oldest first. With none it reads no file.
func (v *view) blockers() ([]*Blocker, error) {
	files, err := v.snap.List(blockersDir)
	if err != nil {
		return nil, err
	}
	var open []*Blocker
	for _, file := range files {
		b, err := load[Blocker](v, blockersDir+"/"+file)
		if err != nil && !v.tolerate(err) {
			return nil, err
		}
		if b == nil || b.path() != blockersDir+"/"+file {
			continue
		}
		if from := v.charter.Members[b.From]; from != nil && active(from) && v.charter.Members[b.On] != nil {
			open = append(open, b)
		}
	}
	slices.SortStableFunc(open, func(a, b *Blocker) int { return cmp.Compare(a.Order, b.Order) })
	return open, nil
}

// raiseBlocker makes a filled blocker message open a wait for each member it names.
func (f *filling) raiseBlocker() error {
	m := &f.out.Message
	for name := range strings.FieldsFuncSeq(f.given["waits_on"], func(c rune) bool { return strings.ContainsRune(",; \n", c) }) {
		if name == "and" {
			continue
		}
		on, err := f.charter.Find(name)
		if err != nil {
			unknown := fail.Explain(err)
			return unknown.Hintf("waits_on names members; for something outside the team, name the lead. %s", unknown.Hint)
		}
		if on.Name == f.me.Name {
			return fail.SelfMessage.Errorf("you cannot wait on yourself").Hintf("name who can end the wait with --set waits_on=NAME")
		}
		// Only a member who has shut down cannot be asked first.
		if !slices.Contains(m.To, on.Name) && active(on) {
			m.To = append(m.To, on.Name)
			f.s.notef("%s gets this too: a blocker goes first to whoever it waits on", on.Name)
		}
		f.out.Blockers = append(f.out.Blockers, Blocker{
			Message: m.ID, From: m.From, On: on.Name, Task: m.Task, About: safetext.Excerpt(f.given["blocker"], 200), RaisedAt: m.SentAt,
		})
	}
	return nil
}

// trackBlockers opens the waits that a message raises and ends those it answers.
func (t *txn) trackBlockers(m *Message, raised []Blocker) {
	open, err := t.blockers()
	t.fail(err)
	for _, b := range open {
		answers := m.Kind == KindMessage && b.On == m.From && slices.Contains(m.To, b.From)
		// A blocker in return answers nothing: now both are waiting.
		if len(raised) == 0 && (answers || m.ReplyTo == b.Message && slices.Contains(m.To, b.From)) {
			t.remove(b.path())
		}
	}
	for _, b := range raised {
		b.LeadKnows = m.From == t.charter.Lead || slices.Contains(m.To, t.charter.Lead)
		if len(open) > 0 {
			b.Order = open[len(open)-1].Order + 1
		}
		for _, earlier := range open {
			if earlier.path() == b.path() && !earlier.LeadKnows {
				b.RaisedAt, b.Order = earlier.RaisedAt, earlier.Order // asking again does not put the escalation off
			}
		}
		put(t, b.path(), &b)
	}
}

// endBlockers ends the waits of a member whose task leaves its hands, and
// tells those who waited on it.
func (t *txn) endBlockers(task *Task) {
	open, err := t.blockers()
	t.fail(err)
	for _, b := range open {
		if b.On == task.Owner {
			t.tell(b.From, Message{Kind: KindUnblocked, Task: b.Task, ReplyTo: b.Message, Body: fmt.Sprintf(
				"%s, whom you wait on, no longer holds task %s.\nBring in its commits with: teamctl pull --from %[1]s\nIf you are still blocked, send the blocker again.", b.On, task.title())})
		}
		if b.On == task.Owner || b.From == task.Owner {
			t.remove(b.path())
		}
	}
}
