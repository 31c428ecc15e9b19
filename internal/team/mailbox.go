package team

import (
	"iter"
	"slices"

	"teamctl/internal/fail"
)

// pageSize bounds what a send rewrites in an inbox that nobody reads.
const pageSize = 64

// mailbox is a member's queue of unread messages, oldest first: the pages from
// FirstPage up to NextPage, then Unread.
type mailbox struct {
	Count     int         `toml:"count"`
	FirstPage int         `toml:"first_page,omitzero"`
	NextPage  int         `toml:"next_page,omitzero"`
	Unread    []MessageID `toml:"unread,omitempty"`

	Idle    bool `toml:"idle,omitempty"`
	Woken   bool `toml:"woken,omitempty"`   // mail ended its idleness, and it has read none since
	Offered bool `toml:"offered,omitempty"` // it told the lead that it has nothing to claim
}

func (b *mailbox) validate() error {
	const mostPages = 1 << 20
	return fail.First(
		want(b.Count >= 0, "count"),
		want(0 <= b.FirstPage && b.FirstPage <= b.NextPage && b.NextPage-b.FirstPage < mostPages, "the range of pages"),
		want(every(b.Unread, MessageID.valid), "unread"),
	)
}

// page is a full run of unread messages that was moved out of a mailbox.
type page struct {
	Unread []MessageID `toml:"unread"`
}

func (p *page) validate() error { return want(every(p.Unread, MessageID.valid), "unread") }

func mailboxPath(name MemberName) string { return "inbox/" + string(name) + ".toml" }

func pagePath(name MemberName, n int) string { return paged("backlog/"+string(name), n) }

func (v *view) mailbox(name MemberName) (*mailbox, error) {
	return loadOrZero[mailbox](v, mailboxPath(name))
}

func (t *txn) editMailbox(name MemberName, edit func(*mailbox)) {
	box, err := t.mailbox(name)
	if err != nil {
		t.fail(err)
		return
	}
	edit(box)
	put(t, mailboxPath(name), box)
}

// unread yields the IDs in a member's queue, reading pages only as needed.
func (v *view) unread(name MemberName) iter.Seq2[MessageID, error] {
	return func(yield func(MessageID, error) bool) {
		box, err := v.mailbox(name)
		if err != nil {
			yield("", err)
			return
		}
		for n := box.FirstPage; n <= box.NextPage; n++ {
			ids := box.Unread
			if n < box.NextPage {
				p, err := loadOrZero[page](v, pagePath(name, n))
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

// deliver stores a message and queues it for each recipient.
func (t *txn) deliver(m *Message) {
	t.storeMessage(m)
	t.tag(trailerMessage, string(m.ID))
	t.aboutTask(m.Task)
	for _, name := range m.To {
		t.aboutMember(name)
		t.editMailbox(name, func(box *mailbox) {
			if len(box.Unread) >= pageSize {
				put(t, pagePath(name, box.NextPage), &page{Unread: box.Unread})
				box.NextPage, box.Unread = box.NextPage+1, nil
			}
			box.Unread = append(box.Unread, m.ID)
			box.Count++
			box.Woken, box.Idle = box.Woken || box.Idle, false
		})
	}
}

// tell sends a message as part of an operation; m needs only its kind and
// content. Nobody is told of their own action.
func (t *txn) tell(to MemberName, m Message) {
	m.From = t.me.Name
	t.mail(to, m)
}

// mail is tell for a message that the operation sends on m.From's behalf. It
// passes over a recipient who is the sender, has shut down or is nobody.
func (t *txn) mail(to MemberName, m Message) {
	if recipient := t.charter.Members[to]; to == m.From || recipient == nil || recipient.Stopped {
		return
	}
	m.ID, m.To, m.SentAt = newMessageID(t.now), []MemberName{to}, t.now
	t.deliver(&m)
}

// dequeue takes messages out of a member's queue and returns how many were in it.
func (t *txn) dequeue(name MemberName, ids []MessageID) int {
	box, err := t.mailbox(name)
	if err != nil {
		t.fail(err)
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
		p, err := loadOrZero[page](t.view, pagePath(name, n))
		if err != nil {
			t.fail(err)
			return 0
		}
		before := removed
		switch p.Unread = drop(p.Unread); {
		case len(p.Unread) == 0:
			t.remove(pagePath(name, n))
			if n == box.FirstPage {
				box.FirstPage++
			}
		case removed > before:
			put(t, pagePath(name, n), p)
		}
	}
	if removed > 0 {
		box.Count, box.Woken = max(0, box.Count-removed), false
		put(t, mailboxPath(name), box)
	}
	return removed
}
