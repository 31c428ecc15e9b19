package taskgraph

import (
	"slices"
	"strings"

	"teamctl/internal/team/state"
)

// mostRails is as many as anyone can follow down a terminal.
const mostRails = 16

// Rail is the lines on either side of a task's mark, on its row of the drawing.
type Rail struct {
	Left, Right string
	Above       string // a row of its own, where a rail would otherwise have no length
}

// Rails draws a row for each task. A rail runs down from a task to the last one
// that depends on it, with a branch to each. Where that takes too many at once,
// the rows are empty and drawn is false.
func (g Graph) Rails() (rows []Rail, drawn bool) {
	left := map[state.TaskID]int{} // how many rows still need each task's rail
	for _, edge := range g.Edges {
		left[edge.From]++
	}
	var lanes []state.TaskID // whose rail runs in each column; zero for none
	for n, task := range g.Tasks {
		var from []int
		at := -1
		for i, id := range lanes {
			if id != 0 && slices.Contains(task.After, id) {
				from = append(from, i)
				left[id]--
				if left[id] == 0 && at < 0 {
					at = i
				}
			}
		}
		if at < 0 {
			// Right of its first dependency, so that a branch reads as an indent.
			at = 0
			if len(from) > 0 {
				at = from[0]
			}
			for at < len(lanes) && lanes[at] != 0 {
				at++
			}
		}
		if at == mostRails {
			return make([]Rail, len(g.Tasks)), false
		} else if at == len(lanes) {
			lanes = append(lanes, 0)
		}
		row := drawRow(lanes, from, at, left)
		if n > 0 && lanes[at] == g.Tasks[n-1].ID {
			row.Above = drawRow(lanes, nil, -1, left).Left
		}
		rows = append(rows, row)
		for _, i := range from {
			if left[lanes[i]] == 0 {
				lanes[i] = 0
			}
		}
		if left[task.ID] > 0 {
			lanes[at] = task.ID
		}
	}
	return rows, true
}

// drawRow joins the columns from to the mark in column at, if there is one.
func drawRow(lanes []state.TaskID, from []int, at int, left map[state.TaskID]int) Rail {
	span := append([]int{at}, from...)
	first, last := slices.Min(span), slices.Max(span)
	var row strings.Builder
	for i, id := range lanes {
		// The glyphs for the left end, the middle and the right end of the branch.
		glyphs := [3]string{" ", "─", " "}
		switch {
		case i == at:
			glyphs = [3]string{"*", "*", "*"}
		case slices.Contains(from, i) && left[id] == 0:
			glyphs = [3]string{"╰", "┴", "╯"}
		case slices.Contains(from, i):
			glyphs = [3]string{"├", "┼", "┤"}
		case id != 0:
			glyphs = [3]string{"│", "│", "│"}
		}
		switch {
		case i == first && first < last:
			row.WriteString(glyphs[0] + "─")
		case first < i && i < last:
			row.WriteString(glyphs[1] + "─")
		default:
			row.WriteString(glyphs[2] + " ")
		}
	}
	before, after, _ := strings.Cut(strings.TrimRight(row.String(), " "), "*")
	return Rail{Left: before, Right: after}
}
