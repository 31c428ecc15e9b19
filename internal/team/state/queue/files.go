package queue

import (
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Files is any set of paths, in the form in which a member can hold it. The
// cuts below are exact, and keep the patterns as they were typed where they can.
type Files []state.Grant

func (f Files) String() string { return state.DescribeGrants(f) }

// Region is the paths themselves.
func (f Files) Region() ownership.Region { return state.RegionOf(f) }

// Typed spells the files as one argument of a command, which may cover more.
func (f Files) Typed() string {
	if len(f) == 1 {
		return state.TypedSet(f[0].Patterns)
	}
	var all ownership.Set
	for _, g := range f {
		included, _ := signs(g.Patterns)
		all = append(all, included...)
	}
	return state.TypedSet(slices.Compact(slices.Sorted(slices.Values(all))))
}

func regionOf(g state.Grant) ownership.Region { return Files{g}.Region() }

// signs parts the patterns that include from those that exclude.
func signs(set ownership.Set) (included, excluded ownership.Set) {
	for _, p := range set {
		if strings.HasPrefix(string(p), "!") {
			excluded = append(excluded, p)
		} else {
			included = append(included, p)
		}
	}
	return included, excluded
}

// has reports whether a region has any path. Patterns too complex to compare
// count as having one, and fail whatever asked.
func (l *Line) has(r ownership.Region) bool {
	_, found, err := state.Example(l.v.Fold(r))
	l.err = fail.First(l.err, err)
	return found || err != nil
}

func (l *Line) meet(a, b ownership.Region) bool { return l.has(a.Intersect(b)) }

// sortBy sorts the including patterns of g by how much of each lies in r.
func (l *Line) sortBy(g state.Grant, r ownership.Region) (inside, across, outside ownership.Set) {
	included, excluded := signs(g.Patterns)
	for _, p := range included {
		switch one := regionOf(state.Grant{Patterns: append(ownership.Set{p}, excluded...), Except: g.Except}); {
		case !l.meet(one, r):
			outside = append(outside, p)
		case l.has(one.Minus(r)):
			across = append(across, p)
		default:
			inside = append(inside, p)
		}
	}
	return inside, across, outside
}

// only is what some of g's including patterns contribute to it, with just the
// exceptions that bear on them.
func (l *Line) only(g state.Grant, included ownership.Set) Files {
	if len(included) == 0 {
		return nil
	}
	part, whole := state.Grant{Patterns: slices.Clone(included)}, ownership.Of(included)
	_, excluded := signs(g.Patterns)
	for _, p := range excluded {
		if l.meet(whole, ownership.Of(ownership.Set{p[1:]})) {
			part.Patterns = append(part.Patterns, p)
		}
	}
	for _, except := range g.Except {
		if l.meet(whole, ownership.Of(except)) {
			part.Except = append(part.Except, except)
		}
	}
	if !l.has(regionOf(part)) {
		return nil
	}
	return Files{part}
}

// within is the files of g that a set covers.
func (l *Line) within(g state.Grant, set ownership.Set) Files {
	inside, across, _ := l.sortBy(g, ownership.Of(set))
	found := l.only(g, inside)
	for _, rest := range l.only(g, across) {
		other := state.Grant{Patterns: set}
		inner, crossing, _ := l.sortBy(other, regionOf(rest))
		found = append(found, l.only(other, inner)...)
		// What two globs have in common is the one, less what it has beyond the other.
		for _, both := range l.only(other, crossing) {
			included, excluded := signs(rest.Patterns)
			beyond := slices.Clone(crossing)
			for _, p := range included {
				beyond = append(beyond, "!"+p)
			}
			found = append(found, state.Grant{Patterns: slices.Concat(both.Patterns, excluded), Except: append(slices.Clip(rest.Except), beyond)})
		}
	}
	return found
}

// without is the files of g that a set does not cover.
func (l *Line) without(g state.Grant, set ownership.Set) Files {
	inside, across, outside := l.sortBy(g, ownership.Of(set))
	if len(inside)+len(across) == 0 {
		return Files{g}
	}
	rest := l.only(g, slices.Concat(across, outside))
	for i := range rest {
		rest[i] = l.excepting(rest[i], set)
	}
	return rest
}

// excepting adds to g's exceptions the part of a set that touches it.
func (l *Line) excepting(g state.Grant, set ownership.Set) state.Grant {
	inside, across, _ := l.sortBy(state.Grant{Patterns: set}, regionOf(g))
	for _, except := range l.only(state.Grant{Patterns: set}, slices.Concat(inside, across)) {
		g.Except = append(slices.Clip(g.Except), except.Patterns)
	}
	return g
}

// each applies a cut to every part of files.
func each(files Files, cut func(state.Grant) Files) (parts Files) {
	for _, g := range files {
		parts = append(parts, cut(g)...)
	}
	return parts
}

// common is the files of g that h has too.
func (l *Line) common(g, h state.Grant) Files {
	found := l.within(g, h.Patterns)
	for _, except := range h.Except {
		found = each(found, func(g state.Grant) Files { return l.without(g, except) })
	}
	return found
}

// spared is the files of g that h's patterns name, and its exceptions leave out.
func (l *Line) spared(g, h state.Grant) (found Files) {
	for _, except := range h.Except {
		found = append(found, each(l.within(g, except), func(g state.Grant) Files { return l.within(g, h.Patterns) })...)
	}
	return found
}

// minus is the files that are not among others.
func (l *Line) minus(files, others Files) Files {
	for _, h := range others {
		files = each(files, func(g state.Grant) Files {
			if !l.meet(regionOf(g), regionOf(h)) {
				return Files{g}
			}
			return append(l.without(g, h.Patterns), l.spared(g, h)...)
		})
	}
	return files
}

// carve is minus for a member's grants. They keep their patterns, by which the
// task's own is known.
func (l *Line) carve(grants, others Files) Files {
	for _, h := range others {
		grants = each(grants, func(g state.Grant) (left Files) {
			if !l.meet(regionOf(g), regionOf(h)) {
				return Files{g}
			}
			if rest := l.excepting(g, h.Patterns); l.has(regionOf(rest)) {
				left = Files{rest}
			}
			return append(left, l.spared(g, h)...)
		})
	}
	return grants
}

// plus adds files to a member's grants. What comes back to a grant that it was
// carved from leaves no exception behind.
func (l *Line) plus(grants, files Files) Files {
	grants = slices.Clone(grants)
	all := ownership.Union(grants.Region(), files.Region())
	for i, g := range grants {
		grants[i].Except = slices.DeleteFunc(slices.Clone(g.Except), func(except ownership.Set) bool {
			return !l.has(ownership.Of(g.Patterns).Intersect(ownership.Of(except)).Minus(all))
		})
	}
	for _, g := range files {
		if l.has(regionOf(g).Minus(grants.Region())) {
			grants = append(grants, g)
		}
	}
	return grants
}
