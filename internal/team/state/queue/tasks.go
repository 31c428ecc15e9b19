package queue

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// A pending task keeps no file from a member. But one that has been passed over
// twice joins the line, and those behind it wait while someone could claim it.

// longestKeep bounds how long free files are kept for a task that nobody claims.
const longestKeep = 2 * time.Minute

// passOver counts files going to a member against the tasks that are ready for them.
func (l *Line) passOver(t *state.Txn, name state.MemberName, files Files) {
	open, err := t.OpenTasks()
	l.err = fail.First(l.err, err)
	gained := t.Exclusive(t.Charter.Members[name], files.Region()).Minus(l.held(name))
	var passed []state.TaskID
	for _, task := range open {
		before := slices.Contains(l.Passed, task.ID)
		switch {
		case task.Status != state.Pending || slices.ContainsFunc(l.Places, func(p *place) bool { return p.Member == "" && p.Task == task.ID }):
		case len(task.BlockedBy) > 0 || !l.meet(gained, ownership.Of(task.Owns)):
			if before {
				passed = append(passed, task.ID)
			}
		case before:
			l.Places = append(l.Places, &place{Task: task.ID, Since: t.Now})
		default:
			passed = append(passed, task.ID)
		}
	}
	l.Passed = passed
}

// takers lists the members who could claim a task if its files were free.
func (l *Line) takers(task *state.Task) []state.MemberName {
	return l.v.Charter.Names(func(m *state.Member) bool {
		return state.IsActive(m) && l.holding(m.Name).Task == 0 && (m.Name != l.v.Charter.Lead || task.Owner == m.Name) &&
			l.v.ReasonToPass(m, task, nil) == nil
	})
}

// keeper returns the first task in line that someone is free to claim, and the
// holders of its files. Only one task keeps files at a time, so that no two can
// wait for each other.
func (l *Line) keeper() (*place, *state.Task, []stake) {
	for _, p := range l.Places {
		if p.Member != "" || l.lapsed(p) {
			continue
		}
		if task := l.pending(p.Task); task != nil {
			if takers := l.takers(task); len(takers) > 0 {
				return p, task, l.inTheWay(takers[0], l.v.Exclusive(l.v.Charter.Members[takers[0]], ownership.Of(task.Owns)))
			}
		}
	}
	return nil, nil, nil
}

// keptFrom returns the task whose files a place may not have yet, or nil. None
// is kept from a member whom the task itself waits on, or who could claim it.
func (l *Line) keptFrom(p *place) *state.Task {
	ahead, task, holders := l.keeper()
	if task == nil || slices.Index(l.Places, ahead) > slices.Index(l.Places, p) || slices.Contains(l.takers(task), p.Member) ||
		slices.ContainsFunc(holders, func(s stake) bool { return s.Name == p.Member || l.waitsOn(s.Name, p.Member) }) {
		return nil
	}
	return task
}

// offerKept tells those who could claim it of a task whose files are all free
// and are being kept from someone.
func (l *Line) offerKept(t *state.Txn) {
	kept, task, holders := l.keeper()
	ready := task != nil && len(holders) == 0 && slices.ContainsFunc(l.Places, func(p *place) bool {
		return l.meet(p.Files.Region(), ownership.Of(task.Owns))
	})
	for _, p := range l.Places {
		if !p.Ready.IsZero() && (p != kept || !ready) {
			p.Ready, l.changed = time.Time{}, true
		}
	}
	if !ready || !kept.Ready.IsZero() {
		return
	}
	kept.Ready, l.changed = t.Now, true
	for _, name := range l.takers(task) {
		t.EditMailbox(name, func(box *state.Mailbox) { box.Offered = false })
		t.Wake(name, state.Message{Kind: state.KindUnblocked, Task: task.ID, Body: fmt.Sprintf(
			"Task %s is ready, and its files are kept for it while others wait.\n", task.Title())}.WithClaimHint())
	}
}

func (l *Line) keepLeft(p *place) time.Duration {
	return min(longestKeep, l.v.Charter.Policy.EscalateAfter) - l.v.Age(p.Ready)
}

// lapsed reports whether a task has lost its place, by not being claimed when it could be.
func (l *Line) lapsed(p *place) bool { return !p.Ready.IsZero() && l.keepLeft(p) <= 0 }

// NextLapse says when the line will move by time alone, if it will.
func (l *Line) NextLapse() (in time.Duration, will bool) {
	for _, p := range l.Places {
		if !p.Ready.IsZero() && !l.lapsed(p) {
			return l.keepLeft(p), true
		}
	}
	return 0, false
}

// Favoured returns the first task in line that a member can claim, or zero. Its own
// follow-up comes before that too.
func Favoured(v *state.View, m *state.Member) (state.TaskID, error) {
	l, err := Read(v)
	if err != nil {
		return 0, err
	}
	for _, p := range l.Places {
		if p.Member != "" {
			continue
		}
		others, err := v.Holders(m.Name)
		if err != nil || v.FollowUpFor(m, others) != nil {
			return 0, err
		}
		if v.ReasonToPass(m, l.pending(p.Task), others) == nil {
			return p.Task, nil
		}
	}
	return 0, nil
}
