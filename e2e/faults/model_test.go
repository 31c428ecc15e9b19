//go:build unix

package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"teamctl/internal/team/state"
)

const taskCount = 10

// needsPlan makes a third of the tasks wait for a verdict.
func needsPlan(id int) bool { return id%3 == 0 }

// board is what one machine with no faults would know of the tasks.
type board [taskCount + 1]slot

type slot struct {
	owner    state.MemberName
	done     bool
	request  state.RequestID // the plan that awaits a verdict
	approved bool
}

// call is one command. A verdict names a request, the others a task.
type call struct {
	verb    string
	member  state.MemberName
	task    int
	request state.RequestID
}

// answer is whether the team's rules let it through, and what a read saw.
type answer struct {
	ok     bool
	owner  state.MemberName
	status state.TaskStatus
	said   string // on stderr, for whoever reads a failed history
}

func (b board) step(c call, a answer) (bool, board) {
	if c.verb == "approve" || c.verb == "reject" {
		for id := range b {
			if b[id].request == c.request {
				c.task = id
			}
		}
	}
	next := b
	task := &next[c.task]
	allowed := !task.done && task.owner == c.member
	switch c.verb {
	case "show":
		return (a.status == state.Completed) == task.done && (task.done || a.owner == task.owner), b
	case "claim":
		busy := slices.ContainsFunc(b[:], func(other slot) bool { return other.owner == c.member })
		allowed, task.owner = !task.done && task.owner == "" && !busy, c.member
	case "release":
		task.owner, task.request, task.approved = "", "", false
	case "done":
		allowed = allowed && (task.approved || !needsPlan(c.task))
		task.owner, task.done = "", true
	case "submit":
		task.request = c.request
	default:
		allowed, task.request, task.approved = c.task != 0, "", c.verb == "approve"
	}
	if !allowed {
		return !a.ok, b
	}
	return a.ok, next
}

var model = porcupine.Model{
	Init: func() any { return board{} },
	Step: func(state, input, output any) (bool, any) { return state.(board).step(input.(call), output.(answer)) },
}

// describe lists a history, and numbers the longest order that the checker found in it.
func describe(history []porcupine.Operation, info porcupine.LinearizationInfo) string {
	var longest []int
	for _, order := range slices.Concat(info.PartialLinearizations()...) {
		if len(order) > len(longest) {
			longest = order
		}
	}
	var text strings.Builder
	for i, op := range history {
		line := fmt.Sprintf("%+v %+v", op.Input, op.Output)
		fmt.Fprintf(&text, "%3d  %v to %v  %s\n", slices.Index(longest, i), time.Duration(op.Call).Round(time.Millisecond),
			time.Duration(op.Return).Round(time.Millisecond), strings.Join(strings.Fields(line), " "))
	}
	return text.String()
}
