package insight

import (
	"context"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/usage"
)

// Chronicle is the whole life of a team, live or deleted.
type Chronicle struct {
	Charter *state.Charter
	Moments []Moment // oldest first, from init
	Tasks   []*state.Task
	Plans   []*state.Request
	Usage   usage.Summary // of this clone's agents
	End     time.Time     // of the team, or now
}

// Moment is an operation with the state that it left behind.
type Moment struct {
	*state.Entry
	At      time.Time          // never before the moment that it follows, whatever the machines' clocks said
	Changed []*state.Task      // the tasks that it concerned, as they were then
	Blocked []state.MemberName // who had a blocker open then, or waited for a file
}

// ReadChronicle reads the team's history with the records as each operation left
// them, so that nobody has to infer from its event what an operation did.
func ReadChronicle(ctx context.Context, s Session) (*Chronicle, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	c := &Chronicle{Charter: v.Charter, End: v.Charter.DeletedAt}
	if spent, err := Spending(s); err == nil { // `teamctl usage` says what is wrong
		c.Usage = *spent
	}
	entries, logErr := log(ctx, v, LogFilter{})
	all, tasksErr := v.AllTasks()
	asked, err := state.Requests.All(v)
	if err = fail.First(logErr, tasksErr, err); err != nil {
		return nil, err
	}
	c.Tasks, c.Plans = all, slices.DeleteFunc(asked, func(r *state.Request) bool { return r.Kind != state.PlanRequest })
	last := Moment{At: v.Charter.CreatedAt}
	for _, e := range entries {
		if last, err = momentAfter(ctx, s, last, e); err != nil && !v.Tolerate(err) {
			return nil, err
		}
		c.Moments = append(c.Moments, last)
	}
	if !v.Charter.Deleted() {
		c.End = s.Now()
	}
	c.End = latest(c.End, last.At)
	return c, nil
}

func momentAfter(ctx context.Context, s Session, last Moment, e *state.Entry) (Moment, error) {
	m := Moment{Entry: e, At: latest(last.At, e.Time), Blocked: last.Blocked}
	// A commit's time is in whole seconds, and the records' times are finer.
	refine := func(times ...time.Time) {
		for _, at := range times {
			if at.Truncate(time.Second).Equal(e.Time) {
				m.At = latest(m.At, at)
			}
		}
	}
	plainMail := e.Event == state.EventSend || e.Event == state.EventBroadcast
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
	if m.Changed, err = state.Collect(state.Tasks.Each(v, e.Tasks)); err != nil {
		return m, err
	}
	for _, task := range m.Changed {
		refine(task.CreatedAt, task.ClaimedAt, task.ClosedAt)
	}
	line, err := queue.Read(v)
	if err != nil {
		return m, err
	}
	blockers, err := v.Blockers()
	m.Blocked = line.Waiters()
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
