// Package progress says at which stage each task is, and what it waits for. It
// is a function of one snapshot: it knows no process, file or clock. Whoever
// needs to know what is left, or whether all is done, asks here.
package progress

import (
	"iter"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// Target is where finished work has to be for the team to have done its part.
// The zero value is the base.
type Target struct {
	Into git.Branch // this branch will do
	PR   bool       // any branch will do, as one for a pull request
}

// AnyBranch is the Target of a reader who does not know what landing aims for.
var AnyBranch = Target{PR: true}

// Item is an open task, or finished work that the base lacks.
type Item struct {
	Task  *state.Task       // nil for work that had no task
	Work  []*state.Handover // of finished work, its unlanded handovers, oldest first
	Stage Stage
	Tasks []state.TaskID // the open tasks that it waits for
	Why   string         // what it waits for, as a clause such as "it waits for task 3"
	Hint  string         // what the lead can do, if it waits for the lead
	// Occasion tells this wait for the lead from the task's earlier ones, so that a person is told once of each.
	Occasion string
	Review   *state.Request // the open one that it waits for, if any
}

// ID is the number of its task, or zero.
func (item *Item) ID() state.TaskID {
	if item.Task == nil {
		return 0
	}
	return item.Task.ID
}

// Open reports whether it is a task that is still to be done.
func (item *Item) Open() bool { return item.Task != nil && item.Task.Open() }

// Settled reports whether the team has nothing more to do for it.
func (item *Item) Settled() bool { return item.Stage.WaitsFor() == Nobody }

// Progress is what a team has yet to bring to the base.
type Progress struct {
	Items []*Item // the open tasks by number, then finished work in the order it was handed over
	Tally state.Tally
}

// Of reads what is open, and of what is closed only the tasks with unlanded work.
func Of(v *state.View, target Target) (*Progress, error) {
	all, itemsErr := state.Collect(items(v, target))
	tally, err := state.LoadOrZero[state.Tally](v, state.TallyPath)
	if err := fail.First(itemsErr, err); err != nil {
		return nil, err
	}
	return &Progress{Items: all, Tally: *tally}, nil
}

// FirstLeft returns the first item that is not settled, or nil if all is done. It reads no further.
func FirstLeft(v *state.View, target Target) (*Item, error) {
	for item, err := range items(v, target) {
		if err != nil || !item.Settled() {
			return item, err
		}
	}
	return nil, nil
}

// Done reports whether no task is left, and all finished work has reached the target.
func (p *Progress) Done() bool { return state.Every(p.Items, (*Item).Settled) }

// Item returns a task's item, or nil if it has ended and nothing of it is left to land.
func (p *Progress) Item(id state.TaskID) *Item {
	at := slices.IndexFunc(p.Items, func(item *Item) bool { return item.Task != nil && item.Task.ID == id })
	if at < 0 {
		return nil
	}
	return p.Items[at]
}

// At lists the items at any of these stages.
func (p *Progress) At(stages ...Stage) []*Item {
	return p.where(func(item *Item) bool { return slices.Contains(stages, item.Stage) })
}

// WaitingFor lists the items on which a party has to act.
func (p *Progress) WaitingFor(party Party) []*Item {
	return p.where(func(item *Item) bool { return item.Stage.WaitsFor() == party })
}

// OpenTasks lists the tasks that the team has yet to do.
func (p *Progress) OpenTasks() []*state.Task {
	tasks := []*state.Task{}
	for _, item := range p.Items {
		if item.Open() && !item.Settled() {
			tasks = append(tasks, item.Task)
		}
	}
	return tasks
}

// Unlanded lists the finished work that has yet to reach the target.
func (p *Progress) Unlanded() []*Item {
	return p.where(func(item *Item) bool { return !item.Open() && !item.Settled() })
}

// HeldBy returns the task that a member is working on, or nil.
func (p *Progress) HeldBy(name state.MemberName) *state.Task {
	for _, item := range p.Items {
		if item.Open() && item.Task.Status == state.InProgress && item.Task.Owner == name {
			return item.Task
		}
	}
	return nil
}

func (p *Progress) where(keep func(*Item) bool) (kept []*Item) {
	for _, item := range p.Items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// items yields nothing after an error.
func items(v *state.View, target Target) iter.Seq2[*Item, error] {
	return func(yield func(*Item, error) bool) {
		reviews, err := v.OpenRequests(state.ReviewRequest)
		r := &records{v: v, reviews: reviews}
		more, settled := err == nil, true
		pass := func(item *Item, _ error) bool {
			more, settled = yield(item, nil), settled && item.Settled()
			return more
		}
		if more {
			more, err = r.yieldOpen(pass)
		}
		if more {
			err = r.yieldFinished(target, pass)
		}
		if more && err == nil {
			err = r.yieldReviews(settled, pass)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// records is what the rules go by. Those for finished work have all of it, and those for open tasks only v, blockers and reviews.
type records struct {
	v        *state.View
	blockers []*state.Blocker
	reviews  []*state.Request
	open     []*state.Task
	work     map[state.TaskID][]*state.Handover
	gathered map[state.HandoverID]git.Branch // those that have reached the target
}

func (r *records) yieldOpen(yield func(*Item, error) bool) (more bool, err error) {
	ids, err := state.Tasks.OpenNumbers(r.v)
	if err != nil {
		return false, err
	}
	if r.blockers, err = r.v.Blockers(); err != nil {
		return false, err
	}
	for task, err := range state.Tasks.Each(r.v, ids) {
		if err != nil || !yield(r.ofOpenTask(task.Against(ids)), nil) {
			return false, err
		}
		r.open = append(r.open, task)
	}
	return true, nil
}

func (r *records) yieldFinished(target Target, yield func(*Item, error) bool) error {
	unlanded, err := state.Handovers.Open(r.v)
	if err != nil || len(unlanded) == 0 {
		return err
	}
	landed, err := r.v.Landed()
	if err != nil {
		return err
	}
	r.work, r.gathered = map[state.TaskID][]*state.Handover{}, map[state.HandoverID]git.Branch{}
	for _, h := range unlanded {
		r.work[h.Task] = append(r.work[h.Task], h)
	}
	for _, g := range landed.Gathered {
		if !target.PR && g.Branch != target.Into {
			continue
		}
		for _, id := range g.Handovers {
			r.gathered[id] = g.Branch
		}
	}
	for _, h := range unlanded {
		item, err := r.finishedBy(h)
		if err != nil || item != nil && !yield(item, nil) {
			return err
		}
	}
	return nil
}

// finishedBy returns the item that a handover is the last of, or nil if it finishes none.
func (r *records) finishedBy(h *state.Handover) (*Item, error) {
	if h.Task == 0 {
		if h.Cause != state.EventDone {
			return nil, nil
		}
		return r.ofFinishedWork(nil, []*state.Handover{h}), nil
	}
	work := r.work[h.Task]
	if h != work[len(work)-1] {
		return nil, nil
	}
	task, err := r.v.Task(h.Task)
	if err != nil || task.Status != state.Completed {
		return nil, err
	}
	return r.ofFinishedWork(task, work), nil
}
