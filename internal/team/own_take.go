package team

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// The events of a member asking for files outside its task.
const (
	EventTake    Event = "take"
	EventDispute Event = "dispute"
)

// Moved is files that have changed hands.
type Moved struct {
	Patterns ownership.Set `json:"patterns"`
	From     []MemberName  `json:"from"` // empty if nobody held them
	To       MemberName    `json:"to"`
}

func (s *Session) parseFiles(ctx context.Context, specs []string) (ownership.Set, error) {
	set, err := s.ParsePatterns(ctx, specs)
	if err == nil && len(set) == 0 {
		err = badPattern(errors.New("no pattern is given"))
	}
	return set, err
}

// Take gives the caller files that nobody holds or awaits, until its next done.
// Otherwise it refuses, and puts the case to the lead.
func (s *Session) Take(ctx context.Context, specs []string) (*Moved, error) {
	set, err := s.parseFiles(ctx, specs)
	if err != nil {
		return nil, err
	}
	var rival *fail.Error
	err = s.decide(ctx, func(t *txn) (err error) {
		if err := t.mayReceive(t.me, set); err != nil {
			return err
		}
		if rival, err = t.rivalFor(t.me, set); err != nil {
			return err
		}
		if rival != nil {
			return t.dispute(set, rival)
		}
		t.grant(t.me, set)
		t.describe(EventTake, "take %s", set)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case rival != nil:
		return nil, rival.Hintf("the lead has been told and will decide; go on with your other files, or run `teamctl wait`")
	}
	return &Moved{Patterns: set, From: []MemberName{}, To: s.me}, s.receive(ctx, s.me)
}

// dispute puts a refused take to the lead, once, and remembers whom to tell the outcome.
func (t *txn) dispute(set ownership.Set, rival *fail.Error) error {
	files := typedSet(set)
	if t.me.Name == t.charter.Lead {
		return rival.Hintf("take it anyway with `teamctl own absorb %s`", files)
	}
	held, err := t.holding(t.me.Name)
	if err != nil || slices.ContainsFunc(held.Wants, func(asked ownership.Set) bool { return slices.Equal(asked, set) }) {
		return err
	}
	t.editHolding(t.me.Name, func(held *holding) { held.Wants = append(held.Wants, set) })
	t.tell(t.charter.Lead, Message{Kind: KindOwnership, Task: held.Task, Body: words.Sprintf(
		"%s.\nMove it with `teamctl own give %s %s`, keep it yourself with `teamctl own absorb %[2]s`, or edit the tasks.", rival.Message, files, t.me.Name)})
	t.describe(EventDispute, "ask for %s", set)
	return nil
}

// KindOwnership is a dispute over files, or its settlement.
const KindOwnership Kind = "ownership"

// rivalFor names whoever holds or awaits any of the files, or is nil.
func (v *view) rivalFor(m *Member, set ownership.Set) (*fail.Error, error) {
	others, err := v.holders(m.Name)
	if err != nil {
		return nil, err
	}
	mine, err := v.region(m)
	if err != nil {
		return nil, err
	}
	// As in a task, what others hold for life is left out, unless that leaves nothing.
	wanted := v.exclusive(m, ownership.Of(set))
	if _, some, err := example(wanted); err != nil {
		return nil, err
	} else if !some {
		wanted = v.fold(ownership.Of(set))
	}
	if c, err := firstClash(others, wanted); c != nil {
		return fail.FilesHeld.Errorf("%s needs %s, which is %s", m.Name, c.path, Verdict{Owner: c.Name, Task: c.task}.Why()), nil
	} else if err != nil {
		return nil, err
	}
	open, err := v.openTasks()
	for _, task := range open {
		if task.Status != Pending || task.Owner == m.Name {
			continue
		}
		path, found, err := overlap(v.exclusive(m, wanted).Minus(mine), ownership.Of(task.Owns))
		if err != nil {
			return nil, err
		}
		if found {
			rival := fail.FilesAwaited.Errorf("%s needs %s, which task %d is waiting for", m.Name, path, task.ID)
			if task.Owner != "" {
				rival.Message += " (assigned to " + string(task.Owner) + ")"
			}
			return rival, nil
		}
	}
	return nil, err
}

// mayReceive refuses files to a member who cannot hold any more.
func (v *view) mayReceive(m *Member, set ownership.Set) error {
	switch {
	case m.ReadOnly:
		return fail.ReadOnly.Errorf("%s is read-only and cannot hold %s", m.Name, set).Hintf("describe the change instead, with `teamctl send NAME TEXT`")
	case len(m.Owns) > 0:
		return fail.Confined.Errorf("%s is confined to its standing patterns, %s", m.Name, m.Owns).Hintf("ask for the change with `teamctl send NAME TEXT`, or add a task for it with `teamctl task add`")
	}
	return nil
}

// grant adds to what m holds. The lead's files are absorbed, so that they block no claim.
func (t *txn) grant(m *Member, set ownership.Set) {
	add := func(grants []grant) []grant {
		return append(slices.DeleteFunc(grants, func(g grant) bool { return slices.Equal(g.Patterns, set) }), grant{Patterns: set})
	}
	if t.aboutMember(m.Name); m.Name == t.charter.Lead {
		t.editCharter(func(c *Charter) { c.Members[m.Name].Absorbed = add(c.Members[m.Name].Absorbed) })
		return
	}
	t.editHolding(m.Name, func(held *holding) { held.Grants = add(held.Grants) })
}
