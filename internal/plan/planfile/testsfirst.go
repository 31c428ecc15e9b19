package planfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var failingText = sync.OnceValue(func() (m struct{ item, heading, story *regexp.Regexp }) {
	m.item = regexp.MustCompile(`(?i)\b(?:write|add|create)\s+(?:an?\s+|the\s+)?failing\b|` +
		`\btests?\b.*\b(?:must|should|expected to) fail(?:\s+(?:first|initially|before)|\W*$)|(?-i:\bRED\b)`)
	m.heading = regexp.MustCompile(`(?i)\bfail\b|\btdd\b|\btests? first\b|\bfirst\b`)
	m.story = regexp.MustCompile(`(?i)^tests for (?:user story|us ?\d)`)
	return m
})

// failsFirst reports whether an item writes tests that later ones are to make pass.
func (doc *document) failsFirst(it *item) bool {
	m, s := failingText(), it.section
	if m.item.MatchString(it.Subject) {
		return true
	}
	if it.isHeading || !strings.HasPrefix(s.words, "test") && !strings.HasSuffix(s.words, "tests") {
		return false
	}
	intro := s.head.text
	for _, l := range doc.lines[s.from:min(s.own(), s.from+10)] {
		if l.box {
			break
		}
		intro += "\n" + l.raw
	}
	return m.heading.MatchString(intro) || doc.hasIDs && m.story.MatchString(s.words)
}

// phaseOf returns the phase that an item is in, or else its own heading.
func phaseOf(it *item) *section {
	for s := it.section; s != nil; s = s.parent {
		if s.isNumbered() {
			return s
		}
	}
	return it.section
}

// joinFailingTests makes one task of tests that must fail first and the items that
// make them pass, since by themselves they could never pass the check. Those
// items reach to the next such test, or to the end of the phase in which they start.
func (doc *document) joinFailingTests(items []*item) (joined []*item) {
	for len(items) > 0 {
		tests := 0
		for tests < len(items) && items[tests].state != shelved && doc.failsFirst(items[tests]) {
			tests++
		}
		end := tests
		for tests > 0 && end < len(items) && items[end].state != shelved && !doc.failsFirst(items[end]) {
			if phaseOf(items[end]) != phaseOf(items[tests]) {
				break
			}
			end++
		}
		if end == tests {
			end = max(tests, 1)
			joined = append(joined, items[:end]...)
		} else {
			joined = append(joined, doc.together(items[:end]))
		}
		items = items[end:]
	}
	return joined
}

func (doc *document) together(parts []*item) *item {
	first, last := parts[0], parts[len(parts)-1]
	whole := &item{node: &node{Task: Task{Key: first.Key, Place: first.Place}, inLine: true}, section: first.section, group: first.group}
	whole.label, whole.under, whole.state = first.label, first.under, finished
	whole.plain = first.plain + " … " + last.plain
	whole.Subject = first.Subject + ", and what makes that pass"
	if phase := phaseOf(last); doc.hasIDs && phase.title != "" {
		whole.Subject = first.label + "–" + last.label + " " + phase.title
	}
	var contexts []string
	for _, part := range parts {
		box := "- [x] "
		if part.state == open {
			box, whole.state = "- [ ] ", open
			whole.Steps = append(whole.Steps, Step{oneLine(part.Title), Subject(part.Subject)})
		}
		whole.body += box + part.Subject + "\n"
		if part.body != "" {
			whole.body += "  " + strings.ReplaceAll(part.body, "\n", "\n  ") + "\n"
		}
		whole.ids = append(whole.ids, part.ids...)
		whole.begun = whole.begun || part.begun
		contexts = append(contexts, part.context)
	}
	const order = "Do these in order. The tests fail at first, and must pass when you finish."
	whole.context = paragraphs(append([]string{order}, slices.Compact(contexts)...)...)
	return whole
}
