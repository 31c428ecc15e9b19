package queue

import (
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Stall is a member with no task holding files that a task could start with.
// No done is on its way that would free them.
type Stall struct {
	Holder state.MemberName
	Task   *state.Task
	Files  Files
}

// reminder is a Stall that its holder has been told of.
type reminder struct {
	Member state.MemberName `toml:"member"`
	Task   state.TaskID     `toml:"task"`
	Idle   bool             `toml:"idle,omitempty"` // while it was idle
}

// Stalls lists the files that members with no task keep from tasks.
func Stalls(v *state.View) ([]Stall, error) {
	l := &Line{v: v}
	stalls := l.stalls(v.Charter.Roster())
	return stalls, l.err
}

func (l *Line) stalls(among []*state.Member) (stalls []Stall) {
	for _, m := range among {
		held, err := l.v.Holding(m.Name)
		if err != nil || !state.IsActive(m) || held.Task != 0 || len(held.Grants) == 0 {
			continue // whoever needs an unreadable holding reports it
		}
		open, err := l.v.OpenTasks()
		l.err = fail.First(l.err, err)
		for _, task := range open {
			if task.Status != state.Pending || len(task.BlockedBy) > 0 || task.Owner == m.Name || !l.meet(l.held(m.Name), ownership.Of(task.Owns)) {
				continue
			}
			stalls = append(stalls, Stall{m.Name, task, each(held.Grants, func(g state.Grant) Files { return l.within(g, task.Owns) })})
		}
	}
	return stalls
}

// reminderDue says whether a holder is to be told: once when a claim has come
// to nothing, and once when it is idle.
func (l *Line) reminderDue(s Stall) (r reminder, due bool) {
	box := func(name state.MemberName) state.Mailbox {
		if found, err := l.v.Mailbox(name); err == nil {
			return *found
		}
		return state.Mailbox{}
	}
	own := box(s.Holder)
	r = reminder{s.Holder, s.Task.ID, own.Idle || own.Woken}
	if slices.Contains(l.Reminded, r) || slices.Contains(l.Reminded, reminder{r.Member, r.Task, true}) {
		return r, false
	}
	return r, r.Idle || slices.ContainsFunc(l.v.Charter.Roster(), func(m *state.Member) bool { return box(m.Name).Offered })
}

// remind tells the holders of stalls, and forgets the stalls that are over.
func (l *Line) remind(t *state.Txn) {
	stalls, count := l.stalls(t.Charter.Roster()), len(l.Reminded)
	l.Reminded = slices.DeleteFunc(l.Reminded, func(r reminder) bool {
		return !slices.ContainsFunc(stalls, func(s Stall) bool { return s.Holder == r.Member && s.Task.ID == r.Task })
	})
	l.changed = l.changed || len(l.Reminded) < count
	for _, s := range stalls {
		if r, due := l.reminderDue(s); due {
			l.Reminded, l.changed = append(l.Reminded, r), true
			t.Wake(s.Holder, state.Message{Kind: state.KindOwnership, Task: s.Task.ID, Body: fmt.Sprintf(
				"You hold %s and no task, and task %s cannot start without it.", s.Files, s.Task.Title())}.
				Hintf("\nCommit any changes to it, then run `teamctl own release %s`.", s.Files.Typed()))
		}
	}
}
