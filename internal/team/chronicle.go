package team

import (
	"context"
	"slices"
	"time"

	"teamctl/internal/fail"
)

// Chronicle is the whole life of a team, live or deleted.
type Chronicle struct {
	Charter *Charter
	Moments []Moment // oldest first, from init
	Tasks   []*Task
	Plans   []*Request
	End     time.Time // of the team, or now
}

// Moment is an operation with the state that it left behind.
type Moment struct {
	*Entry
	At      time.Time    // never before the moment that it follows, whatever the machines' clocks said
	Changed []*Task      // the tasks that it concerned, as they were then
	Blocked []MemberName // who had a blocker open then
}

// Chronicle reads the team's history with the records as each operation left
// them, so that nobody has to infer from its event what an operation did.
func (s *Session) Chronicle(ctx context.Context) (*Chronicle, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	c := &Chronicle{Charter: v.charter, End: v.charter.DeletedAt}
	entries, logErr := v.log(ctx, LogFilter{})
	all, tasksErr := v.allTasks()
	asked, err := requests.all(v)
	if err = fail.First(logErr, tasksErr, err); err != nil {
		return nil, err
	}
	c.Tasks, c.Plans = all, slices.DeleteFunc(asked, func(r *Request) bool { return r.Kind != PlanRequest })
	last := Moment{At: v.charter.CreatedAt}
	for _, e := range entries {
		if last, err = s.momentAfter(ctx, last, e); err != nil && !v.tolerate(err) {
			return nil, err
		}
		c.Moments = append(c.Moments, last)
	}
	if !v.charter.Deleted() {
		c.End = s.Now()
	}
	c.End = latest(c.End, last.At)
	return c, nil
}

func (s *Session) momentAfter(ctx context.Context, last Moment, e *Entry) (Moment, error) {
	m := Moment{Entry: e, At: latest(last.At, e.Time), Blocked: last.Blocked}
	// A commit's time is in whole seconds, and the records' times are finer.
	refine := func(times ...time.Time) {
		for _, at := range times {
			if at.Truncate(time.Second).Equal(e.Time) {
				m.At = latest(m.At, at)
			}
		}
	}
	plainMail := e.Event == EventSend || e.Event == EventBroadcast
	for _, message := range e.Messages {
		refine(message.SentAt)
		plainMail = plainMail && message.Template == ""
	}
	if e.Queued || plainMail && len(last.Blocked) == 0 {
		return m, ctx.Err()
	}
	v, err := s.ViewAt(ctx, e.Commit)
	if err != nil {
		return m, err
	}
	if m.Changed, err = collect(tasks.each(v, e.Tasks)); err != nil {
		return m, err
	}
	for _, task := range m.Changed {
		refine(task.CreatedAt, task.ClaimedAt, task.ClosedAt)
	}
	blockers, err := v.blockers()
	m.Blocked = nil
	for _, b := range blockers {
		m.Blocked = append(m.Blocked, b.From)
	}
	return m, fail.First(err, ctx.Err())
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
