package planfile

import (
	"slices"
	"strings"
)

// A Line is one line of any text, with the little that is certain about it.
type Line struct {
	Text    string
	Blank   bool // or a rule, a comment or front matter
	Heading bool
	Open    bool // it has a checkbox that is not ticked
	Ticked  bool
	Done    bool // it is of a ticked item that has no open step
}

// Lines takes a text apart for a reader that does not go by rules.
func Lines(text string) []Line {
	parsed := outline(strings.TrimSuffix(text, "\n"))
	lines := make([]Line, len(parsed))
	isOpen := func(l line) bool { return l.box && !isTicked(l.mark) && l.text != "" }
	doneUntil := 0
	for i, written := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		l := parsed[i]
		ticked := l.box && isTicked(l.mark)
		if ticked && i >= doneUntil && !slices.ContainsFunc(parsed[i:max(i, l.end)], isOpen) {
			doneUntil = max(i+1, l.end)
		}
		lines[i] = Line{
			Text: written, Blank: l.blank() || !l.code && strings.Trim(l.raw, "-*_ ") == "",
			Heading: l.level > 0, Open: isOpen(l), Ticked: ticked, Done: i < doneUntil,
		}
	}
	return lines
}

// Words returns what the line says, whatever its spacing and the state of its checkbox.
func (l Line) Words() string {
	if l.Open || l.Ticked {
		return oneLine(line{}.withBox(l.Text).text)
	}
	return oneLine(l.Text)
}

// Subject makes a task's subject of a text: one line, of a length that fits a table.
func Subject(text string) string { return cut(oneLine(text), maxSubject) }
