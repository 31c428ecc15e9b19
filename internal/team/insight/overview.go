package insight

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/usage"
	"teamctl/ownership"
)

// Overview is a Status with the rest of what a lead keeps an eye on.
type Overview struct {
	*Status
	Shared   ownership.Set
	Usage    usage.Summary    // of this clone's agents
	Mail     []*state.Message // the lead's latest unread messages, oldest first
	Blockers []*state.Blocker
	Silent   []state.MemberName                // they hold a task, wait for nobody, and have shown no life for too long
	Halted   []*clone.Agent                    // agents that are down
	InTheWay map[state.TaskID]state.MemberName // who holds files of a task that nothing else blocks
	Feed     []*state.Entry                    // the latest operations, oldest first
	Closed   []*state.Task                     // the tasks that ended in those, newest first
}

// ReadOverview reads the team with up to recent operations and as many unread
// messages. It marks nothing read.
func ReadOverview(ctx context.Context, s Session, recent int) (*Overview, error) {
	status, err := ReadStatus(ctx, s)
	if err != nil {
		return nil, err
	}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	o := &Overview{Status: status, Shared: v.Charter.Policy.Shared}
	if o.Feed, err = log(ctx, v, LogFilter{Limit: recent}); err != nil {
		return nil, err
	}
	if o.Blockers, err = v.Blockers(); err != nil {
		return nil, err
	}
	o.readLife(s, v)
	if spent, err := Spending(s); err == nil { // `teamctl usage` says what is wrong
		o.Usage = *spent
	}
	for _, read := range []func(*state.View) error{o.readClosed, o.readInTheWay, func(v *state.View) error { return o.readMail(v, recent) }} {
		if err := read(v); err != nil && !v.Tolerate(err) {
			return nil, err
		}
	}
	return o, nil
}

func (o *Overview) readLife(s Session, v *state.View) {
	limit := v.Charter.Policy.StaleAfter
	for _, m := range o.Members {
		agent := m.Agent
		waits := slices.ContainsFunc(o.Waits, func(w queue.Wait) bool { return w.Member == m.Name }) ||
			slices.ContainsFunc(o.Requests, func(r *state.Request) bool { return r.From == m.Name }) ||
			slices.ContainsFunc(o.Blockers, func(b *state.Blocker) bool { return b.From == m.Name })
		switch {
		case m.State == ShutDown || agent.Running():
		case agent.Down():
			o.Halted = append(o.Halted, agent)
		case m.State == Idle || m.Task == 0 || m.Lead || waits || m.LastSeen.IsZero():
		case limit > 0 && v.Age(m.LastSeen) > limit && !clone.IsWaiting(s, m.Name):
			o.Silent = append(o.Silent, m.Name)
		}
	}
}

func (o *Overview) readMail(v *state.View, most int) error {
	ids, err := state.Collect(v.Unread(o.Lead))
	mail := &state.Entry{MessageIDs: ids[max(0, len(ids)-most):]}
	err = fail.First(err, v.LoadMessages(mail))
	o.Mail = mail.Messages
	return err
}

func (o *Overview) readClosed(v *state.View) error {
	seen := map[state.TaskID]bool{}
	for _, e := range slices.Backward(o.Feed) {
		if e.Event != state.EventDone && e.Event != state.EventCancel {
			continue
		}
		for task, err := range state.Tasks.Each(v, e.Tasks) {
			if err != nil {
				return err
			}
			if !task.Open() && !seen[task.ID] {
				o.Closed, seen[task.ID] = append(o.Closed, task.Against(nil)), true
			}
		}
	}
	return nil
}

func (o *Overview) readInTheWay(v *state.View) error {
	holders, err := v.Holders("")
	o.InTheWay = map[state.TaskID]state.MemberName{}
	for _, task := range o.Tasks {
		if task.Status != state.Pending || len(task.BlockedBy) > 0 || len(task.Owns) == 0 {
			continue
		}
		if c, _ := state.FirstClash(holders, v.Exclusive(&state.Member{}, ownership.Of(task.Owns))); c != nil && c.Name != task.Owner {
			o.InTheWay[task.ID] = c.Name
		}
	}
	return err
}
