package state

import (
	"iter"
	"slices"
	"strings"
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

// Bookmark is how far a view goes: its queued operations, and then its newest
// confirmed commit. Queued ones stay on top while others are confirmed beneath
// them, so the newest operation alone marks no place.
type Bookmark string

// Bookmark is the same for two views only if they have the same operations.
func (v *View) Bookmark() Bookmark {
	var parts []string
	for commit := range v.Snap.History() {
		if !commit.Queued {
			parts = append(parts, string(commit.Hash))
			break
		}
		parts = append(parts, commit.Op)
	}
	return Bookmark(strings.Join(parts, " "))
}

// Since is History without what the view of a bookmark had. The empty one leaves out nothing.
func (v *View) Since(b Bookmark) iter.Seq2[*Entry, error] {
	parts := strings.Split(string(b), " ")
	queued, tip := parts[:len(parts)-1], git.Hash(parts[len(parts)-1])
	return func(yield func(*Entry, error) bool) {
		for e, err := range v.History() {
			if err == nil && !e.Queued && e.Commit == tip {
				return
			}
			if (err != nil || !slices.Contains(queued, string(e.ID))) && !yield(e, err) {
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
