package flow

import (
	"fmt"
	"slices"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// ImportsDir holds a record for each plan that has been imported.
const ImportsDir = "imports"

// ImportRecord says which task each item of a plan became.
type ImportRecord struct {
	Tasks []ImportedItem `toml:"task"`
}

// An ImportedItem is an item of a plan, and the task that it became.
type ImportedItem struct {
	ID state.TaskID `toml:"id"`
	planfile.Identity
}

// Validate checks the record.
func (r *ImportRecord) Validate() error {
	return state.Want(state.Every(r.Tasks, func(item ImportedItem) bool { return item.ID > 0 }), "id")
}

func importPath(origin string) string { return ImportsDir + "/" + planfile.Digest(origin) + ".toml" }

// ImportsOf returns what a team has imported of the plan with this origin.
func ImportsOf(v *state.View, origin string) (*ImportRecord, error) {
	return state.LoadOrZero[ImportRecord](v, importPath(origin))
}

// Known returns the record's items as a plan recognises them. The open tasks are given in order.
func (r *ImportRecord) Known(open []state.TaskID) []planfile.Known {
	known := make([]planfile.Known, len(r.Tasks))
	for i, item := range r.Tasks {
		_, isOpen := slices.BinarySearch(open, item.ID)
		known[i] = planfile.Known{Identity: item.Identity, Closed: !isOpen}
	}
	return known
}

// recognise returns, for each of a plan's tasks, the task that it already is, or
// zero. The record takes the number, heading and wording that each has now.
func (r *Imported) recognise(t *state.Txn, record *ImportRecord, plan *planfile.Plan, open []state.TaskID) ([]state.TaskID, error) {
	if plan.Format == planfile.TeamFile && len(record.Tasks) == 0 {
		if err := adopt(t.View, record, plan); err != nil {
			return nil, err
		}
	}
	known := record.Known(open)
	ids := make([]state.TaskID, len(plan.Tasks))
	inPlan := make([]bool, len(known))
	// The planner's file is the user's way to change a task, until someone takes that up.
	followsPlan := func(at int) *state.Task {
		if plan.Format != planfile.Planned || known[at].Closed {
			return nil
		}
		task, err := t.Task(record.Tasks[at].ID)
		if err != nil || task.Status != state.Pending || !task.ClaimedAt.IsZero() {
			return nil
		}
		return task
	}
	var reworded, gone []string
	for i, at := range plan.Recognise(known) {
		if at < 0 {
			continue
		}
		was, now := known[at], plan.Tasks[i].Identity
		ids[i], inPlan[at] = record.Tasks[at].ID, true
		record.Tasks[at].Identity = now
		if was.Under == "" || was.Title == now.Title && was.Text == now.Text {
			continue
		}
		if task := followsPlan(at); task != nil {
			task.Subject, task.Description = plan.Tasks[i].Subject, plan.Tasks[i].Description
			state.Tasks.Put(t, task)
			t.AboutTask(task.ID)
			r.Reworded = append(r.Reworded, task)
		} else {
			reworded = append(reworded, fmt.Sprintf("%d (%s)", ids[i], plan.Tasks[i].Place))
		}
	}
	for at, item := range record.Tasks {
		// An export of issues may be of some only, and an item that is known by its title alone may be a step of a task.
		switch {
		case known[at].Closed || inPlan[at] || plan.Format == planfile.GitHub || item.Under == "":
		case followsPlan(at) != nil:
			r.Withdrawn = append(r.Withdrawn, item.ID)
		default:
			gone = append(gone, fmt.Sprint(item.ID))
		}
	}
	if len(reworded) > 0 {
		r.notes = append(r.notes, "these tasks have other details or another title in the plan, and stay as they were imported: "+
			words.Some(reworded)+"; change one with `teamctl task edit ID`, or import a new plan from a file of another name")
	}
	if len(gone) > 0 {
		r.notes = append(r.notes, "these tasks are open here, and no longer open in the plan: "+
			words.Some(gone)+"; drop one with `teamctl task cancel ID`")
	}
	return ids, nil
}

// adopt finds the tasks that init made from a team file.
func adopt(v *state.View, record *ImportRecord, plan *planfile.Plan) error {
	all, err := v.AllTasks()
	bySubject := map[string][]state.TaskID{}
	for _, task := range all {
		bySubject[task.Subject] = append(bySubject[task.Subject], task.ID)
	}
	for _, task := range plan.Tasks {
		if ids := bySubject[task.Subject]; len(ids) > 0 {
			record.Tasks = append(record.Tasks, ImportedItem{ids[0], task.Identity})
			bySubject[task.Subject] = ids[1:]
		}
	}
	return err
}
