package team

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// EventGive is files passing from their holders to another member.
const EventGive Event = "give"

// Absorb makes files the lead's. Every task goes on without them.
func (s *Session) Absorb(ctx context.Context, specs []string) (*Moved, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.charter.requireLead(me, "absorb files"); err != nil {
		return nil, err
	}
	return s.Give(ctx, specs, string(me.Name))
}

// Give moves files to a member, with the commits made to them. The lead may
// move anyone's, and a teammate its own.
func (s *Session) Give(ctx context.Context, specs []string, name string) (*Moved, error) {
	set, err := s.parseFiles(ctx, specs)
	if err != nil {
		return nil, err
	}
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	to, givers, err := v.giving(me, set, name)
	if err != nil {
		return nil, err
	}
	works := map[MemberName]*work{}
	for _, giver := range givers {
		if giver.Clone != s.seat.Clone {
			return nil, fail.OtherClone.Errorf("%s works in another clone, where it may have changed %s", giver.Name, giver.path).
				Hintf("have it run `teamctl own give %s %s`, which brings its commits along", typedSet(set), to.Name)
		}
		if works[giver.Name], err = s.workOf(ctx, v, giver.Member); err != nil {
			return nil, err
		}
	}
	moved := &Moved{Patterns: set, To: to.Name}
	err = s.decide(ctx, func(t *txn) error {
		to, givers, err := t.giving(t.me, set, name)
		if err != nil {
			return err
		}
		moved.From = []MemberName{}
		for _, giver := range givers {
			if err := t.takeFrom(giver, works[giver.Name], set); err != nil {
				return err
			}
			moved.From = append(moved.From, giver.Name)
			t.tell(giver.Name, Message{Kind: KindOwnership, Task: giver.task, Body: fmt.Sprintf(
				"%s now holds %s, with your commits so far. Do not change it any more; ask with: teamctl send %[1]s TEXT", to.Name, set)})
		}
		if err := t.withhold(set, to.Name); err != nil {
			return err
		}
		t.grant(to, set)
		t.describe(EventGive, "give %s to %s", set, to.Name)
		return t.announceMove(moved)
	})
	if err != nil {
		return nil, err
	}
	return moved, s.receive(ctx, to.Name)
}

// receive brings a member the commits of files that it has just come to hold.
func (s *Session) receive(ctx context.Context, name MemberName) error {
	if v, err := s.readLocal(ctx); err == nil && name == s.me {
		s.noteUnlanded(v, v.charter.Members[name])
	}
	return s.takeInFor(ctx, name)
}

// giving checks a move of files, and returns their receiver and their holders.
func (v *view) giving(me *Member, set ownership.Set, name string) (*Member, []clash, error) {
	to, err := v.charter.findActive(name)
	if err == nil {
		err = v.mayReceive(to, set)
	}
	if err != nil {
		return nil, nil, err
	}
	holders, err := v.holders(to.Name)
	if err != nil {
		return nil, nil, err
	}
	var givers, lifelong []clash
	wanted, others := v.fold(ownership.Of(set)), ownership.Region{}
	for _, h := range holders {
		path, found, err := overlap(wanted, h.region)
		switch {
		case err != nil:
			return nil, nil, err
		case found && len(h.Owns) > 0:
			lifelong, others = append(lifelong, clash{h, path}), ownership.Union(others, h.region)
		case found:
			givers = append(givers, clash{h, path})
		}
	}
	if _, rest, err := example(wanted.Minus(others)); err != nil || !rest && len(lifelong) > 0 {
		if err != nil {
			return nil, nil, err
		}
		return nil, nil, fail.Confined.Errorf("%s holds %s for life", lifelong[0].Name, lifelong[0].path).Hintf("ask for the change with `teamctl send %s TEXT`", lifelong[0].Name)
	}
	mine, err := v.region(me)
	if err != nil {
		return nil, nil, err
	}
	if path, foreign, err := example(v.exclusive(me, wanted).Minus(mine)); err != nil || foreign || len(givers) != 1 || givers[0].Name != me.Name {
		if !foreign {
			path = set.String()
		}
		return to, givers, fail.First(err, v.charter.requireLead(me, "give away "+path+", which you do not hold"))
	}
	return to, givers, nil
}

// takeFrom checks that files can leave a holder's hands, and hands over its
// commits if they changed any.
func (t *txn) takeFrom(giver clash, w *work, set ownership.Set) error {
	if w == nil {
		return fail.TaskTaken.Errorf("%s has just taken %s", giver.Name, giver.path).Hintf("run the command again if you still mean it")
	}
	leaving := t.fold(ownership.Of(set)).Intersect(giver.region)
	if dirty := slices.DeleteFunc(w.unsaved.Paths(), func(path string) bool { return !leaving.Match(path) }); len(dirty) > 0 || w.unsaved.Operation != "" {
		if len(dirty) == 0 {
			return w.requireSaved(giver.Member)
		}
		return fail.UnsavedWork.Errorf("%s has uncommitted changes to %s", giver.Name, words.Some(dirty)).
			Hintf("have %s commit or discard them, then run this again", giver.Name)
	}
	if slices.ContainsFunc(w.files, leaving.Match) {
		if err := t.handOver(giver.Member, w, EventGive); err != nil {
			return err
		}
	}
	t.aboutMember(giver.Name)
	return nil
}

// announceMove tells the receiver, the lead, and whoever had asked for the files.
func (t *txn) announceMove(moved *Moved) error {
	t.tell(moved.To, Message{Kind: KindOwnership, Body: fmt.Sprintf("You now hold %s. Run `teamctl pull` before you change it.", moved.Patterns)})
	news := Message{Kind: KindOwnership, Body: fmt.Sprintf("%s now holds %s. Ask for changes with: teamctl send %[1]s TEXT", moved.To, moved.Patterns)}
	for _, m := range t.charter.Roster() {
		held, err := t.holding(m.Name)
		if err != nil {
			return err
		}
		open := slices.DeleteFunc(slices.Clone(held.Wants), func(wanted ownership.Set) bool {
			_, settled, _ := overlap(t.fold(ownership.Of(wanted)), ownership.Of(moved.Patterns))
			return settled
		})
		asked := len(open) < len(held.Wants)
		if asked {
			t.editHolding(m.Name, func(held *holding) { held.Wants = open })
		}
		if (asked || m.Name == t.charter.Lead) && m.Name != moved.To && !slices.Contains(moved.From, m.Name) {
			t.tell(m.Name, news)
		}
	}
	return t.wakeWaiting()
}
