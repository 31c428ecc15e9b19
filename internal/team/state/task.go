package state

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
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
	Size        Size          `toml:"size,omitempty"        json:"size,omitempty"`
	Issue       string        `toml:"issue,omitempty"       json:"issue,omitempty"` // that it was imported from: "#12" or "owner/name#12"

	Plan        bool      `toml:"plan,omitempty"         json:"plan"` // nothing may change until a plan is approved
	PlanState   PlanState `toml:"plan_state,omitempty"   json:"plan_state,omitempty"`
	PlanRequest RequestID `toml:"plan_request,omitempty" json:"plan_request,omitempty"`
	Rejections  int       `toml:"rejections,omitzero"    json:"rejections,omitempty"`
	Cleared     bool      `toml:"cleared,omitempty"      json:"-"` // its holder was free to commit at some time

	Awaits   RequestID `toml:"awaits,omitempty"    json:"awaits,omitempty"`    // the proposal or review before whose verdict nobody may claim it
	Flags    []Flag    `toml:"flags,omitempty"     json:"flags,omitempty"`     // those that done has refused its work for
	NoChange string    `toml:"no_change,omitempty" json:"no_change,omitempty"` // why it was completed without a change

	FailedBy []MemberName `toml:"failed_by,omitempty" json:"failed_by,omitempty"` // whose agents have stalled or crashed on it, in order

	Follows   TaskID   `toml:"follows,omitzero"     json:"follows,omitempty"` // the completed task that it mends
	FollowUps []TaskID `toml:"follow_ups,omitempty" json:"follow_ups,omitempty"`
	Mends     bool     `toml:"mends,omitempty"      json:"-"` // it is a follow-up, also of work that had no task
	// The output of the check that it failed is kept under this name in the lead's clone, and is never on the bus.
	OutputName string `toml:"output,omitempty" json:"-"`
	Output     string `toml:"-" json:"output,omitempty"`

	Summary   string       `toml:"summary,omitempty"    json:"summary,omitempty"`
	Files     []string     `toml:"files,omitempty"      json:"files,omitempty"` // what its unlanded handovers changed, at done
	Handovers handoverSpan `toml:"handovers,omitempty" json:"-"`
	CreatedBy MemberName   `toml:"created_by"           json:"created_by"`
	CreatedAt time.Time    `toml:"created_at"           json:"created_at"`
	ClaimedAt time.Time    `toml:"claimed_at,omitempty" json:"claimed_at,omitzero"`
	ClosedAt  time.Time    `toml:"closed_at,omitempty"  json:"closed_at,omitzero"`
	Notes     []TaskNote   `toml:"notes,omitempty"      json:"notes,omitempty"`
}

// TaskNote is what an earlier holder, or the lead, left for the next one.
type TaskNote struct {
	By   MemberName `toml:"by"   json:"by"`
	At   time.Time  `toml:"at"   json:"at"`
	Text string     `toml:"text" json:"text"`
	// Parked is where the commits of a holder who lost the task are kept, in that holder's clone.
	Parked git.Ref `toml:"parked,omitempty" json:"-"`
	// Lapse marks the note on a task that was taken from its agent, which may yet be given it again.
	Lapse bool `toml:"lapse,omitempty" json:"-"`
}

// Tasks is the table of tasks.
var Tasks = table[TaskID, Task, *Task]{Dir: "tasks"}

func (task *Task) number() TaskID { return task.ID }

// Validate checks a record as it is read or written.
func (task *Task) Validate() error {
	return fail.First(
		Want(task.ID > 0, "id"),
		OneOf("status", task.Status, Pending, InProgress, Completed, Cancelled),
		Want(validOrEmpty(task.Owner) && (task.Status != InProgress || task.Owner != ""), "owner"),
		Want(validOrEmpty(task.For), "for"),
		Want(validOrEmpty(task.Size), "size"),
		Want(Every(task.FailedBy, ValidName), "failed_by"),
		Want(len(task.After) <= MaxDependencies, "after"),
		Want(validOrEmpty(task.PlanState), "plan_state"),
		Want(validOrEmpty(task.PlanRequest), "plan_request"),
		Want(validOrEmpty(task.Awaits), "awaits"),
		task.Owns.Validate(),
	)
}

