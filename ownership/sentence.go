package ownership

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A sense is what a text says of a path. A later one overrules an earlier.
type sense int

const (
	granted   sense = iota
	cited           // a remark mentions it
	unclear         // not granted, and the user is told
	excepted        // carved out of what comes before
	forbidden       // to be left alone
)

// A mention is a path in a text.
type mention struct {
	path      string
	sense     sense
	qualified bool // granted, with an exception that names no path
}

// The words before a path must all be known for it to be granted. The words
// after it are free, unless they forbid it or cast doubt on it.
const (
	pathWord = "<path>"
	joining  = ", ; . : - ( ) and or plus also"
	harmless = `a an the this these those its their your you you'll i we my task will may can should must are is be to of for in under inside within at on with as well
		all any every everything anything each both only just exclusive exclusively sole solely full fully whole entire following listed below here please then
		own owns owned ownership yours mine responsible allowed free write writes writable read-write read/write r/w rw access including includes e.g i.e
		create creates created add adds added new existing modify modifies modified edit edits edited editable change changes changed update updates updated touch work
		delete deletes deleted remove removes removed rename renamed move moved rewrite refactor implement extend fix replace create/modify create/edit add/edit edit/create modify/create new/modified
		file files folder folders directory directories dir path paths package packages module modules pattern patterns primary secondary main related matching corresponding
		source sources src code implementation test tests spec specs unit integration e2e fixtures docs documentation config configuration backend frontend server client
		api ui routes handlers handler models model types schema migration migrations components component styles scripts assets service services`
	citing  = "see uses use using like imports import from calls mirrors follows follow per cf reads read by of than depends needs wraps consult reference"
	noNames = `none nothing tbd todo na no not yes only etc all everything anything and or but also plus except excluding exclusive exclusively new modified
		modify create edit unknown later nobody you me read write`
)

var vocabulary = sync.OnceValue(func() (m struct{ benign, except, negative, forbids, refrains, doubt, rest, permits *regexp.Regexp }) {
	const (
		not     = `(?:not|never|\pL+n't|dont|cannot|no|avoid|without)`
		change  = `(?:touch|edit|modif|chang|writ|alter|updat|delet|remov|overwrit|commit|own)\pL*`
		keepOut = `read-? ?only|r/o|ro|off-? ?limits|hands-? ?off|forbidden|prohibited|frozen|locked|protected|immutable|untouched|unchanged|unmodified|excluded|disallowed|reserved|` +
			`out[- ]of[- ](?:scope|bounds)|not (?:yours|mine|ours|in scope|allowed|permitted|part of)|(?:reference|context|reading|view|import|information)[- ]only|no-touch|do-not-\pL+|` +
			`leave(?: \pL+){0,2} (?:alone|be)|(?:leave|keep|stays?|left)(?: \pL+)? as[- ]is|(?:keep|stay) (?:out|away|off)|belongs? to|(?:owned|held|handled|managed|maintained) by|someone else's`
	)
	words := func(expr string) *regexp.Regexp { return regexp.MustCompile(`(?:^| )(?:` + expr + `)(?: |$)`) }
	m.benign = words(`(?:and )?(?:no|not any) others?(?: files)?|(?:and )?(?:nothing|nobody|no one|no-one) else(?: (?:may|can|will|should))?(?: ` + change + `)?|(?:does )?` + not + ` (?:\pL+ )?yet|` + not + ` (?:exist|forget)|` +
		`(?:(?:owned|held) by|belongs? to|reserved for) (?:you|me|this task)|if (?:needed|necessary|missing|required)`)
	m.except = words(`except|excepting|exception|excluding|excl|exclude|excludes|but not|minus|other than|apart from|aside from|save for|besides|outside|beyond|but$`)
	m.forbids = words(keepOut)
	m.refrains = regexp.MustCompile(`(?:^| )` + not + `(?: (?:be|to|ever|need|for|you))* ` + change + `(?: (?:or|and|,) ` + change + `)*` +
		`(?: (?:it|them|this|these|that|those|files?|directly|manually|by hand|at all|here|allowed|needed|please|access))*(?: [-,;.:]|$)|^(?:- )?(?:no|never|avoid|skip|ignore|read|leave(?: it)?)$`)
	m.negative = regexp.MustCompile(`(?:^| )(?:` +
		not + `|nor|neither|nothing|none|leave|skip|ignore|refrain|steer|restricted|nicht|kein\pL*|pas|jamais|não|nunca|не|` +
		keepOut + `)(?: |$)|[不禁勿]|只读`)
	m.doubt = words(`\pL+'s|theirs|owner|owns|another|(?:other|\pL+end) (?:team|task|agent|member)\pL*|teammate|someone|assigned|ask|approval|permission|maybe|perhaps|possibly|\?|tbd|unless|` +
		`(?:for|as|as a) (?:reference|context|reading)|^(?:- )?(?:reference|context)$|(?:only|just) read|read it`)
	m.rest = words(`else|others?|rest|remaining`)
	m.permits = words(`own|owns|yours|may|can|only|instead|but`)
	return m
})

func says(text string, phrase *regexp.Regexp) bool { return phrase.MatchString(text) }

// phrase joins words, less the turns of speech that only sound negative.
func phrase(words []string) string {
	text := strings.Join(words, " ")
	return strings.Join(strings.Fields(vocabulary().benign.ReplaceAllString(text, " ")), " ")
}

func allAmong(text string, lists ...string) bool {
	for word := range strings.FieldsSeq(text) {
		if !slices.ContainsFunc(lists, func(list string) bool { return among(word, list) }) {
			return false
		}
	}
	return true
}

