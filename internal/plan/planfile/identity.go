package planfile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An Identity is what an item is known by when its plan is read again. It holds
// digests, so that a record of it is small.
type Identity struct {
	Key   string `toml:"key"`
	Title string `toml:"title"`
	Under string `toml:"under,omitempty"` // the headings above it; the first release stored none
	Text  string `toml:"text,omitempty"`  // its details
	Twin  int    `toml:"twin,omitzero"`   // how many with its title and headings come before it, the finished ones first
	Again bool   `toml:"again,omitempty"` // it is no item of the plan, but a task that is done once more
}

// IdentityOfSubject is the identity of a task of which only the subject was kept.
func IdentityOfSubject(subject string) Identity { return Identity{Title: titleDigest(subject)} }

// IdentityOfRepeat is the identity of a task that is done once more. Its name tells it from any other.
func IdentityOfRepeat(name string) Identity {
	digest := Digest(name)
	return Identity{Key: digest, Title: digest, Under: digest, Text: digest, Again: true}
}

// Known is an item that has become a task.
type Known struct {
	Identity
	Closed bool
}

// Digest keeps a text, such as a path of this machine, out of a record.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func titleDigest(title string) string { return Digest(strings.ToLower(title)) }

var checkbox = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]]?\]`) })

// wordsDigest stays the same when a text is only wrapped, ticked or decorated.
func wordsDigest(text string) string {
	return Digest(plainWords(checkbox().ReplaceAllString(text, " ")))
}

// identify gives each node that is an item its identity.
func (d *draft) identify() {
	twins := map[[2]string]int{}
	for _, ticked := range []bool{true, false} {
		for _, n := range d.nodes {
			if n.Key == "" || (n.state == finished) != ticked {
				continue
			}
			under := n.under
			if n.parent != nil {
				under += "\n" + n.parent.Title
			}
			id := Identity{Key: n.Key, Title: titleDigest(n.plainTitle()), Under: wordsDigest(under)}
			if details := strings.TrimSpace(n.body + n.Description); details != "" {
				id.Text = wordsDigest(details)
			}
			id.Twin = twins[[2]string{id.Title, id.Under}]
			twins[[2]string{id.Title, id.Under}]++
			n.Identity = id
		}
	}
}

// Recognise returns, for each of the plan's tasks, its position among the known
// items, or -1 if it is new. Where an item has no firm ID it is known by its
// title, its headings and its details together, since a title such as "Write
// tests" comes up again. A closed task stands only for the words that it had.
func (p *Plan) Recognise(known []Known) []int {
	m := &matcher{items: slices.Concat(p.Skipped, p.Tasks), skipped: len(p.Skipped), known: known, taken: make([]bool, len(known))}
	m.found = slices.Repeat([]int{-1}, len(m.items))
	if p.Format.hasFirmIDs() {
		m.matchByID()
	} else {
		m.matchByWords(p.Format)
	}
	return m.found[m.skipped:]
}

// A matcher pairs a plan's items with known ones. The skipped items come first,
// so that a ticked item takes the task that it was before an open one can.
type matcher struct {
	items   []Task
	skipped int
	known   []Known
	found   []int
	taken   []bool
}

// match pairs the items and known ones that are still free and have the same name. An empty name matches nothing.
func (m *matcher) match(ofItem func(Task) string, ofKnown func(Identity) string, accept func(item int, k Known) bool) {
	free := map[string][]int{}
	for at, k := range m.known {
		if name := ofKnown(k.Identity); name != "" && !m.taken[at] {
			free[name] = append(free[name], at)
		}
	}
	for i, item := range m.items {
		if m.found[i] >= 0 {
			continue
		}
		candidates := free[ofItem(item)]
		if n := slices.IndexFunc(candidates, func(at int) bool { return !m.taken[at] && accept(i, m.known[at]) }); n >= 0 {
			m.found[i], m.taken[candidates[n]] = candidates[n], true
		}
	}
}

func (m *matcher) matchBy(name func(Identity) string, accept func(item int, k Known) bool) {
	m.match(func(t Task) string { return name(t.Identity) }, name, accept)
}

func always(int, Known) bool { return true }

func (m *matcher) matchByID() {
	// One export of an issue has its repository before the "#", and another has not.
	m.matchBy(func(id Identity) string { return id.Title + id.Key[strings.LastIndexByte(id.Key, '#')+1:] }, always)
	m.matchBy(func(id Identity) string { return id.Key }, always)
	m.match(subjectDigest, titleOf, func(_ int, k Known) bool { return k.Key == "" })
}

func (m *matcher) matchByWords(format Format) {
	sections := m.compareSections()
	// A task that has ended cannot take in new details, nor stand for an item of a section that was written anew.
	stands := func(i int, k Known) bool {
		sameText := m.items[i].Identity.Text == k.Text
		return i < m.skipped || !k.Closed || sameText && (k.Text != "" || !sections.rewritten[k.Under])
	}
	m.matchBy(func(id Identity) string { return fmt.Sprint(id.Title, id.Under, id.Text, id.Twin) }, stands)
	m.matchBy(func(id Identity) string { return id.Title + id.Under + id.Text }, func(_ int, k Known) bool { return k.Text != "" })
	m.matchBy(func(id Identity) string { return id.Title + id.Under }, stands)
	m.matchBy(titleOf, func(i int, k Known) bool {
		moved := !k.Closed && sections.titles[k.Under] != nil
		return k.Under != "" && stands(i, k) && (i < m.skipped || moved || sections.renamed(k.Under, m.items[i].Identity.Under))
	})
	m.matchBare(format)
	// Unless a title is shared, another plan has taken the file's place, and counts from one again.
	if format.renumbers() && (len(m.items) == 1 || slices.Contains(m.taken, true)) {
		m.matchBy(func(id Identity) string { return id.Key }, func(i int, k Known) bool { return i >= m.skipped && !k.Closed })
	}
}

// matchBare finds the items of which only a key and a title were stored.
func (m *matcher) matchBare(format Format) {
	bare := func(_ int, k Known) bool { return k.Under == "" }
	m.match(func(t Task) string { return t.Key + titleDigest(t.Title) }, func(id Identity) string { return id.Key + id.Title }, bare)
	m.match(func(t Task) string { return titleDigest(t.Title) }, titleOf, bare)
	m.match(subjectDigest, titleOf, bare)
	if format == Checklist { // its keys are made of the text, without the number
		m.matchBy(func(id Identity) string { return id.Key }, bare)
	}
	// Each step of a task was then a task of its own.
	steps := map[string][]int{}
	for at, k := range m.known {
		if k.Under == "" && !m.taken[at] {
			steps[k.Title] = append(steps[k.Title], at)
		}
	}
	for i := m.skipped; i < len(m.items); i++ {
		parts := m.items[i].Steps
		if m.found[i] >= 0 || len(parts) == 0 || slices.ContainsFunc(parts,
			func(part Step) bool { return len(steps[part.digestIn(steps)]) == 0 }) {
			continue
		}
		for _, part := range parts {
			if name := part.digestIn(steps); len(steps[name]) > 0 {
				m.found[i], steps[name] = steps[name][0], steps[name][1:]
				m.taken[m.found[i]] = true
			}
		}
	}
}

// A Step is an open checkbox within a task.
type Step struct{ Title, Subject string }

func (s Step) digestIn(known map[string][]int) string {
	if digest := titleDigest(s.Title); len(known[digest]) > 0 {
		return digest
	}
	return titleDigest(s.Subject)
}

func titleOf(id Identity) string  { return id.Title }
func subjectDigest(t Task) string { return titleDigest(t.Subject) }

// A comparison holds the titles under each heading, then and now.
type comparison struct {
	before    map[string][]Known
	titles    map[string]map[string]bool // now
	rewritten map[string]bool            // half or more of its items have ended and gone, and new ones have come
	allKept   bool                       // the plan has several known titles, and still has each
}

func (m *matcher) compareSections() *comparison {
	s := &comparison{before: map[string][]Known{}, titles: map[string]map[string]bool{}, rewritten: map[string]bool{},
		allKept: len(m.known) > 1}
	anywhere := map[string]bool{}
	for _, item := range m.items {
		id := item.Identity
		if s.titles[id.Under] == nil {
			s.titles[id.Under] = map[string]bool{}
		}
		s.titles[id.Under][id.Title], anywhere[id.Title] = true, true
	}
	for _, k := range m.known {
		s.before[k.Under] = append(s.before[k.Under], k)
		s.allKept = s.allKept && anywhere[k.Title]
	}
	for under, items := range s.before {
		kept, ended := 0, 0
		for _, k := range items {
			if s.titles[under][k.Title] {
				kept++
			} else if k.Closed {
				ended++
			}
		}
		s.rewritten[under] = 2*ended >= len(items) && len(s.titles[under]) > kept
	}
	return s
}

// renamed reports whether a section has another heading and all of its items.
// One item alone shows that only if the plan has lost nothing.
func (s *comparison) renamed(old, now string) bool {
	items := s.before[old]
	if s.titles[old] != nil || len(items) < 2 && !s.allKept {
		return false
	}
	return !slices.ContainsFunc(items, func(k Known) bool { return !s.titles[now][k.Title] })
}

// Without returns the plan less the tasks for which why gives a reason, which
// are then left out with it. Whatever waited for one waits for what that one did.
func (p *Plan) Without(why func(task int) string) *Plan {
	rest := *p
	rest.Tasks, rest.Skipped, rest.LeftOut = nil, slices.Clone(p.Skipped), slices.Clone(p.LeftOut)
	standIns := make([][]int, len(p.Tasks)) // for each task, positions in rest
	for i, task := range p.Tasks {
		var after []int
		for _, at := range task.After {
			after = append(after, standIns[at]...)
		}
		task.After = slices.Compact(slices.Sorted(slices.Values(after)))
		if reason := why(i); reason != "" {
			standIns[i] = task.After
			rest.Skipped = append(rest.Skipped, task)
			rest.LeftOut = append(rest.LeftOut, Omission{task.Subject, task.Place.String(), reason})
			continue
		}
		standIns[i] = []int{len(rest.Tasks)}
		rest.Tasks = append(rest.Tasks, task)
	}
	return &rest
}
