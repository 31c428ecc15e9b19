package team

import (
	"context"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/ownership"
)

// TaskStatus is where a task stands.
type TaskStatus string

// The statuses of a task. The first two are open.
const (
	Pending    TaskStatus = "pending"
	InProgress TaskStatus = "in_progress"
	Completed  TaskStatus = "completed"
	Cancelled  TaskStatus = "cancelled"
)

// Task is one piece of work and the files it needs.
type Task struct {
	ID          TaskID        `toml:"id"                    json:"id"`
	Subject     string        `toml:"subject"               json:"subject"`
	Status      TaskStatus    `toml:"status"                json:"status"`
	Owner       MemberName    `toml:"owner,omitempty"       json:"owner"` // the holder; of a pending task, the assignee
	For         MemberType    `toml:"for,omitempty"         json:"for,omitempty"`
	Owns        ownership.Set `toml:"owns,omitempty"        json:"owns"`
	After       []TaskID      `toml:"after,omitempty"       json:"after"`
	BlockedBy   []TaskID      `toml:"-"                     json:"blocked_by"` // those of After that are still open
	Description string        `toml:"description,omitempty" json:"description,omitempty"`

	Plan        bool      `toml:"plan,omitempty"         json:"plan"` // nothing may change until a plan is approved
	PlanState   PlanState `toml:"plan_state,omitempty"   json:"plan_state,omitempty"`
	PlanRequest RequestID `toml:"plan_request,omitempty" json:"plan_request,omitempty"`
	Rejections  int       `toml:"rejections,omitzero"    json:"rejections,omitempty"`
	Cleared     bool      `toml:"cleared,omitempty"      json:"-"` // its holder was free to commit at some time

	Follows   TaskID   `toml:"follows,omitzero"     json:"follows,omitempty"` // the completed task that it mends
	FollowUps []TaskID `toml:"follow_ups,omitempty" json:"follow_ups,omitempty"`
	Mends     bool     `toml:"mends,omitempty"      json:"-"` // it is a follow-up, also of work that had no task

	Summary   string     `toml:"summary,omitempty"    json:"summary,omitempty"`
	Files     []string   `toml:"files,omitempty"      json:"files,omitempty"` // what its unlanded handovers changed, at done
	CreatedBy MemberName `toml:"created_by"           json:"created_by"`
	CreatedAt time.Time  `toml:"created_at"           json:"created_at"`
	ClaimedAt time.Time  `toml:"claimed_at,omitempty" json:"claimed_at,omitzero"`
	ClosedAt  time.Time  `toml:"closed_at,omitempty"  json:"closed_at,omitzero"`
	Notes     []TaskNote `toml:"notes,omitempty"      json:"notes,omitempty"`
}

// TaskNote is what an earlier holder, or the lead, left for the next one.
type TaskNote struct {
	By   MemberName `toml:"by"   json:"by"`
	At   time.Time  `toml:"at"   json:"at"`
	Text string     `toml:"text" json:"text"`
}

var tasks = table[TaskID, Task, *Task]{dir: "tasks"}

func (task *Task) number() TaskID { return task.ID }

func (task *Task) validate() error {
	return fail.First(
		want(task.ID > 0, "id"),
		oneOf("status", task.Status, Pending, InProgress, Completed, Cancelled),
		want(validOrEmpty(task.Owner) && (task.Status != InProgress || task.Owner != ""), "owner"),
		want(validOrEmpty(task.For), "for"),
		want(len(task.After) <= maxDependencies, "after"),
		want(validOrEmpty(task.PlanState), "plan_state"),
		want(validOrEmpty(task.PlanRequest), "plan_request"),
		task.Owns.Validate(),
	)
}

// Open reports whether the task is still to be done.
func (task *Task) Open() bool { return task.Status == Pending || task.Status == InProgress }

