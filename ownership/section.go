package ownership

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var markdown = sync.OnceValue(func() (m struct{ label, hint, bullet, heading, divider, tags, none, direct *regexp.Regexp }) {
	const (
		marker = `(?:[-*+•–]|\d+[.)])\s+(?:\[[ xX]\]\s+)?`
		em     = "([*_`\"]{0,3})"
		edit   = `(?:own|edit|modify|change|touch|create|write|update)`
		edits  = edit + `(?:\s*(?:/|,|or|and)\s*` + edit + `)*`
		things = `(?:files?|paths?|folders?|director(?:y|ies))(?:\s*(?:/|and|&)\s*(?:paths?|folders?|director(?:y|ies)))?`
		names  = `(?:(?:your|my|the|task|exclusive(?:ly)?|sole|strict|assigned)\s+)*(?:` +
			`(?:` + things + `[\s_-]*)?ownership(?:\s+(?:of\s+files|boundar(?:y|ies)|list|rules|scope|for\s+this\s+task))?|` +
			`(?:owned|allowed|writable|editable|assigned|exclusive|your)[\s_-]*` + things + `|` +
			things + `[\s_-]*(?:owned(?:\s+by\s+(?:you|this\s+task))?|(?:that\s+)?(?:you|I|this\s+task)\s+(?:(?:may|can|will)\s+)?` +
			edits + `s?|to\s+` + edits + `)|` +
			`(?:(?:you|this\s+task)\s+(?:exclusively\s+)?)?own(?:s|ed)?(?:\s+(?:these|the\s+following)(?:\s+files)?)?|` +
			`(?:you\s+(?:may|can)\s+)?(?:only\s+` + edit + `|` + edit + `\s+only)(?:\s+(?:these|the\s+following)(?:\s+files)?)?)`
	)
	// A label opens a line or a clause. Its emphasis is captured, since a
	// closing "**" must be told from a pattern that starts with "**".
	m.label = regexp.MustCompile(`(?i)(?:^[\s>|]*(?:#+\s*)?(?:` +
		marker + `)?(?:[^\pL\pN\x00-\x7f]+\s*)?|[.!;,]\s+|\s\(|\s[-–—]\s)` + em + `\[?(` + names + `)\b\]?` + em +
		`(?:\s*\(([^()]*)\))?` + em + `(\s*(?:[:：=|]|[-–—]+\s|->|→|(?:is|are)\b:?)|\s*#*\s*$|\s)`)
	m.hint = regexp.MustCompile(`(?i)\bown(?:s|ed|er\pL*)\b|^[\s>#*_-]*(?:\pL+\s+)?(?:files?|paths|scope)(?:\s+\pL+){0,3}[*_\s]*(?::|$)`)
	m.bullet = regexp.MustCompile(`^[\s>]*` + marker + `|^[\s│]*[├└]─+\s*`)
	m.heading = regexp.MustCompile(`^\s*(#{1,6})\s`)
	m.divider = regexp.MustCompile(`^[\s>|:]*[-=]{2,}[-=\s|:]*$|^\s*\|[\s:]*-[-\s|:]*$`)
	m.tags = regexp.MustCompile(`(?i)</?(?:b|strong|em|i|ul|ol|p|li|br|h\d|summary|details)\s*/?>`)
	m.none = regexp.MustCompile(`(?i)^[\s(*_` + "`" + `]*(?:(?:none|n/a|nothing|no files|tbd|read[- ]only)[)*_` + "`" +
		`]*(?:$|[.,;]|\s+[-–—(])|(?:-|—|\[\])$)`)
	m.direct = regexp.MustCompile(`(?:(?:not|never|n't|dont|avoid) (?:touch|edit|modify|change|alter|touching|editing|modifying|changing)(?: (?:or|and) \pL+)?|read-? ?only|off-? ?limits|hands off|forbidden)` +
		`(?: (?::|-|the|files?|anything|in|under))* ` + pathWord + `(?: [-,;.(]| and| or| ` + pathWord + `|$)|` +
		pathWord + ` (?:is|are|-|\() (?:read-? ?only|off-? ?limits)|leave ` + pathWord + ` (?:alone|untouched|unchanged)`)
	return m
})

