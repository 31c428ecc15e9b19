package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/words"
)

// WhyNoCheck is why a checkbox that only says when the work is done is left out.
const WhyNoCheck = "a check on the work is no task; every agent gets it with the brief"

// A document is a Markdown plan that is being read by rule. The rules take what
// is certain, and record a doubt about anything else, which refuses the file.
type document struct {
	*draft
	path     string
	lines    []line
	sections []*section
	hasIDs   bool // its tasks are the items with IDs such as T001
	isKiro   bool

	items   []*item
	inTask  []bool           // for each line
	byTitle map[string]*item // made when it is first needed
}

func (d *draft) readMarkdown(src *Source) error {
	doc := &document{draft: d, path: src.Path, lines: outline(src.Text)}
	doc.inTask = make([]bool, len(doc.lines))
	doc.isKiro = strings.Contains(src.Path+d.Origin, ".kiro") || strings.Contains(src.Text, "_Requirements:")
	boxBullets(doc.lines)
	doc.sections = sectionsOf(doc.lines)
	markRoles(doc.lines, doc.sections)
	doc.recognise()
	doc.findRepeats()
	doc.read(doc.sections[0])
	doc.findDoubts(src.Text)
	if len(doc.items) == 0 && len(d.faults) == 0 {
		doc.doubtf(0, "it has no tasks that are certain, such as checkboxes or headings like \"Step 1\"")
	}
	if len(d.faults) > 0 {
		slices.SortStableFunc(d.faults, func(a, b Fault) int { return cmp.Compare(a.Place.Line, b.Place.Line) })
		return d.faults
	}
	doc.items = doc.joinFailingTests(doc.items)
	for _, it := range doc.items {
		doc.add(it.node)
	}
	doc.order()
	doc.writeBrief()
	return nil
}

func (doc *document) doubtf(line int, format string, args ...any) {
	doc.faults = append(doc.faults, Fault{Place: Place{doc.path, line}, Text: fmt.Sprintf(format, args...), InDoubt: true})
}

// boxBullets takes "- T001 Add a model" as a task, if that is the only way in which the file has any.
func boxBullets(lines []line) {
	if slices.ContainsFunc(lines, func(l line) bool { return (l.box || l.level > 0) && hasSpecID(l) }) {
		return
	}
	seen, boxed := map[string]bool{}, 0
	var bullets []int
	for i, l := range lines {
		if l.box {
			boxed++
		} else if l.item && hasSpecID(l) {
			if id, rest := idIn(l.text); rest != "" && !seen[id] { // named again, it is a remark on the order
				seen[id], bullets = true, append(bullets, i)
			}
		}
	}
	if len(bullets) > boxed {
		for _, i := range bullets {
			lines[i].box = true
		}
	}
}

// outerBoxes returns the positions, between two lines, of the checkboxes that are within no other.
func (doc *document) outerBoxes(from, to int) (boxes []int) {
	for i := from; i < to; i++ {
		if l := doc.lines[i]; l.box && l.item {
			boxes = append(boxes, i)
			i = max(i, l.end-1)
		}
	}
	return boxes
}

// recognise tells spec-kit's tasks from a checklist.
func (doc *document) recognise() {
	numbered, others := 0, 0
	for _, i := range doc.outerBoxes(0, len(doc.lines)) {
		if l := doc.lines[i]; hasSpecID(l) {
			numbered++
		} else if l.role != checks {
			others++
		}
	}
	headed := slices.ContainsFunc(doc.sections, func(s *section) bool { return s.kind == taskHeading && hasSpecID(s.head) })
	doc.hasIDs = numbered > 0 && numbered*3 >= others && !headed
	doc.Format = Checklist
	if doc.hasIDs || headed {
		doc.Format = SpecKit
	}
	if len(doc.sections) > 1 && doc.sections[1].head.level == 1 {
		doc.Name = cmp.Or(headingText().title.ReplaceAllString(doc.sections[1].head.text, ""), doc.Name)
	}
}

