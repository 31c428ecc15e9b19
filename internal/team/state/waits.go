package state

import (
	"slices"
	"time"

	"teamctl/ownership"
)

// Wait is one member being unable to go on until another acts. It has a
// Blocker, Files, or else a Task that cannot start.
type Wait struct {
	From, On MemberName
	Blocker  *Blocker
	For      time.Duration // how long the blocker has been open
	Task     TaskID        // From's
	Through  TaskID        // the dependency of Task that leads to On; zero if On holds Task's files
	Held     TaskID        // On's task at the end of that chain
	Files    string        // what From is in the queue for, as typed
}

// Stubbable reports whether a stub would end the wait. One for files needs a handover.
func (w Wait) Stubbable() bool { return w.Blocker != nil || w.Through != 0 }

// Waits lists who waits on whom, through blockers and then through tasks.
func (v *View) Waits() ([]Wait, error) {
	blockers, err := v.Blockers()
	if err != nil {
		return nil, err
	}
	open, err := v.OpenTasks()
	if err != nil {
		return nil, err
	}
	var waits []Wait
	for _, b := range blockers {
		waits = append(waits, Wait{From: b.From, On: b.On, Blocker: b, Task: b.Task})
	}
	byID := map[TaskID]*Task{}
	for _, task := range open {
		byID[task.ID] = task
	}
	for _, m := range v.Charter.Roster() {
		stuck, err := v.stuckTasks(m, open)
		if err != nil {
			return nil, err
		}
		others, err := v.Holders(m.Name)
		if err != nil {
			return nil, err
		}
		seen := map[[2]TaskID]bool{}
		var follow func(w Wait, id TaskID)
		follow = func(w Wait, id TaskID) {
			next := byID[id]
			if next == nil || seen[[2]TaskID{w.Through, id}] {
				return
			}
			seen[[2]TaskID{w.Through, id}] = true
			if next.Owner != "" && next.Owner != m.Name && (next.Status == InProgress || len(next.BlockedBy) == 0) {
				w.On, w.Held = next.Owner, id
				waits = append(waits, w)
				return
			}
			for _, earlier := range next.BlockedBy {
				follow(w, earlier)
			}
		}
		for _, task := range stuck {
			for _, id := range task.BlockedBy {
				follow(Wait{From: m.Name, Task: task.ID, Through: id}, id)
			}
			if c, _ := FirstClash(others, v.Exclusive(m, ownership.Of(task.Owns))); c != nil && task.Status == Pending {
				waits = append(waits, Wait{From: m.Name, On: c.Name, Task: task.ID, Held: c.Task})
			}
		}
	}
	return waits, nil
}

// stuckTasks lists the tasks that m is waiting to work on: the one it holds, or,
// with nothing to claim, those assigned to it or that it has asked for.
func (v *View) stuckTasks(m *Member, open []*Task) ([]*Task, error) {
	task, err := v.CurrentTask(m.Name)
	if err != nil || m.Stopped {
		return nil, err
	}
	if task != nil {
		return []*Task{task}, nil
	}
	box, err := v.Mailbox(m.Name)
	if err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(slices.Clone(open), func(task *Task) bool {
		unclaimed := task.Owner == "" && (task.For == m.Type || task.For == "" && box.Offered)
		return task.Status != Pending || task.Owner != m.Name && !unclaimed
	})
	if len(wanted) == 0 {
		return nil, nil
	}
	if free, _, err := v.Choose(m, 0); free != nil || err != nil {
		return nil, err
	}
	return wanted, nil
}
