// Package planned holds a plan that a model has made of any text: the form of
// its answer, the rules that the answer must keep, the file that a person may
// edit, and what is left to plan when the text changes. It does no I/O.
package planned

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/plan/planfile"
)

// Plan is the planner's reading of a source. As JSON it is the planner's answer, and as TOML the file that is kept.
type Plan struct {
	Source  string     `json:"-"        toml:"source"` // the digest of the text that its lines count in
	Title   string     `json:"title"    toml:"title"`
	Purpose string     `json:"purpose"  toml:"purpose"`
	Shared  string     `json:"shared"   toml:"shared,multiline" comment:"What the tasks share. Every agent gets this, and the lines of brief."`
	Brief   Lines      `json:"brief"    toml:"brief"`
	Tasks   []Task     `json:"tasks"    toml:"task,omitempty"`
	LeftOut []Omission `json:"left_out" toml:"left_out,omitempty"`
}

// Task is what one agent does in one go.
type Task struct {
	ID       string   `json:"id"       toml:"id"`
	Title    string   `json:"title"    toml:"title"`
	After    []string `json:"after"    toml:"after"`
	Before   []string `json:"before"   toml:"-"` // the tasks of an earlier reading that wait for it
	Size     Size     `json:"size"     toml:"size,omitempty"`
	Lines    Lines    `json:"lines"    toml:"lines"`
	Do       string   `json:"do"       toml:"do,multiline"`
	Criteria []string `json:"criteria" toml:"criteria,multiline"`
	Ticked   bool     `json:"-"        toml:"ticked,omitempty"` // its checkboxes have been ticked since it was planned
}

// Size is the planner's estimate of a task, by which a run chooses the number of its agents. It may be empty.
type Size string

var sizes = []Size{"small", "medium", "large"}

// Omission is a part of the source that no agent is to do.
type Omission struct {
	What  string `json:"what"  toml:"what"`
	Kind  Kind   `json:"kind"  toml:"kind"`
	Why   string `json:"why"   toml:"why"`
	Lines Lines  `json:"lines" toml:"lines"`
}

// Kind is the sort of reason for which something is left out.
type Kind string

// The kinds of omission.
const (
	Finished     Kind = "finished"
	Deferred     Kind = "deferred"
	OpenQuestion Kind = "open_question"
	ForAPerson   Kind = "for_a_person"
	Production   Kind = "production"
	NoWork       Kind = "no_work"
)

var kinds = []Kind{Finished, Deferred, OpenQuestion, ForAPerson, Production, NoWork}

func (k Kind) words() string {
	switch k {
	case OpenQuestion:
		return "an open question"
	case ForAPerson:
		return "for a person"
	case Production:
		return "against production"
	}
	return strings.ReplaceAll(string(k), "_", " ")
}

// A Source is the text that is planned.
type Source struct {
	Path   string // as messages name it
	IsGoal bool   // it was typed, and every agent gets it whole
	Text   string
	lines  []planfile.Line
}

// NewSource takes a text apart.
func NewSource(path, text string) *Source {
	return &Source{Path: path, Text: text, lines: planfile.Lines(text)}
}

// Digest names the text.
func (s *Source) Digest() string { return planfile.Digest(s.Text) }

// quote returns some lines as they were written, with a mark where others are passed over.
func (s *Source) quote(lines Lines) string {
	var b strings.Builder
	numbers := lines.within(s)
	for n, at := range numbers {
		if n > 0 && at != numbers[n-1]+1 {
			if slices.ContainsFunc(s.lines[numbers[n-1]+1:at], func(l planfile.Line) bool { return !l.Blank }) {
				b.WriteString("[…]")
			}
			b.WriteByte('\n')
		}
		b.WriteString(s.lines[at].Text + "\n")
	}
	return strings.Trim(b.String(), "\n")
}

func (s *Source) place(lines Lines) planfile.Place {
	if numbers := lines.within(s); len(numbers) > 0 && !s.IsGoal {
		return planfile.Place{File: s.Path, Line: numbers[0] + 1}
	}
	return planfile.Place{File: s.Path}
}

