package ownership

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

// unescaped yields the bytes of a pattern that no backslash protects, with
// their positions.
func unescaped(pattern string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i := 0; i < len(pattern); i++ {
			if pattern[i] == '\\' {
				i++
			} else if !yield(i, pattern[i]) {
				return
			}
		}
	}
}

// unescape returns the text that a pattern without wildcards stands for.
func unescape(pattern string) string {
	if !strings.Contains(pattern, `\`) {
		return pattern
	}
	text := make([]byte, 0, len(pattern))
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		text = append(text, pattern[i])
	}
	return string(text)
}

// wildcardSpan returns where a pattern's first wildcard or brace starts and
// its last one ends, or -1, -1 for a plain name.
func wildcardSpan(pattern string) (start, end int) {
	start, end = -1, -1
	for i, c := range unescaped(pattern) {
		if c == '*' || c == '?' || c == '{' || c == '}' {
			if start < 0 {
				start = i
			}
			end = i + 1
		}
	}
	return start, end
}

func isPlain(pattern string) bool {
	start, _ := wildcardSpan(pattern)
	return start < 0
}

// expand lists the brace-free spellings of a pattern. It gives up as soon as
// there are too many, so its cost is bounded whatever the nesting.
func expand(pattern string) ([]string, error) {
	var done []string
	for todo := []string{pattern}; len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		marks, err := firstGroup(next)
		if err != nil {
			return nil, err
		}
		if marks == nil {
			done = append(done, next)
			continue
		}
		if len(done)+len(todo)+len(marks)-1 > maxAlternatives {
			return nil, fmt.Errorf("its braces stand for more than %d alternatives", maxAlternatives)
		}
		before, after := next[:marks[0]], next[marks[len(marks)-1]+1:]
		for i := len(marks) - 1; i > 0; i-- {
			todo = append(todo, before+next[marks[i-1]+1:marks[i]]+after)
		}
	}
	return done, nil
}

// firstGroup returns the positions of the first {, of its commas and of its }.
func firstGroup(pattern string) (marks []int, err error) {
	depth := 0
	for i, c := range unescaped(pattern) {
		switch {
		case c == '{':
			depth++
			if depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth == 0:
			return nil, errors.New(`a } has no {; write \} for the character itself`)
		case c == '}':
			depth--
			if depth == 0 {
				return append(marks, i), nil
			}
		}
	}
	if depth > 0 {
		return nil, errors.New(`a { is not closed; write \{ for the character itself`)
	}
	return nil, nil
}

// split yields the trimmed, non-empty items of a list. Line breaks always
// separate; commas, semicolons and tabs do so outside braces.
func split(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		emit := func(item string) bool {
			item = strings.TrimFunc(item, isBlank)
			return item == "" || yield(item)
		}
		depth, start := 0, 0
		for i, c := range unescaped(list) {
			switch {
			case c == '{':
				depth++
			case c == '}' && depth > 0:
				depth--
			case c == '\n', c == '\r', depth == 0 && (c == ',' || c == ';' || c == '\t'):
				if !emit(list[start:i]) {
					return
				}
				depth, start = 0, i+1
			}
		}
		emit(list[start:])
	}
}
