package gate

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// weakenedTests flags what the changes take from the tests that were there. A
// test that is moved, renamed, split or reformatted has lost nothing.
func weakenedTests(changes []Change) []state.Flag {
	var before, after []*unit
	for _, c := range changes {
		before = append(before, outline(c.Path, c.Before.Text)...)
		after = append(after, outline(c.Path, c.After.Text)...)
	}
	heirs := pairUp(before, after)
	fresh := freshAssertions(before, after, heirs)
	found := losses{}
	for _, old := range before {
		heir := heirs[old]
		if heir == nil {
			if old.isTest && (!fresh.hasAll(old) || isShelved(old, after)) {
				found.add(old.file, "deletes", old.name)
			}
			continue
		}
		if heir.skips > old.skips || old.isTest && outOfSight(old.file, heir.file) {
			found.add(heir.file, "skips", heir.name)
		}
		// Where a helper ends is not certain, so what its file keeps outside the tests counts for it.
		helpersKept := !old.isTest && helperAssertions(after, old.file) >= helperAssertions(before, old.file)
		if lostAssertions(old, heir, fresh) > 0 && !helpersKept {
			found.add(heir.file, "removes assertions from", heir.name)
		}
	}
	for _, c := range changes {
		if focusesIn(after, c.Path) > focusesIn(before, c.Path) && focusesIn(after, "") > focusesIn(before, "") {
			found.add(c.Path, "keeps other tests from running, by a focus on", "")
		}
		if dropsWholeFile(c, changes, before, heirs) {
			found.add(c.Path, "deletes", "")
		}
	}
	return found.flags(changes)
}

// pairUp finds what each unit has become: first in its own file, then by its
// name in another, then by its lines under another name.
func pairUp(before, after []*unit) map[*unit]*unit {
	heirs, taken := map[*unit]*unit{}, map[*unit]bool{}
	pairBy := func(key func(*unit) string) {
		free := map[string][]*unit{}
		for _, u := range after {
			if !taken[u] {
				free[key(u)] = append(free[key(u)], u)
			}
		}
		for _, old := range before {
			if k := key(old); heirs[old] == nil && k != "" && len(free[k]) > 0 {
				heirs[old], taken[free[k][0]] = free[k][0], true
				free[k] = free[k][1:]
			}
		}
	}
	inPlace := func(u *unit) string { return fmt.Sprint(u.file, "\x00", u.isTest, u.name) }
	pairBy(func(u *unit) string { return inPlace(u) + strings.Join(u.lines, "\n") }) // names may repeat in a file
	pairBy(inPlace)
	pairBy(func(u *unit) string { return fmt.Sprint(u.isTest, u.name, u.lines) })
	pairBy(func(u *unit) string {
		if !u.isTest {
			return ""
		}
		return strings.ToLower(strings.ReplaceAll(plainLine(u.name), "_", ""))
	})
	var unclaimed []*unit
	for _, u := range after {
		if u.isTest && !taken[u] {
			unclaimed = append(unclaimed, u)
		}
	}
	for _, old := range before {
		if heirs[old] != nil || !old.isTest {
			continue
		}
		if at := likeliestHeir(old, unclaimed); at >= 0 {
			heirs[old] = unclaimed[at]
			unclaimed = slices.Delete(unclaimed, at, at+1)
		}
	}
	return heirs
}

// likeliestHeir finds the test that has most of a test's lines, and more than half.
// Tests of one file share their set-up, so it must have one of its assertions too.
func likeliestHeir(old *unit, candidates []*unit) int {
	best, mostKept := -1, len(old.lines)/2
	for i, u := range candidates {
		lines, kept := bagOf(old.lines), 0
		for _, line := range u.lines {
			if lines.take(line) {
				kept++
			}
		}
		stillAsserts := func(line string) bool { return slices.Contains(u.asserts, line) }
		assertsAlike := len(old.asserts) == 0 || slices.ContainsFunc(old.asserts, stillAsserts)
		if kept > mostKept && assertsAlike {
			best, mostKept = i, kept
		}
	}
	return best
}

// freshAssertions are those that a unit has gained, and so may have come from another.
func freshAssertions(before, after []*unit, heirs map[*unit]*unit) bag {
	had := map[*unit][]string{}
	for _, old := range before {
		had[heirs[old]] = old.asserts
	}
	fresh := bag{}
	for _, u := range after {
		if u.skips > 0 {
			continue
		}
		for line, n := range bagOf(u.asserts).without(had[u]) {
			fresh[line] += n
		}
	}
	return fresh
}

