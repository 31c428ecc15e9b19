package queue

import (
	"slices"

	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// reached lists the members whom one waits on through some places, directly or not.
func (l *Line) reached(from state.MemberName, places []*place) (names []state.MemberName) {
	for next := []state.MemberName{from}; len(next) > 0; next = next[1:] {
		for _, p := range places {
			if p.Member != next[0] {
				continue
			}
			for _, s := range l.blockers(p) {
				if !slices.Contains(names, s.Name) {
					names, next = append(names, s.Name), append(next, s.Name)
				}
			}
		}
	}
	return names
}

func (l *Line) waitsOn(from, on state.MemberName) bool {
	return slices.Contains(l.reached(from, l.Places), on)
}

// Cycle is members who wait for each other, as the last of them to join the
// line sees it. That one yields.
type Cycle struct {
	Wants   Files              // what it waits for
	Yields  Files              // what it holds that the others wait for
	Waiters []state.MemberName // who wait for that
	closer  *place
}

// CycleClosedBy returns the cycle that a member has to break, or nil.
func (l *Line) CycleClosedBy(name state.MemberName) (*Cycle, error) {
	c := l.cycleClosedBy(name)
	return c, l.err
}

func (l *Line) cycleClosedBy(name state.MemberName) *Cycle {
	for at, closer := range l.Places {
		if closer.Member != name {
			continue
		}
		// Of its own places only this one leads on, and of the others' the earlier ones.
		earlier := slices.DeleteFunc(slices.Clone(l.Places[:at]), func(p *place) bool { return p.Member == name })
		around := l.reached(name, append(earlier, closer))
		if !slices.Contains(around, name) {
			continue
		}
		c := &Cycle{Wants: closer.Files, closer: closer}
		for _, p := range earlier {
			if files := l.heldOf(p, name); len(files) > 0 && slices.Contains(around, p.Member) {
				c.Yields = append(c.Yields, l.minus(files, c.Yields)...)
				if !slices.Contains(c.Waiters, p.Member) {
					c.Waiters = append(c.Waiters, p.Member)
				}
			}
		}
		return c
	}
	return nil
}

// Explain says why the member has to yield.
func (c *Cycle) Explain() string {
	return words.Sprintf("%s waits for %s while you wait for %s, so neither wait would end", words.Join(c.Waiters), c.Yields, c.Wants)
}

// HowToYield names the member's next steps.
func (c *Cycle) HowToYield() string {
	return words.Sprintf("commit your changes to %s, then run `teamctl own take --queue %s`: that hands the file on with your commits, and puts you in the queue to get it back", c.Yields, c.Wants.Typed())
}

// askToYield tells some of the members who have a cycle to break, once each.
func (l *Line) askToYield(t *state.Txn, whom func(state.MemberName) bool) {
	for _, name := range l.Waiters() {
		if !whom(name) {
			continue
		}
		if c := l.cycleClosedBy(name); c != nil && !c.closer.Asked {
			c.closer.Asked, l.changed = true, true
			t.Wake(name, state.Message{Kind: state.KindOwnership, Task: c.closer.Task,
				Body: c.Explain() + "."}.Hintf("\nPlease %s.", c.HowToYield()))
		}
	}
}

// AskToYield leaves the acting member mail about a cycle that it cannot break
// yet, unless it has had that.
func AskToYield(t *state.Txn) error {
	l, err := Read(t.View)
	if err != nil {
		return err
	}
	l.askToYield(t, func(name state.MemberName) bool { return name == t.Me.Name })
	if l.changed && t.Subject == "" {
		t.Describe(EventServe, "wait for a commit, to break a cycle")
	}
	return l.save(t)
}

// Yield breaks a cycle: the acting member lets go of the files that the others
// wait for, and goes to the back of the line for them. Its commits to them must
// have been handed over.
func Yield(t *state.Txn, c *Cycle) error {
	l, err := Read(t.View)
	if err != nil {
		return err
	}
	l.letGo(t, t.Me.Name, c.Yields)
	for _, p := range l.Places {
		p.Asked = p.Asked && p.Member != t.Me.Name
	}
	l.Places = append(l.Places, &place{Member: t.Me.Name, Task: l.holding(t.Me.Name).Task, Files: c.Yields, Since: t.Now})
	if t.Subject == "" {
		t.Describe(EventYield, "yield %s to break a cycle", c.Yields)
	} else {
		t.Subject += "; yield " + c.Yields.String() + " to break a cycle"
	}
	l.serve(t, nil)
	t.Wake(t.Me.Name, state.Message{Kind: state.KindOwnership, Task: c.closer.Task, Body: words.Sprintf(
		"%s.\nYou have yielded %s, with your commits. Leave it alone until you are told that it is yours again.", c.Explain(), c.Yields)})
	return l.save(t)
}
