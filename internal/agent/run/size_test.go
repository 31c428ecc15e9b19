package run

import (
	"strings"
	"testing"

	"teamctl/internal/team/state"
)

func TestOnlyTheAgentsThatPayAreStarted(t *testing.T) {
	sizes := map[rune]state.Size{'s': state.SmallTask, 'm': state.MediumTask, 'l': state.LargeTask}
	// A plan is rows of tasks, side by side. Each letter is a task's size, and ? an unknown one.
	for plan, c := range map[string]struct {
		agents int
		why    string
	}{
		"l":                   {1, ""},
		"? ?":                 {2, ""},
		"m m m m":             {4, ""},
		"l l l l l l l l":     {4, ""},
		"llll":                {1, "waits for the one before"},
		"s s s s s s":         {1, "small"},
		"lll s":               {1, "too little time"},
		"m m m m mmmm":        {2, "too little time"}, // if the long row is started first
		"s s s s s s s s s s": {2, "too little time"},
	} {
		var tasks []*state.Task
		for row := range strings.FieldsSeq(plan) {
			for i, letter := range row {
				task := &state.Task{ID: state.TaskID(len(tasks) + 1), Size: sizes[letter]}
				if i > 0 {
					task.After = []state.TaskID{task.ID - 1}
				}
				tasks = append(tasks, task)
			}
		}
		if n, why := agentsThatPay(tasks, 4); n != c.agents || !strings.Contains(why, c.why) || (why == "") != (c.why == "") {
			t.Errorf("%q: %d agents, %q", plan, n, why)
		}
	}
}