// A line is one line of a description, taken apart.
type line struct {
	raw    string
	value  string // without its bullet or heading mark
	indent int
	level  int // of a heading
	bullet bool
}

func linesOf(text string) []line {
	m := markdown()
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "").Replace(text)
	text = m.tags.ReplaceAllStringFunc(text, func(tag string) string {
		switch tag = strings.ToLower(tag); {
		case tag == "<li>":
			return "\n- "
		case strings.HasPrefix(tag, "<br"):
			return "; "
		}
		return ""
	})
	var lines []line
	for raw := range strings.SplitSeq(text, "\n") {
		l := line{raw: raw, value: strings.TrimLeft(raw, " \t>")}
		l.indent = len(raw) - len(l.value)
		if marker := m.bullet.FindString(raw); marker != "" {
			l.value, l.bullet = raw[len(marker):], true
			if strings.Contains(marker, "─") {
				l.indent = len([]rune(marker))
			}
		} else if at := m.heading.FindStringSubmatch(raw); at != nil {
			l.value, l.level = raw[len(at[0]):], len(at[1])
		}
		l.value = strings.TrimSpace(l.value)
		lines = append(lines, l)
	}
	return lines
}

// A label is the opening of an ownership section.
type label struct {
	rest  string // what follows on its line
	sense sense
	loose bool // "Owns" and "Ownership" may as well be about something else than files
}

func labelIn(text string) (label, bool) {
	at := markdown().label.FindStringSubmatchIndex(text)
	if at == nil {
		return label{}, false
	}
	group := func(n int) string { return text[max(0, at[2*n]):max(0, at[2*n+1])] }
	l := label{rest: text[at[1]:], sense: tailSense(wordsOf(tokensOf("- " + group(4))))}
	if opened := group(1); opened != "" && group(3)+group(5) == "" {
		after, ok := strings.CutPrefix(l.rest, opened)
		if !ok {
			after = strings.TrimSuffix(strings.TrimSpace(l.rest), opened)
		}
		l.rest = after
	}
	l.rest = strings.TrimSpace(l.rest)
	name := strings.ToLower(group(2))
	l.loose = !strings.Contains(name, "file") || !strings.Contains(name, "ownership")
	if says(phrase(wordsOf(tokensOf(text[:at[0]]))), vocabulary().negative) && text[at[0]] == ',' {
		l.sense = unclear
	}
	if sign := strings.TrimSpace(group(6)); l.rest != "" && (sign == "" || sign == "is" || sign == "are" || l.loose) {
		tokens := tokensOf(l.rest)
		first := slices.IndexFunc(tokens, func(t token) bool { return t.isPath && (t.bare == "" || looksLikePath(t.bare)) })
		if sign == "" && (first < 0 || !allAmong(phrase(wordsOf(tokens[:first])), joining, harmless)) ||
			first < 0 && !markdown().none.MatchString(l.rest) && !strings.Contains(name, "file") && !strings.HasSuffix(l.rest, ":") {
			return label{}, false
		}
	}
	return l, true
}

func wordsOf(tokens []token) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.text
		if t.isPath {
			words[i] = pathWord
		}
	}
	return words
}

// hasPath reports whether tokens hold more than a word that could be a folder's name.
func hasPath(tokens []token) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.isPath && (looksLikePath(t.text) || isKnownFile(t.text)) })
}

// A section is an ownership section that is being read.
type section struct {
	*reader
	head    line
	base    sense  // of a path under the label
	current sense  // of a path under the latest lead-in
	inline  bool   // the label's own line has paths
	started bool   // a path has been read
	gap     bool   // a blank line came since
	wrapped bool   // the last line ended in a comma
	parents []item // the list items that the next line may be under
}

// An item is a line of a list, which passes something on to the lines beneath it.
type item struct {
	indent   int
	sense    sense
	from, to int // its mentions
}

// section reads the section whose label is on lines[0], and returns how many lines it has.
func (r *reader) section(lines []line, l label) int {
	s := section{reader: r, head: lines[0], base: l.sense, current: l.sense}
	if markdown().none.MatchString(l.rest) && !hasPath(tokensOf(l.rest)) {
		r.none = r.none || !strings.Contains(strings.ToLower(l.rest), "tbd")
		r.answered = true
		return 1
	}
	if l.rest != "" {
		s.take(line{raw: lines[0].raw, value: l.rest, indent: -1})
		s.inline, s.parents = s.started, nil
	}
	i := 1
	for i < len(lines) && !r.full() {
		n := s.next(lines[i:])
		if n == 0 {
			break
		}
		i += n
	}
	if s.started || !l.loose {
		r.label = lines[0].raw
	}
	return i
}

