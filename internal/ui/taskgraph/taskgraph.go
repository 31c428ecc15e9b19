// Package taskgraph draws how tasks depend on each other: as rails of text, as
// Mermaid, as DOT, and as positions for a picture. It is given tasks and reads
// nothing; a dependency on a task that it was not given is left out.
package taskgraph

import (
	"slices"

	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

// Graph is tasks and the dependencies between them.
type Graph struct {
	Tasks []*state.Task `json:"tasks"` // each after those it depends on, and close to them
	Edges []Edge        `json:"edges"`
}

// Edge says that task To comes after task From.
type Edge struct {
	From state.TaskID `json:"from"`
	To   state.TaskID `json:"to"`
}

// New orders tasks, which come sorted by number.
func New(tasks []*state.Task) Graph {
	g := Graph{Tasks: []*state.Task{}, Edges: []Edge{}}
	known, next := map[state.TaskID]bool{}, map[state.TaskID][]*state.Task{}
	for _, task := range tasks {
		known[task.ID] = true
	}
	waits := map[state.TaskID]int{}
	for _, task := range tasks {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(task.After))) {
			if known[id] {
				g.Edges, next[id] = append(g.Edges, Edge{id, task.ID}), append(next[id], task)
				waits[task.ID]++
			}
		}
	}
	// Following a chain to its end before starting another keeps few rails open.
	placed := map[state.TaskID]bool{}
	var place func(task *state.Task)
	place = func(task *state.Task) {
		g.Tasks, placed[task.ID] = append(g.Tasks, task), true
		for _, later := range next[task.ID] {
			waits[later.ID]--
			if waits[later.ID] == 0 && !placed[later.ID] {
				place(later)
			}
		}
	}
	// The second pass is for a cycle, which only a damaged team can have.
	for _, force := range []bool{false, true} {
		for _, task := range tasks {
			if !placed[task.ID] && (force || waits[task.ID] == 0) {
				place(task)
			}
		}
	}
	return g
}

// Mark is how a task's state is shown, in every picture of it.
type Mark struct {
	Glyph string
	State string // one word, which can also name a style
	Tint  tint.Tint
	Fill  string // a pale colour for dark text
}

// The marks. A pending task is either ready or blocked.
var (
	Working   = Mark{"●", "working", tint.Busy, "#cfe3ff"}
	Ready     = Mark{"○", "ready", tint.Plain, "#ffffff"}
	Blocked   = Mark{"◌", "blocked", tint.Waiting, "#fff0c2"}
	Completed = Mark{"✓", "completed", tint.Good, "#d3f2dc"}
	Cancelled = Mark{"✗", "cancelled", tint.Faint, "#e4e6ea"}
)

// MarkOf returns a task's mark.
func MarkOf(task *state.Task) Mark {
	switch {
	case task.Status == state.InProgress:
		return Working
	case task.Status == state.Completed:
		return Completed
	case task.Status == state.Cancelled:
		return Cancelled
	case len(task.BlockedBy) > 0:
		return Blocked
	}
	return Ready
}

// Caption is a task's state and its owner, if it has one.
func Caption(task *state.Task) string {
	if task.Owner == "" {
		return MarkOf(task).State
	}
	return MarkOf(task).State + ", " + string(task.Owner)
}
