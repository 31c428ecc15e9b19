package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/words"
)

// The mail and the event of an unanswered blocker reaching the lead.
const (
	KindEscalation Kind  = "escalation"
	EventEscalate  Event = "escalate"
)

// waited is how long a blocker has been open. One from another clone is timed
// from when this clone first saw it, since the two clocks need not agree.
func (s *Session) waited(v *view, b *Blocker) time.Duration {
	if s.seat != nil && v.charter.Members[b.From].Clone == s.seat.Clone {
		return v.age(b.RaisedAt)
	}
	mark := filepath.Join(s.StateDir(), "seen", "blockers", fmt.Sprintf("%s+%s+%d", b.From, b.On, b.RaisedAt.UnixMilli()))
	if info, err := os.Stat(mark); err == nil {
		return v.age(info.ModTime())
	}
	if now := s.Now(); WriteFile(mark, nil) == nil {
		_ = os.Chtimes(mark, now, now) // its own time will do otherwise
	}
	return 0
}

// escalateDue tells the lead of each blocker that has waited too long. There
// is no daemon, so every reader calls it. It returns the team as it then is,
// and a timer for the next blocker to fall due, or nil. It never waits for the
// network, and a failure leaves the job to the next reader.
func (s *Session) escalateDue(ctx context.Context, v *view) (*view, <-chan time.Time) {
	if v.charter.Members[s.me] == nil || v.charter.Deleted() {
		return v, nil
	}
	open, _ := v.blockers()
	if len(open) == 0 || v.pauses().current() {
		return v, nil
	}
	var due []MessageID
	var later []time.Duration
	for _, b := range open {
		if b.LeadKnows {
			continue
		}
		if left := v.charter.Policy.EscalateAfter - s.waited(v, b); left > 0 {
			later = append(later, max(left, 50*time.Millisecond))
		} else {
			due = append(due, b.Message)
		}
	}
	if len(due) > 0 {
		if _, err := s.post(ctx, posted{Escalate: due}, gitbus.Later); err == nil {
			if after, err := s.readLocal(ctx); err == nil {
				v = after
			}
		}
	}
	if len(later) == 0 {
		return v, nil
	}
	return v, time.After(slices.Min(later))
}

// escalate mails the lead once for each of these blockers that is still open.
// The record is checked here, so that readers who notice together send one mail.
func (t *txn) escalate(ids []MessageID) error {
	open, err := t.blockers()
	if err != nil {
		return err
	}
	var waiting []MemberName
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		var silent []MemberName
		var first *Blocker
		for _, b := range open {
			if b.Message == id && !b.LeadKnows {
				first, silent, b.LeadKnows = b, append(silent, b.On), true
				put(t, b.path(), b)
			}
		}
		if first == nil {
			continue
		}
		body := first.About
		if m, _ := t.message(id); m != nil {
			body = m.Body
		}
		t.mail(t.charter.Lead, Message{From: first.From, Kind: KindEscalation, Task: first.Task, ReplyTo: id, Body: fmt.Sprintf(
			"%s has not answered this blocker within %s.\n\n%s\nSee why with: teamctl doctor %s\n", words.Join(silent), words.Span(t.charter.Policy.EscalateAfter), body, silent[0])})
		waiting = append(waiting, first.From)
	}
	if len(waiting) > 0 {
		t.describe(EventEscalate, "escalate the blocker of %s to the lead", words.Join(waiting))
	}
	return nil
}