// Open reports whether the task is still to be done.
func (task *Task) Open() bool { return task.Status == Pending || task.Status == InProgress }

// Against fills in what depends on which tasks are open, given in order.
func (task *Task) Against(open []TaskID) *Task {
	task.Owns, task.After, task.BlockedBy = OrEmpty(task.Owns), OrEmpty(task.After), []TaskID{}
	for _, id := range task.After {
		if _, blocks := slices.BinarySearch(open, id); blocks && task.Open() {
			task.BlockedBy = append(task.BlockedBy, id)
		}
	}
	return task
}

// Task returns a task that must exist.
func (v *View) Task(id TaskID) (*Task, error) {
	task, err := Tasks.Get(v, id)
	if err != nil {
		return nil, err
	}
	if task == nil {
		return nil, fail.UnknownTask.Errorf("there is no task %d", id).Hintf("see the tasks with `teamctl task list`")
	}
	var open []TaskID
	if len(task.After) > 0 {
		open, err = Tasks.OpenNumbers(v)
	}
	return task.Against(open), err
}

// OpenTask returns a task that must still be open.
func (v *View) OpenTask(id TaskID) (*Task, error) {
	task, err := v.Task(id)
	if err == nil && !task.Open() {
		return nil, fail.TaskClosed.Errorf("task %d is already %s", id, task.Status).Hintf("see what is open with `teamctl task list --open`")
	}
	return task, err
}

// OpenTasks lists the pending tasks and those in progress, in order.
func (v *View) OpenTasks() ([]*Task, error) {
	ids, err := Tasks.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	open, err := Collect(Tasks.Each(v, ids))
	for _, task := range open {
		task.Against(ids)
	}
	return open, err
}

// CurrentTask returns the task that a member holds, or nil.
func (v *View) CurrentTask(name MemberName) (*Task, error) {
	held, err := v.Holding(name)
	if err != nil || held.Task == 0 {
		return nil, err
	}
	return v.Task(held.Task)
}

// AllTasks lists every task there has been, in order.
func (v *View) AllTasks() ([]*Task, error) {
	open, err := Tasks.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	all, err := Tasks.All(v)
	for _, task := range all {
		task.Against(open)
	}
	return all, err
}

// Tally counts closed tasks, so that status need not read them.
type Tally struct {
	Completed int `toml:"completed"`
	Cancelled int `toml:"cancelled"`
}

// TallyPath is the file that holds the Tally.
const TallyPath = "counters/closed-tasks.toml"

// Validate checks a record as it is read or written.
func (c *Tally) Validate() error { return Want(c.Completed >= 0 && c.Cancelled >= 0, "a count") }

// CloseTask archives a task as completed or cancelled.
func (t *Txn) CloseTask(task *Task, status TaskStatus) {
	task.Status, task.ClosedAt = status, t.Now
	if !task.ClaimedAt.IsZero() {
		task.Handovers.End = t.nextHandover()
	}
	Tasks.Close(t, task)
	count, err := LoadOrZero[Tally](t.View, TallyPath)
	if err != nil {
		t.Fail(err)
		return
	}
	if status == Completed {
		count.Completed++
	} else {
		count.Cancelled++
	}
	Put(t, TallyPath, count)
}

// AddNote leaves text, if there is any, for a task's next holder.
func (t *Txn) AddNote(task *Task, text string) {
	if text != "" {
		task.Notes = append(task.Notes, TaskNote{By: t.Me.Name, At: t.Now, Text: text})
	}
}

// Title is the task's number and subject.
func (task *Task) Title() string { return fmt.Sprintf("%d (%s)", task.ID, task.Subject) }