// hasAll reports whether a test that is gone lives on in others, as when several become one table.
func (b bag) hasAll(old *unit) bool {
	return len(old.asserts) > 0 && state.Every(old.asserts, func(line string) bool { return b[line] > 0 })
}

// isShelved reports whether a test has become a function that nothing calls, by losing its name or its marker.
func isShelved(old *unit, after []*unit) bool {
	at := slices.IndexFunc(after, func(u *unit) bool { return !u.isTest && u.name != "" && slices.Equal(u.asserts, old.asserts) })
	if at < 0 {
		return false
	}
	names := func(line string) bool { return strings.Contains(line, plainLine(after[at].name)) }
	return !slices.ContainsFunc(after, func(u *unit) bool { return u != after[at] && slices.ContainsFunc(u.lines, names) })
}

// lostAssertions counts those that were neither rewritten in place nor moved.
func lostAssertions(old, heir *unit, fresh bag) int {
	lost := len(old.asserts) - len(heir.asserts)
	for line, n := range bagOf(old.asserts).without(heir.asserts) {
		if fresh[line] > 0 {
			lost -= n
		}
	}
	return lost
}

func helperAssertions(units []*unit, file string) (n int) {
	for _, u := range units {
		if u.file == file && !u.isTest {
			n += len(u.asserts)
		}
	}
	return n
}

// focusesIn counts them in one file, or with "" in all.
func focusesIn(units []*unit, file string) (n int) {
	for _, u := range units {
		if file == "" || u.file == file {
			n += u.focuses
		}
	}
	return n
}

// dropsWholeFile reports whether a file that is one test as a whole, such as a script, is gone.
func dropsWholeFile(c Change, changes []Change, before []*unit, heirs map[*unit]*unit) bool {
	if !isNamedAsTest(c.Path) || strings.TrimSpace(c.Before.Text) == "" || strings.TrimSpace(c.After.Text) != "" {
		return false
	}
	if slices.ContainsFunc(before, func(u *unit) bool { return u.file == c.Path && (u.isTest || heirs[u] != nil && len(u.asserts) > 0) }) {
		return false // its units have been judged
	}
	asserts := slices.ContainsFunc(before, func(u *unit) bool { return u.file == c.Path && len(u.asserts) > 0 })
	if languageOf(c.Path) != nil && !asserts && path.Ext(c.Path) != ".sh" {
		return false // it only serves tests; a script asserts by its exit status
	}
	lines := strings.Split(c.Before.Text, "\n")
	return !slices.ContainsFunc(changes, func(other Change) bool {
		if other.Before.Exists() || !isTestFile(other.Path) {
			return false
		}
		return 2*len(bagOf(lines).without(strings.Split(other.After.Text, "\n")).sorted()) < len(lines)
	})
}

// loss is one thing that is done to a test. One with no name is done to the file.
type loss struct{ deed, name string }

// losses has them by file.
type losses map[string][]loss

func (l losses) add(file, deed, name string) { l[file] = append(l[file], loss{deed, name}) }

func (l losses) flags(changes []Change) (flags []state.Flag) {
	const mostNamed = 3
	for _, c := range changes {
		if len(l[c.Path]) == 0 {
			continue
		}
		var deeds, marks []string
		names := map[string][]string{}
		for _, lost := range l[c.Path] {
			if names[lost.deed] == nil {
				deeds = append(deeds, lost.deed)
			}
			name := "the tests in this file"
			if lost.name != "" {
				name = "the test " + strconv.Quote(safetext.Excerpt(lost.name, 80))
			}
			if len(names[lost.deed]) > 0 {
				name = strings.TrimPrefix(name, "the test ")
			}
			names[lost.deed] = append(names[lost.deed], name)
			marks = append(marks, digest(lost.deed, lost.name))
		}
		for i, deed := range deeds {
			all := names[deed]
			deeds[i] = deed + " " + strings.Join(all[:min(mostNamed, len(all))], ", ")
			if len(all) > mostNamed {
				deeds[i] += fmt.Sprintf(" and %d more", len(all)-mostNamed)
			}
		}
		slices.Sort(marks)
		detail := strings.Join(deeds, "; ")
		flags = append(flags, state.Flag{Kind: state.FlagTests, Path: c.Path, Detail: detail, Marks: slices.Compact(marks)})
	}
	return flags
}
