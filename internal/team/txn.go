package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/stray"
)

// Event names what an operation did, in its commit's Event trailer.
type Event string

// The trailers by which log finds operations without reading their trees.
const (
	trailerEvent   = "Event"
	trailerTask    = "Task"
	trailerMember  = "Member"
	trailerMessage = "Message"
	trailerRequest = "Request"
)

// txn is one operation in the making. Reads see its own writes. Writes do not
// return errors: the first one is kept, and fails the whole operation.
type txn struct {
	*view
	tx       Changes
	me       *Member
	now      time.Time
	subject  string
	trailers []gitbus.Trailer
	err      error
}

// decide runs op as the session's member and commits what it wrote. After a
// lost race op runs again on the new tip, so it must do nothing but read and
// write through t, and must overwrite any result it keeps outside.
func (s *Session) decide(ctx context.Context, op func(t *txn) error) error {
	_, err := s.bus.Update(ctx, s.asOperation(op))
	return err
}

func (s *Session) asOperation(op func(t *txn) error) func(*gitbus.Tx) error {
	return func(tx *gitbus.Tx) error {
		v, err := s.live(s.viewOf(tx.Snapshot))
		if err != nil {
			return err
		}
		me, err := s.actor(v)
		if err != nil {
			return err
		}
		return v.begin(tx, me, s.Now()).run(op)
	}
}

// rehearse runs an operation for its checks alone, and stores nothing.
func (s *Session) rehearse(ctx context.Context, op func(*gitbus.Tx) error) error {
	passed := errors.New("rehearsed")
	_, err := s.bus.Update(ctx, func(tx *gitbus.Tx) error { return fail.First(op(tx), passed) })
	if errors.Is(err, passed) {
		return nil
	}
	return err
}

// decideAsLead is decide for what only the lead may do.
func (s *Session) decideAsLead(ctx context.Context, what string, op func(t *txn) error) error {
	return s.decide(ctx, func(t *txn) error {
		if err := t.charter.requireLead(t.me, what); err != nil {
			return err
		}
		return op(t)
	})
}

func (t *txn) run(op func(t *txn) error) error {
	if err := op(t); err != nil || t.err != nil {
		return fail.First(t.err, err)
	}
	if t.subject != "" {
		t.restoreStandIns()
		t.tx.Describe(string(t.me.Name), stray.Show(t.subject), t.trailers...)
	}
	return t.err
}

// describe gives the commit its event and the subject that log shows.
func (t *txn) describe(event Event, format string, args ...any) {
	t.subject = fmt.Sprintf(format, args...)
	t.trailers = slices.Insert(t.trailers, 0, gitbus.Trailer{Key: trailerEvent, Value: string(event)})
}

func (t *txn) tag(key, value string) {
	if trailer := (gitbus.Trailer{Key: key, Value: value}); !slices.Contains(t.trailers, trailer) {
		t.trailers = append(t.trailers, trailer)
	}
}

// aboutTask lets log find the operation by a task.
func (t *txn) aboutTask(id TaskID) {
	if id != 0 {
		t.tag(trailerTask, strconv.Itoa(int(id)))
	}
}

// aboutMember lets log find the operation by a member other than its author.
func (t *txn) aboutMember(name MemberName) { t.tag(trailerMember, string(name)) }

func (t *txn) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *txn) write(path string, data []byte) { t.fail(t.tx.Write(path, data)) }
func (t *txn) remove(path string)             { t.fail(t.tx.Remove(path)) }
func (t *txn) move(from, to string)           { t.fail(t.tx.Move(from, to)) }

// editCharter changes team.toml. Members read before it are out of date after it.
func (t *txn) editCharter(edit func(*Charter)) {
	// The view's charter is shared with other views, so edit a new copy.
	charter, err := loadOrZero[Charter](t.view, charterPath)
	if err != nil {
		t.fail(err)
		return
	}
	edit(charter)
	put(t, charterPath, charter)
	t.charter, t.foldCase = charter, nil
}
