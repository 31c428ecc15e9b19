package flow

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

// Absorb makes files the lead's. Every task goes on without them.
func Absorb(ctx context.Context, s Session, specs []string) (*Moved, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := v.Charter.RequireLead(me, "absorb files"); err != nil {
		return nil, err
	}
	return Give(ctx, s, specs, string(me.Name))
}

// Give moves files to a member, with the commits made to them. The lead may
// move anyone's, and a teammate its own.
func Give(ctx context.Context, s Session, specs []string, name string) (*Moved, error) {
	set, err := parseFiles(ctx, s, specs)
	if err != nil {
		return nil, err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	to, givers, err := giving(v, me, set, name)
	if err != nil {
		return nil, err
	}
	works := map[state.MemberName]*branches.Work{}
	for _, giver := range givers {
		if giver.Clone != s.Seat().Clone {
			return nil, fail.OtherClone.Errorf("%s works in another clone, where it may have changed %s", giver.Name, giver.Path).
				Hintf("have it run `teamctl own give %s %s`, which brings its commits along", state.TypedSet(set), to.Name)
		}
		if works[giver.Name], err = branches.WorkOf(ctx, s, v, giver.Member); err != nil {
			return nil, err
		}
	}
	moved := &Moved{Patterns: set, To: to.Name}
	err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
		to, givers, err := giving(t.View, t.Me, set, name)
		if err != nil {
			return err
		}
		moved.From = []state.MemberName{}
		for _, giver := range givers {
			if err := takeFrom(t, giver, works[giver.Name], set); err != nil {
				return err
			}
			moved.From = append(moved.From, giver.Name)
			t.Tell(giver.Name, state.Message{Kind: state.KindOwnership, Task: giver.Task, Body: fmt.Sprintf(
				"%s now holds %s, with your commits so far. Do not change it any more;", to.Name, set)}.Hintf(" ask with: teamctl send %s TEXT",
				to.Name))
		}
		if err := t.Withhold(set, to.Name); err != nil {
			return err
		}
		grant(t, to, set)
		t.Describe(state.EventGive, "give %s to %s", set, to.Name)
		return announceMove(t, moved)
	})
	if err != nil {
		return nil, err
	}
	moved.Intake, _ = receive(ctx, s, to.Name)
	return moved, nil
}

// receive brings a member the commits of files that it has just come to hold.
// The files are its own by now, so a failure is only a note.
func receive(ctx context.Context, s Session, name state.MemberName) (in filequeue.Intake, received bool) {
	if v, err := s.ReadLocal(ctx); err == nil && name == s.Me() {
		branches.NoteUnlanded(s, v, v.Charter.Members[name])
	}
	in, err := filequeue.CatchUp(ctx, s, name)
	if err != nil {
		s.Notef("%s must run `teamctl pull` before changing its new files: %v", name, err)
	}
	return in, err == nil
}

// giving checks a move of files, and returns their receiver and their holders.
func giving(v *state.View, me *state.Member, set ownership.Set, name string) (*state.Member, []state.Clash, error) {
	to, err := v.Charter.FindActive(name)
	if err == nil {
		err = mayReceive(to, set)
	}
	if err != nil {
		return nil, nil, err
	}
	holders, err := v.Holders(to.Name)
	if err != nil {
		return nil, nil, err
	}
	var givers, lifelong []state.Clash
	wanted, others := v.Fold(ownership.Of(set)), ownership.Region{}
	for _, h := range holders {
		path, found, err := state.Overlap(wanted, h.Region)
		switch {
		case err != nil:
			return nil, nil, err
		case found && len(h.Owns) > 0:
			lifelong, others = append(lifelong, state.Clash{Holder: h, Path: path}), ownership.Union(others, h.Region)
		case found:
			givers = append(givers, state.Clash{Holder: h, Path: path})
		}
	}
	if _, rest, err := state.Example(wanted.Minus(others)); err != nil || !rest && len(lifelong) > 0 {
		if err != nil {
			return nil, nil, err
		}
		return nil, nil, fail.Confined.Errorf("%s holds %s for life", lifelong[0].Name, lifelong[0].Path).
			Hintf("ask for the change with `teamctl send %s TEXT`", lifelong[0].Name)
	}
	mine, err := v.Region(me)
	if err != nil {
		return nil, nil, err
	}
	if path, foreign, err := state.Example(v.Exclusive(me, wanted).Minus(mine)); err != nil || foreign ||
		len(givers) != 1 || givers[0].Name != me.Name {
		if !foreign {
			path = set.String()
		}
		return to, givers, fail.First(err, v.Charter.RequireLead(me, "give away "+path+", which you do not hold"))
	}
	return to, givers, nil
}

// takeFrom checks that files can leave a holder's hands, and hands over its
// commits if they changed any.
func takeFrom(t *state.Txn, giver state.Clash, w *branches.Work, set ownership.Set) error {
	if w == nil {
		return fail.TaskTaken.Errorf("%s has just taken %s", giver.Name, giver.Path).Hintf("run the command again if you still mean it")
	}
	if refusal := filequeue.HandOn(t, giver.Member, w, t.Fold(ownership.Of(set)).Intersect(giver.Region)); refusal != nil {
		return refusal
	}
	t.AboutMember(giver.Name)
	return nil
}

// announceMove tells the receiver, the lead, and whoever had asked for the files.
func announceMove(t *state.Txn, moved *Moved) error {
	given := state.Message{Kind: state.KindOwnership, Body: "You now hold " + moved.Patterns.String() + "."}
	if t.Charter.Members[moved.To].Clone != t.Me.Clone {
		given = given.Hintf(" Run `teamctl pull` before you change it.")
	} else {
		given.News = state.FilesGiven
	}
	t.Tell(moved.To, given)
	news := state.Message{Kind: state.KindOwnership,
		Body: fmt.Sprintf("%s now holds %s.", moved.To, moved.Patterns)}.Hintf(" Ask for changes with: teamctl send %s TEXT", moved.To)
	for _, m := range t.Charter.Roster() {
		held, err := t.Holding(m.Name)
		if err != nil {
			return err
		}
		open := slices.DeleteFunc(slices.Clone(held.Wants), func(wanted ownership.Set) bool {
			_, settled, _ := state.Overlap(t.Fold(ownership.Of(wanted)), ownership.Of(moved.Patterns))
			return settled
		})
		asked := len(open) < len(held.Wants)
		if asked {
			t.EditHolding(m.Name, func(held *state.Holding) { held.Wants = open })
		}
		// The lead keeps what it absorbs, so no wait for that would end.
		if moved.To == t.Charter.Lead {
			left, err := queue.Leave(t, m.Name, moved.Patterns)
			asked = asked || len(left) > 0
			if err != nil {
				return err
			}
		}
		if (asked || m.Name == t.Charter.Lead) && m.Name != moved.To && !slices.Contains(moved.From, m.Name) {
			t.Tell(m.Name, news)
		}
	}
	return t.WakeWaiting()
}
