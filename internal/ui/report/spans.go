package report

import (
	"slices"
	"time"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// phase is what a task or a member is doing. It also names a style.
type phase string

const (
	working  phase = "working"
	approval phase = "approval" // its plan awaits a verdict
	blocked  phase = "blocked"  // by another task, or by a blocker that its holder raised
	ready    phase = "ready"    // anyone could claim it
)

// span is a stretch of one phase of one task.
type span struct {
	Phase    phase
	Task     *state.Task
	From, To time.Time // To is zero while it lasts
}

// spans is the phases of each task or member so far.
type spans[K comparable] map[K][]span

// advance ends the spans that now no longer holds, and begins its new ones.
func (s spans[K]) advance(now map[K]span, at time.Time) {
	for key, list := range s {
		last, next := &list[len(list)-1], now[key]
		if !last.To.IsZero() {
			continue
		}
		if next.Phase == last.Phase && taskID(next.Task) == taskID(last.Task) {
			delete(now, key)
		} else {
			last.To = at
		}
	}
	for key, next := range now {
		next.From = at
		s[key] = append(s[key], next)
	}
}

func taskID(task *state.Task) state.TaskID {
	if task == nil {
		return 0
	}
	return task.ID
}

// replay goes through a team's life and notes the phases of its tasks and members.
func replay(c *insight.Chronicle) (spans[state.TaskID], spans[state.MemberName]) {
	byTask, byMember := spans[state.TaskID]{}, spans[state.MemberName]{}
	open := map[state.TaskID]*state.Task{}
	var stuck []state.MemberName
	for _, m := range c.Moments {
		if len(m.Changed) == 0 && slices.Equal(stuck, m.Blocked) {
			continue
		}
		stuck = m.Blocked
		for _, task := range m.Changed {
			open[task.ID] = task
			if !task.Open() {
				delete(open, task.ID)
			}
		}
		tasks, members := phases(open, stuck)
		byTask.advance(tasks, m.At)
		byMember.advance(members, m.At)
	}
	byTask.advance(nil, c.End)
	byMember.advance(nil, c.End)
	return byTask, byMember
}

func phases(open map[state.TaskID]*state.Task, stuck []state.MemberName) (map[state.TaskID]span, map[state.MemberName]span) {
	tasks, members := make(map[state.TaskID]span, len(open)), map[state.MemberName]span{}
	for _, name := range stuck {
		members[name] = span{Phase: blocked}
	}
	for id, task := range open {
		s, held := span{Phase: ready, Task: task}, task.Status == state.InProgress
		switch {
		case held && task.PlanState == state.Unanswered:
			s.Phase = approval
		case held && !slices.Contains(stuck, task.Owner):
			s.Phase = working
		case held || slices.ContainsFunc(task.After, func(id state.TaskID) bool { return open[id] != nil }):
			s.Phase = blocked
		}
		tasks[id] = s
		// A member who holds nothing is blocked by the first such task that is assigned to it.
		other := members[task.Owner].Task
		if held || s.Phase == blocked && task.Owner != "" && (other == nil || other.Status == state.Pending && id < other.ID) {
			members[task.Owner] = s
		}
	}
	return tasks, members
}

// spent is time by phase.
type spent struct{ Blocked, Ready, Approval, Working time.Duration }

func sum(list []span) (s spent) {
	s.add(list)
	return s
}

func (s *spent) in(p phase) *time.Duration {
	return map[phase]*time.Duration{blocked: &s.Blocked, ready: &s.Ready, approval: &s.Approval, working: &s.Working}[p]
}

func (s *spent) add(list []span) {
	for _, one := range list {
		*s.in(one.Phase) += one.To.Sub(one.From)
	}
}

func (s spent) all() time.Duration { return s.Blocked + s.Ready + s.Approval + s.Working }
