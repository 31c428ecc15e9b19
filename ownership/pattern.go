// Package ownership reads the patterns that say who may change which files,
// matches paths against them, and decides exactly whether two claims could
// ever name the same file. It works on the patterns alone: it does no I/O and
// knows nothing of git, members or tasks.
//
// A pattern is relative to the repository root and uses *, ?, ** and {a,b}.
// Square brackets are ordinary characters, a backslash makes the next
// character ordinary, and a leading ! excludes. "dir/**" also matches "dir"
// itself, which may be a submodule or a link. In a pattern or a path, a byte
// that is not UTF-8 is one character, which equals only itself.
package ownership

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// The limits on one Set. Anything past them is refused before it is expanded.
const (
	maxPatterns     = 1000 // patterns in a set
	maxLength       = 1024 // bytes in a pattern
	maxWildcards    = 32   // runs of * and single ? in a pattern
	maxBraces       = 64   // pairs of braces in a pattern
	maxAlternatives = 256  // spellings that the braces of a pattern stand for
	maxExpanded     = 4096 // spellings in a set
)

// A Pattern is a normalised glob. One that starts with ! excludes.
type Pattern string

// A Set covers a path when one of its patterns includes it and none excludes
// it. The order of the patterns does not matter.
type Set []Pattern

// Literal returns the pattern that matches path and nothing else.
func Literal(path string) Pattern {
	var b strings.Builder
	for i := range len(path) {
		if strings.IndexByte(special, path[i]) >= 0 || i == 0 && path[i] == '!' {
			b.WriteByte('\\')
		}
		b.WriteByte(path[i])
	}
	return Pattern(b.String())
}

// special holds the characters that need a backslash to stand for themselves.
const special = `*?{},;\`

// String lists the patterns the way they are typed: "a/**, !b".
func (s Set) String() string {
	texts := make([]string, len(s))
	for i, p := range s {
		texts[i] = string(p)
	}
	return strings.Join(texts, ", ")
}

// Validate checks a set that did not come from Parse, such as a stored one,
// against the same limits and rules.
func (s Set) Validate() error {
	if len(s) > maxPatterns {
		return errTooMany()
	}
	total := 0
	for _, p := range s {
		body := strings.TrimPrefix(string(p), "!")
		spellings, err := spell(body)
		for i := 0; err == nil && i < len(spellings); i++ {
			err = checkSegments(spellings[i])
		}
		if err != nil {
			return refuse(string(p), err)
		}
		total += len(spellings)
		if total > maxExpanded {
			return errTooBranched()
		}
	}
	return nil
}

func errTooMany() error {
	return fmt.Errorf("more than %d patterns; name the folders instead of their files", maxPatterns)
}

func errTooBranched() error {
	return fmt.Errorf("the braces in these patterns stand for more than %d alternatives; use a wildcard or name the folder", maxExpanded)
}

func refuse(pattern string, cause error) error {
	return fmt.Errorf("pattern %.80q: %w", pattern, cause)
}

// spell checks a pattern's text and expands its braces.
func spell(body string) ([]string, error) {
	if len(body) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	wildcards, escaped, last := 0, false, rune(0)
	for _, r := range body {
		switch {
		case r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return nil, fmt.Errorf("it holds the control character %U", r)
		case escaped && r == '/':
			return nil, errors.New("a / cannot be escaped")
		case escaped:
			escaped, r = false, 0
		case r == '\\':
			escaped = true
		case r == '?', r == '*' && last != '*':
			wildcards++
		}
		last = r
	}
	if escaped {
		return nil, errors.New("it ends in a backslash; separate folders with /")
	}
	if wildcards > maxWildcards {
		return nil, fmt.Errorf("it has more than %d wildcards", maxWildcards)
	}
	if strings.Count(body, "{") > maxBraces {
		return nil, fmt.Errorf("it has more than %d pairs of braces", maxBraces)
	}
	return expand(body)
}

// checkSegments refuses a brace-free pattern that names no file of a work tree.
func checkSegments(spelling string) error {
	for segment := range strings.SplitSeq(spelling, "/") {
		switch name := unescape(segment); {
		case name == "", name == ".":
			return errors.New("it has an empty part; write a path from the repository root")
		case name == "..":
			return errors.New(`".." is not allowed; write a path from the repository root`)
		case strings.EqualFold(name, ".git"):
			return errors.New("nothing in .git can be owned")
		}
	}
	return nil
}
