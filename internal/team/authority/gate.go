package authority

import (
	"teamctl/internal/team/state"
)

// gateRequest lets a clone ask for a verdict on its own member's work or proposal, and
// replace a review with one of newer work. Every verdict is the lead's clone's.
func (j *judge) gateRequest(e edit[*state.Request]) error {
	r := e.now
	if e.old == nil {
		unanswered := !e.closed && (r.Review == nil || r.Review.By == "" && !r.Review.Whole)
		return unless(unanswered && j.own(r.From), "asks for %s as another member, or answers it, which is for the lead's clone to do", r.ID)
	}
	want := *e.old
	want.Status, want.AnsweredAt = state.Superseded, r.AnsweredAt
	replaced := r.Kind == state.ReviewRequest && !e.wasClosed && same(&want, r)
	return unless(replaced, "gives or changes the verdict on %s, which is for the lead's clone to do", r.ID)
}

// awaiting keeps a task that waits for a verdict from being started, and has a teammate's new task wait under the gate.
func (j *judge) awaiting(old, now *state.Task) error {
	if old == nil {
		return unless(!j.before.Charter.Policy.Gate || now.Proposed() || now.Mends, "adds task %d without proposing it", now.ID)
	}
	stillWaits := now.Awaits == old.Awaits && now.Status == state.Pending
	return unless(old.Awaits == "" || stillWaits, "starts task %d without the verdict on %s", now.ID, old.Awaits)
}
