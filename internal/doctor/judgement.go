package doctor

import (
	"strconv"

	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// examineFailures reports the tasks that the team has given up on until the lead decides.
func (e *exam) examineFailures() {
	for _, item := range e.GivenUp {
		task := item.Task
		id := strconv.Itoa(int(task.ID))
		source := "teamctl task show " + id
		f := newFinding(FailedTask, e.Charter.Lead, "task %s waits for the lead, and no teammate can claim it", task.Title())
		if task.Mends {
			f.cite(source, "it mends the work of task %d, which was sent back", task.Follows)
		}
		if len(task.FailedBy) > 0 {
			f.cite(source, "it has failed %s", words.Count(len(task.FailedBy), "time"))
		}
		if len(task.Notes) > 0 {
			f.cite(source, "%s", safetext.Excerpt(task.Notes[len(task.Notes)-1].Text, 200))
		}
		advice := words.Sprintf("Pass it on, do it yourself, or end it with `teamctl task cancel %s`.", id)
		e.report(f.prescribe(advice, "teamctl", "task", "assign", id, "NAME"))
	}
}
