package team

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// TaskEdit is a change to an open task. A nil field stays as it is.
type TaskEdit struct {
	Subject     *string
	Description *string   // its "File ownership:" lines, if it has any, set the files
	Owns        *[]string // patterns as typed
	After       *[]TaskID
	Plan        *bool
}

// EditTask changes an open task and tells its owner. The lead may edit any
// task, and a teammate a pending one that it added.
func (s *Session) EditTask(ctx context.Context, id TaskID, edit TaskEdit) (*PlannedTask, error) {
	owns, err := s.checkEdit(ctx, &edit)
	if err != nil {
		return nil, err
	}
	v, _, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	var current *holderWork
	if owns != nil {
		if current, err = s.holderWorkOf(ctx, v, id); err != nil {
			return nil, err
		}
	}
	var planned *PlannedTask
	err = s.decide(ctx, func(t *txn) error {
		task, err := t.openTask(id)
		if err != nil {
			return err
		}
		if task.Status != Pending || task.CreatedBy != t.me.Name {
			if err := t.charter.requireLead(t.me, "edit this task"); err != nil {
				return err
			}
		}
		changes, err := t.applyEdit(task, edit)
		if err == nil && owns != nil {
			changes = append(changes, "Owned files: "+owns.String())
			err = t.changeFiles(task, *owns, current)
		}
		if err != nil {
			return err
		}
		tasks.put(t, task)
		t.aboutTask(id)
		t.tell(task.Owner, Message{Kind: KindNotice, Task: id, Body: fmt.Sprintf("Task %d has changed.\n%s", id, strings.Join(changes, "\n"))})
		t.describe(EventTaskEdit, "edit task %d: %s", id, task.Subject)
		if err := t.wakeWaiting(); err != nil {
			return err
		}
		planned, err = t.planned(id)
		return err
	})
	if err == nil && current != nil {
		err = s.takeInFor(ctx, current.name)
	}
	return planned, err
}

// checkEdit checks the edit by itself, and returns the new patterns if it gives any.
func (s *Session) checkEdit(ctx context.Context, edit *TaskEdit) (*ownership.Set, error) {
	if *edit == (TaskEdit{}) {
		return nil, fail.NoChange.Errorf("the edit changes nothing").Hintf("pass --subject, --description, --owns, --after or --plan")
	}
	if edit.Subject != nil {
		edit.Subject = new(strings.TrimSpace(*edit.Subject))
		if err := checkSubject(*edit.Subject); err != nil {
			return nil, err
		}
	}
	var description string
	if edit.Description != nil {
		description = *edit.Description
		if err := checkText("description", description); err != nil {
			return nil, err
		}
	}
	var given []string
	if edit.Owns != nil {
		given = *edit.Owns
	}
	patterns := s.patternReader(ctx)
	defer patterns.report()
	reading := patterns.read(description, given)
	if edit.Owns == nil && len(reading.Specs) == 0 && !reading.None {
		return nil, nil
	}
	owns, err := patterns.parse(reading.Specs)
	return &owns, err
}

func (t *txn) applyEdit(task *Task, edit TaskEdit) (changes []string, err error) {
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
		err = t.refuseCycle(task)
	}
	return changes, err
}

// refuseCycle follows a task's dependencies, which must exist, looking for the task itself.
func (v *view) refuseCycle(task *Task) error {
	seen := map[TaskID]bool{}
	var walk func(trail, after []TaskID) error
	walk = func(trail, after []TaskID) error {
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
			next, err := v.task(id)
			if err == nil {
				err = walk(trail, next.BlockedBy)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return walk([]TaskID{task.ID}, task.After)
}

// changeFiles gives a task new patterns. Its holder must be able to hold them,
// and must not have changed a file that it loses.
func (t *txn) changeFiles(task *Task, owns ownership.Set, current *holderWork) error {
	before := task.Owns
	task.Owns = owns
	m, err := t.holderAsInspected(task, current)
	if m == nil || err != nil {
		return err
	}
	others, err := t.holders(m.Name)
	if err != nil {
		return err
	}
	if err := t.fitsFiles(m, task, others); err != nil {
		return err
	}
	had, err := t.region(m)
	if err != nil {
		return err
	}
	t.editHolding(m.Name, func(held *holding) {
		kept := slices.DeleteFunc(held.Grants, func(g grant) bool { return slices.Equal(g.Patterns, before) })
		held.Grants = append(taskGrants(m, task), kept...)
	})
	has, err := t.region(m)
	if err != nil {
		return err
	}
	if m.Clone != t.me.Clone {
		path, loses, err := example(had.Minus(has))
		if loses {
			return fail.OtherClone.Errorf("%s works in another clone, where it may have changed %s", m.Name, path).
				Hintf("have it run `teamctl own give GLOB NAME`, which brings its commits along, then edit the task")
		}
		return err
	}
	if lost := current.touching(had.Minus(has)); len(lost) > 0 {
		return fail.FilesInUse.Errorf("%s has already changed files that task %d would lose: %s", m.Name, task.ID, words.Some(lost)).
			Hintf("move them with their commits: `teamctl own give GLOB NAME` or `teamctl own absorb GLOB`")
	}
	return nil
}