// findRepeats finds the checkboxes that stand for a heading, as in a list of progress.
func (doc *document) findRepeats() {
	if doc.hasIDs {
		return
	}
	byName := map[string][]*section{}
	for _, s := range doc.sections[1:] {
		if s.isTitle || s.role != noRole || s.above(func(p *section) bool { return p.kind == taskHeading }) {
			continue
		}
		if s.isNamed() {
			byName[s.id] = append(byName[s.id], s)
		}
		byName[s.words] = append(byName[s.words], s)
	}
	for _, from := range doc.sections {
		if from.kind == taskHeading || from.above(func(p *section) bool { return p.kind == taskHeading }) {
			continue
		}
		for _, i := range doc.outerBoxes(from.from, from.own()) {
			l := doc.lines[i]
			k, id, title := numberOf(withoutStamp(l.text))
			found := byName[plainWords(title)]
			if k == taskHeading || k == phaseHeading {
				found = slices.Concat(byName[id], slices.DeleteFunc(slices.Clone(found), (*section).isNamed))
			}
			if len(found) != 1 || found[0].from <= i && i < found[0].to || l.role == checks || l.role == notForNow {
				continue
			}
			s := found[0]
			if s.kind == plainHeading {
				// One word, such as "Tests", is too common to be sure of.
				if !strings.Contains(s.words, " ") {
					continue
				}
				s.kind = phaseHeading
			}
			s.repeats = append(s.repeats, doc.lines[i:l.end]...)
			doc.take(i, l.end)
		}
	}
}

func (doc *document) take(from, to int) {
	for i := from; i < to; i++ {
		doc.inTask[i] = true
	}
}

// hasChecklist reports whether checkboxes say all that is to be done under a heading.
func (doc *document) hasChecklist(s *section) bool {
	found := false
	for i := s.from; i < s.to; i++ {
		switch l := doc.lines[i]; {
		case l.item && l.box:
			found = found || l.role != checks && l.role != notForNow
			i = max(i, l.end-1)
		case l.item && l.role == work && l.indent == 0 && len(doc.outerBoxes(i, l.end)) == 0:
			return false
		}
	}
	return found
}

// isTask reports whether a heading is one task, with all that is under it.
func (doc *document) isTask(s *section) bool {
	switch {
	case s.kind == plainHeading || doc.hasIDs:
		return false
	case s.kind == taskHeading:
		return true
	case s.kind == numberedHeading && s.above(func(p *section) bool { return p.role == checks }):
		return false
	}
	holdsTasks := s.holds(func(c *section) bool { return c.kind == taskHeading && c.head.level < boldLevel })
	return !holdsTasks && !doc.hasChecklist(s)
}

// read gathers the tasks under a heading.
func (doc *document) read(s *section) {
	if doc.isTask(s) && !s.above(func(p *section) bool { return p.role == checks }) {
		doc.items = append(doc.items, doc.headingItem(s))
		doc.take(s.from-1, s.to)
		return
	}
	doc.readBoxes(s)
	for _, child := range s.children {
		doc.read(child)
	}
}

// readBoxes gathers the checkboxes straight under a heading.
func (doc *document) readBoxes(s *section) {
	var items []*item
	var checked []line
	boxes := doc.outerBoxes(s.from, s.own())
	for n := 0; n < len(boxes); n++ {
		at := boxes[n]
		l := doc.lines[at]
		follows := len(items) > 0 && doc.inTask[at-1]
		switch {
		case doc.inTask[at] || l.text == "" && l.end <= at+1:
			continue
		case doc.isCheck(s, l, follows):
			if l.mark == "" {
				checked = append(checked, l)
			}
			continue
		case doc.hasIDs && !hasID(l) && !follows && l.role != notForNow:
			doc.doubtOpen(l, "this checkbox has no ID, unlike the tasks, and may be work or a check")
			continue
		case l.role == maybeLater:
			doc.doubtOpen(l, fmt.Sprintf("%q may mean that this is not for now; a heading such as \"Future\" leaves it out", l.label))
		}
		// Dotted numbers nest, however they are indented.
		end := l.end
		for id := idOf(l); n+1 < len(boxes) && isPartOf(idOf(doc.lines[boxes[n+1]]), id); {
			n++
			end = doc.lines[boxes[n]].end
		}
		items = append(items, doc.boxItem(s, at, end))
		doc.take(at, end)
	}
	inOrder := slices.ContainsFunc(items, func(it *item) bool { return it.inOrder }) || doc.inNumberedItems(s)
	for _, it := range items {
		it.parallel = it.parallel || !doc.hasIDs && !inOrder
	}
	doc.items = append(doc.items, items...)
	if len(checked) > 0 {
		subject := fmt.Sprintf("%s under %q", words.Count(len(checked), "check"), cmp.Or(checked[0].label, s.title))
		doc.leaveOut(subject, Place{doc.path, checked[0].number}, WhyNoCheck)
	}
}

