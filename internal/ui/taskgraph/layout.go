package taskgraph

import (
	"cmp"
	"fmt"
	"slices"

	"teamctl/internal/team/state"
)

// The size of a task's box in a Picture, and the room around it.
const (
	BoxWidth  = 188
	BoxHeight = 66
	columnGap = 48
	rowGap    = 14
)

// Picture is a graph laid out from left to right, in pixels.
type Picture struct {
	Width, Height int
	Boxes         []Box
	Lines         []Line
	Loose         []*state.Task // these have no dependency either way, and so no box
}

// Box is a task with its top left corner.
type Box struct {
	*state.Task
	X, Y int
}

// Line is one stretch of a dependency, as an SVG path.
type Line struct {
	Path    string
	Arrives bool // it ends at a box
}

// stop is a place in a column: a task's box, or a gap for the lines of an
// earlier task to pass through, so that none runs behind a box.
type stop struct {
	task    *state.Task
	passing bool
	from    []state.TaskID
	y       int // of its middle
}

// Picture puts each task in the column after the last that it depends on.
func (g Graph) Picture() Picture {
	var p Picture
	columns := g.columns(&p)
	before := map[state.TaskID]int{}
	for n, stops := range columns {
		for _, s := range stops {
			for _, id := range s.from {
				s.y += before[id] / len(s.from)
			}
		}
		slices.SortStableFunc(stops, func(a, b *stop) int { return cmp.Compare(a.y, b.y) })
		x, top, here := n*(BoxWidth+columnGap), 0, map[state.TaskID]int{}
		for _, s := range stops {
			half := BoxHeight / 2
			if s.passing {
				half = 1
			}
			s.y = max(s.y, top+half)
			here[s.task.ID], top = s.y, s.y+half+rowGap
			for _, id := range s.from {
				path := fmt.Sprintf("M%d %d C%d %[2]d %[3]d %[4]d %[5]d %[4]d", x-columnGap, before[id], x-columnGap/2, s.y, x-8)
				if s.passing {
					p.Lines = append(p.Lines, Line{Path: fmt.Sprintf("%s H%d", path, x+BoxWidth)})
				} else {
					p.Lines = append(p.Lines, Line{Path: fmt.Sprintf("%s H%d", path, x), Arrives: true})
				}
			}
			if !s.passing {
				p.Boxes = append(p.Boxes, Box{s.task, x, s.y - half})
			}
		}
		before, p.Width, p.Height = here, x+BoxWidth, max(p.Height, top-rowGap)
	}
	return p
}

func (g Graph) columns(p *Picture) [][]*stop {
	linked := map[state.TaskID]bool{}
	for _, edge := range g.Edges {
		linked[edge.From], linked[edge.To] = true, true
	}
	var columns [][]*stop
	placed, column, reach := map[state.TaskID]*state.Task{}, map[state.TaskID]int{}, map[state.TaskID]int{}
	for _, task := range g.Tasks {
		if !linked[task.ID] {
			p.Loose = append(p.Loose, task)
			continue
		}
		s, n := &stop{task: task}, 0
		for _, id := range task.After {
			if placed[id] != nil {
				s.from, n = append(s.from, id), max(n, column[id]+1)
			}
		}
		if n == len(columns) {
			columns = append(columns, nil)
		}
		for _, id := range s.from {
			for ; reach[id]+1 < n; reach[id]++ {
				columns[reach[id]+1] = append(columns[reach[id]+1], &stop{task: placed[id], passing: true, from: []state.TaskID{id}})
			}
		}
		columns[n] = append(columns[n], s)
		placed[task.ID], column[task.ID], reach[task.ID] = task, n, n
	}
	return columns
}
