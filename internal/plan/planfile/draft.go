package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"teamctl/internal/words"
)

// A state is where a task stands in its own tool.
type state int

const (
	open     state = iota
	finished       // or cancelled
	shelved        // put off, or waiting for something that is no task here; it holds back what waits for it
	joint          // no task: it stands for all that it waits for
)

// A node is a task as it was written, or a point that several tasks wait for.
type node struct {
	Task
	label    string // what messages call it
	state    state
	why      string // it is shelved
	awaited  bool   // it is shelved for as long as someone or something else has it, and its whole or its sequence waits
	begun    bool   // it is open, and marked as begun
	body     string // its own text, without its subject
	context  string // what it is part of
	under    string // the headings above it
	plain    string // its title without its number, if that is another
	verbatim bool   // its Task is complete
	inLine   bool   // when it is finished, what comes after it still waits for what came before

	waits    []edge
	parent   *node
	children []*node

	index     int // in draft.nodes
	component int // nodes that wait for each other share one
	leaves    []int
}

// An edge that is implied, as between a task and its parts, gives way where it would close a cycle.
type edge struct {
	to      *node
	implied bool
}

func (n *node) plainTitle() string { return oneLine(cmp.Or(n.plain, n.Title)) }

func (n *node) waitFor(others ...*node) {
	for _, other := range others {
		if other != nil {
			n.waits = append(n.waits, edge{to: other})
		}
	}
}

func (n *node) adopt(child *node) {
	if child.parent == nil && child != n && !n.within(child) {
		child.parent = n
		n.children = append(n.children, child)
	}
}

// within reports whether n is a part of whole. No real plan is deeper than it looks.
func (n *node) within(whole *node) bool {
	for range 100 {
		n = n.parent
		if n == nil || n == whole {
			break
		}
	}
	return n == whole
}

// A draft is a plan that is being read.
type draft struct {
	Plan
	nodes  []*node
	keys   map[string]int
	faults Faults
}

// add takes a node, and makes its key unique.
func (d *draft) add(n *node) *node {
	if d.keys == nil {
		d.keys = map[string]int{}
	}
	d.keys[n.Key]++
	if d.keys[n.Key] > 1 {
		n.Key = fmt.Sprintf("%s~%d", n.Key, d.keys[n.Key])
	}
	n.index, d.nodes = len(d.nodes), append(d.nodes, n)
	return n
}

// join returns a node that stands for all of others.
func (d *draft) join(others ...*node) *node {
	n := &node{state: joint, index: len(d.nodes)}
	n.waitFor(others...)
	d.nodes = append(d.nodes, n)
	return n
}

func (d *draft) faultf(at Place, format string, args ...any) {
	d.faults = append(d.faults, faultf(at, format, args...)...)
}

func (d *draft) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// link makes an open task wait for target, which it names as ref.
func (d *draft) link(n, target *node, ref string, at Place) {
	switch {
	case n.state != open:
	case target == nil:
		d.faultf(at, "%s depends on %.60q, which is not in the plan", n.label, ref)
	default:
		n.waitFor(target)
	}
}

func (d *draft) leaveOut(subject string, at Place, why string) {
	d.LeftOut = append(d.LeftOut, Omission{Subject(subject), at.String(), why})
}

// finish turns the nodes into the plan's tasks.
func (d *draft) finish(opts Options) (*Plan, error) {
	count := 0
	for _, n := range d.nodes {
		n.Title = oneLine(cmp.Or(n.Title, n.Subject))
		switch {
		case n.state == finished:
			d.Finished++
		case n.state == open && n.Title == "" && oneLine(n.Subject) == "":
			d.faultf(n.Place, "this task has no title")
		case n.state == open && count == maxTasks:
			return nil, faultf(n.Place, "a plan has at most %d open tasks", maxTasks)
		case n.state == open:
			count++
		}
	}
	d.identify()
	d.nest()
	order := d.sorted()
	if len(d.faults) > 0 {
		return nil, d.faults
	}
	tasks := d.flatten(order, opts.Sequential)
	if len(d.faults) > 0 {
		return nil, d.faults
	}
	d.findFiles(tasks, opts)
	for _, n := range tasks {
		if !n.verbatim {
			n.compose()
		}
		d.Tasks = append(d.Tasks, n.Task)
	}
	if more := len(d.Notes) - maxNotes; more > 1 {
		d.Notes = append(d.Notes[:maxNotes], fmt.Sprintf("there are %d more notes like these", more))
	}
	d.accountForRest()
	d.Name, d.Brief = Subject(d.Name), strings.TrimSpace(d.Brief)
	return &d.Plan, nil
}

// accountForRest records the items that get no task, and names those that are marked as begun.
func (d *draft) accountForRest() {
	var begun []string
	for _, n := range d.nodes {
		switch {
		case n.Key == "":
		case n.state != open:
			d.Skipped = append(d.Skipped, Task{Key: n.Key, Title: n.Title, Subject: Subject(n.Subject), Identity: n.Identity})
			if n.state == shelved && n.why != "" {
				d.leaveOut(n.Subject, n.Place, n.why)
			}
		case n.begun:
			begun = append(begun, n.label)
		}
	}
	if len(begun) > 0 {
		d.notef("marked as begun, and taken as open: %s", words.Some(begun))
	}
}

// compose writes a task's subject and description.
func (n *node) compose() {
	whole := oneLine(n.Subject)
	n.Subject = cut(whole, maxSubject)
	var parts []string
	if n.Subject != whole {
		parts = append(parts, whole)
	}
	if len(n.children) > 0 {
		parts = append(parts, "Its parts are tasks of their own. Check that they add up to this, and do what is missing.")
	}
	for _, part := range n.children {
		if part.state == shelved {
			parts = append(parts, "This part is put off; leave it: "+Subject(part.Subject))
		}
	}
	if n.begun {
		parts = append(parts, "The plan marks this as begun, so see what is there already.")
	}
	parts = append(parts, n.body, n.context)
	if p := n.parent; p != nil {
		parts = append(parts, titled("Part of: "+cut(oneLine(p.Subject), 2*maxSubject), excerpt(p.body)+" "))
	}
	n.Description = strings.ReplaceAll(paragraphs(parts...), "\x00", "")
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// cut shortens a line to at most limit characters, at a space if one is near.
func cut(line string, limit int) string {
	runes := []rune(line)
	if len(runes) <= limit {
		return line
	}
	end := limit - 1
	for i := end; i > limit*2/3; i-- {
		if runes[i] == ' ' {
			end = i
			break
		}
	}
	return string(runes[:end]) + "…"
}

func excerpt(text string) string {
	if len(text) > maxContext {
		return strings.ToValidUTF8(text[:maxContext], "") + "…"
	}
	return text
}

// titled puts a title over text, if there is any.
func titled(title, text string) string {
	if text == "" {
		return ""
	}
	return title + "\n" + text
}

func paragraphs(parts ...string) string {
	for i := range parts {
		parts[i] = strings.TrimRight(strings.TrimLeft(parts[i], "\n"), " \t\n")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
