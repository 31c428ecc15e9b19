package planfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var strayText = sync.OnceValue(func() (m struct{ box, heading, todos, table *regexp.Regexp }) {
	m.box = regexp.MustCompile(`(?:^|[\s|])(?:\[ \]|☐)(?:[\s|]|$)`)
	m.heading = regexp.MustCompile(`^#{1,6}\s*([^#\s].*)`)
	m.todos = regexp.MustCompile(`(?m)^(?:todos|tasks|steps):\s*\n\s*- `)
	m.table = regexp.MustCompile(`(?i)^\s*(?:\|[^|]*)?\|\s*(?:task|to ?do)\s*\|(?:.*\|)?\s*status\s*\|`)
	return m
})

// findDoubts looks for work that the tasks do not cover, and for signs that the wrong things were taken as tasks.
func (doc *document) findDoubts(text string) {
	if head, _, ok := frontMatter(text); ok && strayText().todos.MatchString(head) {
		doc.doubtf(1, "its front matter lists work")
	}
	doc.doubtStrayLines()
	for _, s := range doc.sections {
		doc.doubtUncovered(s)
	}
	doc.doubtMixtures()
	doc.doubtClosingLists()
}

// doubtStrayLines finds checkboxes and task headings that Markdown makes something else of.
func (doc *document) doubtStrayLines() {
	m := strayText()
	for i, l := range doc.lines {
		namesTask := false
		if at := m.heading.FindStringSubmatch(l.raw); at != nil && l.level == 0 {
			k, _, _ := numberOf(at[1])
			namesTask = k == taskHeading || k == phaseHeading
		}
		switch {
		case l.hidden:
		case l.suspect && (namesTask || l.withBox(l.raw).box):
			doc.doubtf(l.number, "this is inside a code block or a comment that seems not to be closed where it should")
			return
		case l.code:
		case namesTask:
			doc.doubtf(l.number, "this is no heading, for lack of a space after its #")
		case doc.inTask[i] || l.item && l.box || l.role == checks || l.role == notForNow:
		case m.table.MatchString(l.raw) && doc.hasUnknownRow(i):
			doc.doubtf(l.number, "this table seems to list work, and no task covers all of it")
			return
		case l.box && l.mark == "":
			doc.doubtf(l.number, "this checkbox is no item of a list, as it is indented or runs on from the text above")
			return
		case (strings.HasPrefix(strings.TrimSpace(l.raw), "|") || l.item) && m.box.MatchString(l.raw):
			doc.doubtf(l.number, "this checkbox is in a table or within a line, where its meaning is not certain")
			return
		}
	}
}

// hasUnknownRow reports whether a table of tasks has an unstarted one that the plan names nowhere else.
// Beside numbered tasks or headings, such a table only sums them up.
func (doc *document) hasUnknownRow(header int) bool {
	if doc.hasIDs || slices.ContainsFunc(doc.sections, (*section).isNumbered) {
		return false
	}
	isUnstarted := func(cell string) bool {
		return slices.Contains([]string{"todo", "to do", "open", "pending", "not started"}, plainWords(cell))
	}
	isKnown := func(cell string) bool {
		return slices.ContainsFunc(doc.items, func(it *item) bool { return plainWords(it.plain) == plainWords(cell) })
	}
	for _, row := range doc.lines[header+1:] {
		cells := strings.Split(row.raw, "|")
		if len(cells) == 1 {
			break
		}
		if slices.ContainsFunc(cells, isUnstarted) && !slices.ContainsFunc(cells, isKnown) {
			return true
		}
	}
	return false
}

// doubtUncovered finds work under a heading that is in no task.
func (doc *document) doubtUncovered(s *section) {
	setAside := func(s *section) bool { return s.role == notForNow || s.role == checks || s.describes() }
	if s.parent != nil && doc.inTask[s.from-1] || s.role == notForNow || s.role == checks {
		return
	}
	hasTasks := slices.Contains(doc.inTask[s.from:s.to], true)
	if !hasTasks && !s.isTitle && s.parent != nil && !s.above(setAside) && s.head.level < boldLevel {
		skippedByIDs := doc.hasIDs && s.isNamed() && s.head.level <= 2
		if skippedByIDs || s.kind == plainHeading && headingText().order.MatchString(s.words) && !s.describes() {
			doc.doubtf(s.head.number, "%q seems to be work, and no task covers it", s.head.text)
			return
		}
		if doc.givesOrders(s) {
			doc.doubtf(s.head.number, "the text under %q seems to be work, and no task covers it", s.head.text)
			return
		}
	}
	for i := s.from; i < s.own(); i++ {
		l := doc.lines[i]
		if !l.item || l.box || l.code || doc.inTask[i] || l.role == checks || l.role == notForNow || slices.Contains(doc.inTask[i:l.end], true) {
			continue
		}
		struck := strings.HasPrefix(l.text, "~~") || strings.HasPrefix(l.text, "✅") || l.text == ""
		afterBox := !doc.hasIDs && i > s.from && doc.inTask[i-1] && !doc.lines[i-1].blank()
		beforeBox := !doc.hasIDs && l.end < s.own() && doc.inTask[l.end] && !doc.lines[l.end-1].blank()
		switch {
		case struck || len(doc.outerBoxes(i, l.end)) > 0:
		case afterBox || beforeBox:
			doc.doubtf(l.number, "this item has no checkbox, unlike its neighbours, and may be work or a remark")
			return
		case l.role == work && !hasTasks && len(doc.items) > 0:
			doc.doubtf(l.number, "the list under %q seems to be work, and no task covers it", l.label)
			return
		}
	}
}

