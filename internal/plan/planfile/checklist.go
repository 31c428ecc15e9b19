package planfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/words"
)

var itemText = sync.OnceValue(func() (m struct{ id, specID, tag, titled, criteria, filler, title *regexp.Regexp }) {
	m.id = regexp.MustCompile(`^[*_\[` + "`" + `]*(?i:(?:task\s+)?(T(?:ASK-|-)?\d+[a-z]?(?:[.-]\d{1,3}[a-z]?)?|TXXX)(?:-(?-i:[A-Z]{2,8}))?|task\s+(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+|\d+[.):]))(?:[*_\]` + "`" + `.:]+\s*|\s+|$)(?:[-–—]\s+)?`)
	m.specID = regexp.MustCompile(`^t(?:(?:\d+-)?\d{3}|xxx)`)
	m.tag = regexp.MustCompile("^[*`]*\\[([\\w ,+-]{1,16}|✅|✓)\\][*`:]*(?:\\s+|$|\\B)")
	m.titled = regexp.MustCompile(`(?i)^[*_\[]*(?:task(?:\s+T?|-)\d|T(?:\d+-|-)?\d{3}\S*\s)`)
	m.criteria = regexp.MustCompile(`(?i)^[\s\d.*_+-]*(?:acceptance(?: criteria)?|success criteria|definition of done|done when|out of scope|non-goals)[*_:\s]*$`)
	m.filler = regexp.MustCompile(`(?i)^(?:format\b|parallel (?:execution )?examples?|execution flow|task generation rules)`)
	m.title = regexp.MustCompile(`(?i)^(?:implementation )?(?:tasks?|plan|todo|to do|checklist)(?:\s*[:–—-]\s*|$)`)
	return m
})

// An item is a task of a Markdown plan.
type item struct {
	*node
	id       string // as others refer to it
	parallel bool
	phase    int // which heading it is under
	step     int // a step waits for the one before; its items run side by side
}

// A document is a Markdown plan that is being read.
type document struct {
	*draft
	path     string
	headed   bool // its tasks are headings, and not items of a list
	items    []*item
	around   []line // all that is no task
	passed   []line // open checkboxes that are no tasks
	headings []heading
	title    int // the line of the heading that names the plan
	phase    int
	context  *string // of the current heading, once it is needed
}

// A heading is one that the current line is under, with its text down to the first task.
type heading struct {
	line
	intro  []line
	closed bool
}

func (d *draft) readMarkdown(src *source) error {
	lines := outline(src.text)
	boxBullets(lines)
	markCriteria(lines)
	doc := &document{draft: d, path: src.path}
	if !doc.recognise(lines) {
		return faultf(Place{src.path, 1}, "it has no tasks in a known format; a plan is %s", formats)
	}
	doc.read(lines, true)
	if len(doc.items) == 0 { // its criteria are all that it has
		doc = &document{draft: d, path: src.path}
		doc.read(lines, false)
	}
	doc.order()
	if slices.ContainsFunc(doc.around, func(l line) bool { return l.level == 0 && strings.Trim(l.raw, " -") != "" }) { // headings alone say nothing
		d.Brief = textOfLines(doc.around)
	}
	if len(doc.passed) > 0 {
		d.notef("%s: taken as part of the brief, not as tasks: %s from here on", Place{src.path, doc.passed[0].number}, words.Count(len(doc.passed), "open item"))
	}
	return nil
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
		} else if mark := markdown().bullet.FindString(l.raw); mark != "" && !l.code {
			l.text = strings.TrimSpace(l.raw[len(mark):])
			if id, rest := idIn(l.text); hasSpecID(l) && rest != "" && !seen[id] { // named again, it is a remark on the order
				seen[id], lines[i].text, bullets = true, l.text, append(bullets, i)
			}
		}
	}
	if len(bullets) > boxed {
		for _, i := range bullets {
			lines[i].box = true
		}
	}
}

// markCriteria marks the checkboxes of a list that a line such as "**Acceptance criteria:**" opens.
func markCriteria(lines []line) {
	for i, l := range lines {
		if l.indent > 0 || l.code || l.box || markdown().bullet.MatchString(l.raw) || !itemText().criteria.MatchString(strings.TrimLeft(l.raw, "#")) {
			continue
		}
		begun := false
		for j := i + 1; j < len(lines) && (lines[j].box || lines[j].indent > 0 && lines[j].level == 0 || lines[j].blank() && !begun); j++ {
			lines[j].criterion, begun = true, begun || lines[j].box
		}
	}
}

// idIn splits an item's id from its text, and gives the id its one spelling.
func idIn(text string) (id, rest string) {
	at := itemText().id.FindStringSubmatch(text)
	if at == nil {
		return "", text
	}
	return strings.ToLower(strings.TrimRight(at[1]+at[2]+at[3], ".):")), text[len(at[0]):]
}

