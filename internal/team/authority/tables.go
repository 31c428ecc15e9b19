package authority

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// table is one of state's tables of numbered records.
type table[N ~int, P any] interface {
	Paths(n N) (open, closed string)
	Get(v *state.View, n N) (P, error)
	Last(v *state.View) (N, error)
}

// edit is a numbered record on both sides of a commit.
type edit[P any] struct {
	old, now          P // old is nil for a new record
	wasClosed, closed bool
}

// row holds a record to what all tables share, and then to its own rule: it takes
// a new number, lies in one place, and is neither removed nor opened again.
func row[N ~int, T any, P state.Record[T]](j *judge, tb table[N, P], file string, rule func(edit[P]) error) error {
	number, _ := strconv.Atoi(strings.TrimSuffix(path.Base(file), ".toml"))
	n := N(number)
	open, closed := tb.Paths(n)
	if err := placed(file == open || file == closed, file); err != nil {
		return err
	}
	wasOpen, isOpen, err := versions[T, P](j, open)
	if err != nil {
		return err
	}
	wasClosed, isClosed, err := versions[T, P](j, closed)
	if err != nil {
		return err
	}
	e := edit[P]{old: wasOpen, wasClosed: wasClosed != nil, closed: isClosed != nil}
	if e.wasClosed {
		e.old = wasClosed
	}
	if (isOpen != nil) == e.closed || e.wasClosed && !e.closed {
		return breach("removes %s, or brings back an earlier version of it", open)
	}
	if e.now, err = tb.Get(j.after, n); err != nil {
		return err
	}
	if e.old == nil {
		was, before := tb.Last(j.before)
		last, after := tb.Last(j.after)
		if err := fail.First(before, after, unless(was < n && n <= last, "gives %s a number out of turn", open)); err != nil {
			return err
		}
	}
	return rule(e)
}

// counter lets a count grow by no more than the commit could have counted.
func (j *judge) counter(file string) error {
	grows := func(old, now int) error {
		return unless(old <= now && now <= old+len(j.paths), "puts %s back, or far ahead", file)
	}
	if file == state.TallyPath {
		old, now, err := versions[state.Tally](j, file)
		old, now = orZero(old), orZero(now)
		return fail.First(err, grows(old.Completed, now.Completed), grows(old.Cancelled, now.Cancelled))
	}
	if err := placed(path.Dir(file) == "counters", file); err != nil {
		return err
	}
	old, now, err := versions[state.Counter](j, file)
	return fail.First(err, grows(orZero(old).Last, orZero(now).Last))
}

func (j *judge) request(e edit[*state.Request]) error {
	r := e.now
	if err := unless(e.closed == (r.Status != state.Unanswered), "answers %s without closing it, or the reverse", r.ID); err != nil {
		return err
	}
	if r.Kind == state.ReviewRequest || r.Kind == state.ProposalRequest {
		return j.gateRequest(e)
	}
	if r.Kind == state.PlanRequest && isVerdict(r.Status) {
		return breach("gives or changes the verdict on %s, which is for the lead's clone to do", r.ID)
	}
	switch {
	case e.old == nil && r.Kind == state.PlanRequest:
		task, err := state.Tasks.Get(j.after, r.Task)
		return fail.First(err, unless(!e.closed && j.own(r.From) && task != nil && task.Owner == r.From && task.PlanRequest == r.ID,
			"submits %s as another member, or for another's task", r.ID))
	case e.old == nil:
		repeats, err := j.repeats(r)
		return fail.First(err, unless(repeats && !e.closed, "makes the request %s, which is for the lead's clone to do", r.ID))
	}
	want := *e.old
	want.Status, want.Answer, want.AnsweredAt = r.Status, r.Answer, r.AnsweredAt
	mine := j.own(r.From) && (r.Status == state.Superseded || r.Status == state.Withdrawn)
	if r.Kind != state.PlanRequest {
		mine = j.own(r.To) && (r.Status == state.Approved || r.Status == state.Rejected)
	}
	return unless(mine && !e.wasClosed && same(&want, r), "changes %s, or answers it for another member", r.ID)
}

func isVerdict(s state.RequestStatus) bool {
	return s == state.Approved || s == state.Rejected || s == state.Revoked
}

// handover lets any clone tie a follow-up to one, and find that it has landed.
func (j *judge) handover(e edit[*state.Handover]) error {
	h := e.now
	if e.old == nil {
		return unless(j.own(h.Member), "hands over commits as %s", h.Member)
	}
	want := *e.old
	if j.own(h.Member) {
		want.Cause, want.Summary = h.Cause, h.Summary
	}
	if extends(h.FollowUps, want.FollowUps) {
		want.FollowUps = h.FollowUps
	}
	want.LandedIn = h.LandedIn
	// Only the lead's clone checks work, so no other may say that it has passed.
	if now, old := orZero(h.Landing), orZero(want.Landing); e.closed && now.Check == old.Check && now.Checked == old.Checked {
		want.Landing = h.Landing
	}
	return unless(!e.wasClosed && e.closed == (h.LandedIn != "") && same(&want, h), "changes or drops what %s has handed over", e.old.Member)
}

// landed lets any clone record what it finds on the base. Only the lead's gathers work.
func (j *judge) landed(file string) error {
	old, now, err := versions[state.Landed](j, file)
	addsNone := state.Every(orZero(now).Gathered, func(g state.Gathering) bool {
		return slices.ContainsFunc(orZero(old).Gathered, func(earlier state.Gathering) bool { return same(g, earlier) })
	})
	stack, before := orZero(now).Stack, orZero(old).Stack
	keepsStack := stack == nil || before != nil && *stack == *before
	return fail.First(err, placed(file == state.LandedPath, file),
		unless(addsNone && keepsStack, "gathers work for landing, which is for the lead's clone to do"))
}

func (j *judge) finding(e edit[*state.Finding]) error {
	x := e.now
	if e.old == nil {
		return unless(j.own(x.By) && !e.closed && x.Status == state.FindingOpen && x.Synthesis == 0,
			"adds finding %d as %s, or as settled", x.ID, x.By)
	}
	want := *e.old
	if extends(x.Disputes, want.Disputes) && len(x.Disputes) > len(want.Disputes) {
		want.Disputes, want.Synthesis = x.Disputes, 0
	}
	if e.closed && j.own(x.ResolvedBy) && (x.Status == state.FindingResolved || j.own(x.By)) {
		want.Status, want.ResolvedBy, want.Resolution = x.Status, x.ResolvedBy, x.Resolution
	}
	return unless(!e.wasClosed && e.closed == (x.Status != state.FindingOpen) && same(&want, x),
		"changes or dismisses finding %d of %s", x.ID, e.old.By)
}

func (*judge) parking(e edit[*state.Parking]) error {
	return unless(e.old == nil || same(e.old, e.now), "changes the parked commits of task %d", e.now.Task)
}

// extends reports whether now is old, or old with more after it.
func extends[T any](now, old []T) bool {
	return len(old) == 0 || len(now) >= len(old) && same(now[:len(old)], old)
}
