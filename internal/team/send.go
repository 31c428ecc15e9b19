package team

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// Because is the reason that justifies interrupting everyone.
type Because string

// The reasons for a broadcast.
const (
	BecauseBlocker      Because = "blocker"
	BecauseSharedChange Because = "shared-change"
)

// The events of mail.
const (
	EventSend      Event = "send"
	EventBroadcast Event = "broadcast"
	EventRead      Event = "read"
	EventIdle      Event = "idle"
)

// Draft is a message as a member writes it.
type Draft struct {
	To      []string // names as typed; unused by Broadcast
	Body    string
	ReplyTo MessageID
	Key     string // a repeated send with the same key sends nothing

	Template string   // writes the body, which Body may add to
	Set      []string // its fields, as KEY=VALUE
}

// Receipt says what became of a Draft.
type Receipt struct {
	Message
	Recipients int  `json:"recipients"`
	Queued     bool `json:"queued"`    // it waits in this clone for the remote
	Duplicate  bool `json:"duplicate"` // the key was used before, and this is the first message
}

// outgoing is a checked message on its way to the bus.
type outgoing struct {
	Message Message `json:"message"`
	Key     sendKey `json:"key,omitempty"`

	// What its template records beside it.
	Blockers []Blocker `json:"blockers,omitempty"`
	Finding  *Finding  `json:"finding,omitempty"`
}

// Send delivers a message to the named members, or to none of them.
func (s *Session) Send(ctx context.Context, d Draft) (*Receipt, error) {
	return s.send(ctx, d, func(v *view, m *Message) error {
		m.Kind = KindMessage
		for _, text := range d.To {
			to, err := v.charter.Find(text)
			if err != nil {
				return err
			}
			if to.Name == s.me {
				return fail.SelfMessage.Errorf("you are %s, and cannot send to yourself", s.me).Hintf("see who else there is with `teamctl members`")
			}
			if !slices.Contains(m.To, to.Name) {
				m.To = append(m.To, to.Name)
			}
		}
		if len(m.To) == 0 {
			return fail.NoRecipient.Errorf("the message is addressed to nobody").Hintf("the members are: %s", words.Join(v.charter.names(active)))
		}
		return nil
	})
}

// Broadcast delivers a message to every other member who has not shut down.
func (s *Session) Broadcast(ctx context.Context, because Because, d Draft) (*Receipt, error) {
	if because != BecauseBlocker && because != BecauseSharedChange {
		return nil, fail.NeedsReason.Errorf("a broadcast interrupts everyone, so it needs --because blocker or --because shared-change").
			Hintf("for anything else run `teamctl send NAME TEXT`")
	}
	return s.send(ctx, d, func(v *view, m *Message) error {
		m.Kind, m.Because = KindBroadcast, because
		m.To = v.charter.names(func(other *Member) bool { return active(other) && other.Name != s.me })
		if len(m.To) == 0 {
			return fail.NobodyActive.Errorf("nobody else is active on team %s", s.team).Hintf("add a teammate with `teamctl add NAME`")
		}
		return nil
	})
}

func (s *Session) send(ctx context.Context, d Draft, address func(*view, *Message) error) (*Receipt, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if len(d.Key) > maxKeyBytes {
		return nil, fail.TooLarge.Errorf("the key is longer than %d bytes", maxKeyBytes).Hintf("pass a shorter --key")
	}
	// A send costs no fetch, unless what this clone knows would refuse it.
	out, err := s.compose(ctx, s.readLocal, d, address)
	if _, remote := s.Link(); err != nil && remote {
		out, err = s.compose(ctx, s.read, d, address)
	}
	if err != nil {
		return nil, err
	}
	receipt := &Receipt{Message: out.Message}
	if receipt.Queued, err = s.post(ctx, posted{Send: out}, gitbus.Try); err != nil {
		return nil, err
	}
	if out.Key != "" {
		first, err := s.firstSent(ctx, out.Key)
		if err != nil {
			return nil, err
		}
		receipt.Message, receipt.Duplicate = *first, first.ID != out.Message.ID
	}
	receipt.Recipients = len(receipt.To)
	return receipt, nil
}

