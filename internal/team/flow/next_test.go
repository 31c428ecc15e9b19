package flow

import (
	"slices"
	"testing"

	"teamctl/internal/team/state"
)

func TestAnAgentTakesItsOwnTaskThenKnownCodeThenTheLongestChain(t *testing.T) {
	last := &state.Task{ID: 20, Files: []string{"api/users.go"}}
	open := []*state.Task{
		{ID: 1},
		{ID: 2},
		{ID: 3, After: []state.TaskID{2}, BlockedBy: []state.TaskID{2}},
		{ID: 4, Description: "Page the list in api/users.go."},
		{ID: 5, After: []state.TaskID{20}, Size: state.LargeTask},
		{ID: 6, Owner: "alice", Size: state.SmallTask},
	}
	for _, task := range open {
		task.Status = state.Pending
	}
	for _, c := range []struct {
		last *state.Task
		want []state.TaskID
	}{{last, []state.TaskID{6, 5, 4, 2, 1}}, {nil, []state.TaskID{6, 5, 2, 1, 4}}} {
		var got []state.TaskID
		for _, task := range inOrderFor("alice", c.last, open) {
			got = append(got, task.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("after %v the order is %v, want %v", c.last, got, c.want)
		}
	}
}
