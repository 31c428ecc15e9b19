package team

import (
	"context"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// EventUnblock is the lead ending a wait by asking for a stub.
const EventUnblock Event = "unblock"

// Wait is one member being unable to go on until another acts. It has a
// Blocker, or else a Task that cannot start.
type Wait struct {
	From, On MemberName
	Blocker  *Blocker
	For      time.Duration // how long the blocker has been open
	Task     TaskID        // From's
	Through  TaskID        // the dependency of Task that leads to On; zero if On holds Task's files
	Held     TaskID        // On's task at the end of that chain
}

// Stubbable reports whether a stub would end the wait. One for files needs a handover.
func (w Wait) Stubbable() bool { return w.Blocker != nil || w.Through != 0 }

// waits lists who waits on whom, through blockers and then through tasks.
func (v *view) waits() ([]Wait, error) {
	blockers, err := v.blockers()
	if err != nil {
		return nil, err
	}
	open, err := v.openTasks()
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
	for _, m := range v.charter.Roster() {
		stuck, err := v.stuckTasks(m, open)
		if err != nil {
			return nil, err
		}
		others, err := v.holders(m.Name)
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
			if c, _ := firstClash(others, v.exclusive(m, ownership.Of(task.Owns))); c != nil && task.Status == Pending {
				waits = append(waits, Wait{From: m.Name, On: c.Name, Task: task.ID, Held: c.task})
			}
		}
	}
	return waits, nil
}

// stuckTasks lists the tasks that m is waiting to work on: the one it holds, or,
// with nothing to claim, those assigned to it or that it has asked for.
func (v *view) stuckTasks(m *Member, open []*Task) ([]*Task, error) {
	task, err := v.currentTask(m.Name)
	if err != nil || m.Stopped {
		return nil, err
	}
	if task != nil {
		return []*Task{task}, nil
	}
	box, err := v.mailbox(m.Name)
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
	if free, _, err := v.choose(m, 0); free != nil || err != nil {
		return nil, err
	}
	return wanted, nil
}

// Stub is a wait that the lead has ended.
type Stub struct {
	Waiter   MemberName `json:"waiter"`
	Provider MemberName `json:"provider"`
	Task     TaskID     `json:"task,omitempty"` // the waiter's
	Dropped  []TaskID   `json:"dropped"`        // the dependencies that it no longer has
}

// Unblock asks provider for a stub, and lets waiter start against it: its
// blocker ends, and its task stops depending on provider's.
func (s *Session) Unblock(ctx context.Context, waiter, provider string) (*Stub, error) {
	var stub *Stub
	err := s.decideAsLead(ctx, "end a wait", func(t *txn) error {
		from, fromErr := t.charter.findActive(waiter)
		on, onErr := t.charter.findActive(provider)
		waits, err := t.waits()
		if err := fail.First(fromErr, onErr, err); err != nil {
			return err
		}
		waits = slices.DeleteFunc(waits, func(w Wait) bool { return w.From != from.Name || w.On != on.Name || !w.Stubbable() })
		if len(waits) == 0 {
			return fail.NotWaiting.Errorf("%s waits on no blocker or task of %s", from.Name, on.Name).Hintf("run `teamctl doctor` to see who waits on whom")
		}
		stub = &Stub{Waiter: from.Name, Provider: on.Name, Dropped: []TaskID{}}
		need := ""
		for _, w := range waits {
			if w.Blocker != nil {
				t.remove(w.Blocker.path())
				need += "\nIt needs: " + w.Blocker.About
			} else if stub.Task == 0 || stub.Task == w.Task {
				stub.Task, stub.Dropped = w.Task, append(stub.Dropped, w.Through)
			}
		}
		start := "Go on now"
		if stub.Task != 0 {
			task, err := t.dropDependencies(stub)
			if err != nil {
				return err
			}
			need += "\nIt is for task " + task.title() + "."
			start = fmt.Sprintf("Task %d no longer waits for task %s. Start it (teamctl claim %[1]d)", task.ID, words.Join(stub.Dropped))
		}
		t.tell(on.Name, Message{Kind: KindNotice, Task: stub.Task, Body: fmt.Sprintf(
			"%s is waiting for you. Commit a stub now: the names and signatures, with no behaviour yet.%s\nThen run: teamctl send %[1]s %[3]s", from.Name, need, integrationTemplate.Flags())})
		t.tell(from.Name, Message{Kind: KindUnblocked, Task: stub.Task, Body: fmt.Sprintf(
			"%s has been asked for a stub. %s, and write against the interface.\nOnce it is committed, run: teamctl pull --from %[1]s", on.Name, start)})
		t.describe(EventUnblock, "ask %s for a stub, and let %s start against it", on.Name, from.Name)
		return nil
	})
	return stub, err
}

func (t *txn) dropDependencies(stub *Stub) (*Task, error) {
	task, err := t.openTask(stub.Task)
	if err != nil {
		return nil, err
	}
	stub.Dropped = slices.Compact(slices.Sorted(slices.Values(stub.Dropped)))
	task.After = slices.DeleteFunc(task.After, func(id TaskID) bool { return slices.Contains(stub.Dropped, id) })
	t.addNote(task, fmt.Sprintf("This was to follow task %s, and starts against a stub from %s instead.", words.Join(stub.Dropped), stub.Provider))
	tasks.put(t, task)
	return task, nil
}