func hasSpecID(l line) bool {
	_, text := tagsIn(l.text)
	id, _ := idIn(text)
	return itemText().specID.MatchString(id)
}

func tagsIn(text string) (tags []string, rest string) {
	for {
		at := itemText().tag.FindStringSubmatch(text)
		if at == nil || strings.HasPrefix(text[len(at[0]):], "(") && !strings.HasSuffix(at[0], " ") {
			return tags, text
		}
		tags, text = append(tags, at[1]), text[len(at[0]):]
	}
}

// recognise tells spec-kit's tasks from a checklist, and both from a plan whose tasks are headings.
func (doc *document) recognise(lines []line) bool {
	var boxes, outer, numbered, steps, titled, titledSpec int
	for _, l := range lines {
		switch {
		case l.box:
			if boxes++; hasSpecID(l) {
				numbered++
			} else if l.criterion || strings.HasPrefix(strings.ToLower(strings.TrimLeft(l.text, "*_")), "step ") {
				steps++
			} else if l.indent == 0 {
				outer++
			}
		case l.level > 1 && l.level < boldLevel && itemText().titled.MatchString(l.text):
			if titled++; hasSpecID(l) {
				titledSpec++
			}
		}
	}
	doc.headed = numbered == 0 && titled > 0 && (titledSpec > 0 || boxes == 0 || steps > outer)
	if doc.Format = Checklist; numbered > 0 && numbered*3 >= outer || doc.headed && titledSpec > 0 {
		doc.Format = SpecKit
	}
	return boxes > 0 || doc.headed
}

// read gathers the tasks. With choosy, checkboxes under "Acceptance criteria" and the like are none.
func (doc *document) read(lines []line, choosy bool) {
	under := func(kind *regexp.Regexp) bool {
		return slices.ContainsFunc(doc.headings, func(h heading) bool { return kind.MatchString(h.text) })
	}
	criteria, filler := false, false
	amongTasks := false // nothing but blank lines has come since a task
	for i := 0; i < len(lines); {
		l, end := lines[i], i+1
		switch {
		case doc.headed && l.level > 1 && l.level < boldLevel && itemText().titled.MatchString(l.text):
			for end < len(lines) && (lines[end].level == 0 || lines[end].level > l.level && !itemText().titled.MatchString(lines[end].text)) {
				end++
			}
			doc.leave(l.level)
			doc.headedItem(l, lines[i+1:end])
		case l.box && !doc.headed && (doc.isTask(l, criteria || choosy && l.criterion) || amongTasks && l.text != ""):
			end, amongTasks = i+extent(lines[i:]), true
			doc.item(lines[i:end], nil)
		default:
			if amongTasks = amongTasks && l.blank(); l.level > 0 {
				doc.enter(l)
				criteria, filler = choosy && under(itemText().criteria), doc.Format == SpecKit && under(itemText().filler)
			} else if n := len(doc.headings); n > 0 && !doc.headings[n-1].closed {
				doc.headings[n-1].intro = append(doc.headings[n-1].intro, l)
			}
			if l.box && l.mark == "" && l.text != "" {
				doc.passed = append(doc.passed, l)
			}
			if !filler {
				doc.around = append(doc.around, l)
			}
		}
		i = end
	}
}

func (doc *document) isTask(l line, criteria bool) bool {
	if doc.Format == SpecKit {
		id, _ := idIn(l.text)
		return id != "" || hasSpecID(l)
	}
	return !criteria && l.text != ""
}

func (doc *document) leave(level int) {
	if n := slices.IndexFunc(doc.headings, func(h heading) bool { return h.level >= level }); n >= 0 {
		doc.headings, doc.context = doc.headings[:n], nil
	}
}

func (doc *document) enter(l line) {
	if l.level == 1 && doc.phase == 0 {
		doc.title = l.number
		doc.Name = cmp.Or(itemText().title.ReplaceAllString(l.text, ""), doc.Name)
	}
	doc.leave(l.level)
	doc.headings, doc.context = append(doc.headings, heading{line: l}), nil
	doc.phase++
}

// whereabouts says which headings the current line is under, and what they say.
func (doc *document) whereabouts() string {
	if doc.context == nil {
		var parts []string
		for i := range doc.headings {
			h := &doc.headings[i]
			if h.closed = true; h.number != doc.title {
				parts = append(parts, section("Under: "+cut(h.text, maxSubject), excerpt(textOfLines(h.intro[:min(len(h.intro), 100)]))+" "))
			}
		}
		doc.context = new(paragraphs(parts...))
	}
	return *doc.context
}

