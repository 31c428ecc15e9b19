package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// keepWhatIsLeft takes out of the plan what earlier teams have closed, and adds what has been undone with feedback since.
func (p *Proposal) keepWhatIsLeft(r *record) error {
	undos, err := clone.Undos(p.Checkout)
	if err == nil {
		p.plan, p.Earlier = remainder(p.plan, r, undos)
	}
	return err
}

// remainder returns what is left to do of a plan, and how many of its tasks earlier teams have closed for good.
func remainder(plan *planfile.Plan, r *record, undos []clone.Undo) (rest *planfile.Plan, earlier int) {
	const isRepeated = "it is done again"
	ended := r.ended()
	found := plan.Recognise(knownOf(ended))
	rest = plan.Without(func(task int) string {
		if found[task] < 0 {
			return ""
		}
		item := ended[found[task]]
		switch undo := latestUndo(item, ended, undos); {
		case undo == nil:
			earlier++
			return item.Outcome.reason()
		case undo.Feedback != "":
			return isRepeated
		}
		return "it was taken back with undo"
	})
	rest.LeftOut = slices.DeleteFunc(rest.LeftOut, func(o planfile.Omission) bool { return o.Why == isRepeated })
	rest.Tasks = append(rest.Tasks, repeats(r, undos, len(rest.Tasks))...)
	rest.Brief = strings.TrimSpace(state.ChangesText(r.Changes) + "\n" + rest.Brief)
	return rest, earlier
}

// latestUndo follows an item through the times that it was done again. It returns nil if the last attempt stands.
func latestUndo(item endedItem, ended []endedItem, undos []clone.Undo) *clone.Undo {
	team, task := item.Team, item.Task
	for range len(undos) + 1 {
		undo := clone.UndoOf(undos, team, task)
		if undo == nil || undo.Feedback == "" {
			return undo
		}
		at := slices.IndexFunc(ended, func(other endedItem) bool { return other.Identity == identityOf(*undo) })
		switch {
		case undo.Reopened != 0:
			task = undo.Reopened
		case at >= 0:
			team, task = ended[at].Team, ended[at].Task
		default:
			return undo
		}
	}
	return nil
}

func identityOf(undo clone.Undo) planfile.Identity {
	return planfile.IdentityOfRepeat(fmt.Sprint(undo.Team, "/", undo.Task, "/", undo.Feedback))
}

// repeats returns the tasks of finished teams that are still to be done again. The first is to have this position in its plan.
func repeats(r *record, undos []clone.Undo, first int) (tasks []planfile.Task) {
	var due []clone.Undo
	for _, undo := range undos {
		hasEnded := slices.ContainsFunc(r.Ended, func(item endedItem) bool { return item.Identity == identityOf(undo) })
		if undo.Feedback != "" && undo.Reopened == 0 && slices.Contains(r.Teams, undo.Team) && !hasEnded {
			due = append(due, undo)
		}
	}
	// A task was imported after those that it waited for.
	slices.SortStableFunc(due, func(a, b clone.Undo) int { return int(a.Task - b.Task) })
	for n, undo := range due {
		identity := identityOf(undo)
		task := planfile.Task{
			Key: identity.Key, Identity: identity, Title: undo.Subject, Subject: undo.Subject,
			Description: undo.Description, Issue: undo.Issue, Size: string(undo.Size),
		}
		for at, before := range due[:n] {
			if before.Team == undo.Team && slices.Contains(undo.After, before.Task) {
				task.After = append(task.After, first+at)
			}
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// awaitsRepeats reports whether a task of the finished team, or of one before it, is still to be done again.
func (st *storedTeam) awaitsRepeats() (bool, error) {
	undos, err := clone.Undos(st.here)
	if err != nil || len(undos) == 0 {
		return false, err
	}
	ended, err := endedIn(st.view, st.record.Origin)
	all := &record{Teams: append(slices.Clone(st.record.Teams), st.view.Charter.ID), Ended: slices.Concat(st.record.Ended, ended)}
	return len(repeats(all, undos, 0)) > 0, err
}

// planOfRepeats stands in for the plan of a run that names none, which then goes by the last run's flags.
// It is nil unless a task is to be done again.
func (p *Proposal) planOfRepeats(stored *storedTeam) (*planfile.Plan, error) {
	due, err := stored.awaitsRepeats()
	if err != nil || !due {
		return nil, err
	}
	last, err := clone.EndedOverrides(p.Checkout, p.Team)
	if err != nil {
		return nil, err
	}
	maps.Copy(p.settings, last)
	p.Choices = p.Choices.over(stored.record.Last)
	plan := &planfile.Plan{Name: stored.record.Plan, Origin: stored.record.Origin, Format: planfile.Checklist}
	p.reading.planner = stored.record.Planner
	briefs, err := stored.view.Briefs()
	if len(briefs) > 0 {
		plan.Purpose = briefs[0].Purpose
		plan.Brief = strings.TrimPrefix(briefs[0].Text, strings.TrimSpace(state.ChangesText(stored.record.Changes)))
	}
	return plan, err
}
