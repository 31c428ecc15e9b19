package planned

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Lines names some lines of a source, as in "7-12, 20". They count from 1.
type Lines string

// A span is a run of lines, as positions: from is in it, and to is not.
type span struct{ from, to int }

func (l Lines) spans(s *Source) ([]span, error) {
	var spans []span
	text := strings.NewReplacer("–", "-", "—", "-", "..", "-", ";", ",").Replace(string(l))
	for part := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		from, fromErr := strconv.Atoi(strings.TrimSpace(first))
		to, toErr := strconv.Atoi(strings.TrimSpace(last))
		switch {
		case fromErr != nil || toErr != nil || from < 1 || to < from:
			return nil, fmt.Errorf("%.40q is no line and no range of lines; write them as in \"7-12, 20\"", strings.TrimSpace(part))
		case from > len(s.lines) || to > len(s.lines)+1: // an editor shows an empty line after the last
			return nil, fmt.Errorf("%q is beyond the source, which has %d lines", strings.TrimSpace(part), len(s.lines))
		}
		spans = append(spans, span{from - 1, min(to, len(s.lines))})
	}
	return spans, nil
}

// within returns the positions of the lines, in order. Lines that cannot be read, which Check reports, are none.
func (l Lines) within(s *Source) (positions []int) {
	spans, _ := l.spans(s)
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	next := 0
	for _, sp := range spans {
		for at := max(sp.from, next); at < sp.to; at++ {
			positions = append(positions, at)
		}
		next = max(next, sp.to)
	}
	return positions
}

// linesOf spells positions.
func linesOf(positions []int) Lines {
	positions = slices.Compact(slices.Sorted(slices.Values(positions)))
	var parts []string
	for len(positions) > 0 {
		length := 1
		for length < len(positions) && positions[length] == positions[0]+length {
			length++
		}
		part := strconv.Itoa(positions[0] + 1)
		if length > 1 {
			part += "-" + strconv.Itoa(positions[0]+length)
		}
		parts, positions = append(parts, part), positions[length:]
	}
	return Lines(strings.Join(parts, ", "))
}

// linesAcrossBlanks is linesOf, without a break where only blank lines lie between two.
func (s *Source) linesAcrossBlanks(positions []int) Lines {
	positions = slices.Compact(slices.Sorted(slices.Values(positions)))
	filled := slices.Clone(positions)
	for n := 1; n < len(positions); n++ {
		at := positions[n-1] + 1
		for at < positions[n] && s.lines[at].Blank {
			at++
		}
		for blank := positions[n-1] + 1; at == positions[n] && blank < at; blank++ {
			filled = append(filled, blank)
		}
	}
	return linesOf(filled)
}
