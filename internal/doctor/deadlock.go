package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// findDeadlocks reports cycles of waits that share no member.
func (e *exam) findDeadlocks() {
	waits := slices.Clone(e.Waits)
	for _, m := range e.Members {
		cycle := shortestCycle(waits, m.Name)
		if cycle == nil {
			continue
		}
		f := e.deadlock(cycle)
		e.report(f)
		waits = slices.DeleteFunc(waits, func(w state.Wait) bool { return slices.Contains(f.Members, w.From) })
	}
}

// shortestCycle returns the waits that lead from a member back to it, or nil.
func shortestCycle(waits []state.Wait, start state.MemberName) []state.Wait {
	trails := map[state.MemberName][]state.Wait{start: nil}
	for queue := []state.MemberName{start}; len(queue) > 0; queue = queue[1:] {
		for _, w := range waits {
			if w.From != queue[0] {
				continue
			}
			trail := append(slices.Clip(trails[w.From]), w)
			if w.On == start {
				return trail
			}
			if _, seen := trails[w.On]; !seen {
				trails[w.On], queue = trail, append(queue, w.On)
			}
		}
	}
	return nil
}

func (e *exam) deadlock(cycle []state.Wait) *Finding {
	f := newFinding(Deadlock, "", "they wait for each other: ")
	for _, w := range cycle {
		f.Members = append(f.Members, w.From)
		switch task := fmt.Sprintf("teamctl task show %d", w.Task); {
		case w.Blocker != nil:
			f.cite("teamctl show "+string(w.Blocker.Message), "%s is blocked on %s: %q", w.From, w.On, w.Blocker.About)
		case w.Files != "":
			f.cite("teamctl status", "%s has been in the queue for %s, which %s holds, for %s", w.From, w.Files, w.On, words.Span(w.For))
		case w.Through == 0:
			f.cite(task, "%s cannot start task %d while %s holds its files", w.From, w.Task, w.On)
		case w.Through != w.Held:
			f.cite(task, "%s's task %d follows task %d, which in turn waits for %s's task %d", w.From, w.Task, w.Through, w.On, w.Held)
		default:
			f.cite(task, "%s's task %d follows %s's task %d", w.From, w.Task, w.On, w.Held)
		}
	}
	f.Summary += strings.ReplaceAll(words.Join(append(slices.Clip(f.Members), cycle[0].From)), ", ", " → ")
	if !slices.ContainsFunc(cycle, func(w state.Wait) bool { return w.Files == "" }) {
		last := slices.MinFunc(cycle, func(a, b state.Wait) int { return cmp.Compare(a.For, b.For) })
		if closer := e.vitals(last.From); closer != nil {
			return f.prescribeFor(closer, fmt.Sprintf("%s joined last, and yields once its changes are committed. Have it commit, and run this.",
				last.From), "own", "take", "--queue", last.Files)
		}
	}
	for _, w := range cycle {
		if holder := e.vitals(w.On); w.Files != "" && holder != nil {
			return f.prescribeFor(holder, fmt.Sprintf("Have %s commit its changes to %s and let go of it; its commits go along.", w.On, w.Files),
				"own", "release", w.Files)
		}
	}
	w := slices.MinFunc(cycle, func(a, b state.Wait) int { return e.stubCost(a) - e.stubCost(b) })
	if !w.Stubbable() || e.stubCost(w) == cannotWrite && slices.ContainsFunc(cycle, func(w state.Wait) bool { return !w.Stubbable() }) {
		w = cycle[slices.IndexFunc(cycle, func(w state.Wait) bool { return !w.Stubbable() })]
		return f.prescribe(fmt.Sprintf("Task %d needs files that %s holds, so a stub cannot help. Have %[2]s hand its task back; its commits go along.", w.Task, w.On),
			"teamctl", "task", "release", fmt.Sprint(w.Held), "--note", fmt.Sprintf("Resume after task %d", w.Task))
	}
	return f.prescribe(fmt.Sprintf("Ask %s for a stub, and let %s start against it.", w.On, w.From), "teamctl", "unblock",
		string(w.From), "--stub-from", string(w.On)).
		safely(func(ctx context.Context) error {
			_, err := flow.Unblock(ctx, e.session, string(w.From), string(w.On))
			return err
		})
}

const cannotWrite = 2

// stubCost ranks the waits of a cycle as the one to end. A stub has to come
// from someone who holds files, and ending a blocker leaves the plan as it is.
func (e *exam) stubCost(w state.Wait) int {
	switch {
	case !w.Stubbable():
		return cannotWrite + 1
	case !slices.ContainsFunc(e.Members, func(m *insight.Vitals) bool { return m.Name == w.On && (m.Holding != nil || m.Holds != "") }):
		return cannotWrite
	case w.Blocker == nil:
		return 1
	}
	return 0
}
