// Package filequeue is the side of the queue for files that needs git: a holder's
// commits leaving with its files, and reaching the branch of the next in line.
// Package queue decides who is next.
package filequeue

import (
	"context"
	"errors"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Session is all that this package may ask of a team.Session.
type Session = branches.Session

// Decide is Session.Decide for an operation that may free files. Whoever gets
// them in this clone finds the work in its branch at once, unless it is in the
// middle of a change: then that waits until it reads its mail.
func Decide(ctx context.Context, s Session, op func(*state.Txn) error) error {
	var last *state.Txn
	err := s.Decide(ctx, func(t *state.Txn) error {
		last = t
		return op(t)
	})
	if err != nil || last == nil {
		return err
	}
	for _, name := range last.Served {
		var w branches.Work
		m := last.Charter.Members[name]
		if name != s.Me() && m.Clone == s.Seat().Clone && branches.FindUnsaved(ctx, s, last.View, m, &w) == nil && w.Unsaved.Empty() {
			_, _ = CatchUp(ctx, s, name) // it is tried again when the member reads that it has the files
		}
	}
	return nil
}

// HandOn checks that files can leave a holder's hands, and hands over its
// commits if they changed any.
func HandOn(t *state.Txn, m *state.Member, w *branches.Work, leaving ownership.Region) *fail.Error {
	if dirty := slices.DeleteFunc(w.Unsaved.Paths(), func(path string) bool { return !leaving.Match(path) }); len(dirty) > 0 {
		return fail.UnsavedWork.Errorf("%s has uncommitted changes to %s", m.Name, words.Some(dirty)).
			Hintf("have %s commit or discard them, then run this again", m.Name)
	}
	if w.Unsaved.Operation != "" {
		return w.RequireSaved(m)
	}
	if slices.ContainsFunc(w.Files, leaving.Match) {
		if err := branches.HandOver(t, m, w, state.EventGive); err != nil {
			return fail.Explain(err)
		}
	}
	return nil
}

// OwnWork inspects the caller's work, for HandOn.
func OwnWork(ctx context.Context, s Session) (*branches.Work, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.Actor(v)
	if err != nil {
		return nil, err
	}
	return branches.FinishedWork(ctx, s, v, me)
}

// Yielded is what became of the cycles that the caller closed.
type Yielded struct {
	Broken []*queue.Cycle
	Stuck  *queue.Cycle // one that stands
	Why    *fail.Error  // what keeps its files from moving
}

var errUninspected = errors.New("the caller's work is needed")

// Yielding runs op, and in the same commit breaks each cycle of waits that the
// caller closes. Git runs only if there is one. Last sees the outcome.
func Yielding(ctx context.Context, s Session, op func(*state.Txn) error, last func(*state.Txn, Yielded) error) error {
	var w *branches.Work
	decide := func(t *state.Txn) error {
		if err := op(t); err != nil {
			return err
		}
		var y Yielded
		for {
			l, err := queue.Read(t.View)
			if err != nil {
				return err
			}
			c, err := l.CycleClosedBy(t.Me.Name)
			if err != nil {
				return err
			}
			if c == nil {
				break
			}
			if w == nil {
				return errUninspected
			}
			y.Why = HandOn(t, t.Me, w, t.Fold(c.Yields.Region()))
			if y.Why != nil {
				y.Stuck = c
				break
			}
			if err := queue.Yield(t, c); err != nil {
				return err
			}
			y.Broken = append(y.Broken, c)
		}
		return last(t, y)
	}
	err := Decide(ctx, s, decide)
	if !errors.Is(err, errUninspected) {
		return err
	}
	if w, err = OwnWork(ctx, s); err != nil {
		return err
	}
	return Decide(ctx, s, decide)
}

// Take does for a waiting caller what nobody else has: it takes files that were
// freed without being granted, and yields where it closes a cycle. There is no
// daemon, so whatever waits for the caller's mail calls it. It returns the team
// as it then is, and a timer for the next look, or nil.
func Take(ctx context.Context, s Session, v *state.View) (*state.View, <-chan time.Time) {
	const retry = 5 * time.Second
	l, err := queue.Read(v)
	if _, linked := s.Link(); err != nil || linked && s.Options().Offline {
		return v, nil
	}
	if _, err := s.Actor(v); err == nil && l.Due(s.Me()) {
		err = Yielding(ctx, s, func(*state.Txn) error { return nil }, func(t *state.Txn, _ Yielded) error { return queue.AskToYield(t) })
		if err != nil {
			return v, time.After(retry)
		}
		if after, err := s.ReadLocal(ctx); err == nil {
			v = after
		}
	}
	if in, will := l.NextLapse(); will {
		return v, time.After(max(in, 50*time.Millisecond))
	}
	return v, nil
}
