package queue

import (
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// The events of the line.
const (
	EventQueue state.Event = "queue"
	EventServe state.Event = "turn"
	EventYield state.Event = "yield"
	EventLetGo state.Event = "let_go"
)

const waitIsOver = "Your wait is over: you now hold "

// Serving makes an operation serve the line with what it frees, ahead of any task
// that needs those files.
func Serving(op func(*state.Txn) error) func(*state.Txn) error {
	return func(t *state.Txn) error {
		var moved bool
		serve := func() error {
			l, err := Read(t.View)
			if err != nil || t.Charter.Deleted() {
				return err
			}
			l.serve(t, nil)
			l.remind(t)
			moved = moved || l.changed
			return l.save(t)
		}
		t.BeforeWaking = serve
		if err := op(t); err != nil {
			return err
		}
		if err := serve(); err != nil {
			return err
		}
		if moved && t.Subject == "" {
			t.Describe(EventServe, "move the queue for files on")
		}
		return nil
	}
}

// Due reports whether the line would move for a member if any operation ran.
func (l *Line) Due(name state.MemberName) bool {
	stalled := slices.ContainsFunc(l.stalls([]*state.Member{l.v.Charter.Members[name]}), func(s Stall) bool {
		_, due := l.reminderDue(s)
		return due
	})
	if stalled || !slices.Contains(l.Waiters(), name) {
		return stalled
	}
	// The file may be due to another, who is not looking, and who stands in this one's way.
	return l.cycleClosedBy(name) != nil || slices.ContainsFunc(l.Places, func(p *place) bool {
		if p.Member == "" {
			return false
		}
		free, _ := l.split(p)
		return len(free) > 0 || l.forLife(p) != nil
	})
}

// serve grants every free file to the first in line, tells whoever has to know,
// and returns what went to the place that has just been added, if any has.
func (l *Line) serve(t *state.Txn, added *place) (taken Files) {
	if len(l.Waiters()) == 0 {
		return nil
	}
	l.drop(l.lapsed)
	gained := map[state.MemberName]Files{}
	for at := 0; at < len(l.Places) && l.err == nil; at++ {
		p := l.Places[at]
		if p.Member == "" {
			continue
		}
		if s := l.forLife(p); s != nil {
			t.Wake(p.Member, state.Message{Kind: state.KindOwnership, Task: p.Task, Body: fmt.Sprintf(
				"You cannot have %s, which %s holds for life.", l.part(p, s.grant),
				s.Name)}.Hintf(" Ask for the change with `teamctl send %s TEXT`.", s.Name))
			p.Files, at = l.minus(p.Files, Files{s.grant}), -1
			l.forget()
			continue
		}
		free, rest := l.split(p)
		if len(free) == 0 {
			continue
		}
		if p == added {
			taken = append(taken, free...)
		}
		if news := l.minus(free, l.grantsOf(p.Member)); len(news) > 0 && (p != added || p.Member != t.Me.Name) {
			gained[p.Member] = append(gained[p.Member], news...)
		}
		l.passOver(t, p.Member, free)
		l.grant(t, p.Member, free)
		// With one more holder, an earlier place that was held back may be served.
		p.Files, at = rest, -1
	}
	l.drop(func(p *place) bool { return p.Member != "" && len(p.Files) == 0 })
	for _, m := range t.Charter.Roster() {
		if files := gained[m.Name]; len(files) > 0 {
			l.announce(t, m, files)
		}
	}
	l.tellHolders(t)
	l.offerKept(t)
	l.askToYield(t, func(name state.MemberName) bool { return name != t.Me.Name })
	return taken
}

// forLife finds standing patterns in a place's way, which no wait would end.
func (l *Line) forLife(p *place) *stake {
	for _, s := range l.blockers(p) {
		if len(s.Owns) > 0 {
			return &s
		}
	}
	return nil
}

// split parts a place's files into those that it can have now and the rest.
func (l *Line) split(p *place) (free, rest Files) {
	free = p.Files
	hold := func(others Files) {
		for _, g := range others {
			rest = append(rest, each(free, func(mine state.Grant) Files { return l.common(mine, g) })...)
			free = l.minus(free, Files{g})
		}
	}
	for _, s := range l.blockers(p) {
		hold(Files{s.grant})
	}
	if len(free) == 0 {
		return nil, p.Files
	}
	if task := l.keptFrom(p); task != nil {
		hold(Files{{Patterns: task.Owns}})
	}
	// A member lets pass whoever it waits on, since the two would wait for each other.
	for _, other := range l.Places {
		if other.Member != "" && other.Member != p.Member && l.waitsOn(p.Member, other.Member) && !l.waitsOn(other.Member, p.Member) {
			hold(other.Files)
		}
	}
	if len(rest) > 0 && !l.has(l.v.Exclusive(l.v.Charter.Members[p.Member], free.Region())) {
		return nil, p.Files
	}
	return free, rest
}

// grant adds to what a member holds. The lead's files are absorbed, so that they block no claim.
func (l *Line) grant(t *state.Txn, name state.MemberName, files Files) {
	t.AboutMember(name)
	if name == t.Charter.Lead {
		absorbed := l.plus(t.Charter.Members[name].Absorbed, files)
		t.EditCharter(func(c *state.Charter) { c.Members[name].Absorbed = absorbed })
	} else {
		t.EditHolding(name, func(held *state.Holding) { held.Grants = l.plus(held.Grants, files) })
	}
	l.forget()
}

// announce wakes a member who has been served.
func (l *Line) announce(t *state.Txn, m *state.Member, files Files) {
	unlanded, err := state.Handovers.Open(t.View)
	l.err = fail.First(l.err, err)
	region := t.Fold(files.Region())
	news := state.Message{Kind: state.KindOwnership, Task: l.holding(m.Name).Task, Body: waitIsOver + files.String() + "."}
	if still := l.AwaitedBy(m.Name); len(still) > 0 {
		news.Body += " You are still in the queue for " + still.String() + "."
	}
	if slices.ContainsFunc(unlanded, func(h *state.Handover) bool {
		author := t.Charter.Members[h.Member]
		return author != nil && author.Clone != m.Clone && slices.ContainsFunc(h.Files, region.Match)
	}) {
		news = news.Hintf("\nIts last holder works in another clone. Run `teamctl pull` before you change it.")
	} else {
		news.News = state.FilesGiven
	}
	Inherit(t, m.Name, files)
	t.Wake(m.Name, news)
	t.Served = append(t.Served, m.Name)
}

// Inherit notes that a member's branch may lack the work on some of its files.
func Inherit(t *state.Txn, name state.MemberName, files Files) {
	l := &Line{v: t.View}
	t.EditHolding(name, func(held *state.Holding) { held.Inherited = l.plus(held.Inherited, files) })
	t.Fail(l.err)
}

// AwaitedBy is all that a member stands in line for.
func (r *Record) AwaitedBy(name state.MemberName) (files Files) {
	for _, p := range r.Places {
		if p.Member == name {
			files = append(files, p.Files...)
		}
	}
	return files
}

// heldOf is those of a place's files that one holder has.
func (l *Line) heldOf(p *place, holder state.MemberName) (files Files) {
	for _, s := range l.blockers(p) {
		if s.Name == holder {
			files = append(files, l.minus(l.part(p, s.grant), files)...)
		}
	}
	return files
}

// tellHolders tells each holder, once, of each wait for its files.
func (l *Line) tellHolders(t *state.Txn) {
	for _, p := range l.Places {
		for _, s := range l.blockers(p) {
			if slices.Contains(p.Told, s.Name) {
				continue
			}
			p.Told, l.changed = append(p.Told, s.Name), true
			files, next := l.heldOf(p, s.Name), "It passes on when you finish. To let go sooner, commit and run"
			if l.holding(s.Name).Task == 0 {
				next = "You hold no task, so it passes on only when you let go: commit and run"
			}
			t.Wake(s.Name, state.Message{Kind: state.KindOwnership, Task: p.Task, Body: fmt.Sprintf(
				"%s waits for %s, which you hold. %s", p.Member, files, next)}.Hintf(" `teamctl own release %s`.", files.Typed()))
		}
	}
}

// Joined is the outcome of asking for files.
type Joined struct {
	Taken Files
	Waits []Wait // for the rest
}

// Join gives a member those of the files that are free, and puts it in line for
// the rest. Asking again changes nothing, and keeps its place.
func Join(t *state.Txn, name state.MemberName, set ownership.Set) (*Joined, error) {
	l, err := Read(t.View)
	if err != nil {
		return nil, err
	}
	asked := Files{{Patterns: set}}
	p := &place{Member: name, Task: l.holding(name).Task, Files: l.minus(asked, l.AwaitedBy(name)), Since: t.Now}
	if s := l.forLife(p); s != nil && name == t.Me.Name {
		return nil, fail.Confined.Errorf("%s holds %s for life, so no wait would end", s.Name, l.part(p, s.grant)).
			Hintf("ask for the change with `teamctl send %s TEXT`, and take any other files without it", s.Name)
	}
	joined := &Joined{Taken: p.Files}
	if l.has(l.wanted(name, p.Files).Minus(l.held(name))) {
		l.Places, l.changed = append(l.Places, p), true
		joined.Taken = l.serve(t, p)
	} else {
		p.Files = nil
	}
	joined.Waits = slices.DeleteFunc(l.waits(), func(w Wait) bool { return w.Member != name || !l.meet(w.files.Region(), asked.Region()) })
	if len(p.Files) > 0 && !slices.Contains(p.Told, t.Charter.Lead) && t.Me.Name == name {
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindOwnership, Task: p.Task, Body: fmt.Sprintf(
			"%s is in the queue for %s.\nYou need do nothing: it passes on by itself.", name, Describe(joined.Waits))})
	}
	switch {
	case t.Subject != "":
	case len(p.Files) > 0:
		t.Describe(EventQueue, "queue for %s", p.Files)
	case l.changed:
		t.Describe(state.EventTake, "take %s", set)
	}
	return joined, l.save(t)
}

