package run

import (
	"fmt"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

const (
	// agentsPrice is how many minutes one more agent must save to be worth its conversation, which has to learn the code anew.
	agentsPrice = 1.5
	// smallPlan is the minutes of work below which one agent is done before others could be of use.
	smallPlan = 8
)

// agentsThatPay returns how many agents, up to most, are worth starting for these tasks, and why if that is fewer.
func agentsThatPay(tasks []*state.Task, most int) (n int, why string) {
	alone := flow.Minutes(tasks, 1)
	n, best := 1, float64(alone)
	for more := 2; more <= most && alone >= smallPlan; more++ {
		cost := float64(flow.Minutes(tasks, more)) + agentsPrice*float64(more-1)
		if cost < best {
			n, best = more, cost
		}
	}
	switch {
	case n == most || n == len(tasks):
		return n, ""
	case flow.Minutes(tasks, most) == alone:
		why = "each task waits for the one before"
	case alone < smallPlan:
		why = "the plan is small; --size sets another number"
	default:
		why = "more would save too little time; --size sets another number"
	}
	return n, fmt.Sprintf("it needs only %s, because %s", words.Count(n, "agent"), why)
}
