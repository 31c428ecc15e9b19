package merge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// describePlan writes the account of a plan's branch: the plan's purpose, and the work of every run of it there.
func (m *merger) describePlan(ctx context.Context, v *state.View) (account, error) {
	repo := m.s.Here().Repo()
	own, err := repo.Messages(ctx, []git.Hash{m.After}, []git.Hash{m.base})
	if err != nil {
		return account{}, err
	}
	standing := standingCommits(own)
	finished, done, err := team.ReadFinished(ctx, m.s.Here())
	if err != nil {
		return account{}, err
	}
	defer done()
	views := append(teamsOnBranch(finished, v, m.Branch, standing), v)
	a := account{heading: headingOf(v)}
	sections := sections{check: m.lastCheck(v)}
	var part teamPart
	numbering := numbering{bySubject: map[string]state.TaskID{}}
	for _, view := range views {
		numbers, numbersErr := numbering.add(view)
		part = teamPart{v: view, numbers: numbers, whole: view == v}
		takenBack, err := part.collect(m.Branch, standing)
		if err := fail.First(numbersErr, err, sections.add(part)); err != nil {
			return account{}, err
		}
		sections.takenBack = slices.Compact(slices.Sorted(slices.Values(append(sections.takenBack, takenBack...))))
		for _, id := range part.tasks { // one that has been done again is told of once
			isThisTask := func(item string) bool { return strings.HasPrefix(item, part.name(id)+":") }
			sections.takenBack = slices.DeleteFunc(sections.takenBack, isThisTask)
		}
		briefs, err := view.Briefs()
		if err != nil {
			return account{}, err
		}
		if len(briefs) > 0 {
			a.title, a.text = briefs[0].Name, cmp.Or(paragraph(briefs[0].Purpose), a.text)
		}
	}
	missing, err := part.missingWork(m.Branch)
	sections.looks = append(sections.looks, missing...)
	a.text += sections.String()
	return a, err
}

// lastCheck is the team's check, also once the team has finished. It is empty if that cannot be told.
func (m *merger) lastCheck(v *state.View) string {
	if !v.Charter.Deleted() {
		return m.checker.Command
	}
	last, lastErr := clone.EndedOverrides(m.s.Here(), m.s.Team())
	local, localErr := m.s.Local()
	local, err := last.Over(local)
	if fail.First(lastErr, localErr, err) != nil {
		return ""
	}
	return local.Merge.Check
}

// numbering counts on through the teams that have run a plan, each of which starts at 1. A task that is done again keeps its number.
type numbering struct {
	bySubject map[string]state.TaskID
	last      state.TaskID
}

func (n *numbering) add(v *state.View) (map[state.TaskID]state.TaskID, error) {
	tasks, err := v.AllTasks()
	numbers, isFirst := map[state.TaskID]state.TaskID{}, n.last == 0
	for _, task := range tasks {
		number, known := n.bySubject[task.Subject]
		switch {
		case known && task.IsRepeat():
		case isFirst:
			number = task.ID
		default:
			number = n.last + 1
		}
		numbers[task.ID], n.bySubject[task.Subject], n.last = number, number, max(n.last, number)
	}
	return numbers, err
}

// standingCommits says of each commit, given the oldest first, whether no later one reverts it.
func standingCommits(commits []git.Message) map[git.Hash]bool {
	reverts := regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{40,64})`) // as git words it
	standing, reverted := map[git.Hash]bool{}, map[git.Hash]bool{}
	for _, c := range slices.Backward(commits) {
		standing[c.Commit] = !reverted[c.Commit]
		if found := reverts.FindStringSubmatch(c.Body); found != nil && standing[c.Commit] {
			reverted[git.Hash(found[1])] = true
		}
	}
	return standing
}

// teamsOnBranch picks the finished teams besides v that have gathered any of these commits, oldest first.
func teamsOnBranch(finished []*state.View, v *state.View, branch git.Branch, commits map[git.Hash]bool) (views []*state.View) {
	for _, earlier := range slices.Backward(finished) {
		mark, _ := earlier.Landed() // a damaged team is only not told of
		hasWorkHere := mark != nil && slices.ContainsFunc(mark.Gathered, func(g state.Gathering) bool {
			_, isHere := commits[g.Commit]
			return g.Branch == branch && isHere
		})
		if hasWorkHere && earlier.Charter.ID != v.Charter.ID {
			views = append(views, earlier)
		}
	}
	return views
}

// collect finds the team's work on a branch, and names the tasks that a revert has taken back. A follow-up is a part of its task.
func (p *teamPart) collect(branch git.Branch, standing map[git.Hash]bool) (takenBack []string, err error) {
	work, err := gatheredOn(p.v, branch)
	if err != nil {
		return nil, err
	}
	for _, h := range work {
		if h.Task == 0 {
			p.loose = append(p.loose, h)
			continue
		}
		task, err := p.v.Task(h.Task)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(work, func(other *state.Handover) bool { return task.Mends && other.Task == task.Follows }) {
			continue
		}
		reverted := false
		if h.Landing != nil {
			stands, isHere := standing[h.Landing.Commit]
			reverted = isHere && !stands
		}
		if name := p.name(task.ID) + ": " + task.Subject; reverted && !slices.Contains(takenBack, name) {
			takenBack = append(takenBack, name)
		} else if !reverted {
			p.include(task.ID)
			p.noteCheck(h)
		}
	}
	slices.Sort(p.tasks)
	return takenBack, nil
}

// gatheredOn lists the unlanded handovers that wait on a branch.
func gatheredOn(v *state.View, branch git.Branch) ([]*state.Handover, error) {
	mark, markErr := v.Landed()
	open, err := state.Handovers.Open(v)
	if err := fail.First(markErr, err); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(open, func(h *state.Handover) bool { return gatheringOf(mark, branch, h) == nil }), nil
}

// missingWork names what the plan asks for, or a teammate has proposed, and neither the branch nor the base has.
func (p *teamPart) missingWork(branch git.Branch) (items []string, err error) {
	tasks, tasksErr := p.v.AllTasks()
	record, recordErr := p.v.GateRecord()
	here, hereErr := gatheredOn(p.v, branch)
	unlanded, err := state.Handovers.Open(p.v)
	if err := fail.First(tasksErr, recordErr, hereErr, err); err != nil {
		return nil, err
	}
	finished, gathered := state.TasksOf(unlanded), state.TasksOf(here)
	for _, task := range tasks {
		waits := task.Open() || slices.Contains(finished, task.ID) && !slices.Contains(gathered, task.ID)
		switch {
		case task.Proposed():
			items = append(items, fmt.Sprintf("%s has proposed more work, which was not done: %s", task.CreatedBy, task.Subject))
		case task.Status == state.Cancelled && !task.Mends:
			items = append(items, fmt.Sprintf("%s was cancelled: %s", p.name(task.ID), task.Subject))
		case waits && task.Mends && slices.Contains(gathered, task.Follows):
			items = append(items, p.name(task.Follows)+" is being mended.")
		case waits && !task.Mends:
			items = append(items, fmt.Sprintf("%s is not here yet: %s", p.name(task.ID), task.Subject))
		}
	}
	for _, task := range record.Unchanged {
		items = append(items, fmt.Sprintf("%s (%s) changed nothing, says its author: %s", p.name(task.ID), task.Subject, task.Reason))
	}
	return items, nil
}
