package state

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"teamctl/internal/fail"
)

// pageSize bounds what a send rewrites in an inbox that nobody reads.
const pageSize = 64

// Mailbox is a member's queue of unread messages, oldest first: the pages from
// FirstPage up to NextPage, then Unread.
type Mailbox struct {
	Count     int         `toml:"count"`
	FirstPage int         `toml:"first_page,omitzero"`
	NextPage  int         `toml:"next_page,omitzero"`
	Unread    []MessageID `toml:"unread,omitempty"`

	Idle    bool `toml:"idle,omitempty"`
	Woken   bool `toml:"woken,omitempty"`   // mail ended its idleness, and it has read none since
	Offered bool `toml:"offered,omitempty"` // it told the lead that it has nothing to claim

	AliveAt time.Time `toml:"alive_at,omitempty"` // when its run last showed other clones that it is there
}

// Validate checks a record as it is read or written.
func (b *Mailbox) Validate() error {
	const mostPages = 1 << 20
	return fail.First(
		Want(b.Count >= 0, "count"),
		Want(0 <= b.FirstPage && b.FirstPage <= b.NextPage && b.NextPage-b.FirstPage < mostPages, "the range of pages"),
		Want(Every(b.Unread, MessageID.Valid), "unread"),
	)
}

// BacklogPage is a full run of unread messages that was moved out of a mailbox.
type BacklogPage struct {
	Unread []MessageID `toml:"unread"`
}

// Validate checks a record as it is read or written.
func (p *BacklogPage) Validate() error { return Want(Every(p.Unread, MessageID.Valid), "unread") }

func mailboxPath(name MemberName) string { return "inbox/" + string(name) + ".toml" }

func pagePath(name MemberName, n int) string { return paged("backlog/"+string(name), n) }

// Mailbox returns a member's queue of unread mail.
func (v *View) Mailbox(name MemberName) (*Mailbox, error) {
	return LoadOrZero[Mailbox](v, mailboxPath(name))
}

// EditMailbox changes a member's Mailbox.
func (t *Txn) EditMailbox(name MemberName, edit func(*Mailbox)) {
	box, err := t.Mailbox(name)
	if err != nil {
		t.Fail(err)
		return
	}
	edit(box)
	Put(t, mailboxPath(name), box)
}

// Unread yields the IDs in a member's queue, reading pages only as needed.
func (v *View) Unread(name MemberName) iter.Seq2[MessageID, error] {
	return func(yield func(MessageID, error) bool) {
		box, err := v.Mailbox(name)
		if err != nil {
			yield("", err)
			return
		}
		for n := box.FirstPage; n <= box.NextPage; n++ {
			ids := box.Unread
			if n < box.NextPage {
				p, err := LoadOrZero[BacklogPage](v, pagePath(name, n))
				if err != nil {
					yield("", err)
					return
				}
				ids = p.Unread
			}
			for _, id := range ids {
				if !yield(id, nil) {
					return
				}
			}
		}
	}
}

// Deliver stores a message and queues it for each recipient.
func (t *Txn) Deliver(m *Message) {
	t.storeMessage(m)
	t.Tag(trailerMessage, string(m.ID))
	t.AboutTask(m.Task)
	for _, name := range m.To {
		t.AboutMember(name)
		t.EditMailbox(name, func(box *Mailbox) {
			if len(box.Unread) >= pageSize {
				Put(t, pagePath(name, box.NextPage), &BacklogPage{Unread: box.Unread})
				box.NextPage, box.Unread = box.NextPage+1, nil
			}
			box.Unread = append(box.Unread, m.ID)
			box.Count++
			box.Woken, box.Idle = box.Woken || box.Idle, false
		})
	}
}

// Tell sends a message as part of an operation; m needs only its kind and
// content. Nobody is told of their own action.
func (t *Txn) Tell(to MemberName, m Message) {
	m.From = t.Me.Name
	t.Mail(to, m)
}

// Mail is tell for a message that the operation sends on m.From's behalf. It
// passes over a recipient who is the sender, has shut down or is nobody.
func (t *Txn) Mail(to MemberName, m Message) {
	if recipient := t.Charter.Members[to]; to == m.From || recipient == nil || recipient.Stopped {
		return
	}
	m.ID, m.To, m.SentAt = NewMessageID(t.Now), []MemberName{to}, t.Now
	t.Deliver(&m)
}

// dequeue takes messages out of a member's queue and returns how many were in it.
func (t *Txn) dequeue(name MemberName, ids []MessageID) int {
	box, err := t.Mailbox(name)
	if err != nil {
		t.Fail(err)
		return 0
	}
	wanted := make(map[MessageID]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	removed := 0
	drop := func(queue []MessageID) []MessageID {
		kept := slices.DeleteFunc(queue, func(id MessageID) bool { return wanted[id] })
		removed += len(queue) - len(kept)
		return kept
	}
	box.Unread = drop(box.Unread)
	for n := box.FirstPage; n < box.NextPage && removed < len(wanted); n++ {
		p, err := LoadOrZero[BacklogPage](t.View, pagePath(name, n))
		if err != nil {
			t.Fail(err)
			return 0
		}
		before := removed
		switch p.Unread = drop(p.Unread); {
		case len(p.Unread) == 0:
			t.Remove(pagePath(name, n))
			if n == box.FirstPage {
				box.FirstPage++
			}
		case removed > before:
			Put(t, pagePath(name, n), p)
		}
	}
	if removed > 0 {
		box.Count, box.Woken = max(0, box.Count-removed), false
		Put(t, mailboxPath(name), box)
	}
	return removed
}

// UnreadMessages returns a member's unread mail, oldest first, up to limit if that is not zero.
func (v *View) UnreadMessages(name MemberName, limit int) ([]*Message, error) {
	messages := []*Message{}
	for id, err := range v.Unread(name) {
		if err != nil {
			return nil, err
		}
		m, err := v.RequireMessage(id)
		if _, unreadable := errors.AsType[*fail.Error](err); unreadable {
			// Shown in its place, so that it does not block the mail behind it.
			m = new(Message{ID: id, To: []MemberName{name}, Kind: KindDamaged,
				Body: fmt.Sprintf("This message cannot be read: %v. ", err)}.Hintf("Run `teamctl doctor`."))
		} else if err != nil {
			return nil, err
		}
		messages = append(messages, m)
		if len(messages) == limit {
			break
		}
	}
	return messages, nil
}
