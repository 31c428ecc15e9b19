package ownership

import (
	"errors"
	"slices"
	"sync"

	"teamctl/internal/words/stray"
)

// ErrTooComplex means that a question about patterns was given up on, because
// the exact answer would take more than a fraction of a second.
var ErrTooComplex = errors.New("these patterns are too intricate to compare; use fewer wildcards or exclusions")

// maxEffort bounds the time and memory of one question. A unit is about one
// step of one automaton state.
const maxEffort = 20_000_000

// Overlap returns a path that is in both regions, if there can be one. It is
// decided on the patterns, whatever files exist.
func Overlap(a, b Region) (path string, found bool, err error) {
	folding := a.folding || b.folding
	effort := 0
	guess := "x"
	meet := a.term.mayHold(func(g *glob) bool {
		return effort > maxEffort || b.term.mayHold(func(h *glob) bool {
			effort++
			meets := g.under(folding).mayMeet(h.under(folding))
			if meets {
				guess = likelyPath(g, h)
			}
			return meets
		})
	})
	if !meet {
		return "", false, nil
	}
	// Most overlaps are a file or folder inside another, and need no search.
	common, judge := a.Intersect(b), solver{folding: folding}
	if common.match(guess) && !judge.holds(reserved(), guess) {
		return stray.Restore(guess), true, nil
	}
	return common.Example()
}

// mayHold is false when the formula cannot hold for any path, given which
// globs could match at all.
func (t term) mayHold(possible func(*glob) bool) bool {
	if t.glob != nil {
		return t.negated || possible(t.glob)
	}
	for _, part := range t.parts {
		part.negated = part.negated != t.negated
		if part.mayHold(possible) != t.negated {
			return !t.negated
		}
	}
	return t.negated
}

// Example returns a short path of the region, or false if it is empty. The
// answer is exact; the only error is ErrTooComplex.
func (r Region) Example() (path string, found bool, err error) {
	goals := []term{reserved().not(), r.term}
	exact := solver{folding: r.folding}
	path, found = exact.solve(goals, constraints{}, "x")
	if !found {
		if exact.spent() {
			return "", false, ErrTooComplex
		}
		return "", false, nil
	}
	// The shortest path tends to be "src/.go", and a folded one loses its
	// capitals. Look briefly for one that a person would recognise.
	for _, folding := range slices.Compact([]bool{false, r.folding}) {
		pretty := solver{folding: folding, natural: true, effort: maxEffort - maxEffort/10}
		if better, ok := pretty.solve(goals, constraints{}, "x"); ok && r.match(better) {
			return stray.Restore(better), true, nil
		}
	}
	return stray.Restore(path), true, nil
}

// reserved holds the paths that git does not store.
var reserved = sync.OnceValue(func() term {
	var t term
	for _, name := range []string{`\.`, "..", ".git"} {
		t.parts = append(t.parts, term{glob: newGlob("**/" + name + "/**")})
	}
	return t
})

// constraints are the globs that a path must match, and must not.
type constraints struct{ match, avoid []*glob }

// A solver looks for a path for which some formulas all hold.
//
// One automaton over every glob would have a state for each combination of
// them. So the solver starts from any path, finds a goal that the path misses,
// adds the one glob responsible to its constraints and searches again. Globs
// that never get in the way are never compiled.
type solver struct {
	folding bool
	natural bool // a wildcard in a glob to be matched must stand for something
	effort  int
}

func (s *solver) spent() bool { return s.effort > maxEffort }

// solve takes a candidate path that meets the constraints. Later goals refine
// earlier ones and are checked first, so that each choice is made only once.
func (s *solver) solve(goals []term, given constraints, candidate string) (string, bool) {
	for _, goal := range slices.Backward(goals) {
		if !s.holds(goal, candidate) {
			return s.repair(goal, goals, given, candidate)
		}
	}
	return candidate, true
}

// repair tries every way of making missed hold, which it does not for candidate.
func (s *solver) repair(missed term, goals []term, given constraints, candidate string) (string, bool) {
	s.effort++
	if s.spent() {
		return "", false
	}
	switch {
	case missed.glob != nil:
		g := missed.glob.under(s.folding)
		if missed.negated {
			given.avoid = append(given.avoid, g)
		} else {
			if slices.ContainsFunc(given.match, func(h *glob) bool { return !g.mayMeet(h) }) {
				return "", false
			}
			given.match = append(given.match, g)
		}
		if next, ok := s.search(given); ok {
			return s.solve(goals, given, next)
		}
	case missed.negated:
		for _, part := range missed.parts {
			if s.holds(part, candidate) {
				return s.repair(part.not(), goals, given, candidate)
			}
		}
	default:
		goals = append(goals, term{})
		for _, part := range missed.parts {
			goals[len(goals)-1] = part
			if path, ok := s.repair(part, goals, given, candidate); ok {
				return path, true
			}
		}
	}
	return "", false
}

func (s *solver) holds(t term, path string) bool {
	return t.holds(func(g *glob) bool {
		g = g.under(s.folding)
		s.effort++
		if !g.mayMatch(path) {
			return false
		}
		s.effort += len(path) + len(g.text)
		return g.match(path)
	})
}
