package state

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// Posted is an operation that decides nothing, and so may wait in the outbox
// while the remote is out of reach. Exactly one of its last fields is set.
type Posted struct {
	Team  ID         `json:"team"`
	Actor MemberName `json:"actor"`
	Clone CloneID    `json:"clone"`
	At    time.Time  `json:"at"`
	Saw   *Outlook   `json:"saw,omitempty"` // with Idle, where that may be applied late

	Send     *Outgoing   `json:"send,omitempty"`
	Read     []MessageID `json:"read,omitempty"`
	Idle     bool        `json:"idle,omitempty"`
	Escalate []MessageID `json:"escalate,omitempty"`
	Draft    *Draft      `json:"draft,omitempty"`
}

// Apply makes the operation's changes.
func (op Posted) Apply(t *Txn) error {
	switch {
	case op.Clone != t.Me.Clone:
		return t.Charter.Elsewhere(t.Me)
	case op.Send != nil:
		return op.Send.apply(t)
	case len(op.Escalate) > 0:
		return t.escalate(op.Escalate)
	case op.Draft != nil:
		return op.Draft.apply(t)
	case op.Idle:
		return t.becomeIdle(op.Saw)
	}
	if n := t.dequeue(t.Me.Name, op.Read); n > 0 {
		t.Describe(EventRead, "read %s", words.Count(n, "message"))
	}
	return nil
}

// Outgoing is a checked message on its way to the bus.
type Outgoing struct {
	Message Message `json:"message"`
	Key     SendKey `json:"key,omitempty"`

	// What its template records beside it.
	Blockers []Blocker `json:"blockers,omitempty"`
	Finding  *Finding  `json:"finding,omitempty"`
}

func (out *Outgoing) apply(t *Txn) error {
	m := out.Message
	if out.Key != "" {
		if first, err := t.Keyed(out.Key); first != "" || err != nil {
			return err
		}
		t.Write(out.Key.path(), []byte(m.ID+"\n"))
	}
	if m.Kind == KindBroadcast {
		// Whoever has shut down since it was written does not hold up the rest.
		if left := t.Charter.Names(func(to *Member) bool { return IsActive(to) && slices.Contains(m.To, to.Name) }); len(left) > 0 {
			m.To = left
		}
	}
	for _, name := range m.To {
		if _, err := t.Charter.FindActive(string(name)); err != nil {
			return err
		}
	}
	if err := t.countBroadcast(&m); err != nil {
		return err
	}
	if m.Kind == KindBroadcast && m.From == t.Charter.Lead {
		if err := t.KeepChange(&m); err != nil {
			return err
		}
	}
	t.Deliver(&m)
	t.trackBlockers(&m, out.Blockers)
	if out.Finding != nil {
		t.AddFinding(*out.Finding)
	}
	if excerpt := safetext.Excerpt(m.Body, 60); m.Kind == KindBroadcast {
		t.Describe(EventBroadcast, "broadcast (%s): %s", m.Because, excerpt)
	} else {
		t.Describe(EventSend, "send to %s: %s", words.Join(m.To), excerpt)
	}
	return nil
}

// SendKey is the digest under which a message that must go only once is filed.
type SendKey string

// NewSendKey files a sender's message under the given parts.
func NewSendKey(sender MemberName, parts ...string) SendKey {
	sum := sha256.Sum256([]byte(string(sender) + "\x00" + strings.Join(parts, "\x00")))
	return SendKey(spell(sum[:24]))
}

func (k SendKey) path() string {
	s := string(k)
	return path.Join("archive/keys", s[:1], s[1:2], s[2:3], s)
}

// Keyed returns the message that was sent under a key, or "".
func (v *View) Keyed(key SendKey) (MessageID, error) {
	data, err := v.Snap.Read(key.path())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	id := MessageID(strings.TrimSpace(string(data)))
	if err == nil && !id.Valid() {
		return "", Damaged(key.path(), errors.New("it names no message"))
	}
	return id, err
}
