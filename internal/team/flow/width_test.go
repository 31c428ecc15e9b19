package flow

import (
	"math/bits"
	"math/rand/v2"
	"testing"

	"teamctl/internal/team/state"
)

func TestWidthIsTheLargestSetOfUnorderedTasks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		tasks := make([]*state.Task, random.IntN(11))
		earlier := make([]uint, len(tasks))
		for i := range tasks {
			tasks[i] = &state.Task{ID: state.TaskID(i + 1), After: []state.TaskID{99}}
			for j := range i {
				if random.IntN(4) == 0 {
					tasks[i].After = append(tasks[i].After, tasks[j].ID)
					earlier[i] |= earlier[j] | 1<<j
				}
			}
		}
		want := 0
		for set := range uint(1) << len(tasks) {
			var awaited uint
			for i := range tasks {
				awaited |= earlier[i] * (set >> i & 1)
			}
			if awaited&set == 0 {
				want = max(want, bits.OnesCount(set))
			}
		}
		random.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
		if got := Width(tasks); got != want {
			t.Fatalf("the width of %b is %d, want %d", earlier, got, want)
		}
	}
}
