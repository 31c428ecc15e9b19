package gate

import (
	"slices"
	"strings"
)

// unit is a run of lines in a file of tests: one test, a helper or a group, or what stands before them all.
type unit struct {
	file, name string
	isTest     bool
	lines      []string // after the first, without comments, space and blank ones
	asserts    []string // the line of each assertion
	skips      int
	focuses    int

	depth int  // the indentation of its body
	left  bool // it has returned, so no assertion counts from here on
}

// vacuous matches an assertion that cannot fail.
var vacuous = lazy(`(?i)^\W*(?:\w+\.)?(?:expect|assert)[\w.!]*[( ]*(?:t, *)?(?:true|1)(?:$|[),;]| *== *(?:true|1)\b)|` +
	`(?:\bor|\|\|) true\W*$`)

// leaves matches a statement that ends a test there and then, with any comment after it.
var leaves = lazy(`^\s*(?:if[ (]+(?:[Tt]rue|1)[ ):{]+)?(?:return(?: Ok\(\(\)\)| None)?|exit(?: 0)?)[ ;}]*(?:(?://|#).*)?$`)

// constraint matches each part of a Go file's build constraint that can only make it apply less often.
var constraint = lazy(`^//go:build |&&|\b(?:ignore|never|skip|disabled?)\b`)

// directive matches a comment that a test runner acts on.
var directive = lazy(`^(?://go:build |// Output:|// @ts-expect-error|# bats .*bats:focus)`)

// outline cuts a file into units. It returns none for a file that holds no tests.
func outline(file, text string) []*unit {
	l := languageOf(file)
	if l == nil || text == "" || !l.inline && !isTestFile(file) {
		return nil
	}
	current := &unit{file: file}
	units := []*unit{current}
	marked, hidden, skipsAhead := false, false, 0
	lines := l.code(text)
	for i, line := range lines {
		marked = marked || l.marker.count(line) > 0
		skipsAhead += l.skipNext.count(line)
		name, isTest := l.test.name(line)
		starts := isTest
		if !isTest {
			name, starts = l.scope.name(line)
		}
		if starts && indentOf(line) == 0 {
			class, isPlain := l.hides.name(line)
			hidden = isPlain && !strings.HasPrefix(class, "Test")
		}
		if starts && isTest && hidden {
			skipsAhead++
		}
		if starts {
			if name == "" && i+1 < len(lines) {
				name = strings.Trim(lines[i+1], " \t'\"`,") // the call goes on there
			}
			current = &unit{file: file, name: name, isTest: isTest || marked, skips: skipsAhead}
			units = append(units, current)
			marked, skipsAhead = false, 0
		}
		current.take(l, line, starts)
	}
	if l.inline && !isTestFile(file) {
		units = slices.DeleteFunc(units, func(u *unit) bool { return !u.isTest })
	}
	return units
}

func (u *unit) take(l *language, line string, isFirst bool) {
	u.skips += l.skip.count(line)
	if strings.HasPrefix(line, "//go:build ") {
		u.skips += constraint.count(line)
	}
	u.focuses += l.focus.count(line)
	plain := plainLine(line)
	asserts := l.assert.count(line)
	if isFirst && !u.isTest {
		asserts = 0 // a helper's own name is no call
	}
	if isFirst && u.name != "" {
		plain = strings.Replace(plain, plainLine(u.name), "", 1)
	}
	if asserts > 0 && !u.left && vacuous.count(strings.TrimSpace(line)) == 0 {
		u.asserts = append(u.asserts, slices.Repeat([]string{plain}, asserts)...)
	}
	if len(u.lines) == 0 {
		u.depth = indentOf(line)
	}
	if leaves.count(line) > 0 && (u.isTest || u.name == "") {
		switch {
		case len(u.lines) == 0:
			u.skips++
		case indentOf(line) <= u.depth:
			u.left = true
		}
	}
	isBody := !isFirst || asserts > 0
	if isBody && strings.Trim(plain, "(){}[]") != "" {
		u.lines = append(u.lines, plain)
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// plainLine drops what a formatter may change.
func plainLine(line string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(" \t\r;,'\"`", c) {
			return -1
		}
		return c
	}, line)
}

// code returns the lines of a file that are not commented out. It looks only at
// how a line begins, so it need not know where strings are.
func (l *language) code(text string) (lines []string) {
	opener, closer := "/*", "*/"
	if l.comment == "#" {
		opener, closer = `"""`, `"""`
	}
	inBlock := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimSpace(line)
		isDirective := directive.count(trimmed) > 0
		switch {
		case inBlock:
			inBlock = !strings.Contains(line, closer)
		case strings.HasPrefix(trimmed, opener):
			inBlock = !strings.Contains(trimmed[len(opener):], closer)
		case trimmed != "" && (isDirective || !strings.HasPrefix(trimmed, l.comment)):
			lines = append(lines, line)
			inBlock = opener == closer && strings.Count(line, opener)%2 == 1
		}
	}
	return lines
}

func (p pattern) count(line string) int {
	const longestLine = 2000 // a longer one is data
	if p == nil || len(line) > longestLine {
		return 0
	}
	return len(p().FindAllStringIndex(line, -1))
}

// name returns the last group that has matched.
func (p pattern) name(line string) (name string, matches bool) {
	if p.count(line) == 0 {
		return "", false
	}
	for _, group := range p().FindStringSubmatch(line)[1:] {
		if group != "" {
			name = group
		}
	}
	return name, true
}
