package taskgraph

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"teamctl/internal/team/state"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func graphOf(after ...[]state.TaskID) Graph {
	tasks := make([]*state.Task, len(after))
	for i := range after {
		tasks[i] = &state.Task{ID: state.TaskID(i + 1), After: after[i], Status: state.Pending}
	}
	return New(tasks)
}

func anyGraph(t *rapid.T) Graph {
	// Tasks may depend on later numbers, as they can after an edit.
	order := rapid.Permutation([]state.TaskID{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).Draw(t, "order")
	after := make([][]state.TaskID, len(order))
	for i, id := range order[1:] {
		after[id-1] = rapid.SliceOfNDistinct(rapid.SampledFrom(order[:i+1]), 0, min(3, i+1), rapid.ID).Draw(t, "after")
	}
	return graphOf(after...)
}

// readRails follows the drawing as a person would, and returns what each task depends on.
func readRails(g Graph, rails []Rail) map[state.TaskID][]state.TaskID {
	after, lanes := map[state.TaskID][]state.TaskID{}, map[int]state.TaskID{}
	var above []rune
	for n, rail := range rails {
		if rail.Above != "" {
			above = []rune(rail.Above)
		}
		id, row := g.Tasks[n].ID, []rune(rail.Left+"*"+rail.Right)
		for x, c := range row {
			if strings.ContainsRune("╰┴╯├┼┤", c) || c == '*' && x < len(above) && strings.ContainsRune("│├┼┤", above[x]) {
				after[id] = append(after[id], lanes[x])
			}
			if c == '*' {
				lanes[x] = id
			}
		}
		above = row
	}
	return after
}

func TestRailsShowExactlyTheDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		rails, _ := g.Rails()
		read := readRails(g, rails)
		for _, task := range g.Tasks {
			if !slices.Equal(slices.Sorted(slices.Values(read[task.ID])), slices.Sorted(slices.Values(task.After))) {
				t.Fatalf("task %d is after %v, and is drawn after %v: %q", task.ID, task.After, read[task.ID], rails)
			}
		}
	})
}

func TestBoxesNeverOverlapAndFollowTheirDependencies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		p := g.Picture()
		if len(p.Boxes)+len(p.Loose) != len(g.Tasks) {
			t.Fatalf("%d boxes and %d loose tasks", len(p.Boxes), len(p.Loose))
		}
		for _, a := range p.Boxes {
			for _, b := range p.Boxes {
				overlaps := a.ID != b.ID && a.X == b.X && a.Y <= b.Y && b.Y < a.Y+BoxHeight
				if overlaps || slices.Contains(b.After, a.ID) && b.X <= a.X || a.Y+BoxHeight > p.Height {
					t.Fatalf("task %d is at %d,%d and task %d at %d,%d", a.ID, a.X, a.Y, b.ID, b.X, b.Y)
				}
			}
		}
	})
}

func TestCycleAndTooManyRailsStillListEveryTask(t *testing.T) {
	cycle := graphOf([]state.TaskID{2}, []state.TaskID{1, 99})
	if rails, _ := cycle.Rails(); len(rails) != 2 || len(cycle.Picture().Boxes) != 2 {
		t.Errorf("a cycle is drawn as %q", rails)
	}
	after := make([][]state.TaskID, mostRails+2)
	for id := range state.TaskID(mostRails + 1) {
		after[mostRails+1] = append(after[mostRails+1], id+1)
	}
	if rails, drawn := graphOf(after...).Rails(); drawn || len(rails) != len(after) {
		t.Errorf("a wide graph is drawn as %q", rails)
	}
}

func TestGraphvizShowsASubjectAsItWasTyped(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	g := graphOf(nil)
	g.Tasks[0].Subject = `a"]; t2 [x="\N &lt; \`
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = strings.NewReader(g.DOT())
	if svg, err := dot.CombinedOutput(); !strings.Contains(string(svg), `>#1 a&quot;]; t2 [x=&quot;\N &amp;lt; \<`) {
		t.Errorf("%v\n%s", err, svg)
	}
}