// leadSense says what the words before a path make of it, where the path
// before had the sense current.
func leadSense(words []string, current sense) sense {
	v, text := vocabulary(), phrase(words)
	negative := says(strings.ReplaceAll(text, "but not", ""), v.negative)
	switch {
	case allAmong(text, joining):
		return current
	case says(text, v.except) && negative && says(text, v.rest) || says(text, v.except) && negative && strings.Contains(text, "thing"):
		return granted // "touch nothing except"
	case says(text, v.except) && negative, says(text, v.except) && current == unclear:
		return unclear
	case says(text, v.except) && current == forbidden:
		return unclear
	case says(text, v.except), strings.Trim(text, "-,: ") == "not" && current == granted:
		return excepted
	case negative && says(text, v.rest): // "nothing else in api/"
		return cited
	case negative:
		return forbidden
	case allAmong(text, joining, harmless, "but instead"):
		if current != unclear && says(text, v.permits) {
			return granted
		}
		return current
	case current >= excepted:
		return current
	}
	return unclear
}

// tailSense says what the words after a path make of it.
func tailSense(words []string) sense {
	v, text := vocabulary(), phrase(words)
	first, _, _ := strings.Cut(text, " ")
	switch {
	case says(text, v.rest) && (says(text, v.negative) || says(text, v.forbids)): // "everything else is read-only"
		return granted
	case says(text, v.forbids), says(text, v.refrains):
		return forbidden
	case says(text, v.doubt):
		return unclear
	case says(text, v.negative):
		// "Do not change its signature" limits the work and not the file.
		if slices.ContainsFunc(words, func(w string) bool { return among(w, "the its their any existing public breaking "+pathWord) }) {
			return granted
		}
		return unclear
	case among(first, "is are was has will must should stays remains goes") && !allAmong(text, joining, harmless):
		return unclear
	}
	return granted
}

// A sentence gathers the mentions of one line.
type sentence struct {
	mentions []mention
	base     sense
}

// mentionsIn reads a line, in a place where a path alone has the sense base.
func mentionsIn(tokens []token, base sense) []mention {
	s := sentence{base: base}
	s.read(tokens, nil, nil, base)
	return s.mentions
}

// read goes through tokens. The group holds the mentions that a remark would
// be about, and words what has been said since the last of them.
func (s *sentence) read(tokens []token, words []string, group []int, current sense) {
	aside := len(group) > 0
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.isPath:
			if len(group) == 0 {
				current = leadSense(words, current)
			} else {
				current = s.between(words, group, current)
			}
			if aside || !allAmong(strings.Join(words, " "), ", and or") {
				group = nil
			}
			group, words, aside = append(group, len(s.mentions)), nil, false
			s.mentions = append(s.mentions, mention{path: t.text, sense: current})
		case t.text == "(" && len(group) > 0 && allAmong(strings.Join(words, " "), "only") && !aside:
			end := i + 1
			for end < len(tokens) && tokens[end].text != ")" {
				end++
			}
			inner := slices.DeleteFunc(slices.Clone(tokens[i+1:end]), func(t token) bool { return t.text == "(" })
			s.read(inner, []string{"-"}, group[len(group)-1:], current)
			i = end
		default:
			words = append(words, t.text)
		}
	}
	s.remark(words, group)
}

// between reads the words between two paths: a remark on the group before,
// then what leads to the next, whose sense it returns.
func (s *sentence) between(words []string, group []int, current sense) sense {
	last := func(marks string) int {
		for i, word := range slices.Backward(words) {
			if among(word, marks) && (i+1 < len(words) || word != "but") {
				return i
			}
		}
		return -1
	}
	cut := last(". ;")
	if cut < 0 {
		cut = last(", and but")
	}
	if cut >= 0 {
		s.remark(words[:cut], group)
		if words[cut] == "." || words[cut] == ";" && current == cited {
			current = s.base
		}
		next := leadSense(words[cut:], current)
		if next == granted && cut+1 < len(words) && !among(words[cut], ". ;") && says(phrase(words[:cut]), vocabulary().negative) {
			return unclear // "never open and edit"
		}
		return next
	}
	before := &s.mentions[group[len(group)-1]]
	text := strings.Join(words, " ")
	if among(text, "in under inside within") || text == ":" && strings.HasSuffix(before.path, "/") { // one path in two parts
		s.overrule(group, unclear)
		return max(current, unclear)
	}
	next := leadSense(words, current)
	if len(words) > 1 && among(words[0], "- : is are") {
		if next != excepted {
			s.overrule(group, tailSense(append(slices.Clip(words), pathWord)))
		}
		if next < excepted && !among(words[1], "plus also including includes with") {
			next = unclear
		}
	}
	if next == unclear && current <= cited && slices.ContainsFunc(words, func(w string) bool { return among(w, citing) }) {
		return cited
	}
	return next
}

// remark applies the words that follow a group of paths.
func (s *sentence) remark(words []string, group []int) {
	if len(words) == 0 || len(group) == 0 {
		return
	}
	if words[0] == "is" {
		group = group[len(group)-1:]
	}
	end := slices.IndexFunc(words, func(w string) bool { return among(w, ". ;") })
	if end < 0 {
		end = len(words)
	}
	s.overrule(group, tailSense(words[:end]))
	// A further sentence is about the paths only if it is a bare "Do not edit".
	if further := words[min(end+1, len(words)):]; len(further) <= 6 && tailSense(further) == forbidden {
		s.overrule(group, forbidden)
	}
	if text := phrase(words[:end]); says(text, vocabulary().except) {
		s.mentions[group[len(group)-1]].qualified = true
	}
}

func (s *sentence) overrule(group []int, by sense) {
	if by == granted {
		return
	}
	for _, i := range group {
		s.mentions[i].sense = max(s.mentions[i].sense, by)
	}
}
