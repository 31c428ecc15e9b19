package flow

import (
	"math/bits"

	"teamctl/internal/team/state"
)

// Width returns the most of these tasks that their order lets run at one time.
// Tasks that are not among them hold nothing back.
//
// By Dilworth's theorem that is the fewest chains that cover them, which is
// their number less the most that can each be paired with an earlier one.
func Width(tasks []*state.Task) int {
	earlier := earlierOf(tasks)
	next := make([]int, len(tasks)) // in its chain
	unpaired, untried := newTaskSet(len(tasks)), newTaskSet(len(tasks))
	unpaired.fill()
	untried.fill()
	var pair func(task int) bool
	pair = func(task int) bool {
		if at := unpaired.takeOneOf(earlier[task]); at >= 0 {
			next[at] = task
			return true
		}
		for at := untried.takeOneOf(earlier[task]); at >= 0; at = untried.takeOneOf(earlier[task]) {
			if pair(next[at]) {
				next[at] = task
				return true
			}
		}
		return false
	}
	width := len(tasks)
	for task := range tasks {
		if pair(task) { // what failed before may succeed only after a change
			width--
			untried.fill()
		}
	}
	return width
}

// earlierOf returns for each task all that it waits for, however indirectly.
func earlierOf(tasks []*state.Task) []taskSet {
	position := map[state.TaskID]int{}
	for i, task := range tasks {
		position[task.ID] = i
	}
	earlier := make([]taskSet, len(tasks))
	var find func(i int) taskSet
	find = func(i int) taskSet {
		if earlier[i] == nil {
			earlier[i] = newTaskSet(len(tasks))
			for _, id := range tasks[i].After {
				if at, ok := position[id]; ok {
					for word, held := range find(at) {
						earlier[i][word] |= held
					}
					earlier[i][at/64] |= 1 << (at % 64)
				}
			}
		}
		return earlier[i]
	}
	for i := range tasks {
		find(i)
	}
	return earlier
}

// A taskSet has a bit for each position in a list of tasks.
type taskSet []uint64

func newTaskSet(size int) taskSet { return make(taskSet, (size+63)/64) }

func (s taskSet) fill() {
	for word := range s {
		s[word] = ^uint64(0)
	}
}

// takeOneOf removes and returns the last position that other has too, or -1.
func (s taskSet) takeOneOf(other taskSet) int {
	for word := len(s) - 1; word >= 0; word-- {
		if bit := bits.Len64(s[word]&other[word]) - 1; bit >= 0 {
			s[word] &^= 1 << bit
			return word*64 + bit
		}
	}
	return -1
}