// against fills in what depends on which tasks are open, given in order.
func (task *Task) against(open []TaskID) *Task {
	task.Owns, task.After, task.BlockedBy = orEmpty(task.Owns), orEmpty(task.After), []TaskID{}
	for _, id := range task.After {
		if _, blocks := slices.BinarySearch(open, id); blocks && task.Open() {
			task.BlockedBy = append(task.BlockedBy, id)
		}
	}
	return task
}

// task returns a task that must exist.
func (v *view) task(id TaskID) (*Task, error) {
	task, err := tasks.get(v, id)
	if err != nil {
		return nil, err
	}
	if task == nil {
		return nil, fail.UnknownTask.Errorf("there is no task %d", id).Hintf("see the tasks with `teamctl task list`")
	}
	var open []TaskID
	if len(task.After) > 0 {
		open, err = tasks.openNumbers(v)
	}
	return task.against(open), err
}

// openTask returns a task that must still be open.
func (v *view) openTask(id TaskID) (*Task, error) {
	task, err := v.task(id)
	if err == nil && !task.Open() {
		return nil, fail.TaskClosed.Errorf("task %d is already %s", id, task.Status).Hintf("see what is open with `teamctl task list --open`")
	}
	return task, err
}

func (v *view) openTasks() ([]*Task, error) {
	ids, err := tasks.openNumbers(v)
	if err != nil {
		return nil, err
	}
	open, err := collect(tasks.each(v, ids))
	for _, task := range open {
		task.against(ids)
	}
	return open, err
}

// currentTask returns the task that a member holds, or nil.
func (v *view) currentTask(name MemberName) (*Task, error) {
	held, err := v.holding(name)
	if err != nil || held.Task == 0 {
		return nil, err
	}
	return v.task(held.Task)
}

// Task returns one task, of a deleted team too.
func (s *Session) Task(ctx context.Context, id TaskID) (*Task, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.task(id)
}

// TaskFilter picks tasks. Its zero value picks all.
type TaskFilter struct {
	Open   bool
	Status TaskStatus
	Owner  string
}

// Tasks returns tasks in order, of a deleted team too.
func (s *Session) Tasks(ctx context.Context, f TaskFilter) ([]*Task, error) {
	if f.Status != "" {
		if err := oneOf("the status", f.Status, Pending, InProgress, Completed, Cancelled); err != nil {
			return nil, fail.BadStatus.Errorf("%v", err).Hintf("run `teamctl task list` for all of them")
		}
	}
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	owner := &Member{}
	if f.Owner != "" {
		if owner, err = v.charter.Find(f.Owner); err != nil {
			return nil, err
		}
	}
	read := v.allTasks
	if f.Open || f.Status == Pending || f.Status == InProgress {
		read = v.openTasks
	}
	list, err := read()
	return orEmpty(slices.DeleteFunc(list, func(task *Task) bool {
		return f.Status != "" && task.Status != f.Status || f.Owner != "" && task.Owner != owner.Name
	})), err
}

func (v *view) allTasks() ([]*Task, error) {
	open, err := tasks.openNumbers(v)
	if err != nil {
		return nil, err
	}
	all, err := tasks.all(v)
	for _, task := range all {
		task.against(open)
	}
	return all, err
}

// tally counts closed tasks, so that status need not read them.
type tally struct {
	Completed int `toml:"completed"`
	Cancelled int `toml:"cancelled"`
}

const tallyPath = "counters/closed-tasks.toml"

func (c *tally) validate() error { return want(c.Completed >= 0 && c.Cancelled >= 0, "a count") }

// closeTask archives a task as completed or cancelled.
func (t *txn) closeTask(task *Task, status TaskStatus) {
	task.Status, task.ClosedAt = status, t.now
	tasks.close(t, task)
	count, err := loadOrZero[tally](t.view, tallyPath)
	if err != nil {
		t.fail(err)
		return
	}
	if status == Completed {
		count.Completed++
	} else {
		count.Cancelled++
	}
	put(t, tallyPath, count)
}
