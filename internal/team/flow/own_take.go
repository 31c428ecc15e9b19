package flow

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Moved is files that have changed hands.
type Moved struct {
	Patterns         ownership.Set      `json:"patterns"`
	From             []state.MemberName `json:"from"` // empty if nobody held them
	To               state.MemberName   `json:"to"`
	filequeue.Intake                    // what the receiver's branch took in
}

func parseFiles(ctx context.Context, s Session, specs []string) (ownership.Set, error) {
	set, err := s.ParsePatterns(ctx, specs)
	if err == nil && len(set) == 0 {
		err = state.BadPattern(errors.New("no pattern is given"))
	}
	return set, err
}

// Take gives the caller files that nobody holds or awaits, until its next done.
// Otherwise it refuses, and puts the case to the lead.
func Take(ctx context.Context, s Session, specs []string) (*Moved, error) {
	set, err := parseFiles(ctx, s, specs)
	if err != nil {
		return nil, err
	}
	var rival *fail.Error
	err = s.Decide(ctx, func(t *state.Txn) (err error) {
		if err := mayReceive(t.Me, set); err != nil {
			return err
		}
		if rival, err = rivalFor(t.View, t.Me, set); err != nil {
			return err
		}
		if rival != nil {
			return dispute(t, set, rival)
		}
		grant(t, t.Me, set)
		t.Describe(state.EventTake, "take %s", set)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case rival != nil:
		return nil, rival.Hintf("the lead has been told; to get it as soon as it is free, run `teamctl own take --queue %s`", state.TypedSet(set))
	}
	in, _ := receive(ctx, s, s.Me())
	return &Moved{Patterns: set, From: []state.MemberName{}, To: s.Me(), Intake: in}, nil
}

// dispute puts a refused take to the lead, once, and remembers whom to tell the outcome.
func dispute(t *state.Txn, set ownership.Set, rival *fail.Error) error {
	files := state.TypedSet(set)
	if t.Me.Name == t.Charter.Lead {
		return rival.Hintf("take it anyway with `teamctl own absorb %s`", files)
	}
	held, err := t.Holding(t.Me.Name)
	if err != nil || slices.ContainsFunc(held.Wants, func(asked ownership.Set) bool { return slices.Equal(asked, set) }) {
		return err
	}
	t.EditHolding(t.Me.Name, func(held *state.Holding) { held.Wants = append(held.Wants, set) })
	t.Tell(t.Charter.Lead, state.Message{Kind: state.KindOwnership, Task: held.Task, Body: rival.Message + "."}.Hintf(
		"\nMove it with `teamctl own give %s %s`, keep it yourself with `teamctl own absorb %[1]s`, or edit the tasks.", files, t.Me.Name))
	t.Describe(state.EventDispute, "ask for %s", set)
	return nil
}

// rivalFor names whoever holds or awaits any of the files, or is nil.
func rivalFor(v *state.View, m *state.Member, set ownership.Set) (*fail.Error, error) {
	others, err := v.Holders(m.Name)
	if err != nil {
		return nil, err
	}
	mine, err := v.Region(m)
	if err != nil {
		return nil, err
	}
	// As in a task, what others hold for life is left out, unless that leaves nothing.
	wanted := v.Exclusive(m, ownership.Of(set))
	if _, some, err := state.Example(wanted); err != nil {
		return nil, err
	} else if !some {
		wanted = v.Fold(ownership.Of(set))
	}
	if c, err := state.FirstClash(others, wanted); c != nil {
		return fail.FilesHeld.Errorf("%s needs %s, which is %s", m.Name, c.Path, state.Verdict{Owner: c.Name, Task: c.Task}.Why()), nil
	} else if err != nil {
		return nil, err
	}
	open, err := v.OpenTasks()
	for _, task := range open {
		if task.Status != state.Pending || task.Owner == m.Name {
			continue
		}
		path, found, err := state.Overlap(v.Exclusive(m, wanted).Minus(mine), ownership.Of(task.Owns))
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
func mayReceive(m *state.Member, set ownership.Set) error {
	switch {
	case m.ReadOnly:
		return fail.ReadOnly.Errorf("%s is read-only and cannot hold %s", m.Name, set).
			Hintf("describe the change instead, with `teamctl send NAME TEXT`")
	case len(m.Owns) > 0:
		return fail.Confined.Errorf("%s is confined to its standing patterns, %s", m.Name, m.Owns).
			Hintf("ask for the change with `teamctl send NAME TEXT`, or add a task for it with `teamctl task add`")
	}
	return nil
}

// grant adds to what m holds. The lead's files are absorbed, so that they block no claim.
func grant(t *state.Txn, m *state.Member, set ownership.Set) {
	add := func(grants []state.Grant) []state.Grant {
		return append(slices.DeleteFunc(grants, func(g state.Grant) bool { return slices.Equal(g.Patterns, set) }), state.Grant{Patterns: set})
	}
	t.AboutMember(m.Name)
	if m.Name == t.Charter.Lead {
		t.EditCharter(func(c *state.Charter) { c.Members[m.Name].Absorbed = add(c.Members[m.Name].Absorbed) })
		return
	}
	t.EditHolding(m.Name, func(held *state.Holding) { held.Grants = add(held.Grants) })
}
