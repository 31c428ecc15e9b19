package planfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type itemPatterns struct{ id, specID, tag, stamp, done, status *regexp.Regexp }

var itemText = sync.OnceValue(func() (m itemPatterns) {
	const (
		specID = `(?:task\s+)?(T(?:ASK-|-)?\d+[a-z]?(?:[.-]\d{1,3}[a-z]?)?|TXXX)(?:-(?-i:[A-Z]{2,8}))?`
		number = `task\s+(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+|\d+[.):])`
	)
	m.id = regexp.MustCompile("^[*_\\[`]*(?i:" + specID + `|` + number + ")(?:[*_\\]`.:]+\\s*|\\s+|$)(?:[-–—]\\s+)?")
	m.specID = regexp.MustCompile(`^t(?:(?:\d+-)?\d{3}|xxx)`)
	m.tag = regexp.MustCompile("^[*`]*\\[([\\w ,+-]{1,16}|✅|✓)\\][*`:]*(?:\\s+|$|\\B)")
	m.stamp = regexp.MustCompile(`^\(\d{4}-\d\d-\d\d[^)]*\)\s*`)
	m.done = regexp.MustCompile(`✅|✔|✓|^~~|[(\[](?i:done|completed?)[)\]]|[-–—:]\s+(?:DONE|COMPLETED?)\W*$`)
	m.status = regexp.MustCompile(`(?i)^[\s*_-]*status[*_]*:[^\pL|]*(\pL+(?: progress| review| hold)?)[^|]*$`)
	return m
})

// An item is a task of a Markdown plan.
type item struct {
	*node
	ids       []string // as others refer to it and to its steps
	section   *section // that it is, or is straight under
	isHeading bool
	end       int      // the position after its last line
	inOrder   bool     // it is numbered or has steps, so its list is a sequence
	parallel  bool     // it runs beside its neighbours under the same heading that do so too
	group     *section // the heading that it is under
	step      int      // a step waits for the one before; its items run side by side
}

// idIn splits an item's id from its text, and gives the id its one spelling.
func idIn(text string) (id, rest string) {
	at := itemText().id.FindStringSubmatch(text)
	if at == nil {
		return "", text
	}
	return strings.ToLower(strings.TrimRight(at[1]+at[2]+at[3], ".):")), text[len(at[0]):]
}

func idOf(l line) string {
	_, text := tagsIn(l.text)
	id, _ := idIn(text)
	return id
}

func hasID(l line) bool     { return idOf(l) != "" }
func hasSpecID(l line) bool { return itemText().specID.MatchString(idOf(l)) }

// tagsIn splits off the tags, such as [P] and [US1], that a text opens with.
func tagsIn(text string) (tags []string, rest string) {
	for {
		at := itemText().tag.FindStringSubmatch(text)
		if at == nil || strings.HasPrefix(text[len(at[0]):], "(") && !strings.HasSuffix(at[0], " ") {
			return tags, text
		}
		tags, text = append(tags, at[1]), text[len(at[0]):]
	}
}

// withoutStamp takes off the date that a list of progress puts before an item.
func withoutStamp(text string) string { return itemText().stamp.ReplaceAllString(text, "") }

func isTicked(mark string) bool { return strings.ContainsAny(mark, "xX✓✔✅☑☒") }

// headingItem makes a task of a heading and all that is under it.
func (doc *document) headingItem(s *section) *item {
	head := s.head
	head.text = oneLine(strings.ReplaceAll(head.text, "**", ""))
	body := doc.lines[s.from:s.to]
	it := doc.newItem(head, s.parent, body)
	it.section, it.isHeading, it.end = s, true, s.to
	if doc.Format == Checklist {
		it.plain, it.ids[0] = cmp.Or(s.title, it.plain), cmp.Or(it.ids[0], s.id)
	}
	if len(s.repeats) > 0 && plainWords(textOfLines(s.repeats)) != plainWords(head.text) {
		it.context = paragraphs(titled("Listed as:", textOfLines(s.repeats)), it.context)
	}
	status := ""
	boxes, ticked := 0, 0
	for i, l := range body {
		if at := itemText().status.FindStringSubmatch(l.raw); at != nil && status == "" && !l.code && s.from+i < s.own() {
			status = at[1]
			if strings.Contains(strings.ToLower(l.raw), "blocked by") { // by another task, which is its order
				status = "pending"
			}
		}
		if l.box && l.role != notForNow && !l.optional {
			boxes++
			if isTicked(l.mark) {
				ticked++
			}
		}
	}
	switch {
	case it.state == finished:
	case statusOf(status).state == finished, isTicked(head.mark), boxes > 0 && ticked == boxes:
		it.state = finished
	case itemText().done.MatchString(head.text): // the mark may be a part of what it asks for
		it.state = finished
		doc.notef("%s: %.60q is taken as done, for the mark in it", it.Place, head.text)
	case len(s.repeats) > 0 && isTicked(s.repeats[0].mark):
		it.state = finished
	case s.role == notForNow:
		it.state, it.why = shelved, "its heading says that it is not for now"
	case head.role == notForNow:
		it.state, it.why = shelved, fmt.Sprintf("it is under %q", head.label)
	case head.role == maybeLater:
		doc.doubtf(head.number, "%q may mean that this is not for now; a heading such as \"Future\" leaves it out", head.label)
	default:
		it.setStatus(status)
	}
	return it
}

