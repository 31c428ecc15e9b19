package ownership

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// ParseAgainst is Parse with the files of a commit at hand. A pattern with
// wildcards that names folders comes to cover their files, as a plain name
// does. It also returns the patterns that match no file.
//
// list returns, in order, at least the files that are at or under the given
// paths; "" is the root.
func ParseAgainst(specs []string, list func(under []string) ([]string, error)) (set, unmatched Set, err error) {
	var under []string
	if set, err = Parse(specs, func(name string) Kind { under = append(under, name); return File }); err != nil || len(set) == 0 {
		return set, nil, err
	}
	for _, p := range set {
		for _, spelling := range spellingsOf(p) {
			under = append(under, stem(spelling))
		}
	}
	paths, err := list(slices.Compact(slices.Sorted(slices.Values(under))))
	if err != nil {
		return nil, nil, err
	}
	files := tree(paths)
	typed, err := Parse(specs, files.kindOf)
	if err != nil {
		return nil, nil, err
	}
	set = nil
	for _, p := range typed {
		for _, fitted := range files.fit(p) {
			if slices.Contains(set, fitted) {
				continue
			}
			set = append(set, fitted)
			if !slices.ContainsFunc(spellingsOf(fitted), files.matches) {
				unmatched = append(unmatched, fitted)
			}
		}
	}
	if err := set.Validate(); err != nil {
		return nil, nil, fmt.Errorf("with the folders that they name: %w", err)
	}
	return set, unmatched, nil
}

func spellingsOf(p Pattern) []string {
	spellings, _ := expand(strings.TrimPrefix(string(p), "!")) // Parse has checked it
	return spellings
}

// stem returns the part of a spelling that has no wildcard, in whole segments.
func stem(spelling string) string {
	if start, _ := wildcardSpan(spelling); start >= 0 {
		spelling = spelling[:max(0, strings.LastIndexByte(spelling[:start], '/'))]
	}
	return unescape(spelling)
}

// A tree is the paths of files, in order.
type tree []string

func (t tree) under(folder string) tree {
	if folder == "" {
		return t
	}
	from, _ := slices.BinarySearch(t, folder+"/")
	to, _ := slices.BinarySearch(t, folder+"0") // the byte after "/"
	return t[from:to]
}

func (t tree) kindOf(name string) Kind {
	if _, found := slices.BinarySearch(t, name); found {
		return File
	}
	if len(t.under(name)) > 0 {
		return Folder
	}
	return Absent
}

func (t tree) matches(spelling string) bool {
	g, name := newGlob(spelling), stem(spelling)
	return t.kindOf(name) == File && g.match(name) || slices.ContainsFunc(t.under(name), g.match)
}

// fit adds "/**" to the spellings of a pattern that name folders.
func (t tree) fit(p Pattern) Set {
	spellings := spellingsOf(p)
	var fitted Set
	widened := 0
	for _, spelling := range spellings {
		if t.namesFolders(spelling) {
			spelling += "/**"
			widened++
		}
		if p[0] == '!' {
			spelling = "!" + spelling
		}
		fitted = append(fitted, Pattern(spelling))
	}
	switch widened {
	case 0:
		return Set{p}
	case len(spellings):
		return Set{p + "/**"}
	}
	return fitted
}

func (t tree) namesFolders(spelling string) bool {
	last := path.Base(spelling)
	if isPlain(spelling) || last == "**" {
		return false
	}
	hasDot := strings.Contains(last, ".")
	if hasDot && t.matches(spelling) { // "**/*.js" does not mean the folder chart.js
		return false
	}
	if t.matches(spelling + "/*/**") {
		return true
	}
	return !hasDot && isPlain(last) && !isKnownFile(last) && !t.matches(spelling)
}
