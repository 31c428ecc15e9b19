package flow

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// ImportsDir holds a record for each plan that has been imported.
const ImportsDir = "imports"

// ImportRecord says which task each item of a plan became.
type ImportRecord struct {
	Tasks []importEntry `toml:"task"`
}

type importEntry struct {
	ID    state.TaskID `toml:"id"`
	Key   string       `toml:"key"`
	Title string       `toml:"title"` // its digest
}

// Validate checks the record.
func (r *ImportRecord) Validate() error {
	return state.Want(state.Every(r.Tasks, func(e importEntry) bool { return e.ID > 0 }), "id")
}

// digestOf keeps the paths of a machine off the branch, and a record small.
func digestOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func importPath(digest string) string { return ImportsDir + "/" + digest + ".toml" }

func entryOf(task planfile.Task, id state.TaskID) importEntry {
	return importEntry{ID: id, Key: task.Key, Title: digestOf(strings.ToLower(task.Title))}
}

// recognise returns, for each of a plan's tasks, the task that it already is, or
// zero. An item keeps its task when it is renumbered or when it is reworded,
// and the record takes its new number.
func (r *Imported) recognise(v *state.View, record *ImportRecord, plan *planfile.Plan, open []state.TaskID) ([]state.TaskID, error) {
	if plan.Format == planfile.TeamFile && len(record.Tasks) == 0 {
		if err := adopt(v, record, plan); err != nil {
			return nil, err
		}
	}
	ids, taken := make([]state.TaskID, len(plan.Tasks)), map[state.TaskID]bool{}
	var reworded, gone []string
	// One export of an issue has its repository before the "#", and another has not.
	exact := func(e importEntry) string { return e.Title + e.Key[strings.LastIndexByte(e.Key, '#')+1:] }
	skipped := map[string]bool{}
	for _, task := range plan.Skipped {
		skipped[exact(entryOf(task, 0))] = true
	}
	for pass, by := range []func(importEntry) string{
		exact,
		func(e importEntry) string { return e.Title },
		func(e importEntry) string { return e.Key },
	} {
		if pass == 1 && !plan.Format.Renumbers() {
			continue
		}
		if pass == 2 && plan.Format.Renumbers() && len(plan.Tasks) > 1 && !sharesTitle(record, plan) {
			continue // another plan has taken the file's place, and counts from one again
		}
		free := map[string][]state.TaskID{}
		for _, e := range record.Tasks {
			if !taken[e.ID] && (pass == 0 || !skipped[exact(e)]) {
				free[by(e)] = append(free[by(e)], e.ID)
			}
		}
		for i, task := range plan.Tasks {
			if name := by(entryOf(task, 0)); ids[i] == 0 && len(free[name]) > 0 {
				ids[i], free[name] = free[name][0], free[name][1:]
				if taken[ids[i]] = true; pass == 2 {
					reworded = append(reworded, fmt.Sprintf("%d (%s)", ids[i], task.Place))
				}
			}
		}
	}
	keys := map[state.TaskID]string{}
	for i, id := range ids {
		keys[id] = plan.Tasks[i].Key
	}
	for i, e := range record.Tasks {
		record.Tasks[i].Key = cmp.Or(keys[e.ID], e.Key)
		if _, isOpen := slices.BinarySearch(open, e.ID); isOpen && !taken[e.ID] && plan.Format != planfile.GitHub {
			gone = append(gone, fmt.Sprint(e.ID))
		}
	}
	if len(reworded) > 0 {
		r.notes = append(r.notes, "these tasks have another title in the plan, and stay as they were imported: "+words.Some(reworded)+"; change one with `teamctl task edit ID`, or import a new plan from a file of another name")
	}
	if len(gone) > 0 {
		r.notes = append(r.notes, "these tasks are open here, and no longer open in the plan: "+words.Some(gone)+"; drop one with `teamctl task cancel ID`")
	}
	return ids, nil
}

func sharesTitle(record *ImportRecord, plan *planfile.Plan) bool {
	titles := map[string]bool{}
	for _, e := range record.Tasks {
		titles[e.Title] = true
	}
	return slices.ContainsFunc(slices.Concat(plan.Tasks, plan.Skipped), func(task planfile.Task) bool { return titles[entryOf(task, 0).Title] })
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
			record.Tasks, bySubject[task.Subject] = append(record.Tasks, entryOf(task, ids[0])), ids[1:]
		}
	}
	return err
}