// Tasklist returns the plan as it is imported. It must have passed Check.
func (p *Plan) Tasklist(s *Source, opts planfile.Options) (*planfile.Plan, error) {
	tasks := make([]planfile.Task, len(p.Tasks))
	positions := p.positions()
	for i, t := range p.Tasks {
		tasks[i] = planfile.Task{
			Key: t.ID, Subject: planfile.Subject(t.Title), Description: t.describe(s), Place: s.place(t.Lines), Finished: t.Ticked,
			Size: string(t.Size),
		}
		for _, id := range t.After {
			tasks[i].After = append(tasks[i].After, positions[id])
		}
	}
	plan, err := planfile.Of(p.Title, planfile.Planned, tasks, opts)
	if err != nil {
		return nil, err
	}
	plan.Brief, plan.Purpose = p.brief(s, opts.Path), strings.TrimSpace(p.Purpose)
	plan.LeftOut = append(plan.LeftOut, p.omissions(s)...)
	return plan, nil
}

func (p *Plan) positions() map[string]int {
	positions := map[string]int{}
	for i, t := range slices.Backward(p.Tasks) {
		positions[t.ID] = i
	}
	return positions
}

// describe has no line numbers, which change while the task stays the same.
func (t Task) describe(s *Source) string {
	parts := []string{strings.TrimSpace(t.Do)}
	if len(t.Criteria) > 0 {
		parts = append(parts, "Acceptance criteria:\n- "+strings.Join(t.Criteria, "\n- "))
	}
	if quoted := s.quote(t.Lines); quoted != "" && !s.IsGoal {
		parts = append(parts, "The plan's own words:\n"+quoted)
	}
	return joinParagraphs(parts...)
}

// brief puts first what matters most, since a reader may get only its start.
func (p *Plan) brief(s *Source, path string) string {
	opening, rest := planfile.WhereIs(path), s.quote(p.Brief)
	if s.IsGoal {
		opening, rest = "The goal: "+s.Text, ""
	}
	var forNobody []string
	for _, o := range p.LeftOut {
		if o.Kind != Finished && o.Kind != NoWork {
			forNobody = append(forNobody, "- "+planfile.Subject(o.What))
		}
	}
	return joinParagraphs(opening, titled("What the tasks share:", p.Shared),
		titled("Left out, and for no agent to do:", strings.Join(forNobody, "\n")), titled("The plan's own words on the whole:", rest))
}

// omissions accounts for all that is in no task, whether the planner or an editor of its file has left it out.
func (p *Plan) omissions(s *Source) (all []planfile.Omission) {
	for _, o := range p.LeftOut {
		why := strings.TrimSuffix(o.Kind.words()+": "+strings.Join(strings.Fields(o.Why), " "), ": ")
		all = append(all, planfile.Omission{Subject: planfile.Subject(o.What), Place: s.place(o.Lines).String(), Why: why})
	}
	if s.IsGoal {
		return all
	}
	withoutBrief := *p
	withoutBrief.Brief = ""
	placed, covered := withoutBrief.covered(s), p.covered(s)
	var checks []int
	for i, l := range s.lines {
		if l.Open && covered[i] && !placed[i] {
			checks = append(checks, i)
		}
	}
	if len(checks) > 0 {
		lines := linesOf(checks)
		subject := "the checkboxes on lines " + string(lines)
		all = append(all, planfile.Omission{Subject: planfile.Subject(subject), Place: s.place(lines).String(), Why: planfile.WhyNoCheck})
	}
	for _, at := range s.gaps(covered, s.everything()) {
		place := planfile.Place{File: s.Path, Line: at + 1}
		subject := planfile.Subject(cmp.Or(strings.TrimLeft(s.lines[at].Words(), "# "), fmt.Sprint("line ", at+1)))
		all = append(all, planfile.Omission{Subject: subject, Place: place.String(), Why: "it was taken out of the planner's file"})
	}
	return all
}

func titled(title, text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return title + "\n" + strings.TrimRight(text, " \n")
}

func joinParagraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
