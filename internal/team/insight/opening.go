package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// How much a prompt shows. All of it must fit in one argument of a command.
const (
	taskBytes   = 32 << 10
	noteBytes   = 2 << 10
	mostNotes   = 4
	mostTasks   = 30
	mostBuiltOn = 8
)

// Opening begins a new conversation of the caller's agent. What is the same for
// all agents comes first, so that a provider can cache it. The caller's task, if
// it holds one, is left to Assignment.
func Opening(ctx context.Context, s Session, r words.Reader) (string, error) {
	p, err := newPrimer(ctx, s, r)
	if err != nil {
		return "", err
	}
	held, err := p.Holding(p.me.Name)
	if err != nil {
		return "", err
	}
	p.prompt, p.forTask = true, held.Task != 0 && p.agent != nil && p.agent.TurnsPerTask
	err = fail.First(p.brief(promptBriefBytes), p.changes())
	p.rules()
	p.commitSubjects()
	err = fail.First(err, p.check())
	p.identity()
	if held.Task == 0 {
		err = fail.First(err, p.work())
	}
	err = fail.First(err, p.waiting())
	if !p.forTask {
		err = fail.First(err, p.handled())
	}
	return p.text.String(), err
}

// check saves the agent the step of looking for the command, and that of running it before done does.
func (p *primer) check() error {
	local, err := p.session.Local()
	switch {
	case err != nil || p.me.ReadOnly || p.me.Name == p.Charter.Lead:
	case local.Done.Check != "":
		p.linef("done runs this check itself and shows you any failure, so you need not run it first: %s", local.Done.Check)
	case local.Merge.Check != "":
		p.linef("Work lands only if it passes this check: %s", local.Merge.Check)
	}
	return err
}

// Assignment is all that an agent would go looking for when it begins the task that it
// holds: what others are doing, what the task builds on, and the task. A conversation
// that has had one is told of fewer other tasks.
func Assignment(ctx context.Context, s Session, r words.Reader, first bool) (string, error) {
	p, err := newPrimer(ctx, s, r)
	if err != nil {
		return "", err
	}
	p.prompt = true
	task, err := p.CurrentTask(p.me.Name)
	if task == nil {
		return "", err
	}
	err = fail.First(p.otherTasks(task, first), p.builtOn(task), p.work())
	if !first {
		err = fail.First(err, p.leftBehind(task))
	}
	return p.text.String(), err
}

// leftBehind keeps an agent from taking the work of its last task for lost.
func (p *primer) leftBehind(own *state.Task) error {
	last := p.Held[p.me.Name].Completed
	if last == 0 || last == own.Follows || slices.Contains(own.After, last) || p.me.Branch == p.me.OwnBranch() {
		return nil
	}
	unlanded, err := p.HandoversOf(last)
	if len(unlanded) > 0 {
		p.linef("Task %d is handed over, and lands by itself. This task starts on a new branch, "+
			"so your files may lack those changes for now: do not make them again.", last)
	}
	return err
}

func (p *primer) otherTasks(own *state.Task, all bool) error {
	open, err := p.OpenTasks()
	open = slices.DeleteFunc(slices.Clone(open), func(task *state.Task) bool {
		near := task.Status == state.InProgress || slices.Contains(task.BlockedBy, own.ID)
		return task.ID == own.ID || !all && !near
	})
	// Those in progress come first, since they are what a change may clash with.
	slices.SortStableFunc(open, func(a, b *state.Task) int { return strings.Compare(string(a.Status), string(b.Status)) })
	var lines []string
	for _, task := range open[:min(len(open), mostTasks)] {
		who := "not begun"
		switch {
		case task.Status == state.InProgress:
			who = string(task.Owner) + " is on it"
		case slices.Contains(task.BlockedBy, own.ID):
			who = "follows yours"
		case task.Owner != "":
			who = "for " + string(task.Owner)
		}
		lines = append(lines, fmt.Sprintf("%d %s (%s)", task.ID, safetext.Excerpt(task.Subject, 100), who))
	}
	if len(open) > mostTasks {
		lines = append(lines, fmt.Sprintf("and %d more", len(open)-mostTasks))
	}
	if len(lines) > 0 {
		p.text.WriteString(safetext.Frame("other tasks; do one only when it is claimed for you", strings.Join(lines, "\n")))
	}
	return err
}

func (p *primer) builtOn(own *state.Task) error {
	if own.Follows != 0 {
		first, err := p.Task(own.Follows)
		if err != nil {
			return err
		}
		p.frame(fmt.Sprintf("task %d, whose work yours mends", first.ID), first.Subject+"\n"+first.Description, 4*noteBytes)
	}
	for _, id := range own.After[max(0, len(own.After)-mostBuiltOn):] {
		task, err := p.Task(id)
		if err != nil {
			return err
		}
		if task.Status != state.Completed {
			continue
		}
		title := fmt.Sprintf("task %d, which yours builds on, by %s", task.ID, task.Owner)
		files := "Files: " + safetext.Excerpt(cmp.Or(strings.Join(task.Files, ", "), "none"), 500)
		p.frame(title, safetext.Excerpt(task.Subject, 100)+"\n"+files+"\n"+task.Summary, noteBytes)
	}
	return nil
}

// describe gives a task in its own words, with what earlier holders have noted.
func (p *primer) describe(task *state.Task) {
	p.linef("Your task: %d %q.", task.ID, task.Subject)
	whole := task.Description == "" || p.frame("what task "+fmt.Sprint(task.ID)+" asks for", task.Description, taskBytes)
	if output := clone.WithOutput(p.session, task).Output; output != "" {
		p.text.WriteString(safetext.Frame("the end of the check's output", output))
	}
	whole = whole && len(task.Notes) <= mostNotes
	for _, note := range task.Notes[max(0, len(task.Notes)-mostNotes):] {
		whole = p.frame("note by "+string(note.By), note.Text, noteBytes) && whole
	}
	if !whole {
		p.linef("There is more: %s.", p.hintf("`teamctl task show %d`", task.ID))
	}
}
