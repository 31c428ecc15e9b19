package ownership

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Reading is what a task's description says about the task's files.
type Reading struct {
	Specs []string // for Parse
	None  bool     // it says that the task has no files
	Notes []string // what was not understood, for the user
}

// ReadDescription reads the ownership sections of a task's description. A
// section opens with a label such as "File ownership" or "Owned files", and
// has its paths on that line or in a list, table or code block beneath.
//
// A path is granted only if the words around it clearly grant it. One that the
// text forbids is excluded from the rest, and from the specs in given, which
// open the result. Any other is left out, with a note.
func ReadDescription(text string, given []string) Reading {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc([]string{"own", "file", "path", "only", "scope", "folder", "director"},
		func(w string) bool { return strings.Contains(lower, w) }) {
		return Reading{Specs: given}
	}
	var r reader
	var outside []line
	lines := linesOf(text)
	for i := 0; i < len(lines) && !r.full(); {
		switch l, ok := labelIn(lines[i].raw); {
		case isTable(lines[i:]) && slices.ContainsFunc(cellsOf(lines[i]), isLabel) && !hasPath(tokensOf(lines[i].value)):
			r.label = lines[i].raw
			i += r.table(lines[i:], granted)
		case ok:
			i += r.section(lines[i:], l)
		default:
			outside = append(outside, lines[i])
			i++
		}
	}
	r.readOutside(outside, len(given) > 0)
	return r.result(given)
}

func isLabel(text string) bool {
	_, ok := labelIn(text)
	return ok
}

// A reader gathers what the sections of one description say.
type reader struct {
	mentions []mention
	label    string   // the line of a label, if there is one
	none     bool     // a section says "none"
	answered bool     // a section says that, or "TBD"
	doubts   []string // lines that were not understood
	notes    []string
}

// full reports that there is one path too many, which is enough for Parse to refuse.
func (r *reader) full() bool { return len(r.mentions) > maxPatterns }

func (r *reader) add(source string, found []mention) {
	r.mentions = append(r.mentions, found...)
	if slices.ContainsFunc(found, func(m mention) bool { return m.sense == unclear || m.sense == granted && m.qualified }) {
		r.doubt(source)
	}
}

func (r *reader) doubt(source string) { r.doubts = append(r.doubts, source) }

func quoted(source string) string {
	text := []rune(strings.TrimSpace(source))
	if len(text) > 80 {
		text = append(text[:79], '…')
	}
	return fmt.Sprintf("%q", string(text))
}

// readOutside looks through the rest of the description, for a plain "Do not
// touch PATH" and for what seems to be a section under an unknown label.
func (r *reader) readOutside(lines []line, hasFiles bool) {
	forbidding := false
	for i, l := range lines {
		if l.value == "" || r.full() {
			continue
		}
		tokens := tokensOf(l.value)
		words := wordsOf(tokens)
		switch {
		case r.label == "":
		case !hasPath(tokens):
			forbidding = markdown().direct.MatchString(strings.Join(words, " ")+" "+pathWord) ||
				(l.level > 0 || strings.Contains(l.value, ":")) && len(words) < 8 && tailSense(words) == forbidden
		case forbidding && tokens[0].isPath:
			r.mentions = append(r.mentions, mentionsIn(tokens, forbidden)...)
		case markdown().direct.MatchString(strings.Join(words, " ")):
			r.mentions = append(r.mentions, slices.DeleteFunc(mentionsIn(tokens, unclear), func(m mention) bool { return m.sense != forbidden })...)
		}
		if r.label != "" && !strings.Contains(strings.ToLower(l.value), "ownership") || hasFiles || !markdown().hint.MatchString(l.raw) {
			continue
		}
		listed := slices.ContainsFunc(lines[i+1:min(i+4, len(lines))], func(next line) bool { return hasPath(tokensOf(next.value)) })
		if hasPath(tokens) || listed {
			r.notes = append(r.notes, quoted(l.raw)+` was not read as ownership; to give the task files, write "File ownership: PATH, PATH"`)
			hasFiles = true // once is enough
		}
	}
}

const maxNotes = 5

func (r *reader) result(given []string) Reading {
	specs := slices.Clone(given)
	for _, m := range r.mentions {
		if m.sense != granted && !r.full() { // too many are refused whole
			m.path = ""
		}
		specs = append(specs, m.path)
	}
	if !r.full() {
		r.exclude(specs)
	}
	specs = slices.DeleteFunc(specs, func(spec string) bool { return spec == "" })
	for _, source := range r.doubts[:min(len(r.doubts), maxNotes)] {
		r.notes = append(r.notes, "the ownership text "+quoted(source)+
			` was not fully understood, and gives only what is clear; list paths alone, with ! before one to leave out`)
	}
	if more := len(r.doubts) - maxNotes; more > 0 {
		r.notes = append(r.notes, fmt.Sprintf("nor were %d more of its lines", more))
	}
	if r.label != "" && len(specs) == 0 && len(r.notes) == 0 && !r.answered {
		r.notes = append(r.notes, quoted(r.label)+` gives no files; put paths after it or in a list beneath, or write "none"`)
	}
	return Reading{Specs: specs, None: r.none && len(specs) == 0, Notes: r.notes}
}

// reach returns what a spec may come to cover. Without the repository, any
// name may be a folder unless it has a usual extension, as .github and lib.d do not.
func reach(spec string) (Region, bool) {
	set, _, err := ParseAgainst([]string{spec}, func(under []string) (files []string, _ error) {
		if i := len(under) - 1; i >= 0 && under[i] != "" {
			if ext := path.Ext(under[i]); ext == path.Base(under[i]) || ext == ".d" {
				files = []string{under[i] + "/x"}
			}
		}
		return files, nil
	})
	return Of(set), err == nil
}

func meet(a, b Region) bool {
	_, found, err := Overlap(a, b)
	return found || err != nil
}

func within(a, b Region) bool {
	_, found, err := a.Minus(b).Example()
	return !found && err == nil
}

// exclude writes an exclusion for each forbidden path that specs would cover.
// The specs end in one for each mention, which is empty unless it is granted.
func (r *reader) exclude(specs []string) {
	var regions []Region // of specs, once they are needed
	for n, m := range r.mentions {
		name := strings.TrimPrefix(m.path, "!")
		if m.sense < excepted || name == "" {
			continue
		}
		barred, ok := reach(name)
		if !ok {
			if m.sense == excepted {
				r.doubt(m.path)
			}
			continue
		}
		for _, spec := range specs[len(regions):] {
			region, _ := reach(spec)
			regions = append(regions, region)
		}
		// "src/ except *_test.go" means those in src.
		if name[0] == '*' && !strings.Contains(name, "/") || m.sense == excepted && !meet(Union(regions...), barred) {
			name = "**/" + name
			barred, _ = reach(name)
		}
		cuts, spared := false, -1
		for i, region := range regions {
			switch {
			case specs[i] == "" || !meet(region, barred):
			case !within(region, barred):
				cuts = true
			case specs[i] == m.path, within(barred, region):
				r.notes = append(r.notes, quoted(name)+" is both given and forbidden, so the task does not get it")
				specs[i] = ""
			default: // "api/a.go; api/ is read-only": the narrower one holds
				spared = i
			}
		}
		if cuts {
			specs[len(specs)-len(r.mentions)+n] = "!" + name
		}
		if cuts && spared >= 0 {
			r.notes = append(r.notes, quoted(specs[spared])+" lies in the forbidden "+quoted(name)+", so the task does not get it")
		}
	}
}
