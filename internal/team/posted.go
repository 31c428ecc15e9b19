package team

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/stray"
	"teamctl/internal/words"
)

// posted is an operation that decides nothing, and so may wait in the outbox
// while the remote is out of reach. Exactly one of its last fields is set.
type posted struct {
	Team  ID         `json:"team"`
	Actor MemberName `json:"actor"`
	Clone CloneID    `json:"clone"`
	At    time.Time  `json:"at"`

	Send     *outgoing   `json:"send,omitempty"`
	Read     []MessageID `json:"read,omitempty"`
	Idle     bool        `json:"idle,omitempty"`
	Escalate []MessageID `json:"escalate,omitempty"`
}

// post applies op now or queues it, and says which.
func (s *Session) post(ctx context.Context, op posted, how gitbus.Delivery) (queued bool, err error) {
	if s.seat == nil {
		return false, s.notAMember()
	}
	op.Team, op.Actor, op.Clone, op.At = s.id, s.me, s.seat.Clone, s.Now()
	if _, remote := s.Link(); !remote {
		_, err := s.bus.Update(ctx, func(tx *gitbus.Tx) error { return s.applyPosted(tx, op, op.apply) })
		return false, err
	}
	payload, err := json.Marshal(stray.Strings(op, stray.Hide))
	if err != nil {
		return false, err
	}
	if s.opts.Offline {
		how = gitbus.Later
	}
	return s.bus.Post(ctx, payload, how)
}

// applyPosted runs step as the member who posted op, who need not be this
// session's: any process of the clone may deliver the outbox.
func (s *Session) applyPosted(tx *gitbus.Tx, op posted, step func(*txn) error) error {
	v, err := s.viewOf(tx.Snapshot)
	if err != nil {
		return err
	}
	me := v.charter.Members[op.Actor]
	if v.charter.Deleted() || v.charter.ID != op.Team || me == nil {
		return fail.TeamDeleted.Errorf("team %s was deleted", s.team).Hintf("run `teamctl delete` to clean up this clone; it keeps all work")
	}
	return v.begin(tx, me, op.At).run(step)
}

func (op posted) apply(t *txn) error {
	switch {
	case op.Clone != t.me.Clone:
		return t.charter.elsewhere(t.me)
	case op.Send != nil:
		return op.Send.apply(t)
	case len(op.Escalate) > 0:
		return t.escalate(op.Escalate)
	case op.Idle:
		return t.becomeIdle()
	}
	if n := t.dequeue(t.me.Name, op.Read); n > 0 {
		t.describe(EventRead, "read %s", words.Count(n, "message"))
	}
	return nil
}

func parsePosted(payload []byte) (op posted, err error) {
	err = json.Unmarshal(payload, &op)
	return stray.Strings(op, stray.Restore), err
}

func (s *Session) replay(tx *gitbus.Tx, payload []byte) error {
	op, err := parsePosted(payload)
	if err != nil {
		return err
	}
	return s.applyPosted(tx, op, op.apply)
}

// bounce returns a queued message that can no longer be delivered to its
// sender, under the ID that send gave out. A report that teamctl wrote by itself
// is of no use once the team has ended.
func (s *Session) bounce(tx *gitbus.Tx, payload []byte, cause error) error {
	op, err := parsePosted(payload)
	if err != nil || op.Send == nil {
		return err
	}
	if kind := op.Send.Message.Kind; kind != KindMessage && kind != KindBroadcast && fail.TeamDeleted.Is(cause) {
		return nil
	}
	return s.applyPosted(tx, op, func(t *txn) error {
		if t.me.Stopped {
			return cause // nobody reads that inbox, so the message stays in the clone as a Parcel
		}
		m := op.Send.Message
		m.Body = fmt.Sprintf("Your message to %s was not delivered: %v.\n\n%s", words.Join(m.To), cause, m.Body)
		m.Kind, m.To = KindReturned, []MemberName{m.From}
		t.deliver(&m)
		t.describe(EventSend, "return message %s undelivered", m.ID)
		return nil
	})
}
