package mail

import (
	"context"
	"errors"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Inbox returns the caller's unread messages, oldest first, up to limit if that
// is not zero. They stay unread: call MarkRead once they have been shown.
func Inbox(ctx context.Context, s Session, limit int) ([]*state.Message, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	clone.ShowLife(s) // a server's session was opened long ago
	v, _ = s.EscalateDue(ctx, v)
	v, _ = filequeue.Take(ctx, s, v)
	return inbox(ctx, s, v, limit)
}

func inbox(ctx context.Context, s Session, v *state.View, limit int) ([]*state.Message, error) {
	me, err := s.ReaderOf(v)
	if err != nil {
		return nil, err
	}
	unread, err := v.UnreadMessages(me.Name, limit)
	if !v.Charter.Deleted() {
		filequeue.Deliver(context.WithoutCancel(ctx), s, v, unread)
	}
	for _, m := range unread {
		dropStaleClaim(v, m)
	}
	return unread, err
}

// dropStaleClaim takes the advice to claim a task out of mail that is read after
// the task was claimed, or while it waits for another. Then more mail will follow.
func dropStaleClaim(v *state.View, m *state.Message) {
	if m.News != state.TaskReady || m.HintSize < 0 || m.HintSize > len(m.Body) {
		return
	}
	task, err := v.Task(m.Task)
	if err != nil || task.Status == state.Pending && len(task.BlockedBy) == 0 {
		return
	}
	m.Body, m.HintSize = m.Body[:len(m.Body)-m.HintSize], 0
	if task.Status == state.Pending {
		*m = m.Hintf("It follows task %s, and you will be told when it is ready.\n", words.Join(task.BlockedBy))
	}
}

// MarkRead records that messages have been shown to the caller. It never waits
// for the network. Where .git cannot be written they stay unread, with a note.
func MarkRead(ctx context.Context, s Session, messages []*state.Message) error {
	var ids []state.MessageID
	for _, m := range messages {
		if slices.Contains(m.To, s.Me()) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	s.CountTurn()
	_, err := s.Post(ctx, state.Posted{Read: ids}, gitbus.Unhurried)
	if errors.Is(err, gitbus.ErrReadOnly) || errors.Is(err, gitbus.ErrDiskFull) {
		s.Notef("this mail stays unread: %v", err)
		return nil
	}
	return err
}

// Unread counts the caller's unread messages, without waiting for the network.
func Unread(ctx context.Context, s Session) (int, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil || s.Me() == "" {
		return 0, err
	}
	box, err := v.Mailbox(s.Me())
	if err != nil {
		return 0, err
	}
	return box.Count, nil
}

// Awaited is Unread for a caller who polls for mail. It first takes the files
// that it has queued for, which nobody else may have given it.
func Awaited(ctx context.Context, s Session) (int, error) {
	if v, err := s.ReadLocal(ctx); err == nil {
		filequeue.Take(ctx, s, v)
	}
	return Unread(ctx, s)
}

// Message returns any message of the team, read or not.
func Message(ctx context.Context, s Session, id state.MessageID) (*state.Message, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.RequireMessage(id)
}

// Wait is Inbox, but sleeps until there is mail or ctx ends. A passed deadline
// is an Error of class Nothing.
func Wait(ctx context.Context, s Session, limit int) ([]*state.Message, error) {
	// The first look is not cut short, however short the deadline.
	if messages, err := Inbox(context.WithoutCancel(ctx), s, limit); len(messages) > 0 || err != nil {
		return messages, err
	}
	messages, err := watchInbox(ctx, s, limit)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.NoteStale(nil)
		return nil, fail.Timeout.Errorf("no mail arrived in time").
			Hintf("run `teamctl wait` again, or `teamctl status` to see what the team is doing")
	}
	return messages, err
}

func watchInbox(ctx context.Context, s Session, limit int) ([]*state.Message, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer clone.ShowWaiting(s)()
	changed, err := s.Bus().Watch(ctx)
	if err != nil {
		return nil, err
	}
	for {
		// Looking after the watch has begun leaves no gap for mail to fall into.
		v, err := s.ReadLocal(ctx)
		if err != nil {
			return nil, err
		}
		v, due := s.EscalateDue(ctx, v)
		v, next := filequeue.Take(ctx, s, v)
		if messages, err := inbox(ctx, s, v, limit); len(messages) > 0 || err != nil {
			return messages, err
		}
		if _, err := s.Actor(v); err != nil {
			return nil, err
		}
		select {
		case <-changed:
		case <-due:
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Idle records that the caller has nothing to do until a message comes. It
// sends no mail and leaves the caller's task as it is.
func Idle(ctx context.Context, s Session) error {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	me, err := s.Actor(v)
	if err != nil {
		return err
	}
	op := state.Posted{Idle: true}
	if _, linked := s.Link(); linked {
		if op.Saw, err = v.OutlookOf(me); err != nil {
			return err
		}
	}
	if _, err = s.Post(ctx, op, gitbus.Unhurried); err != nil {
		return err
	}
	// Being idle, it may now be told that it holds what others need.
	if v, err = s.ReadLocal(ctx); err == nil {
		filequeue.Take(ctx, s, v)
	}
	return err
}