// next reads what starts at lines[0], and returns how many lines that took: none if the section is over.
func (s *section) next(lines []line) int {
	l := lines[0]
	switch _, isLabel := labelIn(l.raw); {
	case l.value == "":
		s.gap = true
		return 1
	case isTable(lines):
		if s.inline {
			return 0
		}
		s.started = true
		return s.table(lines, s.current)
	case isLabel && s.current == granted, isLabel && !l.bullet:
		return 0
	case markdown().divider.MatchString(l.raw):
		if s.started {
			return 0
		}
		return 1
	case isFence(l):
		if s.inline || s.started && s.head.level == 0 && s.current == s.base {
			return 0
		}
		return s.block(lines)
	case l.level > 0 && (s.head.level == 0 || l.level <= s.head.level):
		return 0
	case s.head.bullet && l.indent <= s.head.indent && !s.wrapped:
		return 0
	case !s.started && markdown().none.MatchString(l.value) && !strings.HasSuffix(l.value, ":") && !hasPath(tokensOf(l.value)):
		s.none, s.answered = true, true
		return 0
	}
	tokens := tokensOf(l.value)
	opensWithPath := hasPath(tokens) && tokens[0].isPath
	switch {
	case s.wrapped && !s.gap, opensWithPath && (l.bullet || !s.gap || !s.started || s.head.level > 0):
	case l.bullet && !s.inline && (!s.gap || !s.started || s.head.level > 0 && hasPath(tokens)):
	case !hasPath(tokens):
		if !s.leadIn(l, tokens) {
			return 0
		}
		return 1
	case s.started && s.head.level == 0:
		// What follows may as well be the task's requirements.
		first := mentionsIn(tokens, s.current)[0].sense
		labelled := slices.Contains(wordsOf(tokens), ":") && first == granted
		if s.gap || first < excepted && !labelled && !s.adds(tokens) {
			s.stray(l)
			return 0
		}
	}
	s.take(l)
	return 1
}

// adds reports whether a line goes on with the list, as "and docs/" does.
func (s *section) adds(tokens []token) bool { return among(tokens[0].text, "and plus also") }

// stray notes the line that ended a section, if it may have been meant as part of it.
func (s *section) stray(l line) {
	if l.bullet && !s.gap {
		s.doubt(l.raw)
	}
}

// leadIn reads a line without paths, which may say what the next ones are. It reports whether the section goes on.
func (s *section) leadIn(l line, tokens []token) bool {
	said := introduces(tokens, s.base)
	opens := l.level > 0 || strings.HasSuffix(strings.TrimRight(l.value, "*_"), ":") || strings.HasPrefix(l.value, "**")
	switch {
	case !s.started && said == unclear && tailSense(wordsOf(tokens)) == granted && !isTitle(tokens):
		said = s.base // "Stick to what is listed here:"
	case !opens && (s.head.level > 0 || !s.started):
		said = s.current
		if text := phrase(wordsOf(tokens)); says(text, vocabulary().negative) &&
			(strings.Contains(text, "following") || strings.Contains(text, "these")) {
			said = max(said, introduces(tokens, s.base))
		}
	case !opens, said == unclear && s.head.level == 0:
		return false
	}
	s.current, s.parents, s.gap, s.inline = said, nil, false, false
	return true
}

// isTitle tells "Steps:" from a sentence.
func isTitle(tokens []token) bool { return len(tokens) <= 3 }

// introduces says what a line such as "Do not touch:" makes of the paths beneath it.
func introduces(tokens []token, base sense) sense {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = strings.ToLower(t.text)
	}
	// In "Edit these. Do not touch anything else:" the negative is not about the list.
	if text := phrase(words); says(text, vocabulary().rest) && says(text, vocabulary().negative) {
		if first := slices.IndexFunc(words, func(w string) bool { return among(w, ", ; . - ( and") }); first > 0 {
			return leadSense(words[:first], base)
		}
		if !says(text, vocabulary().except) {
			return forbidden
		}
	}
	return leadSense(words, base)
}