// boxItem makes a task of a checkbox and the lines up to end.
func (doc *document) boxItem(s *section, at, end int) *item {
	head, body := doc.lines[at], doc.lines[at+1:end]
	for len(body) > 0 && (continues(head.text, body[0]) || head.text == "" && !body[0].blank()) {
		head.text, body = strings.TrimSpace(head.text+" "+strings.TrimSpace(body[0].raw)), body[1:]
	}
	it := doc.newItem(head, s, body)
	it.section, it.end = s, end
	isStep := func(l line) bool { return l.box && l.role != checks }
	numbering, _, _ := numberOf(withoutStamp(head.text))
	it.inOrder = head.ordered || hasID(head) || numbering != plainHeading || slices.ContainsFunc(body, isStep)
	stepIsOpen := slices.ContainsFunc(body, func(l line) bool { return isStep(l) && l.mark == "" && !l.optional && l.role != notForNow })
	_, text := idIn(head.text)
	struck := strings.HasPrefix(head.text, "~~") || strings.HasPrefix(text, "~~") && strings.Count(text, "~~") > 1
	putOff := headingText().putOff.FindStringSubmatch(head.text)
	switch {
	case it.state == finished, struck, strings.HasPrefix(text, "SKIP:"), isTicked(head.mark) && !stepIsOpen:
		it.state = finished
	case head.role == notForNow:
		it.state, it.why = shelved, fmt.Sprintf("it is under %q", head.label)
	case isTicked(head.mark):
		it.context = paragraphs("This is ticked in the plan, but for the steps that are open.", it.context)
	case putOff != nil:
		it.state, it.why = shelved, "it is marked as "+strings.ToLower(putOff[1])
	case head.optional:
		it.state, it.why = shelved, "it is marked as optional"
	default:
		doc.readMark(it, head.mark)
	}
	return it
}

// readMark reads a box that is neither empty nor ticked.
func (doc *document) readMark(it *item, mark string) {
	switch {
	case mark == "":
	case mark == "-" && !doc.isKiro && doc.Format == Checklist:
		it.state, it.why = shelved, "[-] is taken as cancelled"
	case mark == "-", mark == "/", mark == "~":
		it.begun = true
	default:
		doc.doubtf(it.Place.Line, "tools differ on what [%s] means; write [ ] or [x]", mark)
	}
}

// continues reports whether a line is the rest of a wrapped item, and not a remark such as "Files: a.go".
func continues(text string, l line) bool {
	if len(text) >= maxContext || l.blank() || l.code || l.box || l.item || l.level > 0 || strings.HasSuffix(text, ".") {
		return false
	}
	first := firstOf(l.raw)
	label, _, labelled := strings.Cut(l.raw, ":")
	isRemark := labelled && len(strings.Fields(label)) <= 3 || strings.ContainsAny(first, "@>|<*_")
	return !isRemark && strings.ToLower(first) == first
}

func (doc *document) newItem(head line, under *section, body []line) *item {
	it := &item{node: &node{Task: Task{Place: Place{doc.path, head.number}}, inLine: true}, group: under}
	it.context, it.under = doc.whereabouts(under)
	it.body = textOfLines(body)
	named := doc.nameOf(head.text)
	it.Key, it.label, it.Title, it.Subject, it.plain = named.key, named.label, named.Title, named.Subject, named.plain
	it.parallel = named.parallel
	if named.done {
		it.state = finished
	}
	it.ids = append(it.ids, idOf(head))
	for _, l := range body {
		if !l.box {
			continue
		}
		it.ids = append(it.ids, idOf(l))
		if l.mark == "" && l.role != checks {
			it.Steps = append(it.Steps, doc.nameOf(l.text).Step)
		}
	}
	return it
}

// A naming is what an item's first line says.
type naming struct {
	Step
	key, label, plain string
	parallel, done    bool
}

func (doc *document) nameOf(text string) naming {
	before, rest := tagsIn(text)
	id, rest := idIn(rest)
	n := naming{Step: Step{Title: oneLine(text), Subject: text}, key: keyOf(rest), label: labelOf(text), plain: rest}
	if doc.Format != SpecKit {
		return n
	}
	tags, rest := tagsIn(rest)
	n.parallel = strings.HasSuffix(rest, "[P]")
	var kept []string
	for _, tag := range append(before, tags...) {
		switch {
		case strings.EqualFold(tag, "p"):
			n.parallel = true
		case isTicked(tag) && len([]rune(tag)) == 1, strings.EqualFold(tag, "done"):
			n.done = true
		default:
			kept = append(kept, "["+tag+"]")
		}
	}
	if strings.Count(rest, "**") == 1 {
		rest = strings.TrimSuffix(rest, "**")
	}
	if id != "" {
		number := strings.IndexAny(id+"0", "0123456789")
		n.label = strings.ToUpper(id[:number]) + id[number:]
		kept = slices.Insert(kept, 0, n.label)
	}
	if id != "txxx" && id != "" {
		n.key = id
	}
	n.Title, n.plain, n.Subject = oneLine(rest), rest, strings.Join(append(kept, rest), " ")
	return n
}

// keyOf is the key of a task that has no id: its text, whatever its case and spacing.
func keyOf(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.ToLower(oneLine(text)))))
}

func labelOf(text string) string { return fmt.Sprintf("%q", cut(oneLine(text), 40)) }
