package team

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/ownership"
)

// Overview is a Status with the rest of what a lead keeps an eye on.
type Overview struct {
	*Status
	Shared   ownership.Set
	Mail     []*Message // the lead's latest unread messages, oldest first
	Blockers []*Blocker
	Silent   []MemberName          // they hold a task, wait for nobody, and have shown no life for too long
	Halted   []*Run                // agents that crashed or used up their turns
	InTheWay map[TaskID]MemberName // who holds files of a task that nothing else blocks
	Feed     []*Entry              // the latest operations, oldest first
	Closed   []*Task               // the tasks that ended in those, newest first
}

// Overview reads the team with up to recent operations and as many unread
// messages. It marks nothing read.
func (s *Session) Overview(ctx context.Context, recent int) (*Overview, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return nil, err
	}
	v, err := s.readLocal(ctx)
	if err != nil {
		return nil, err
	}
	o := &Overview{Status: status, Shared: v.charter.Policy.Shared}
	if o.Feed, err = v.log(ctx, LogFilter{Limit: recent}); err != nil {
		return nil, err
	}
	if o.Blockers, err = v.blockers(); err != nil {
		return nil, err
	}
	o.readLife(s, v)
	for _, read := range []func(*view) error{o.readClosed, o.readInTheWay, func(v *view) error { return o.readMail(v, recent) }} {
		if err := read(v); err != nil && !v.tolerate(err) {
			return nil, err
		}
	}
	return o, nil
}

func (o *Overview) readLife(s *Session, v *view) {
	limit := v.charter.Policy.StaleAfter
	for _, m := range o.Members {
		run := m.Agent
		waits := slices.ContainsFunc(o.Requests, func(r *Request) bool { return r.From == m.Name }) ||
			slices.ContainsFunc(o.Blockers, func(b *Blocker) bool { return b.From == m.Name })
		switch {
		case m.State == ShutDown || run != nil && run.State.Live():
		case run != nil && (run.State == RunCrashed || run.State == RunCapped):
			o.Halted = append(o.Halted, run)
		case m.State == Idle || m.Task == 0 || m.Lead || waits || m.LastSeen.IsZero():
		case limit > 0 && v.age(m.LastSeen) > limit && !s.isWaiting(m.Name):
			o.Silent = append(o.Silent, m.Name)
		}
	}
}

func (o *Overview) readMail(v *view, most int) error {
	ids, err := collect(v.unread(o.Lead))
	mail := &Entry{messageIDs: ids[max(0, len(ids)-most):]}
	err = fail.First(err, v.loadMessages(mail))
	o.Mail = mail.Messages
	return err
}

func (o *Overview) readClosed(v *view) error {
	seen := map[TaskID]bool{}
	for _, e := range slices.Backward(o.Feed) {
		if e.Event != EventDone && e.Event != EventCancel {
			continue
		}
		for task, err := range tasks.each(v, e.Tasks) {
			if err != nil {
				return err
			}
			if !task.Open() && !seen[task.ID] {
				o.Closed, seen[task.ID] = append(o.Closed, task.against(nil)), true
			}
		}
	}
	return nil
}

func (o *Overview) readInTheWay(v *view) error {
	holders, err := v.holders("")
	o.InTheWay = map[TaskID]MemberName{}
	for _, task := range o.Tasks {
		if task.Status != Pending || len(task.BlockedBy) > 0 || len(task.Owns) == 0 {
			continue
		}
		if c, _ := firstClash(holders, v.exclusive(&Member{}, ownership.Of(task.Owns))); c != nil && c.Name != task.Owner {
			o.InTheWay[task.ID] = c.Name
		}
	}
	return err
}
