package flow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/ownership"
)

// TaskSpec is a new task as a user gives it.
type TaskSpec struct {
	Subject     string
	Description string   // its "File ownership:" lines add to Owns
	Owns        []string // patterns as typed
	After       []state.TaskID
	Plan        bool
	Assign      string // a member
	For         string // a type of member
	Completed   bool   // it was done before the team began; only Init takes it
}

// Check checks the spec's subject and description.
func (spec TaskSpec) Check() error {
	return fail.First(state.CheckSubject(strings.TrimSpace(spec.Subject)), state.CheckText("description", spec.Description))
}

// TaskOverlap is another open task that wants some of the same files. The two
// will take turns.
type TaskOverlap struct {
	Task state.TaskID `json:"task"`
	Path string       `json:"path"`
}

// PlannedTask is a task that was just added or edited.
type PlannedTask struct {
	*state.Task
	Overlaps []TaskOverlap `json:"overlaps"`
}

// AddTask creates a task. Anyone may, but only the lead assigns it to someone else,
// and under the gate a teammate's is a proposal.
func AddTask(ctx context.Context, s Session, spec TaskSpec) (*PlannedTask, error) {
	patterns := s.PatternReader(ctx)
	draft, err := DraftTask(spec, patterns)
	if err != nil {
		return nil, err
	}
	var planned *PlannedTask
	err = s.Decide(ctx, func(t *state.Txn) error {
		task := *draft
		for _, id := range task.After {
			if _, err := t.Task(id); err != nil {
				return err
			}
		}
		if err := CreateTask(t, &task, spec.Assign); err != nil {
			return err
		}
		t.Describe(state.EventTaskAdd, "add task %d: %s", task.ID, task.Subject)
		if planned, err = withOverlaps(t.View, task.ID); err != nil || task.Owner != "" {
			return err
		}
		return t.WakeWaiting()
	})
	if err == nil {
		patterns.Report()
		noteUnclaimable(ctx, s, planned.Task)
	}
	return planned, err
}

// noteUnclaimable points out a task that is reserved for a type which nobody has.
func noteUnclaimable(ctx context.Context, s Session, task *state.Task) {
	if task.For == "" {
		return
	}
	v, err := s.ReadLocal(ctx)
	switch {
	case err != nil || len(v.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Type == task.For })) > 0:
	case v.Charter.Members[state.MemberName(task.For)] != nil:
		s.Notef("%s is a member's name, and --for takes a type; run `teamctl task assign %d %[1]s`", task.For, task.ID)
	default:
		s.Notef("nobody is of type %s, so nobody can claim it yet; run `teamctl add NAME --type %[1]s`, or `teamctl task assign %d --for TYPE` with a type from `teamctl members`", task.For, task.ID)
	}
}

// DraftTask checks all of a spec that does not depend on the team's state.
func DraftTask(spec TaskSpec, patterns *team.PatternReader) (*state.Task, error) {
	task := &state.Task{Subject: strings.TrimSpace(spec.Subject), Description: spec.Description, Plan: spec.Plan, Status: state.Pending}
	err := spec.Check()
	if err == nil {
		task.After, err = dependencies(spec.After)
	}
	if err == nil && spec.For != "" {
		task.For, err = state.ParseMemberType(spec.For)
	}
	if err == nil {
		task.Owns, err = patterns.Parse(patterns.Read(spec.Description, spec.Owns).Specs)
	}
	return task, err
}

func dependencies(ids []state.TaskID) ([]state.TaskID, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) > state.MaxDependencies {
		return nil, fail.TooLarge.Errorf("a task can wait for at most %d others", state.MaxDependencies).
			Hintf("group them under tasks of their own")
	}
	return ids, nil
}

// CreateTask numbers and stores a drafted task, and mails its assignee if it has one.
func CreateTask(t *state.Txn, task *state.Task, assignee string) error {
	task.ID, task.CreatedBy, task.CreatedAt = state.Tasks.Next(t), t.Me.Name, t.Now
	t.AboutTask(task.ID)
	proposeIfGated(t, task)
	if assignee != "" {
		to, err := t.Charter.FindActive(assignee)
		if err != nil {
			return err
		}
		if to.Name != t.Me.Name {
			if err := t.Charter.RequireLead(t.Me, "assign a task to someone else"); err != nil {
				return err
			}
		}
		if err := assign(t, task, to, ""); err != nil {
			return err
		}
	}
	state.Tasks.Put(t, task)
	return nil
}

// assign reserves a pending task for a member and mails it the assignment.
func assign(t *state.Txn, task *state.Task, to *state.Member, contract string) error {
	if to.ReadOnly && len(task.Owns) > 0 {
		return fail.ReadOnly.Errorf("%s is read-only and cannot hold %s", to.Name, task.Owns).
			Hintf("assign the task to someone else, or give it no files")
	}
	task.Owner, task.For = to.Name, ""
	requirements := task.Description
	for _, note := range task.Notes {
		requirements += fmt.Sprintf("\nNote from %s: %s", note.By, note.Text)
	}
	body := template.Assignment.Render(template.Values{
		"task": strconv.Itoa(int(task.ID)), "subject": task.Subject, "files": task.Owns.String(),
		"requirements": requirements, "contract": contract,
	})
	assignment := state.Message{Kind: state.KindAssignment, Task: task.ID, Body: body}
	if task.Plan {
		assignment = assignment.Hintf("Change nothing until your plan is approved: teamctl plan submit TEXT\n")
	}
	t.Tell(to.Name, assignment.WithClaimHint())
	return nil
}

// withOverlaps returns a stored task with the open tasks that it overlaps.
func withOverlaps(v *state.View, id state.TaskID) (*PlannedTask, error) {
	task, err := v.Task(id)
	if err != nil {
		return nil, err
	}
	planned := &PlannedTask{Task: task, Overlaps: []TaskOverlap{}}
	if len(task.Owns) == 0 {
		return planned, nil
	}
	open, err := v.OpenTasks()
	if err != nil {
		return nil, err
	}
	mine := v.Exclusive(&state.Member{}, ownership.Of(task.Owns))
	for _, other := range open {
		if other.ID == id {
			continue
		}
		path, found, err := state.Overlap(mine, ownership.Of(other.Owns))
		if err != nil {
			return nil, err
		}
		if found {
			planned.Overlaps = append(planned.Overlaps, TaskOverlap{Task: other.ID, Path: path})
		}
	}
	return planned, nil
}
