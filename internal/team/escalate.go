package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Waited is how long a blocker has been open. One from another clone is timed
// from when this clone first saw it, since the two clocks need not agree.
func (s *Session) Waited(v *state.View, b *state.Blocker) time.Duration {
	if s.seat != nil && v.Charter.Members[b.From].Clone == s.seat.Clone {
		return v.Age(b.RaisedAt)
	}
	mark := filepath.Join(s.StateDir(), "seen", "blockers", fmt.Sprintf("%s+%s+%d", b.From, b.On, b.RaisedAt.UnixMilli()))
	if info, err := os.Stat(mark); err == nil {
		return v.Age(info.ModTime())
	}
	if now := s.Now(); clone.WriteFile(mark, nil) == nil {
		_ = os.Chtimes(mark, now, now) // its own time will do otherwise
	}
	return 0
}

// EscalateDue tells the lead of each blocker that has waited too long. There
// is no daemon, so every reader calls it. It returns the team as it then is,
// and a timer for the next blocker to fall due, or nil. It never waits for the
// network, and a failure leaves the job to the next reader.
func (s *Session) EscalateDue(ctx context.Context, v *state.View) (*state.View, <-chan time.Time) {
	if v.Charter.Members[s.me] == nil || v.Charter.Deleted() {
		return v, nil
	}
	open, _ := v.Blockers()
	if len(open) == 0 || v.Pauses().Current() {
		return v, nil
	}
	var due []state.MessageID
	var later []time.Duration
	for _, b := range open {
		if b.Unpublished != "" && b.From == s.me && !s.opts.Offline && s.endWaitForPush(ctx, v, b) {
			later = append(later, 3*time.Second)
		}
		if b.LeadKnows || !v.Charter.SpeaksFor(s.seat.Clone, b.From) {
			continue
		}
		if left := v.Charter.Policy.EscalateAfter - s.Waited(v, b); left > 0 {
			later = append(later, max(left, 50*time.Millisecond))
		} else {
			due = append(due, b.Message)
		}
	}
	if len(due) > 0 {
		if _, err := s.Post(ctx, state.Posted{Escalate: due}, gitbus.Later); err == nil {
			if after, err := s.ReadLocal(ctx); err == nil {
				v = after
			}
		}
	}
	if len(later) == 0 {
		return v, nil
	}
	return v, time.After(slices.Min(later))
}
