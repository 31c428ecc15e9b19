package team

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// OpID names one operation, on every clone, queued or confirmed.
type OpID string

// Entry is one operation of the team's history.
type Entry struct {
	ID       OpID         `json:"id"`
	Commit   git.Hash     `json:"commit"`
	Time     time.Time    `json:"time"`
	Author   MemberName   `json:"author"`
	Event    Event        `json:"event"`
	Subject  string       `json:"subject"`
	Tasks    []TaskID     `json:"tasks"`
	Members  []MemberName `json:"members"` // whom it concerns, besides its author
	Requests []RequestID  `json:"requests"`
	Messages []*Message   `json:"messages"`
	Queued   bool         `json:"queued"`

	messageIDs []MessageID `json:"-"`
}

// LogFilter picks entries. Its zero value picks all but read marks.
type LogFilter struct {
	Member string // the author, or someone concerned
	Kind   string // an event, or a kind of message
	Task   TaskID
	Text   string // in the subject or a message's body, in any case
	Reads  bool   // include read marks
	After  OpID   // only what is newer than this entry
	Limit  int    // only the newest, if not zero
}

// Log returns the team's history, oldest first. It works on a deleted team.
func (s *Session) Log(ctx context.Context, f LogFilter) ([]*Entry, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.log(ctx, f)
}

func (v *view) log(ctx context.Context, f LogFilter) ([]*Entry, error) {
	var member MemberName
	if f.Member != "" {
		m, err := v.charter.Find(f.Member)
		if err != nil {
			return nil, err
		}
		member = m.Name
	}
	entries := []*Entry{}
	for e, err := range v.history() {
		if err = fail.First(err, ctx.Err()); err != nil {
			return nil, err
		}
		if f.After != "" && e.ID == f.After {
			break
		}
		if member != "" && e.Author != member && !slices.Contains(e.Members, member) ||
			f.Task != 0 && !slices.Contains(e.Tasks, f.Task) ||
			e.Event == EventRead && !f.Reads && f.Kind != string(EventRead) {
			continue
		}
		if err := v.loadMessages(e); err != nil {
			return nil, err
		}
		if e.hasKind(f.Kind) && e.mentions(f.Text) {
			if entries = append(entries, e); len(entries) == f.Limit {
				break
			}
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

// history yields this team's operations, newest first, without their messages.
// It ends at init: what lies before belongs to an earlier team of the name.
func (v *view) history() iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for commit, err := range v.snap.History() {
			if err != nil {
				yield(nil, err)
				return
			}
			if e := entryOf(commit); !yield(e, nil) || e.Event == EventInit {
				return
			}
		}
	}
}

func entryOf(c gitbus.Commit) *Entry {
	e := &Entry{
		ID: OpID(c.Op), Commit: c.Hash, Time: c.Time.UTC(), Author: MemberName(c.Author), Subject: c.Subject, Queued: c.Queued,
		Tasks: []TaskID{}, Members: []MemberName{}, Requests: []RequestID{}, Messages: []*Message{},
	}
	for _, trailer := range c.Trailers {
		if !validName(trailer.Value) {
			continue
		}
		switch trailer.Key {
		case trailerEvent:
			e.Event = Event(trailer.Value)
		case trailerMember:
			e.Members = append(e.Members, MemberName(trailer.Value))
		case trailerRequest:
			e.Requests = append(e.Requests, RequestID(trailer.Value))
		case trailerTask:
			if id, err := ParseTaskID(trailer.Value); err == nil {
				e.Tasks = append(e.Tasks, id)
			}
		case trailerMessage:
			if id := MessageID(trailer.Value); id.valid() {
				e.messageIDs = append(e.messageIDs, id)
			}
		}
	}
	return e
}

func (v *view) loadMessages(e *Entry) error {
	for _, id := range e.messageIDs {
		m, err := v.message(id)
		if err != nil && !v.tolerate(err) {
			return err
		}
		if m != nil {
			e.Messages = append(e.Messages, m)
		}
	}
	return nil
}

func (e *Entry) hasKind(kind string) bool {
	kind = strings.ReplaceAll(strings.ToLower(kind), "-", "_")
	return kind == "" || string(e.Event) == kind || slices.ContainsFunc(e.Messages, func(m *Message) bool { return string(m.Kind) == kind || foldKey(m.Template) == kind })
}

func (e *Entry) mentions(text string) bool {
	text = strings.ToLower(text)
	has := func(s string) bool { return text == "" || strings.Contains(strings.ToLower(s), text) }
	return has(e.Subject) || slices.ContainsFunc(e.Messages, func(m *Message) bool { return has(m.Body) })
}

// Delivery is a sent message with who has read it.
type Delivery struct {
	*Message
	ReadBy   []MemberName `json:"read_by"`
	UnreadBy []MemberName `json:"unread_by"`
	Queued   bool         `json:"queued"`
}

// Sent returns the caller's latest messages, oldest first, up to limit if that
// is not zero.
func (s *Session) Sent(ctx context.Context, limit int) ([]Delivery, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.self(v); err != nil {
		return nil, err
	}
	sent := []Delivery{}
	for e, err := range v.history() {
		if err == nil && e.Author == s.me {
			err = v.loadMessages(e)
		}
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Backward(e.Messages) {
			if m.From == s.me {
				sent = append(sent, Delivery{Message: m, ReadBy: []MemberName{}, UnreadBy: []MemberName{}, Queued: e.Queued})
			}
		}
		if limit > 0 && len(sent) >= limit {
			sent = sent[:limit]
			break
		}
	}
	slices.Reverse(sent)
	return sent, v.sortReaders(sent)
}

func (v *view) sortReaders(sent []Delivery) error {
	queues := map[MemberName][]MessageID{}
	for i := range sent {
		d := &sent[i]
		for _, name := range d.To {
			queue, loaded := queues[name]
			if !loaded {
				var err error
				if queue, err = collect(v.unread(name)); err != nil {
					return err
				}
				slices.Sort(queue)
				queues[name] = queue
			}
			if _, unread := slices.BinarySearch(queue, d.ID); unread {
				d.UnreadBy = append(d.UnreadBy, name)
			} else {
				d.ReadBy = append(d.ReadBy, name)
			}
		}
	}
	return nil
}
