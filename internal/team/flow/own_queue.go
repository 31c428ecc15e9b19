package flow

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

// TakeOrQueue gives the caller those of the files that nobody holds, and puts
// it in line for the rest. If there is a rest, the error says how things stand.
func TakeOrQueue(ctx context.Context, s Session, specs []string) (*Moved, error) {
	set, err := parseFiles(ctx, s, specs)
	if err != nil {
		return nil, err
	}
	var joined *queue.Joined
	var yielded filequeue.Yielded
	err = filequeue.Yielding(ctx, s, func(t *state.Txn) (err error) {
		if err = mayReceive(t.Me, set); err == nil {
			joined, err = queue.Join(t, t.Me.Name, set)
		}
		return err
	}, func(_ *state.Txn, y filequeue.Yielded) error {
		yielded = y
		return nil
	})
	if err != nil {
		return nil, err
	}
	moved := &Moved{Patterns: set, From: []state.MemberName{}, To: s.Me()}
	if len(joined.Taken) > 0 || len(joined.Waits) == 0 {
		var received bool
		moved.Intake, received = receive(ctx, s, s.Me())
		if !received {
			if err := s.Decide(ctx, func(t *state.Txn) error {
				queue.Inherit(t, t.Me.Name, joined.Taken)
				t.Describe(queue.EventServe, "note that the work on %s is still to be pulled", joined.Taken)
				return nil
			}); err != nil {
				return nil, err
			}
		}
	}
	if len(joined.Waits) == 0 && yielded.Stuck == nil {
		return moved, nil
	}
	return nil, inLine(joined, moved.Intake, yielded)
}

// inLine says what was taken, who holds the rest, and what the caller does next.
func inLine(joined *queue.Joined, in filequeue.Intake, y filequeue.Yielded) error {
	var lines []string
	if len(joined.Waits) > 0 {
		lines = append(lines, "you are in the queue for "+queue.Describe(joined.Waits))
	}
	if len(joined.Taken) > 0 {
		lines = append(lines, "you now hold "+joined.Taken.String())
	}
	if in.MergedWork != "" {
		lines = append(lines, "merged into your branch: "+in.MergedWork)
	}
	for _, c := range y.Broken {
		lines = append(lines, c.Explain(), "you have yielded "+c.Yields.String()+" with your commits, and are at the back of the queue for it")
	}
	if y.Stuck == nil {
		return fail.FilesHeld.Errorf("%s", strings.Join(lines, "\n  ")).
			Hintf("you will be told when it is yours; go on with your other files, or run `teamctl wait`")
	}
	y.Why.Message = strings.Join(append(lines, y.Stuck.Explain(), "you have to yield, but "+y.Why.Message), "\n  ")
	if fail.UnsavedWork.Is(y.Why) {
		y.Why.Hint = y.Stuck.HowToYield()
	}
	return y.Why
}

// Released is files that a member has let go of, or has stopped waiting for.
type Released struct {
	Released string             `json:"released"` // what it held
	Left     string             `json:"left"`     // what it was in line for
	To       []state.MemberName `json:"to"`       // who were next in line
	Files    []string           `json:"files"`    // those of them that its commits had changed
}

// ReleaseFiles lets go of files before the caller is done, with its commits to
// them, and takes it out of the line for any that it waits for.
func ReleaseFiles(ctx context.Context, s Session, specs []string) (*Released, error) {
	set, err := parseFiles(ctx, s, specs)
	if err != nil {
		return nil, err
	}
	w, err := filequeue.OwnWork(ctx, s)
	if err != nil {
		return nil, err
	}
	var released *Released
	err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
		left, err := queue.Leave(t, t.Me.Name, set)
		if err != nil {
			return err
		}
		held, err := queue.Holds(t, t.Me.Name, queue.Files{{Patterns: set}})
		if err != nil {
			return err
		}
		released = &Released{Released: held.String(), Left: left.String(), To: []state.MemberName{}, Files: []string{}}
		switch {
		case len(held) > 0:
			t.Describe(queue.EventLetGo, "let go of %s", held)
		case len(left) > 0:
			t.Describe(queue.EventLetGo, "leave the queue for %s", left)
			return t.WakeWaiting()
		case len(t.Me.Owns) > 0:
			return fail.Confined.Errorf("you hold %s for life, and nothing else", t.Me.Owns).
				Hintf("hand over your commits with `teamctl done --summary TEXT`")
		default:
			return fail.NotOwner.Errorf("you neither hold %s nor wait for it", set).Hintf("see what you hold with `teamctl status`")
		}
		leaving := t.Exclusive(t.Me, held.Region())
		if refusal := filequeue.HandOn(t, t.Me, w, leaving); refusal != nil {
			if fail.UnsavedWork.Is(refusal) && w.Unsaved.Operation == "" {
				refusal.Hint = words.Sprintf("commit or discard them, then run `teamctl own release %s`", state.TypedSet(set))
			}
			return refusal
		}
		t.AboutTask(t.Held[t.Me.Name].Task)
		before := len(t.Served)
		if err := fail.First(queue.LetGo(t, t.Me.Name, held), t.WakeWaiting()); err != nil {
			return err
		}
		released.To = append(released.To, t.Served[before:]...)
		released.Files = append(released.Files, slices.DeleteFunc(slices.Clone(w.Files),
			func(path string) bool { return !leaving.Match(path) })...)
		return nil
	})
	return released, err
}

// HandOnIdle lets go of files for a member of this clone who has no task, with
// its commits to them. Only the lead may do it for another.
func HandOnIdle(ctx context.Context, s Session, name state.MemberName, files queue.Files) error {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	m, err := v.Charter.FindActive(string(name))
	if err == nil && name != me.Name {
		err = v.Charter.RequireLead(me, "hand on another member's files")
	}
	if err != nil {
		return err
	}
	w, err := branches.WorkOf(ctx, s, v, m)
	if err == nil {
		err = w.RequireOnBranch(ctx, m)
	}
	if err != nil {
		return err
	}
	return filequeue.Decide(ctx, s, func(t *state.Txn) error {
		m := t.Charter.Members[name]
		held, err := queue.Holds(t, name, files)
		switch {
		case err != nil || len(held) == 0 || t.Held[name].Task != 0:
			return err
		case m.Clone != t.Me.Clone:
			return fail.OtherClone.Errorf("%s works in another clone, where it may have changed %s", name, held).
				Hintf("have it run `teamctl own release %s`", held.Typed())
		}
		if refusal := filequeue.HandOn(t, m, w, t.Exclusive(m, held.Region())); refusal != nil {
			return refusal
		}
		t.Tell(name, state.Message{Kind: state.KindOwnership, Body: "I have handed on " + held.String() +
			", with your commits, since you had no task and others need it. Do not change it any more."})
		t.Describe(queue.EventLetGo, "hand on %s, which %s held with no task", held, name)
		return fail.First(queue.LetGo(t, name, held), t.WakeWaiting())
	})
}