// givesOrders reports whether the first line under a heading, or most of its bullets, ask for a change, as in "Add the form".
func (doc *document) givesOrders(s *section) bool {
	m := headingText()
	if doc.hasIDs || len(doc.items) == 0 || s.describes() || m.advises.MatchString(s.words) {
		return false
	}
	isOrder := func(text string) bool {
		return m.order.MatchString(plainWords(text)) && !itemText().done.MatchString(text)
	}
	own := doc.lines[s.from:s.own()]
	if at := slices.IndexFunc(own, func(l line) bool { return !l.blank() }); at >= 0 && !own[at].item && !own[at].code && !own[at].hidden {
		if isOrder(own[at].raw) {
			return true
		}
	}
	bullets, orders := 0, 0
	for i := s.from; i < s.own(); i++ {
		l := doc.lines[i]
		if !l.item || l.box || l.code || l.hidden || l.role == checks || l.role == notForNow {
			continue
		}
		bullets++
		if isOrder(l.text) {
			orders++
		}
		i = max(i, l.end-1)
	}
	return 2*orders > bullets
}

// doubtMixtures finds tasks of two kinds, of which one may only describe or check the other.
func (doc *document) doubtMixtures() {
	var headed, loose []*item // tasks that are headings, and checkboxes outside any phase
	named, phasesHaveLists := false, false
	for _, it := range doc.items {
		switch s := it.section; {
		case it.state == shelved:
		case it.isHeading:
			headed, named = append(headed, it), named || s.kind == taskHeading
		case s.isNumbered() || s.above((*section).isNumbered):
			phasesHaveLists = true
		case it.state == open:
			loose = append(loose, it)
		}
	}
	if len(headed) > 0 && (named || !phasesHaveLists) {
		doc.settleLooseBoxes(loose, headed[0])
	}
	doc.doubtTwoSeries()
	type scoped struct {
		parent *section
		id     string
	}
	seen := map[scoped]bool{}
	for _, it := range headed {
		s := it.section
		name := scoped{id: s.id}
		if s.above((*section).isNumbered) {
			name.parent = s.parent
		}
		if seen[name] && s.id != "" {
			doc.doubtf(it.Place.Line, "%q has the number of an earlier heading, and may be the same task or another", s.head.text)
			return
		}
		seen[name] = true
		isForeign := func(other *item) bool {
			outside := other.Place.Line <= s.parent.from || other.Place.Line > s.parent.to
			return outside && other.state != shelved && other.section.kind != numberedHeading
		}
		if len(seen) <= 100 && s.kind == numberedHeading && name.parent == nil && slices.ContainsFunc(doc.items, isForeign) {
			doc.doubtf(it.Place.Line, "%q may be a task, or only describe the tasks elsewhere in the file", s.head.text)
			return
		}
	}
}

// doubtTwoSeries finds steps that stand apart from the phases or the tasks, as under "Getting started".
func (doc *document) doubtTwoSeries() {
	var first *section
	for _, it := range doc.items {
		var outermost *section
		for s := it.section; s != nil; s = s.parent {
			if s.isNamed() && s.id != "" {
				outermost = s
			}
		}
		switch {
		case outermost == nil || it.state == shelved || doc.hasIDs:
		case first == nil:
			first = outermost
		case outermost.parent != first.parent && outermost.id[:1] != first.id[:1]:
			doc.doubtf(outermost.head.number, "%q is of another series than %q, and may be work or instructions",
				outermost.head.text, first.head.text)
			return
		}
	}
}

// settleLooseBoxes takes the checkboxes beside heading tasks as checks where their heading says so, and doubts any other.
func (doc *document) settleLooseBoxes(loose []*item, example *item) {
	isCheck := map[*item]bool{}
	for _, it := range loose {
		if !looksLikeChecks(it.section) && !it.section.above(looksLikeChecks) {
			doc.doubtf(it.Place.Line, "the tasks seem to be headings such as %s, and none of them covers this checkbox", example.label)
			return
		}
		isCheck[it] = true
		doc.leaveOut(it.Subject, it.Place, WhyNoCheck)
		for i := it.Place.Line - 1; i < it.end; i++ {
			doc.inTask[i] = false
		}
	}
	doc.items = slices.DeleteFunc(doc.items, func(it *item) bool { return isCheck[it] })
}

// doubtClosingLists finds a design whose only checkboxes are about what follows the work.
func (doc *document) doubtClosingLists() {
	isClosing := func(s *section) bool { return !s.isNamed() && headingText().closing.MatchString(s.words) }
	var first *item
	for _, it := range doc.items {
		if it.state == shelved {
			continue
		}
		if it.isHeading || !isClosing(it.section) && !it.section.above(isClosing) {
			return
		}
		if first == nil {
			first = it
		}
	}
	if first == nil {
		return
	}
	for _, s := range doc.sections[1:] {
		hasText := slices.ContainsFunc(doc.lines[s.from:s.own()], func(l line) bool { return !l.blank() && !l.box })
		if hasText && !s.isTitle && s.role != notForNow && s.role != checks && !isClosing(s) && !s.above(isClosing) {
			doc.doubtf(first.Place.Line, "the only checkboxes are under %q, and no task covers what %q describes", first.section.title, s.head.text)
			return
		}
	}
}