func (s *Session) compose(ctx context.Context, read func(context.Context) (*view, error), d Draft, address func(*view, *Message) error) (*outgoing, error) {
	v, err := read(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.actor(v); err != nil {
		return nil, err
	}
	held, err := v.holding(s.me)
	if err != nil {
		return nil, err
	}
	out := &outgoing{Message: s.newMessage(d.Body)}
	out.Message.Task, out.Message.ReplyTo = held.Task, d.ReplyTo
	if d.Key != "" {
		out.Key = newSendKey(s.me, "key", d.Key)
	}
	if d.ReplyTo != "" {
		if _, err := v.requireMessage(d.ReplyTo); err != nil {
			return nil, err
		}
	}
	if err := address(v, &out.Message); err != nil || d.Template == "" {
		return out, err
	}
	return out, s.applyTemplate(ctx, v, out, d)
}

func (s *Session) newMessage(body string) Message {
	now := s.Now()
	return Message{ID: newMessageID(now), From: s.me, SentAt: now, Body: body}
}

func (out *outgoing) apply(t *txn) error {
	m := out.Message
	if out.Key != "" {
		if first, err := t.keyed(out.Key); first != "" || err != nil {
			return err
		}
		t.write(out.Key.path(), []byte(m.ID+"\n"))
	}
	if m.Kind == KindBroadcast {
		// Whoever has shut down since it was written does not hold up the rest.
		if left := t.charter.names(func(to *Member) bool { return active(to) && slices.Contains(m.To, to.Name) }); len(left) > 0 {
			m.To = left
		}
	}
	for _, name := range m.To {
		if _, err := t.charter.findActive(string(name)); err != nil {
			return err
		}
	}
	if err := t.countBroadcast(&m); err != nil {
		return err
	}
	t.deliver(&m)
	t.trackBlockers(&m, out.Blockers)
	if out.Finding != nil {
		t.addFinding(*out.Finding)
	}
	if excerpt := safetext.Excerpt(m.Body, 60); m.Kind == KindBroadcast {
		t.describe(EventBroadcast, "broadcast (%s): %s", m.Because, excerpt)
	} else {
		t.describe(EventSend, "send to %s: %s", words.Join(m.To), excerpt)
	}
	return nil
}

// sendKey is the digest under which a message that must go only once is filed.
type sendKey string

func newSendKey(sender MemberName, parts ...string) sendKey {
	sum := sha256.Sum256([]byte(string(sender) + "\x00" + strings.Join(parts, "\x00")))
	return sendKey(spell(sum[:24]))
}

func (k sendKey) path() string {
	s := string(k)
	return path.Join("archive/keys", s[:1], s[1:2], s[2:3], s)
}

// keyed returns the message that was sent under a key, or "".
func (v *view) keyed(key sendKey) (MessageID, error) {
	data, err := v.snap.Read(key.path())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	id := MessageID(strings.TrimSpace(string(data)))
	if err == nil && !id.valid() {
		return "", damaged(key.path(), errors.New("it names no message"))
	}
	return id, err
}

func (s *Session) firstSent(ctx context.Context, key sendKey) (*Message, error) {
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, err
	}
	id, err := v.keyed(key)
	if err != nil {
		return nil, err
	}
	if id == "" {
		return nil, fail.Returned.Errorf("the message could not be delivered and has come back to you").Hintf("run `teamctl inbox`")
	}
	return v.requireMessage(id)
}

// tellLeadOnce mails the lead unless the same occasion has been reported
// before. It never waits for the network.
func (s *Session) tellLeadOnce(ctx context.Context, v *view, m Message, occasion ...string) error {
	if s.me == v.charter.Lead {
		return nil
	}
	out := &outgoing{Message: s.newMessage(m.Body), Key: newSendKey(s.me, append([]string{string(m.Kind)}, occasion...)...)}
	out.Message.Kind, out.Message.Task, out.Message.To = m.Kind, m.Task, []MemberName{v.charter.Lead}
	out.Message.RequestID = m.RequestID
	if first, err := v.keyed(out.Key); first != "" || err != nil {
		return err
	}
	_, err := s.post(ctx, posted{Send: out}, gitbus.Later)
	return err
}