// take reads a line that belongs to the section.
func (s *section) take(l line) {
	for len(s.parents) > 0 && s.parents[len(s.parents)-1].indent >= l.indent {
		s.parents = s.parents[:len(s.parents)-1]
	}
	parent := item{sense: s.current}
	if len(s.parents) > 0 {
		parent = s.parents[len(s.parents)-1]
	}
	if s.wrapped && !l.bullet && len(s.mentions) > 0 {
		parent = item{sense: s.mentions[len(s.mentions)-1].sense}
	}
	tokens := tokensOf(l.value)
	found := mentionsIn(tokens, parent.sense)
	this := item{indent: l.indent, sense: parent.sense, from: len(s.mentions)}
	above := s.mentions[parent.from:parent.to]
	switch {
	case len(above) > 0 && !hasPath(tokens) && !strings.HasSuffix(l.value, ":"): // a remark on the item above
		found = nil
		for i := range above {
			if tailSense(wordsOf(tokens)) == forbidden {
				above[i].sense = forbidden
			}
		}
	case len(found) == 0:
		this.sense = introduces(tokens, parent.sense)
		if strings.HasSuffix(strings.TrimRight(l.value, "*_"), ":") {
			if l.indent < 0 || this.sense >= excepted && len(s.parents) == 0 && !l.bullet {
				s.current = this.sense
			}
			s.flat(l, this.sense)
		} else if text := phrase(wordsOf(tokens)); text != "" &&
			(!says(text, vocabulary().rest) || !says(text, vocabulary().negative)) && !allAmong(text, joining) {
			s.doubt(l.raw)
		}
	case len(above) == 1 && strings.HasSuffix(above[0].path, "/") && tokens[0].isPath && // a folder, then its files
		(found[0].sense == above[0].sense || found[0].sense == parent.sense && above[0].sense == cited):
		for i := range found {
			if !strings.HasPrefix(found[i].path, above[0].path) && found[i].path[0] != '!' {
				found[i].path = above[0].path + found[i].path
			}
		}
		if found[0].path[0] != '!' {
			above[0].sense = cited
		}
	case len(above) > 0 && !tokens[0].isPath: // "Import it from lib/x.go"
		for i := range found {
			found[i].sense = max(found[i].sense, unclear)
		}
	}
	this.to = this.from + len(found)
	if len(found) > 0 {
		s.started, this.sense = true, found[0].sense
		if strings.HasSuffix(l.value, ":") { // "src/, except:"
			words := wordsOf(tokens)
			for slices.Contains(words, pathWord) {
				words = words[slices.Index(words, pathWord)+1:]
			}
			if said := leadSense(words, this.sense); said >= excepted {
				this.sense, found[len(found)-1].qualified = said, false
				s.flat(l, said)
			}
		}
	}
	s.add(l.raw, found)
	s.parents = append(s.parents, this)
	s.gap, s.wrapped = false, strings.HasSuffix(l.value, ",") || strings.HasSuffix(l.value, ";") || strings.HasSuffix(l.value, " and")
}

// flat lets "- Do not touch:" govern the items that follow it, also where they are not indented.
func (s *section) flat(l line, said sense) {
	if len(s.parents) == 0 && (l.bullet || said >= excepted) {
		s.current = said
		if said == granted || said == unclear {
			s.current = max(s.base, said)
		}
	}
}

func isFence(l line) bool {
	return strings.HasPrefix(l.value, "```") && strings.Count(l.value, "```") == 1 || strings.HasPrefix(l.value, "~~~")
}

// block reads a code block. A comment in it may introduce the lines that follow.
func (s *section) block(lines []line) int {
	outer := s.current
	defer func() { s.current, s.parents = outer, nil }()
	for i, l := range lines[1:] {
		switch {
		case isFence(l) || s.full():
			return i + 2
		case strings.HasPrefix(strings.TrimSpace(l.raw), "#"), strings.HasPrefix(l.value, "//"):
			s.current = outer
			if introduces(tokensOf(strings.TrimLeft(l.value, "#/")), outer) >= excepted {
				s.current = forbidden
			}
		case l.value != "":
			s.take(l)
			s.wrapped = false
		}
	}
	return len(lines)
}
