package planned

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
)

const (
	maxTasks       = 500
	maxFaultsShown = 30
)

// faults collects all that is wrong, so that one correction can mend it.
type faults []string

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	shown := slices.Clone(f[:min(len(f), maxFaultsShown)])
	for i := range shown {
		shown[i] = safetext.Excerpt(shown[i], 300)
	}
	if more := len(f) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more like these", more))
	}
	return errors.New(strings.Join(shown, "\n"))
}

// Check reports what keeps a plan from being run, whoever wrote it.
func (p *Plan) Check(s *Source) error { return p.check(s).err() }

func (p *Plan) check(s *Source) (f faults) {
	checkLines := func(of string, lines Lines) {
		if _, err := lines.spans(s); err != nil {
			f.addf("the lines of %s: %v", of, err)
		}
	}
	if strings.TrimSpace(p.Title) == "" {
		f.addf("the plan has no title")
	}
	if len(p.Tasks) > maxTasks {
		return faults{fmt.Sprintf("it has more than %d tasks", maxTasks)}
	}
	checkLines("the brief", p.Brief)
	positions := p.positions()
	for i, t := range p.Tasks {
		name := fmt.Sprintf("task %q", t.ID)
		switch {
		case strings.TrimSpace(t.ID) == "":
			f.addf("task %d has no id", i+1)
		case positions[t.ID] != i:
			f.addf("two tasks have the id %q", t.ID)
		case planfile.Subject(t.Title) == "":
			f.addf("%s has no title", name)
		case t.Size != "" && !slices.Contains(sizes, t.Size):
			f.addf("%s has the size %q, which is not one of %v", name, t.Size, sizes)
		case strings.ContainsRune(t.describe(s)+p.Shared, 0):
			f.addf("%s has a NUL character in its text", name)
		}
		checkLines(name, t.Lines)
		for _, id := range t.After {
			if _, known := positions[id]; !known {
				f.addf("%s is after %q, which is no task's id", name, id)
			}
		}
	}
	for _, o := range p.LeftOut {
		checkLines(fmt.Sprintf("%q, which is left out", o.What), o.Lines)
		if !slices.Contains(kinds, o.Kind) {
			f.addf("%q is left out as %q, which is not one of %v", o.What, o.Kind, kinds)
		}
	}
	if len(f) > 0 {
		return f
	}
	if _, err := p.Tasklist(s, planfile.Options{}); err != nil { // a cycle
		f.addf("%v", err)
	}
	return f
}

// checkAnswer holds a planner to more than a person: whole tasks, and a place for all that it was asked about.
func (p *Plan) checkAnswer(s *Source, asked []bool) (f faults) {
	if len(p.Tasks)+len(p.LeftOut) == 0 && !slices.Contains(asked, false) {
		f.addf("it has no task, and leaves nothing out")
	}
	if utf8.RuneCountInString(p.Purpose) > 2*planfile.MaxPurpose {
		f.addf("the purpose is longer than three sentences")
	}
	for _, t := range p.Tasks {
		isWritten := func(text string) bool { return strings.TrimSpace(text) != "" }
		switch {
		case !isWritten(t.Do):
			f.addf("task %q does not say what to do", t.ID)
		case !slices.ContainsFunc(t.Criteria, isWritten):
			f.addf("task %q has no acceptance criteria", t.ID)
		case !s.IsGoal && !isWritten(string(t.Lines)):
			f.addf("task %q names no lines of the source; make no task of what the source does not ask for", t.ID)
		}
	}
	for _, o := range p.LeftOut {
		isOpen := func(at int) bool { return s.lines[at].Open }
		switch {
		case strings.TrimSpace(o.What) == "" || strings.TrimSpace(o.Why) == "":
			f.addf("what is left out on lines %q lacks its what or its why", o.Lines)
		case o.Kind == NoWork && slices.ContainsFunc(o.Lines.within(s), isOpen):
			f.addf("%q has an open checkbox, so it needs a task, a place in the brief, or another kind than %s", o.What, NoWork)
		}
	}
	if s.IsGoal {
		return f
	}
	for _, at := range s.gaps(p.covered(s), asked) {
		what := "the section that starts on"
		if s.lines[at].Open {
			what = "the open checkbox on"
		}
		f.addf("%s line %d is in no task, not in the brief and not left out: %.60q", what, at+1, s.lines[at].Words())
	}
	return f
}

// covered says of each line whether it is in a task, in the brief or left out.
func (p *Plan) covered(s *Source) []bool {
	covered := make([]bool, len(s.lines))
	all := []Lines{p.Brief}
	for _, t := range p.Tasks {
		all = append(all, t.Lines)
	}
	for _, o := range p.LeftOut {
		all = append(all, o.Lines)
	}
	for _, lines := range all {
		for _, at := range lines.within(s) {
			covered[at] = true
		}
	}
	return covered
}

func (s *Source) everything() []bool { return slices.Repeat([]bool{true}, len(s.lines)) }

// says reports whether a line has words that someone may still need.
func (s *Source) says(at int) bool {
	l := s.lines[at]
	return !l.Blank && !l.Heading && !l.Done
}

// sections cuts the source at each heading, or at each paragraph if it has no heading but its first line.
func (s *Source) sections() (all []span) {
	hasHeadings := len(s.lines) > 0 && slices.ContainsFunc(s.lines[1:], func(l planfile.Line) bool { return l.Heading })
	for at, l := range s.lines {
		opensParagraph := at > 0 && s.lines[at-1].Blank && !l.Blank && strings.TrimLeft(l.Text, " \t") == l.Text
		if at == 0 || l.Heading || !hasHeadings && opensParagraph {
			all = append(all, span{from: at})
		}
		all[len(all)-1].to = at + 1
	}
	return all
}

// gaps returns, of the lines that were asked about, each open checkbox that has
// no place, and the first line of each section of which no word has one.
func (s *Source) gaps(covered, asked []bool) (gaps []int) {
	for _, section := range s.sections() {
		var boxes []int
		hasWords, hasPlace := false, false
		for at := section.from; at < section.to; at++ {
			if !asked[at] || !s.says(at) {
				continue
			}
			hasWords, hasPlace = true, hasPlace || covered[at]
			if s.lines[at].Open && !covered[at] {
				boxes = append(boxes, at)
			}
		}
		if len(boxes) == 0 && hasWords && !hasPlace {
			gaps = append(gaps, section.from)
		}
		gaps = append(gaps, boxes...)
	}
	return gaps
}
