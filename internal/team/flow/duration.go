package flow

import (
	"slices"

	"teamctl/internal/team/state"
)

// Minutes plays the open tasks through with n agents, who each take the head of the longest chain, and returns how long that takes.
func Minutes(open []*state.Task, n int) int {
	chains := chainLengths(open)
	followers, waits := map[state.TaskID][]*state.Task{}, map[state.TaskID]int{}
	var ready []*state.Task // the longest chain last
	offer := func(task *state.Task) {
		if waits[task.ID] == 0 {
			at, _ := slices.BinarySearchFunc(ready, task, func(a, b *state.Task) int { return chains[a.ID] - chains[b.ID] })
			ready = slices.Insert(ready, at, task)
		}
	}
	for _, task := range open {
		for _, id := range task.After {
			if _, isOpen := chains[id]; isOpen {
				followers[id] = append(followers[id], task)
				waits[task.ID]++
			}
		}
		offer(task)
	}

	type job struct {
		task *state.Task
		end  int
	}
	var working []job
	now := 0
	for len(ready)+len(working) > 0 {
		for len(working) < n && len(ready) > 0 {
			next := ready[len(ready)-1]
			ready = ready[:len(ready)-1]
			working = append(working, job{next, now + next.Size.Minutes()})
		}
		first := slices.MinFunc(working, func(a, b job) int { return a.end - b.end })
		working = slices.DeleteFunc(working, func(j job) bool { return j == first })
		now = first.end
		for _, task := range followers[first.task.ID] {
			waits[task.ID]--
			offer(task)
		}
	}
	return now
}

// chainLengths gives, for each open task, the minutes that it takes together with the longest row of those that must follow it.
func chainLengths(open []*state.Task) map[state.TaskID]int {
	followers := map[state.TaskID][]*state.Task{}
	for _, task := range open {
		for _, id := range task.After {
			followers[id] = append(followers[id], task)
		}
	}
	lengths := map[state.TaskID]int{}
	var measure func(*state.Task) int
	measure = func(task *state.Task) int {
		if length, known := lengths[task.ID]; known {
			return length
		}
		own := task.Size.Minutes()
		lengths[task.ID] = own
		for _, follower := range followers[task.ID] {
			lengths[task.ID] = max(lengths[task.ID], own+measure(follower))
		}
		return lengths[task.ID]
	}
	for _, task := range open {
		measure(task)
	}
	return lengths
}
