package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// TaskEdit is a change to an open task. A nil field stays as it is.
type TaskEdit struct {
	Subject     *string
	Description *string   // its "File ownership:" lines, if it has any, set the files
	Owns        *[]string // patterns as typed
	After       *[]state.TaskID
	Plan        *bool
}

// EditTask changes an open task and tells its owner. The lead may edit any
// task, and a teammate a pending one that it added.
func EditTask(ctx context.Context, s Session, id state.TaskID, edit TaskEdit) (*PlannedTask, error) {
	owns, err := checkEdit(ctx, s, &edit)
	if err != nil {
		return nil, err
	}
	v, _, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	var current *holderWork
	if owns != nil {
		if current, err = holderWorkOf(ctx, s, v, id); err != nil {
			return nil, err
		}
	}
	var planned *PlannedTask
	err = s.Decide(ctx, func(t *state.Txn) error {
		task, err := t.OpenTask(id)
		if err != nil {
			return err
		}
		if !mayEditOwn(t, task) {
			if err := t.Charter.RequireLead(t.Me, "edit this task"); err != nil {
				return err
			}
		}
		changes, err := applyEdit(t, task, edit)
		if err == nil && owns != nil {
			changes = append(changes, "Owned files: "+owns.String())
			err = changeFiles(t, task, *owns, current)
		}
		if err != nil {
			return err
		}
		state.Tasks.Put(t, task)
		t.AboutTask(id)
		t.Tell(task.Owner, state.Message{Kind: state.KindNotice, Task: id,
			Body: fmt.Sprintf("Task %d has changed.\n%s", id, strings.Join(changes, "\n"))})
		t.Describe(state.EventTaskEdit, "edit task %d: %s", id, task.Subject)
		if err := t.WakeWaiting(); err != nil {
			return err
		}
		planned, err = withOverlaps(t.View, id)
		return err
	})
	if err == nil && current != nil {
		branches.TakeInFor(ctx, s, current.name)
	}
	return planned, err
}

// checkEdit checks the edit by itself, and returns the new patterns if it gives any.
func checkEdit(ctx context.Context, s Session, edit *TaskEdit) (*ownership.Set, error) {
	if *edit == (TaskEdit{}) {
		return nil, fail.NoChange.Errorf("the edit changes nothing").Hintf("pass --subject, --description, --owns, --after or --plan")
	}
	if edit.Subject != nil {
		edit.Subject = new(strings.TrimSpace(*edit.Subject))
		if err := state.CheckSubject(*edit.Subject); err != nil {
			return nil, err
		}
	}
	var description string
	if edit.Description != nil {
		description = *edit.Description
		if err := state.CheckText("description", description); err != nil {
			return nil, err
		}
	}
	var given []string
	if edit.Owns != nil {
		given = *edit.Owns
	}
	patterns := s.PatternReader(ctx)
	defer patterns.Report()
	reading := patterns.Read(description, given)
	if edit.Owns == nil && len(reading.Specs) == 0 && !reading.None {
		return nil, nil
	}
	owns, err := patterns.Parse(reading.Specs)
	return &owns, err
}

func applyEdit(t *state.Txn, task *state.Task, edit TaskEdit) (changes []string, err error) {
	if edit.Subject != nil {
		task.Subject = *edit.Subject
		changes = append(changes, "Subject: "+task.Subject)
	}
	if edit.Description != nil {
		task.Description = *edit.Description
		changes = append(changes, "Requirements: "+task.Description)
	}
	if edit.Plan != nil {
		task.Plan, task.Cleared = *edit.Plan, task.Cleared || !*edit.Plan
		changes = append(changes, fmt.Sprintf("Needs an approved plan: %t", task.Plan))
	}
	if edit.After != nil {
		if task.After, err = dependencies(*edit.After); err != nil {
			return nil, err
		}
		changes = append(changes, "After tasks: "+words.Join(task.After))
		err = RefuseCycle(t.View, task)
	}
	return changes, err
}

// RefuseCycle follows a task's dependencies, which must exist, looking for the task itself.
func RefuseCycle(v *state.View, task *state.Task) error {
	seen := map[state.TaskID]bool{}
	var walk func(trail, after []state.TaskID) error
	walk = func(trail, after []state.TaskID) error {
		for _, id := range after {
			trail := append(slices.Clip(trail), id)
			if id == task.ID {
				return fail.DependencyCycle.Errorf("the tasks would wait for each other: %s", strings.ReplaceAll(words.Join(trail), ", ", " → ")).
					Hintf("drop one dependency with `teamctl task edit ID --after IDS`")
			}
			if seen[id] {
				continue
			}
			seen[id] = true
			next, err := v.Task(id)
			if err == nil {
				err = walk(trail, next.BlockedBy)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk([]state.TaskID{task.ID}, task.After)
}

// changeFiles gives a task new patterns. Its holder must be able to hold them,
// and must not have changed a file that it loses.
func changeFiles(t *state.Txn, task *state.Task, owns ownership.Set, current *holderWork) error {
	before := task.Owns
	task.Owns = owns
	m, err := holderAsInspected(t.View, task, current)
	if m == nil || err != nil {
		return err
	}
	others, err := t.Holders(m.Name)
	if err != nil {
		return err
	}
	if err := t.FitsFiles(m, task, others); err != nil {
		return err
	}
	had, err := t.Region(m)
	if err != nil {
		return err
	}
	t.EditHolding(m.Name, func(held *state.Holding) {
		kept := slices.DeleteFunc(held.Grants, func(g state.Grant) bool { return slices.Equal(g.Patterns, before) })
		held.Grants = append(state.TaskGrants(m, task), kept...)
	})
	has, err := t.Region(m)
	if err != nil {
		return err
	}
	if m.Clone != t.Me.Clone {
		path, loses, err := state.Example(had.Minus(has))
		if loses {
			return fail.OtherClone.Errorf("%s works in another clone, where it may have changed %s", m.Name, path).
				Hintf("have it run `teamctl own give GLOB NAME`, which brings its commits along, then edit the task")
		}
		return err
	}
	if lost := current.Touching(had.Minus(has)); len(lost) > 0 {
		return fail.FilesInUse.Errorf("%s has already changed files that task %d would lose: %s", m.Name, task.ID, words.Some(lost)).
			Hintf("move them with their commits: `teamctl own give GLOB NAME` or `teamctl own absorb GLOB`")
	}
	return nil
}
