package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
)

// Inbox returns the caller's unread messages, oldest first, up to limit if that
// is not zero. They stay unread: call MarkRead once they have been shown.
func (s *Session) Inbox(ctx context.Context, limit int) ([]*Message, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	s.showLife() // a server's session was opened long ago
	v, _ = s.escalateDue(ctx, v)
	return s.inbox(v, limit)
}

func (s *Session) inbox(v *view, limit int) ([]*Message, error) {
	if _, err := s.self(v); err != nil {
		return nil, err
	}
	return v.unreadMessages(s.me, limit)
}

func (v *view) unreadMessages(name MemberName, limit int) ([]*Message, error) {
	messages := []*Message{}
	for id, err := range v.unread(name) {
		if err != nil {
			return nil, err
		}
		m, err := v.requireMessage(id)
		if _, unreadable := errors.AsType[*fail.Error](err); unreadable {
			// Shown in its place, so that it does not block the mail behind it.
			m = &Message{ID: id, To: []MemberName{name}, Kind: KindDamaged, Body: fmt.Sprintf("This message cannot be read: %v. Run `teamctl doctor`.", err)}
		} else if err != nil {
			return nil, err
		}
		if messages = append(messages, m); len(messages) == limit {
			break
		}
	}
	return messages, nil
}

// MarkRead records that messages have been shown to the caller. It never waits
// for the network. Where .git cannot be written they stay unread, with a note.
func (s *Session) MarkRead(ctx context.Context, messages []*Message) error {
	var ids []MessageID
	for _, m := range messages {
		if slices.Contains(m.To, s.me) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	s.CountTurn()
	_, err := s.post(ctx, posted{Read: ids}, gitbus.Later)
	if errors.Is(err, gitbus.ErrReadOnly) || errors.Is(err, gitbus.ErrDiskFull) {
		s.notef("this mail stays unread: %v", err)
		return nil
	}
	return err
}

// Unread counts the caller's unread messages, without waiting for the network.
func (s *Session) Unread(ctx context.Context) (int, error) {
	v, err := s.readLocal(ctx)
	if err != nil || s.me == "" {
		return 0, err
	}
	box, err := v.mailbox(s.me)
	if err != nil {
		return 0, err
	}
	return box.Count, nil
}

// Message returns any message of the team, read or not.
func (s *Session) Message(ctx context.Context, id MessageID) (*Message, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.requireMessage(id)
}

// Wait is Inbox, but sleeps until there is mail or ctx ends. A passed deadline
// is an Error of class Nothing.
func (s *Session) Wait(ctx context.Context, limit int) ([]*Message, error) {
	// The first look is not cut short, however short the deadline.
	if messages, err := s.Inbox(context.WithoutCancel(ctx), limit); len(messages) > 0 || err != nil {
		return messages, err
	}
	messages, err := s.watchInbox(ctx, limit)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.noteStale(nil)
		return nil, fail.Timeout.Errorf("no mail arrived in time").Hintf("run `teamctl wait` again, or `teamctl status` to see what the team is doing")
	}
	return messages, err
}

func (s *Session) watchInbox(ctx context.Context, limit int) ([]*Message, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer s.showWaiting()()
	changed, err := s.bus.Watch(ctx)
	if err != nil {
		return nil, err
	}
	for {
		// Looking after the watch has begun leaves no gap for mail to fall into.
		v, err := s.readLocal(ctx)
		if err != nil {
			return nil, err
		}
		v, due := s.escalateDue(ctx, v)
		if messages, err := s.inbox(v, limit); len(messages) > 0 || err != nil {
			return messages, err
		}
		if _, err := s.actor(v); err != nil {
			return nil, err
		}
		select {
		case <-changed:
		case <-due:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Idle records that the caller has nothing to do until a message comes. It
// sends no mail and leaves the caller's task as it is.
func (s *Session) Idle(ctx context.Context) error {
	v, err := s.readLocal(ctx)
	if err != nil {
		return err
	}
	if _, err := s.actor(v); err != nil {
		return err
	}
	_, err = s.post(ctx, posted{Idle: true}, gitbus.Later)
	return err
}

func (t *txn) becomeIdle() error {
	box, err := t.mailbox(t.me.Name)
	if err != nil || box.Idle {
		return err
	}
	box.Idle = true
	put(t, mailboxPath(t.me.Name), box)
	t.describe(EventIdle, "go idle")
	return nil
}
