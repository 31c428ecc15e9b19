// Package planfile reads the plans that people already have, in several
// formats, into one Plan: the open tasks in an order in which they can be done,
// and the text around them. It knows no team and runs no git.
package planfile

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// The limits on a plan.
const (
	maxExportBytes = 16 << 20 // of JSON, which also holds a tracker's closed issues
	maxTextBytes   = 4 << 20
	maxTextLines   = 100000
	maxTasks       = 20000 // open ones
	maxSubject     = 120   // characters; a longer item is cut
	maxNotes       = 8
	maxPaths       = 200  // that are taken from one task's text
	maxContext     = 2000 // bytes of a heading's or a parent's text that each task under it carries

	// MaxPurpose is the length of a plan's purpose, in characters.
	MaxPurpose = 600
	// MaxAfter is how many others one task may wait for.
	MaxAfter = 200
)

// Format names a kind of plan.
type Format string

// The formats.
const (
	Checklist  Format = "checklist"
	SpecKit    Format = "spec-kit"
	TaskMaster Format = "task-master"
	Beads      Format = "beads"
	Backlog    Format = "backlog"
	GitHub     Format = "github"
	TeamFile   Format = "team-file"
	Planned    Format = "planned" // by a model, from any text
)

// hasFirmIDs reports whether a task's key is an ID that its tool never gives to another.
func (f Format) hasFirmIDs() bool { return f == Beads || f == Backlog || f == GitHub }

// renumbers reports whether a task's key is a number that may change while it stays the same task.
func (f Format) renumbers() bool {
	return f == SpecKit || f == TaskMaster || f == TeamFile || f == Planned
}

// Options say how to read a plan.
type Options struct {
	Sequential bool      // each task waits for the one before
	Tag        string    // which of Task Master's lists; by default its current one
	Origin     string    // what tells this plan's file from others; by default its path
	Stdin      io.Reader // what the path "-" reads
	Path       string    // where the plan is in the repository, if it is there
	Files      []string  // the repository's files, which show where a path starts

	// Planner reads any text that does not state its own tasks and order. Without one the rules do.
	Planner func(*Source, Options) (*Plan, error)
}

// A Plan is what is still to be done.
type Plan struct {
	Name     string // its title, or else the name of its file
	Format   Format
	Origin   string // the same whenever this plan is read; a task's key is unique within it
	Brief    string
	Purpose  string   // a few sentences that are fit to publish
	Tasks    []Task   // each after those that it waits for
	Skipped  []Task   // those that are finished or left out
	Finished int      // how many were skipped as done or cancelled
	Notes    []string // what the user should know, such as what was held back
	LeftOut  []Omission
}

// An Omission is an open item of a plan that gets no task.
type Omission struct {
	Subject string `json:"subject"`
	Place   string `json:"place,omitempty"` // FILE:LINE
	Why     string `json:"why"`
}

// A Task is one open task of a plan.
type Task struct {
	Key         string
	Title       string // whole, and without its id
	Subject     string
	Description string
	Owns        []string      // the patterns that it states, as typed
	Paths       ownership.Set // if it states none, the paths that it alone writes in full; only a strict team holds them
	After       []int         // positions in Plan.Tasks
	Place       Place
	Identity    Identity
	Steps       []Step
	Issue       string // the GitHub issue that it is: "#12" or "owner/name#12"
	Size        string // the planner's estimate: small, medium or large

	// Only a team file has these.
	NeedsPlan   bool
	Assign, For string
	Finished    bool // for Of; a Plan holds no such task
}

// A Place is where something was written. Line 0 is the file as a whole.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

const standardInput = "standard input"

// typed is the file as a command names it.
func (p Place) typed() string {
	if p.File == standardInput {
		return "PLAN"
	}
	return p.File
}

// A Fault is one thing that is wrong with a plan.
type Fault struct {
	Place   Place
	Text    string
	InDoubt bool // nothing need be wrong, but rules cannot tell what is meant
}

func (f Fault) String() string { return f.Place.String() + ": " + f.Text }

// Faults is the error of a plan that cannot be read.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Explain returns the faults as one error for the user, or nil if there are none.
func (fs Faults) Explain() error {
	const shown = 20
	if len(fs) == 0 {
		return nil
	}
	text := safetext.Excerpt(fs[0].String(), 600)
	if len(fs) > 1 {
		text = "the plan has " + words.Count(len(fs), "fault") + ":"
		for _, f := range fs[:min(len(fs), shown)] {
			text += "\n  " + safetext.Excerpt(f.String(), 600)
		}
	}
	if more := len(fs) - shown; more > 0 {
		text += "\n  and " + words.Count(more, "other")
	}
	refusal := fail.BadPlanFile.Errorf("%s", text)
	if at := slices.IndexFunc(fs, func(f Fault) bool { return f.InDoubt }); at >= 0 {
		return refusal.Hintf("nothing was imported; make the plan plain, or have a model read it: `teamctl run %s --planner claude`",
			fs[at].Place.typed())
	}
	return refusal.Hintf("nothing was imported; correct the plan and run this again")
}

func faultf(at Place, format string, args ...any) Faults {
	return Faults{{Place: at, Text: fmt.Sprintf(format, args...)}}
}

// Of makes a plan of tasks that were read elsewhere. Their After are positions among them.
func Of(name string, format Format, tasks []Task, opts Options) (*Plan, error) {
	d := &draft{Plan: Plan{Name: name, Format: format, Origin: opts.Origin}}
	for _, task := range tasks {
		task.Key = cmp.Or(task.Key, keyOf(task.Subject))
		n := d.add(&node{Task: task, label: labelOf(task.Subject), verbatim: true})
		if task.Finished {
			n.state = finished
		}
	}
	for i, task := range tasks {
		for _, at := range task.After {
			d.link(d.nodes[i], d.nodes[at], "", task.Place)
		}
	}
	return d.finish(opts)
}
