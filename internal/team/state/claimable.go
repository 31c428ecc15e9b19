package state

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Choose returns task id if m can take it, or with zero its own follow-up or else the
// first that it can take. If there is none, waits says what stands in the way of each pending task.
func (v *View) Choose(m *Member, id TaskID) (chosen *Task, waits []error, err error) {
	others, err := v.Holders(m.Name)
	if err != nil {
		return nil, nil, err
	}
	if id != 0 {
		if chosen, err = v.OpenTask(id); err != nil {
			return nil, nil, err
		}
		return chosen, nil, v.obstacle(m, chosen, others)
	}
	open, err := Tasks.OpenNumbers(v)
	if err != nil {
		return nil, nil, err
	}
	if task := v.FollowUpFor(m, others); task != nil {
		return task, nil, nil
	}
	for task, err := range Tasks.Each(v, open) {
		if err != nil {
			return nil, nil, err
		}
		if task.Status != Pending {
			continue
		}
		wait := v.ReasonToPass(m, task.Against(open), others)
		if wait == nil {
			return task, nil, nil
		}
		waits = append(waits, wait)
	}
	return nil, waits, nil
}

// FollowUpFor returns a follow-up of m's own that it can take now, and for which
// finished work waits. That comes before other tasks, which would be built on the
// faulty work or, after a conflict, could not start. It passes over bad records.
func (v *View) FollowUpFor(m *Member, others []Holder) *Task {
	unlanded, _ := Handovers.Open(v)
	for _, h := range unlanded {
		for _, id := range h.FollowUps {
			task, _ := v.OpenTask(id)
			if task != nil && task.Owner == m.Name && v.obstacle(m, task, others) == nil {
				return task
			}
		}
	}
	return nil
}

// ReasonToPass says why a claim that names no task passes this one over, or is nil.
func (v *View) ReasonToPass(m *Member, task *Task, others []Holder) error {
	if err := v.obstacle(m, task, others); err != nil || task.Owner == m.Name {
		return err
	}
	return v.unsuited(m, task)
}

// obstacle says why m cannot take an open task now, or is nil.
func (v *View) obstacle(m *Member, task *Task, others []Holder) error {
	const next = "run `teamctl claim` for another task, or `teamctl wait` until there is one"
	switch {
	case task.Status == InProgress:
		return fail.TaskTaken.Errorf("task %d is held by %s", task.ID, task.Owner).Hintf(next)
	case task.Awaits != "":
		return fail.TaskReserved.Errorf("task %d waits for the lead's verdict on %s", task.ID, task.Awaits).Hintf(next)
	case task.Owner != "" && task.Owner != m.Name:
		return fail.TaskReserved.Errorf("task %d is assigned to %s", task.ID, task.Owner).Hintf(next)
	case task.For != "" && task.For != m.Type:
		return fail.TaskReserved.Errorf("task %d is for a member of type %s", task.ID, task.For).Hintf(next)
	case m.ReadOnly && len(task.Owns) > 0:
		return v.FitsFiles(m, task, others)
	case len(task.BlockedBy) > 0:
		return fail.TaskBlocked.Errorf("task %d is blocked by task %s", task.ID, words.Join(task.BlockedBy)).Hintf(next)
	}
	return v.FitsFiles(m, task, others)
}

// TaskGrants is what holding a task gives m. Standing patterns confine their
// member, so it gains nothing.
func TaskGrants(m *Member, task *Task) []Grant {
	if len(m.Owns) > 0 || len(task.Owns) == 0 {
		return nil
	}
	return []Grant{{Patterns: task.Owns}}
}

// WithoutTaskGrant drops what TaskGrants put in front for a task with these patterns.
func WithoutTaskGrant(grants []Grant, owns ownership.Set) []Grant {
	if len(grants) > 0 && slices.Equal(grants[0].Patterns, owns) {
		return grants[1:]
	}
	return grants
}

// FitsFiles refuses a task whose files m cannot hold now.
func (v *View) FitsFiles(m *Member, task *Task, others []Holder) error {
	grants := TaskGrants(m, task)
	if len(grants) == 0 {
		return nil
	}
	if m.ReadOnly {
		return fail.ReadOnly.Errorf("task %d changes files, and %s is read-only", task.ID, m.Name).
			Hintf("run `teamctl claim` for a task without files")
	}
	c, err := FirstClash(others, v.Exclusive(m, RegionOf(grants)))
	if c == nil {
		return err
	}
	held := Verdict{Owner: c.Name, Task: c.Task}
	return fail.FilesHeld.Errorf("task %d needs %s, which is %s", task.ID, c.Path, held.Why()).
		Hintf("run `teamctl claim` for another task, or `teamctl wait` until %s is done", c.Name)
}

// unsuited says why m should not be handed a task that it did not ask for:
// standing patterns would keep it from the task's files.
func (v *View) unsuited(m *Member, task *Task) error {
	if len(task.Owns) == 0 || task.For == m.Type {
		return nil
	}
	mine := v.Exclusive(m, ownership.Of(task.Owns))
	if len(m.Owns) > 0 {
		path, outside, err := Example(mine.Minus(ownership.Of(m.Owns)))
		if outside {
			return fail.TaskReserved.Errorf("task %d needs %s, which is outside your standing patterns", task.ID, path)
		}
		if err != nil {
			return err
		}
	}
	for _, other := range v.Charter.Members {
		if other.Name == m.Name || !IsActive(other) || len(other.Owns) == 0 {
			continue
		}
		if _, left, err := Example(v.Fold(ownership.Of(task.Owns).Minus(ownership.Of(other.Owns)))); !left && err == nil {
			return fail.TaskReserved.Errorf("task %d has only files that %s holds for life", task.ID, other.Name)
		}
	}
	return nil
}