// Leave takes a member out of the line for some files, and returns which.
func Leave(t *state.Txn, name state.MemberName, set ownership.Set) (left Files, err error) {
	l, err := Read(t.View)
	if err != nil {
		return nil, err
	}
	for _, p := range l.Places {
		if p.Member != name {
			continue
		}
		if part := l.part(p, state.Grant{Patterns: set}); len(part) > 0 {
			left, p.Files = append(left, part...), l.minus(p.Files, Files{{Patterns: set}})
			l.forget()
		}
	}
	l.drop(l.ended)
	return left, l.save(t)
}

// Holds is those of some files that a member holds, other than for life.
func Holds(t *state.Txn, name state.MemberName, files Files) (Files, error) {
	l := &Line{v: t.View}
	me := t.Charter.Members[name]
	var found Files
	for _, g := range slices.Concat(me.Absorbed, l.holding(me.Name).Grants) {
		found = append(found, l.minus(each(files, func(asked state.Grant) Files { return l.common(asked, g) }), found)...)
	}
	return slices.DeleteFunc(found, func(g state.Grant) bool { return !l.has(t.Exclusive(me, regionOf(g))) }), l.err
}

// LetGo takes files out of a member's hands. Its commits to them must
// have been handed over.
func LetGo(t *state.Txn, name state.MemberName, files Files) error {
	l := &Line{v: t.View}
	l.letGo(t, name, files)
	return l.err
}

func (l *Line) letGo(t *state.Txn, name state.MemberName, files Files) {
	me := t.Charter.Members[name]
	// Several tasks may name an absorbed file, and would all come to hold it.
	absorbed := each(files, func(g state.Grant) Files {
		return each(me.Absorbed, func(h state.Grant) Files { return l.common(g, h) })
	})
	for _, m := range t.Charter.Roster() {
		leaving := absorbed
		if m.Name == me.Name {
			leaving = files
		}
		if l.meet(Files(l.holding(m.Name).Grants).Region(), leaving.Region()) {
			t.EditHolding(m.Name, func(held *state.Holding) {
				held.Grants, held.Inherited = l.carve(held.Grants, leaving), l.minus(held.Inherited, leaving)
			})
		}
	}
	if len(absorbed) > 0 {
		t.EditCharter(func(c *state.Charter) { c.Members[me.Name].Absorbed = l.carve(me.Absorbed, files) })
	}
	l.forget()
}
