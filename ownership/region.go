package ownership

import (
	"path"
	"strings"

	"teamctl/internal/words/stray"
)

// A Region is a set of paths, built from Sets by union, intersection and
// difference. The zero Region is empty. Regions never change, and are safe
// for concurrent use.
type Region struct {
	term    term
	folding bool
}

// A term is a formula over globs. With a glob, it holds for the paths that
// match it; without, for the paths that any of its parts holds for; negated
// turns either round. An intersection is a negated union of negated parts.
type term struct {
	glob    *glob
	parts   []term
	negated bool
}

func (t term) not() term {
	t.negated = !t.negated
	return t
}

func (t term) isEmpty() bool { return t.glob == nil && len(t.parts) == 0 && !t.negated }

func both(a, b term) term {
	if a.isEmpty() || b.not().isEmpty() {
		return a
	}
	if b.isEmpty() {
		return b
	}
	return term{parts: []term{a.not(), b.not()}, negated: true}
}

// holds evaluates the formula, given the answer for each glob.
func (t term) holds(matches func(*glob) bool) bool {
	if t.glob != nil {
		return matches(t.glob) != t.negated
	}
	for _, part := range t.parts {
		if part.holds(matches) {
			return !t.negated
		}
	}
	return t.negated
}

// Of returns the paths that a set covers. A pattern that Validate would
// refuse for its braces matches nothing.
func Of(set Set) Region {
	var included, excluded term
	for _, p := range set {
		side := &included
		body, excludes := strings.CutPrefix(string(p), "!")
		if excludes {
			side = &excluded
		}
		spellings, _ := expand(body)
		for _, spelling := range spellings {
			side.parts = append(side.parts, term{glob: newGlob(stray.Hide(spelling))})
		}
	}
	return Region{term: both(included, excluded.not())}
}

// Union returns the paths that are in any of the regions.
func Union(regions ...Region) Region {
	var union Region
	for _, r := range regions {
		union.folding = union.folding || r.folding
		if r.term.glob == nil && !r.term.negated {
			union.term.parts = append(union.term.parts, r.term.parts...)
		} else {
			union.term.parts = append(union.term.parts, r.term)
		}
	}
	return union
}

// Minus returns the paths of r that are not in other.
func (r Region) Minus(other Region) Region {
	return Region{both(r.term, other.term.not()), r.folding || other.folding}
}

// Intersect returns the paths that are in both regions.
func (r Region) Intersect(other Region) Region {
	return Region{both(r.term, other.term), r.folding || other.folding}
}

// Fold returns r with paths that differ only in letter case or Unicode form
// treated as one, as they are on a case-insensitive checkout. It applies to
// the whole of any region built from the result.
func (r Region) Fold() Region {
	r.folding = true
	return r
}

// Match reports whether the region holds a slash-separated path, given from
// the repository root.
func (r Region) Match(name string) bool { return r.match(stray.Hide(name)) }

// match takes a name whose stray bytes are hidden, as those of every glob are.
func (r Region) match(name string) bool {
	name = path.Clean(name)
	if name == "." || name == ".." || name[0] == '/' || strings.HasPrefix(name, "../") {
		return false
	}
	if r.folding {
		name = fold(name)
	}
	return r.term.holds(func(g *glob) bool { return g.under(r.folding).match(name) })
}
