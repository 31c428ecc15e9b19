package state

import (
	"iter"
	"time"

	"teamctl/gitbus"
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

	MessageIDs []MessageID `json:"-"`
}

// History yields this team's operations, newest first, without their messages.
// It ends at init: what lies before belongs to an earlier team of the name.
func (v *View) History() iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		for commit, err := range v.Snap.History() {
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

// Latest names the operation that the view ends with, or is empty if that cannot be read.
func (v *View) Latest() OpID {
	for commit := range v.Snap.History() {
		return OpID(commit.Op)
	}
	return ""
}

func entryOf(c gitbus.Commit) *Entry {
	e := &Entry{
		ID: OpID(c.Op), Commit: c.Hash, Time: c.Time.UTC(), Author: MemberName(c.Author), Subject: c.Subject, Queued: c.Queued,
		Tasks: []TaskID{}, Members: []MemberName{}, Requests: []RequestID{}, Messages: []*Message{},
	}
	for _, trailer := range c.Trailers {
		if !ValidName(trailer.Value) {
			continue
		}
		switch trailer.Key {
		case TrailerEvent:
			e.Event = Event(trailer.Value)
		case trailerMember:
			e.Members = append(e.Members, MemberName(trailer.Value))
		case TrailerRequest:
			e.Requests = append(e.Requests, RequestID(trailer.Value))
		case trailerTask:
			if id, err := ParseTaskID(trailer.Value); err == nil {
				e.Tasks = append(e.Tasks, id)
			}
		case trailerMessage:
			if id := MessageID(trailer.Value); id.Valid() {
				e.MessageIDs = append(e.MessageIDs, id)
			}
		}
	}
	return e
}

// LoadMessages reads the messages that an entry sent.
func (v *View) LoadMessages(e *Entry) error {
	for _, id := range e.MessageIDs {
		m, err := v.Message(id)
		if err != nil && !v.Tolerate(err) {
			return err
		}
		if m != nil {
			e.Messages = append(e.Messages, m)
		}
	}
	return nil
}
