package team

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/internal/words/stray"
)

// Post applies op now or queues it, and says which.
func (s *Session) Post(ctx context.Context, op state.Posted, how gitbus.Delivery) (queued bool, err error) {
	if s.seat == nil {
		return false, s.notAMember()
	}
	op.Team, op.Actor, op.Clone, op.At = s.id, s.me, s.seat.Clone, s.Now()
	if _, remote := s.Link(); !remote {
		_, err := s.bus.Update(ctx, func(tx *gitbus.Tx) error { return s.applyPosted(tx, op, op.Apply) })
		return false, err
	}
	payload, err := json.Marshal(stray.Strings(op, stray.Hide))
	if err != nil {
		return false, err
	}
	if s.opts.Offline && how == gitbus.Try {
		how = gitbus.Later
	}
	defer s.noteRefused()
	return s.bus.Post(ctx, payload, how)
}

// applyPosted runs step as the member who posted op, who need not be this
// session's: any process of the clone may deliver the outbox.
func (s *Session) applyPosted(tx *gitbus.Tx, op state.Posted, step func(*state.Txn) error) error {
	v, err := s.ViewOf(tx.Snapshot)
	if err != nil {
		return err
	}
	me := v.Charter.Members[op.Actor]
	if v.Charter.Deleted() || v.Charter.ID != op.Team || me == nil {
		return fail.TeamDeleted.Errorf("team %s was deleted", s.team).Hintf("run `teamctl delete` to clean up this clone; it keeps all work")
	}
	return v.Begin(tx, me, op.At).Run(step)
}

// ParsePosted reads an operation from the outbox.
func ParsePosted(payload []byte) (op state.Posted, err error) {
	err = json.Unmarshal(payload, &op)
	return stray.Strings(op, stray.Restore), err
}

func (s *Session) replay(tx *gitbus.Tx, payload []byte) error {
	op, err := ParsePosted(payload)
	if err != nil {
		return err
	}
	return s.applyPosted(tx, op, op.Apply)
}

// bounce returns a queued message that can no longer be delivered to its
// sender, under the ID that send gave out. A report that teamctl wrote by itself
// is of no use once the team has ended.
func (s *Session) bounce(tx *gitbus.Tx, payload []byte, cause error) error {
	op, err := ParsePosted(payload)
	if err != nil || op.Send == nil {
		return err
	}
	if kind := op.Send.Message.Kind; kind != state.KindMessage && kind != state.KindBroadcast && fail.TeamDeleted.Is(cause) {
		return nil
	}
	return s.applyPosted(tx, op, func(t *state.Txn) error {
		if t.Me.Stopped {
			return cause // nobody reads that inbox, so the message stays in the clone as a Parcel
		}
		m := op.Send.Message
		m.Body = fmt.Sprintf("Your message to %s was not delivered: %v.\n\n%s", words.Join(m.To), cause, m.Body)
		m.Kind, m.To = state.KindReturned, []state.MemberName{m.From}
		t.Deliver(&m)
		t.Describe(state.EventSend, "return message %s undelivered", m.ID)
		return nil
	})
}

// WithoutLocalPaths words an error for the team's branch, which other machines read.
func (s *Session) WithoutLocalPaths(err error) string {
	home, _ := os.UserHomeDir() // without one there is none to hide
	text := err.Error()
	for _, place := range [][2]string{{s.here.GitDir, ".git"}, {s.here.CommonDir, ".git"}, {s.here.Root, "my worktree"}, {home, "~"}} {
		if dir := place[0]; filepath.Dir(dir) != dir && dir != "" {
			text = strings.NewReplacer(dir, place[1], filepath.ToSlash(dir), place[1]).Replace(text)
		}
	}
	return text
}

// NewMessage starts a message from the caller.
func (s *Session) NewMessage(body string) state.Message {
	now := s.Now()
	return state.Message{ID: state.NewMessageID(now), From: s.me, SentAt: now, Body: body}
}

// TellLeadOnce mails the lead unless the same occasion has been reported
// before. It never waits for the network.
func (s *Session) TellLeadOnce(ctx context.Context, v *state.View, m state.Message, occasion ...string) error {
	if s.me == v.Charter.Lead {
		return nil
	}
	out := &state.Outgoing{Message: s.NewMessage(m.Body), Key: state.NewSendKey(s.me, append([]string{string(m.Kind)}, occasion...)...)}
	out.Message.Kind, out.Message.Task, out.Message.To = m.Kind, m.Task, []state.MemberName{v.Charter.Lead}
	out.Message.RequestID, out.Message.HintSize = m.RequestID, m.HintSize
	if first, err := v.Keyed(out.Key); first != "" || err != nil {
		return err
	}
	_, err := s.Post(ctx, state.Posted{Send: out}, gitbus.Later)
	return err
}