// isCheck reports whether a checkbox says when the work is done. Beside tasks that are marked as such, more headings say so.
func (doc *document) isCheck(s *section, l line, followsTask bool) bool {
	if doc.hasIDs && hasSpecID(l) || l.role == notForNow {
		return false
	}
	if l.role == checks {
		return true
	}
	if !doc.hasIDs || followsTask {
		return false
	}
	return looksLikeChecks(s) || s.above(looksLikeChecks)
}

func looksLikeChecks(s *section) bool {
	return s.kind == plainHeading && !s.isTitle && headingText().likelyChecks.MatchString(s.words)
}

// inNumberedItems reports whether a heading's checkboxes are grouped under the items of a numbered list.
func (doc *document) inNumberedItems(s *section) bool {
	for i := s.from; i < s.own(); i++ {
		if l := doc.lines[i]; l.ordered && !l.box && !doc.inTask[i] && len(doc.outerBoxes(i, l.end)) > 0 {
			return true
		}
	}
	return false
}

func (doc *document) doubtOpen(l line, text string) {
	if !isTicked(l.mark) {
		doc.doubtf(l.number, "%s", text)
	}
}

// whereabouts says which headings an item is under, and what they say before their first task.
func (doc *document) whereabouts(s *section) (context, under string) {
	var parts []string
	for ; s != nil && s.parent != nil; s = s.parent {
		under = s.head.text + "\n" + under
		if s.isTitle {
			continue
		}
		end := s.from
		for end < min(s.own(), s.from+100) && !doc.lines[end].box {
			end++
		}
		intro := excerpt(textOfLines(doc.lines[s.from:end]))
		parts = slices.Insert(parts, 0, titled("Under: "+cut(s.head.text, maxSubject), intro+" "))
	}
	return paragraphs(parts...), under
}

// around returns the lines that are in no task, without spec-kit's instructions to itself.
func (doc *document) around() (lines []line) {
	isFiller := func(s *section) bool { return doc.Format == SpecKit && headingText().filler.MatchString(s.words) }
	for _, s := range doc.sections {
		if isFiller(s) || s.above(isFiller) {
			continue
		}
		for i := max(s.from-1, 0); i < s.own(); i++ {
			if !doc.inTask[i] {
				lines = append(lines, doc.lines[i])
			}
		}
	}
	return lines
}

func (doc *document) writeBrief() {
	around := doc.around()
	// Headings alone say nothing.
	if slices.ContainsFunc(around, func(l line) bool { return l.level == 0 && !l.hidden && strings.Trim(l.raw, " -") != "" }) {
		doc.Brief = textOfLines(around)
	}
	doc.Purpose = firstParagraph(around)
}

// firstParagraph returns the first plain prose before any task.
func firstParagraph(lines []line) string {
	var paragraph []string
	for i, l := range lines {
		isProse := !l.blank() && !l.code && !l.item && l.level == 0 && l.indent == 0 && !strings.ContainsAny(l.raw[:1], "*_>|<![-")
		if l.number != i+1 || !isProse && len(paragraph) > 0 {
			break
		}
		if isProse {
			paragraph = append(paragraph, l.raw)
		}
	}
	return cut(oneLine(strings.Join(paragraph, " ")), MaxPurpose)
}
