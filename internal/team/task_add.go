package team

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/ownership"
)

// The events of planning work.
const (
	EventTaskAdd  Event = "task_add"
	EventTaskEdit Event = "task_edit"
)

// TaskSpec is a new task as a user gives it.
type TaskSpec struct {
	Subject     string
	Description string   // its "File ownership:" lines add to Owns
	Owns        []string // patterns as typed
	After       []TaskID
	Plan        bool
	Assign      string // a member
	For         string // a type of member
	Completed   bool   // it was done before the team began; only Init takes it
}

// Check checks the spec's subject and description.
func (spec TaskSpec) Check() error {
	return fail.First(checkSubject(strings.TrimSpace(spec.Subject)), checkText("description", spec.Description))
}

// TaskOverlap is another open task that wants some of the same files. The two
// will take turns.
type TaskOverlap struct {
	Task TaskID `json:"task"`
	Path string `json:"path"`
}

// PlannedTask is a task that was just added or edited.
type PlannedTask struct {
	*Task
	Overlaps []TaskOverlap `json:"overlaps"`
}

// AddTask creates a task. Anyone may, but only the lead assigns it to someone else.
func (s *Session) AddTask(ctx context.Context, spec TaskSpec) (*PlannedTask, error) {
	patterns := s.patternReader(ctx)
	draft, err := draftTask(spec, patterns)
	if err != nil {
		return nil, err
	}
	var planned *PlannedTask
	err = s.decide(ctx, func(t *txn) error {
		task := *draft
		for _, id := range task.After {
			if _, err := t.task(id); err != nil {
				return err
			}
		}
		if err := t.createTask(&task, spec.Assign); err != nil {
			return err
		}
		t.describe(EventTaskAdd, "add task %d: %s", task.ID, task.Subject)
		if planned, err = t.planned(task.ID); err != nil || task.Owner != "" {
			return err
		}
		return t.wakeWaiting()
	})
	if err == nil {
		patterns.report()
		s.noteUnclaimable(ctx, planned.Task)
	}
	return planned, err
}

// noteUnclaimable points out a task that is reserved for a type which nobody has.
func (s *Session) noteUnclaimable(ctx context.Context, task *Task) {
	if task.For == "" {
		return
	}
	v, err := s.readLocal(ctx)
	switch {
	case err != nil || len(v.charter.names(func(m *Member) bool { return active(m) && m.Type == task.For })) > 0:
	case v.charter.Members[MemberName(task.For)] != nil:
		s.notef("%s is a member's name, and --for takes a type; run `teamctl task assign %d %[1]s`", task.For, task.ID)
	default:
		s.notef("nobody is of type %s, so nobody can claim it yet; run `teamctl add NAME --type %[1]s`, or `teamctl task assign %d --for TYPE` with a type from `teamctl members`", task.For, task.ID)
	}
}

// draftTask checks all of a spec that does not depend on the team's state.
func draftTask(spec TaskSpec, patterns *patternReader) (*Task, error) {
	task := &Task{Subject: strings.TrimSpace(spec.Subject), Description: spec.Description, Plan: spec.Plan, Status: Pending}
	err := spec.Check()
	if err == nil {
		task.After, err = dependencies(spec.After)
	}
	if err == nil && spec.For != "" {
		task.For, err = ParseMemberType(spec.For)
	}
	if err == nil {
		task.Owns, err = patterns.parse(patterns.read(spec.Description, spec.Owns).Specs)
	}
	return task, err
}

func dependencies(ids []TaskID) ([]TaskID, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) > maxDependencies {
		return nil, fail.TooLarge.Errorf("a task can wait for at most %d others", maxDependencies).Hintf("group them under tasks of their own")
	}
	return ids, nil
}

// createTask numbers and stores a drafted task, and mails its assignee if it has one.
func (t *txn) createTask(task *Task, assignee string) error {
	task.ID, task.CreatedBy, task.CreatedAt = tasks.next(t), t.me.Name, t.now
	t.aboutTask(task.ID)
	if assignee != "" {
		to, err := t.charter.findActive(assignee)
		if err != nil {
			return err
		}
		if to.Name != t.me.Name {
			if err := t.charter.requireLead(t.me, "assign a task to someone else"); err != nil {
				return err
			}
		}
		if err := t.assign(task, to, ""); err != nil {
			return err
		}
	}
	tasks.put(t, task)
	return nil
}

// assign reserves a pending task for a member and mails it the assignment.
func (t *txn) assign(task *Task, to *Member, contract string) error {
	if to.ReadOnly && len(task.Owns) > 0 {
		return fail.ReadOnly.Errorf("%s is read-only and cannot hold %s", to.Name, task.Owns).Hintf("assign the task to someone else, or give it no files")
	}
	task.Owner, task.For = to.Name, ""
	requirements := task.Description
	for _, note := range task.Notes {
		requirements += fmt.Sprintf("\nNote from %s: %s", note.By, note.Text)
	}
	if task.Plan {
		requirements += "\nChange nothing until your plan is approved: teamctl plan submit TEXT"
	}
	body := assignmentTemplate.render(values{
		"task": strconv.Itoa(int(task.ID)), "subject": task.Subject, "files": task.Owns.String(),
		"requirements": requirements, "contract": contract,
	})
	t.tell(to.Name, Message{Kind: KindAssignment, Task: task.ID, Body: body + fmt.Sprintf("Start it with: teamctl claim %d\n", task.ID)})
	return nil
}

// planned returns a stored task with the open tasks that it overlaps.
func (v *view) planned(id TaskID) (*PlannedTask, error) {
	task, err := v.task(id)
	if err != nil {
		return nil, err
	}
	planned := &PlannedTask{Task: task, Overlaps: []TaskOverlap{}}
	if len(task.Owns) == 0 {
		return planned, nil
	}
	open, err := v.openTasks()
	if err != nil {
		return nil, err
	}
	mine := v.exclusive(&Member{}, ownership.Of(task.Owns))
	for _, other := range open {
		if other.ID == id {
			continue
		}
		path, found, err := overlap(mine, ownership.Of(other.Owns))
		if err != nil {
			return nil, err
		}
		if found {
			planned.Overlaps = append(planned.Overlaps, TaskOverlap{Task: other.ID, Path: path})
		}
	}
	return planned, nil
}
