// Package queue is the line in which members wait for files: who stands where,
// who is next, and who yields when members would wait for each other. Like
// package state it needs only a snapshot. It moves no commit.
package queue

import (
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Path is the file that holds the Record. It is absent while nobody waits.
const Path = "queue.toml"

// Record is the stored line. Who holds a file is said by the holdings alone, so
// a release that does not know this record can pass a waiter over, and no worse.
type Record struct {
	Places []*place       `toml:"places,omitempty"` // first in line first
	Passed []state.TaskID `toml:"passed,omitempty"` // pending tasks that have been passed over once

	Reminded []reminder `toml:"reminded,omitempty"`
}

// place is a member waiting for files or, with no member, a pending task that
// has been passed over twice.
type place struct {
	Member state.MemberName   `toml:"member,omitempty"`
	Task   state.TaskID       `toml:"task,omitzero"` // the wait ends with it
	Files  Files              `toml:"files,omitempty"`
	Since  time.Time          `toml:"since"`
	Told   []state.MemberName `toml:"told,omitempty"`  // the holders who know of it
	Asked  bool               `toml:"asked,omitempty"` // it closes a cycle, and its member has been asked to yield
	Ready  time.Time          `toml:"ready,omitempty"` // since when free files have been kept for the task
}

// Validate checks a record as it is read or written.
func (r *Record) Validate() error {
	return state.Want(state.Every(r.Places, func(p *place) bool {
		return p != nil && p.Task >= 0 && (state.ValidName(p.Member) || p.Member == "" && p.Task > 0) && state.Every(p.Files, state.Grant.Valid)
	}), "a place")
}

// Line is the queue in one snapshot, or as one operation changes it. Its
// methods keep their first error, which the exported ones return.
type Line struct {
	Record
	v       *state.View
	err     error
	changed bool

	stakes  []stake            // what is held, once it has been read
	blocked map[*place][]stake // and what of it stands in each place's way
}

// stake is one grant of one holder.
type stake struct {
	*state.Member
	grant  state.Grant
	region ownership.Region // what the grant really gives
}

// Read returns the line without the waits that have ended. They are known by
// the members and their tasks, so that ending a task need not touch the line.
func Read(v *state.View) (*Line, error) {
	stored, err := state.LoadOrZero[Record](v, Path)
	if err != nil {
		return nil, err
	}
	l := &Line{Record: *stored, v: v}
	l.drop(l.ended)
	return l, l.err
}

func (l *Line) ended(p *place) bool {
	if p.Member == "" {
		return l.pending(p.Task) == nil
	}
	m := l.v.Charter.Members[p.Member]
	if m == nil || !state.IsActive(m) || len(p.Files) == 0 {
		return true
	}
	now := l.holding(p.Member).Task
	if p.Task == 0 && now != 0 {
		p.Task, l.changed = now, true
	}
	return p.Task != now
}

func (l *Line) drop(gone func(*place) bool) {
	count := len(l.Places)
	l.Places = slices.DeleteFunc(l.Places, gone)
	l.changed = l.changed || len(l.Places) < count
}

func (l *Line) holding(name state.MemberName) *state.Holding {
	held, err := l.v.Holding(name)
	if err != nil {
		l.err = fail.First(l.err, err)
		return &state.Holding{}
	}
	return held
}

// pending returns a task if nobody has claimed it.
func (l *Line) pending(id state.TaskID) *state.Task {
	task, err := l.v.Task(id)
	if err != nil && !fail.UnknownTask.Is(err) && !l.v.Tolerate(err) {
		l.err = fail.First(l.err, err)
	}
	if err != nil || task.Status != state.Pending {
		return nil
	}
	return task
}

// Waiters lists the members who stand in line, by their first places.
func (l *Line) Waiters() (names []state.MemberName) {
	for _, p := range l.Places {
		if p.Member != "" && !slices.Contains(names, p.Member) {
			names = append(names, p.Member)
		}
	}
	return names
}

// Awaits reports whether a member stands in line. It will be sent mail when it is served.
func Awaits(v *state.View, name state.MemberName) bool {
	l, err := Read(v)
	return err == nil && slices.Contains(l.Waiters(), name)
}

// grantsOf is all that a member holds, by name or not.
func (l *Line) grantsOf(name state.MemberName) Files {
	grants, err := l.v.GrantsOf(l.v.Charter.Members[name])
	l.err = fail.First(l.err, err)
	return grants
}

// held is the files that a member really holds.
func (l *Line) held(name state.MemberName) ownership.Region {
	return l.v.Exclusive(l.v.Charter.Members[name], l.grantsOf(name).Region())
}

// wanted is what a member has to wait for in order to hold files. As in a task,
// a pattern goes without what others hold for life or the lead has absorbed,
// unless that is all there is to it.
func (l *Line) wanted(name state.MemberName, files Files) ownership.Region {
	m := l.v.Charter.Members[name]
	shared := ownership.Of(l.v.Charter.Policy.Shared)
	reserved := ownership.Of(ownership.Set{"**"})
	reserved = reserved.Minus(l.v.Exclusive(m, reserved)).Minus(shared)
	parts := []ownership.Region{l.v.Exclusive(m, files.Region())}
	for _, g := range files {
		if l.meet(regionOf(g), reserved) {
			inside, _, _ := l.sortBy(g, reserved)
			parts = append(parts, l.only(g, inside).Region())
		}
	}
	return ownership.Union(parts...)
}

// inTheWay lists the grants of others that have any of a region.
func (l *Line) inTheWay(name state.MemberName, wanted ownership.Region) []stake {
	if l.stakes == nil {
		for _, m := range l.v.Charter.Roster() {
			for _, g := range l.grantsOf(m.Name) {
				l.stakes = append(l.stakes, stake{m, g, l.v.Exclusive(m, regionOf(g))})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(l.stakes), func(s stake) bool { return s.Name == name || !l.meet(wanted, s.region) })
}

// blockers lists the grants that a member's place waits for.
func (l *Line) blockers(p *place) []stake {
	found, known := l.blocked[p]
	if !known && p.Member != "" {
		if l.blocked == nil {
			l.blocked = map[*place][]stake{}
		}
		found = l.inTheWay(p.Member, l.wanted(p.Member, p.Files))
		l.blocked[p] = found
	}
	return found
}

// forget follows a change to what is held or waited for.
func (l *Line) forget() { l.stakes, l.blocked, l.changed = nil, nil, true }

// part is those of a place's files that a grant has.
func (l *Line) part(p *place, g state.Grant) Files {
	return each(p.Files, func(mine state.Grant) Files { return l.common(mine, g) })
}

// save writes the line, if it has changed.
func (l *Line) save(t *state.Txn) error {
	if !l.changed || l.err != nil {
		return l.err
	}
	if len(l.Places)+len(l.Passed)+len(l.Reminded) == 0 {
		t.Remove(Path)
	} else {
		state.Put(t, Path, &l.Record)
	}
	return nil
}
