package planfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A role is what a heading or a label says of the boxes beneath it.
type role int

const (
	noRole     role = iota
	notForNow       // they are left out
	maybeLater      // it opens like such a heading, and may as well name work: "Deferred loading"
	checks          // they say when the work is done, and are no work themselves
	work            // a list beneath it is work, with or without boxes
)

// A kind is what a heading's number makes of it.
type kind int

const (
	plainHeading    kind = iota
	taskHeading          // "Task 1", "Step 2", "US-001"
	phaseHeading         // "Phase 1", "Milestone B"
	numberedHeading      // "3. Add the writer"
)

type headingPatterns struct {
	task, phase, numbered                  *regexp.Regexp
	notForNow, maybeLater, putOff          *regexp.Regexp
	checks, likelyChecks, work, closing    *regexp.Regexp
	describes, describesOnly, order, title *regexp.Regexp
	advises, filler                        *regexp.Regexp
}

// headingText holds all the words that the rules know. They are matched against plainWords.
var headingText = sync.OnceValue(func() (m headingPatterns) {
	const (
		number = `\d+[a-z]?(?:[.-]\d+[a-z]?)*`
		then   = `(?:[\s:.)\]*_–—-]+|$)`
		later  = `(?:future|later|deferred|postponed)`
		things = `(?:work|ideas|enhancements|improvements|features|extensions|items|tasks|considerations|plans|phases?|releases?|versions?)`
		about  = `(?:overview|introduction|background|context|summary|goals?|objectives?|motivation|scope|problems?|findings|risks?|` +
			`mitigations?|decisions?|options|alternatives|considered|architecture|design|principles|timeline|estimates?|references|appendix|` +
			`glossary|requirements|usage|examples?|rollback|dependencies|notes|analysis|assumptions|constraints|causes?|state|strategy)`
	)
	m.task = regexp.MustCompile(`(?i)^((?:task|step|story)\s+#?T?` + number + `|(?:task|us|story)-` +
		number + `|T(?:\d+-|-)?\d{3}[a-z]?)` + then)
	m.phase = regexp.MustCompile(`^((?i:phase|stage|milestone|wave|sprint|part|iteration)\s+(?:M?` + number + `|[IVX]+|[A-H]\d*))` + then)
	m.numbered = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}[a-z]?[.):])\s+`)

	m.notForNow = regexp.MustCompile(`^(?:(?:for )?` + later + `(?: ` + things + `)?|out of scope|not in scope|non goals|open questions|` +
		`nice to haves?|stretch goals|won t do|someday|blocked|on hold|post completion)(?: (?:for|to|in|until|and|post|not|out|optional|v\d)\b.*)?$`)
	m.maybeLater = regexp.MustCompile(`^(?:` + later + `|out of scope|optional|maybe|not now|manual steps)\b|\bquestions$|` +
		`^(?:ideas|icebox|wish ?list|parking lot|parked|cancell?ed|dropped|rejected|abandoned)(?: ` + things + `)?$`)
	m.putOff = regexp.MustCompile(`(?i)[(\[]\s*(?:optional[,/ ]+)?(future|later|deferred|postponed|out of scope|on hold)` +
		`(?: work|[,/ ]+optional|\s+(?:to|until|for)\b[^)\]]*)?[)\]]`)
	m.checks = regexp.MustCompile(`^(?:(?:overall|final|manual|automated) )?(?:acceptance|(?:acceptance|success|exit|completion) criteria|` +
		`success metrics|definition of done|done when|verification(?: steps| plan| checklist)?|test plan|validation and acceptance)$`)
	m.likelyChecks = regexp.MustCompile(`\b(?:checklist|checks?|checkpoint|review|validation|verification|criteria|gates?|prerequisites)$`)
	m.work = regexp.MustCompile(`^(?:implementation(?: steps| tasks)?|steps|tasks|to ?do|(?:proposed )?changes|(?:work|action) items)$`)
	m.closing = regexp.MustCompile(`^(?:roll ?out|launch|release|deployment|next steps|follow ups?|testing|tests)(?: plan| checklist| steps)?$`)
	m.describes = regexp.MustCompile(`\b` + about + `$`)
	m.describesOnly = regexp.MustCompile(`^(?:(?:executive|project|technical|system|current|key|core|high level|problem) )?` +
		about + `(?: and .*| statement)?$`)
	m.order = regexp.MustCompile(`^(?:(?:also|then|finally) )?(?:add|create|implement|write|fix|remove|delete|rename|` +
		`refactor|migrate|update|wire|replace) |` +
		`^(?:final|last|extra) (?:step|task)\b`)
	m.title = regexp.MustCompile(`(?i)^(?:implementation )?(?:tasks?|plan|todo|to do|checklist)(?:\s*[:–—-]\s*|$)`)
	m.advises = regexp.MustCompile(`\b(?:conventions?|guidelines|guidance|rules|style|standards|practices|instructions|workflow|process|` +
		`approach|tips|reminders|files|how|each|every|done|completed)\b`)
	m.filler = regexp.MustCompile(`^(?:format\b|parallel (?:execution )?examples?|execution flow|task generation rules)`)
	return m
})

// plainWords returns the words of a text in lower case, without marks or pictures.
func plainWords(text string) string {
	isFiller := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(text, "&", " and ")), isFiller), " ")
}

// numberOf splits "**Task 2:** Add it" into its kind, its one spelling "task 2", and the rest.
func numberOf(text string) (k kind, id, rest string) {
	m := headingText()
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for k, pattern := range []*regexp.Regexp{taskHeading: m.task, phaseHeading: m.phase, numberedHeading: m.numbered} {
		if pattern == nil {
			continue
		}
		if at := pattern.FindStringSubmatch(text); at != nil {
			return kind(k), strings.ToLower(oneLine(strings.TrimRight(at[1], ".):"))), text[len(at[0]):]
		}
	}
	return plainHeading, "", text
}

func roleOf(title string) role {
	m := headingText()
	if len(title) > maxSubject {
		return noRole
	}
	beforeRemark, _, _ := strings.Cut(title, "(")
	switch words := plainWords(beforeRemark); {
	case m.notForNow.MatchString(words), m.putOff.MatchString(title):
		return notForNow
	case m.checks.MatchString(words):
		return checks
	case m.work.MatchString(words):
		return work
	case m.maybeLater.MatchString(words):
		return maybeLater
	}
	return noRole
}

// A section is a heading with all that is under it. The file as a whole is one too.
type section struct {
	head     line
	from, to int // its lines, without the heading
	parent   *section
	children []*section

	isTitle bool // it names the plan
	kind    kind
	id      string
	title   string // without its number
	words   string // the title's plainWords
	role    role
	repeats []line // the boxes elsewhere that stand for it, and their details
}

// own returns where the lines end that are under none of its children.
func (s *section) own() int {
	if len(s.children) > 0 {
		return s.children[0].from - 1
	}
	return s.to
}

// above reports whether any heading over s, but for the title, passes a test.
func (s *section) above(test func(*section) bool) bool {
	for p := s.parent; p != nil; p = p.parent {
		if p.parent != nil && !p.isTitle && test(p) {
			return true
		}
	}
	return false
}

// holds reports whether any heading under s passes a test.
func (s *section) holds(test func(*section) bool) bool {
	return slices.ContainsFunc(s.children, func(c *section) bool { return test(c) || c.holds(test) })
}

func (s *section) isNamed() bool    { return s.kind == taskHeading || s.kind == phaseHeading }
func (s *section) isNumbered() bool { return s.kind != plainHeading }
func (s *section) describes() bool {
	return s.kind == plainHeading && headingText().describes.MatchString(s.words)
}

// sectionsOf returns the sections in the order of the file, the whole first.
func sectionsOf(lines []line) []*section {
	all := []*section{{to: len(lines)}}
	current, firstLevels, itemEnd := all[0], 0, 0
	for i, l := range lines {
		if l.item && l.box {
			itemEnd = max(itemEnd, l.end)
		}
		if l.level == 0 || i < itemEnd {
			continue
		}
		s := &section{head: l, from: i + 1, to: len(lines)}
		s.kind, s.id, s.title = numberOf(l.text)
		s.words = plainWords(s.title)
		// Dotted numbers nest, whatever the levels of their headings.
		for current.parent != nil && current.head.level >= l.level && !isPartOf(s.id, current.id) {
			current.to, current = i, current.parent
		}
		s.parent, current.children = current, append(current.children, s)
		current, all = s, append(all, s)
		if l.level == 1 {
			firstLevels++
		}
	}
	if len(all) > 1 && all[1].head.level == 1 && (firstLevels == 1 || all[1].kind == plainHeading) {
		all[1].isTitle, all[1].kind, all[1].id = true, plainHeading, ""
	}
	dropOtherNumbers(all)
	for _, s := range all[1:] {
		// "Phase 4: Verification" is a phase of the work like any other.
		if r := roleOf(s.title); !s.isTitle && (s.kind == plainHeading || r == notForNow) {
			s.role = r
		}
	}
	return all
}

// isPartOf reports whether a dotted number is beneath another, as 1.2 is beneath 1 and beneath 1.0.
func isPartOf(id, whole string) bool {
	return whole != "" && id != whole && strings.HasPrefix(id, strings.TrimSuffix(whole, ".0")+".")
}

// dropOtherNumbers makes plain the headings whose numbers count chapters, findings or a second mention, and no work.
func dropOtherNumbers(all []*section) {
	m := headingText()
	isChapter := func(s *section) bool {
		return s.kind == numberedHeading && (m.describesOnly.MatchString(s.words) || s.holds((*section).isNamed))
	}
	inChapters := map[*section]bool{} // its children are chapters, or parts of one
	named := map[string]int{}         // how often an ID is given outside any description
	for _, s := range all {
		inChapters[s] = slices.ContainsFunc(s.children, isChapter) || inChapters[s.parent] && s.kind == numberedHeading
	}
	for _, s := range all[1:] {
		if s.kind == numberedHeading && (inChapters[s.parent] || s.above((*section).describes) && !s.above((*section).isNamed)) {
			s.kind, s.id = plainHeading, ""
		}
		if s.isNamed() && !s.above((*section).describes) {
			named[s.id]++
		}
	}
	for _, s := range all[1:] {
		if s.isNamed() && named[s.id] > 0 && s.above((*section).describes) {
			s.kind, s.id = plainHeading, ""
		}
	}
}

// markRoles gives each line the role of the heading or label above it. What is not for now stays so.
func markRoles(lines []line, sections []*section) {
	mark := func(from, to int, r role, label string) {
		for i := from; i < to; i++ {
			if l := &lines[i]; l.role != notForNow && (r != work || l.role == noRole) {
				l.role, l.label = r, strings.Trim(label, "*_: ")
			}
		}
	}
	for _, s := range sections {
		switch s.role {
		case noRole:
		case work:
			mark(s.from, s.own(), work, s.head.text)
		default:
			mark(s.from, s.to, s.role, s.head.text)
		}
	}
	for i, l := range lines {
		if l.blank() || l.code || l.box || l.level > 0 || i+1 == len(lines) {
			continue
		}
		switch {
		case l.item && l.end > i+1:
			if r := roleOf(l.text); r != noRole && r != maybeLater {
				mark(i+1, l.end, r, l.text)
			}
		case !l.item && (lines[i+1].item || lines[i+1].blank()):
			if r := roleOf(l.raw); r != noRole && (r != maybeLater || strings.ContainsAny(l.raw[len(l.raw)-1:], "*:")) {
				mark(i+1, labelEnd(lines, i, r), r, strings.TrimSpace(l.raw))
			}
		}
	}
}

// labelEnd returns where the list ends that a line such as "**Done when:**" opens.
// A list of checks that starts straight after its label ends at a blank line.
func labelEnd(lines []line, at int, r role) int {
	tight := r == checks && !lines[at+1].blank()
	end := at + 1
	for ; end < len(lines); end++ {
		l := lines[end]
		inList := l.level == 0 && (l.indent > lines[at].indent || l.item && l.indent == lines[at].indent)
		if l.blank() && tight || !l.blank() && !inList {
			break
		}
	}
	return end
}