// extent returns how many lines belong to the item on lines[0].
func extent(lines []line) int {
	end := 1
	for i := 1; i < len(lines); i++ {
		switch l := lines[i]; {
		case l.blank():
			continue
		case l.indent > lines[0].indent+1 && (l.level == 0 || l.level == boldLevel), l.code && i == end, l.code && lines[end-1].code:
		case i == end && !l.box && l.level == 0 && !markdown().bullet.MatchString(l.raw) && !strings.ContainsAny(firstOf(l.raw), "-*>|<_=") && !strings.HasSuffix(l.raw, ":"): // wrapped
		default:
			return end
		}
		end = i + 1
	}
	return end
}

// item reads a checkbox and the lines beneath it, where further checkboxes are its parts.
func (doc *document) item(lines []line, parent *item) {
	head, rest := lines[0], lines[1:]
	for len(rest) > 0 && continues(head.text, rest[0]) {
		head.text, rest = head.text+" "+strings.TrimSpace(rest[0].raw), rest[1:]
	}
	it := doc.newItem(head, parent)
	var body []line
	criteria := -1 // the indentation of the "Acceptance criteria:" that the line is under
	for i := 0; i < len(rest); {
		l, end := rest[i], i+1
		if !l.blank() && (l.indent < criteria || l.indent == criteria && !l.box) {
			criteria = -1
		}
		if l.box && doc.isTask(l, criteria >= 0) && head.indent < 200 {
			end = i + extent(rest[i:])
			doc.item(rest[i:end], it)
		} else if body = append(body, l); itemText().criteria.MatchString(l.raw) {
			criteria = l.indent
		}
		i = end
	}
	it.body = textOfLines(body)
}

// continues reports whether a line is the rest of a wrapped item, and not a remark such as "Files: a.go".
func continues(text string, l line) bool {
	label, _, labelled := strings.Cut(l.raw, ":")
	return len(text) < maxContext && !l.blank() && !l.code && !l.box && !markdown().bullet.MatchString(l.raw) && !strings.ContainsAny(firstOf(l.raw), "@>|") &&
		(!labelled || len(strings.Fields(label)) > 3) && !strings.HasSuffix(text, ".") && strings.ToLower(firstOf(l.raw)) == firstOf(l.raw)
}

func (doc *document) headedItem(head line, body []line) {
	it := doc.newItem(head, nil)
	it.body = textOfLines(body)
	ticked := slices.ContainsFunc(body, func(l line) bool { return l.box }) && !slices.ContainsFunc(body, func(l line) bool { return l.box && !isTicked(l.mark) })
	if ticked || strings.Contains(head.text, "✅") {
		it.state = finished
	}
}

func isTicked(mark string) bool { return strings.ContainsAny(mark, "xX✓✔✅☑☒") }

func (doc *document) newItem(l line, parent *item) *item {
	it := &item{node: &node{Task: Task{Subject: l.text, Place: Place{doc.path, l.number}}, context: doc.whereabouts(), inLine: true}, phase: doc.phase}
	before, text := tagsIn(l.text)
	it.id, text = idIn(text)
	it.Key, it.label = keyOf(text), labelOf(l.text)
	it.plain = text
	for _, h := range doc.headings {
		it.under += h.text + "\n"
	}
	if doc.Format == SpecKit {
		tags, rest := tagsIn(text)
		it.parallel = strings.HasSuffix(rest, "[P]")
		var kept []string
		for _, tag := range append(before, tags...) {
			switch {
			case strings.EqualFold(tag, "p"):
				it.parallel = true
			case isTicked(tag) && len([]rune(tag)) == 1, strings.EqualFold(tag, "done"):
				it.state = finished
			default:
				kept = append(kept, "["+tag+"]")
			}
		}
		if strings.Count(rest, "**") == 1 {
			rest = strings.TrimSuffix(rest, "**")
		}
		it.Title, it.plain = rest, rest
		if it.id != "" {
			number := strings.IndexAny(it.id+"0", "0123456789")
			it.label = strings.ToUpper(it.id[:number]) + it.id[number:]
			kept = slices.Insert(kept, 0, it.label)
		}
		if it.Subject = strings.Join(append(kept, rest), " "); it.id != "txxx" && it.id != "" {
			it.Key = it.id
		}
	}
	if isTicked(l.mark) || l.mark == "-" && doc.Format == Checklist || strings.HasPrefix(text, "~~") && strings.Count(text, "~~") > 1 || strings.HasPrefix(l.text, "~~") || strings.HasPrefix(text, "SKIP:") {
		it.state = finished
	}
	if l.mark == "-" && it.state == finished {
		doc.notef("%s: [-] is taken as cancelled", it.Place)
	}
	if parent != nil {
		if parent.adopt(it.node); doc.Format == Checklist {
			it.Key = keyOf(parent.Key + text)
		}
	}
	doc.add(it.node)
	doc.items = append(doc.items, it)
	return it
}

// keyOf is the key of a task that has no id: its text, whatever its case and spacing.
func keyOf(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.ToLower(oneLine(text)))))
}

func labelOf(text string) string { return fmt.Sprintf("%q", cut(oneLine(text), 40)) }
