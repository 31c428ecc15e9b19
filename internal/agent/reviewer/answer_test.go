package reviewer

import (
	"fmt"
	"strings"
	"testing"

	"teamctl/internal/team/state"
)

func TestOnlyAWholeAnswerCounts(t *testing.T) {
	for _, text := range []string{
		"", "approve", "LGTM", `{}`, `null`, `{"verdict": "approve"}`, `{"verdict": "approve", "findings": [`,
		`{"verdict": "yes", "findings": []}`, `{"verdict": true, "findings": []}`, `{"verdict": "approve", "findings": "none"}`,
		`{"verdict": "approve", "findings": []} {"verdict": "changes", "findings": ["a"]}`,
		`{"verdict": "changes", "verdict": "approve", "findings": []}`,
		`{"verdict": "changes", "findings": [" "]}`,
		`{"verdict": "changes", "findings": ["` + strings.Repeat("a", longestFinding+1) + `"]}`,
		instructions,
	} {
		if a, err := parseAnswer(text); err == nil {
			t.Errorf("%.60q is taken for %+v", text, a)
		}
	}
}

func TestFindingsGoToTheirTasks(t *testing.T) {
	both := []*state.Request{{ID: "review-1", Task: 1}, {ID: "review-2", Task: 12}}
	for _, c := range []struct {
		reviews       []*state.Request
		verdict, text string
		want          string
	}{
		{both, "approve", ``, "[{review-1 true []} {review-2 true []}]"},
		{both, "approve", `"Task 12: slow", "a remark"`, "[{review-1 true [a remark]} {review-2 true [slow]}]"},
		{both, "changes", `"task 12: empty"`, "[{review-1 true []} {review-2 false [empty]}]"},
		{both, "changes", `"**Task #1** is empty"`, "[{review-1 false [**Task #1** is empty]} {review-2 true []}]"},
		{both, "changes", `"task 1: empty", "a.js is empty"`, "[]"},
		{both, "changes", `"task 2: empty"`, "[]"},
		{both, "changes", `"Task 1 and task 12: empty"`, "[]"},
		{both[:1], "changes", `"a.js is empty", "task 2: has it too"`, "[{review-1 false [a.js is empty task 2: has it too]}]"},
	} {
		a, err := parseAnswer(fmt.Sprintf(`{"verdict": %q, "findings": [%s]}`, c.verdict, c.text))
		verdicts := []string{}
		for _, v := range a.verdictsOn(c.reviews) {
			verdicts = append(verdicts, fmt.Sprintf("{%s %t %s}", v.Request, v.Approve, v.Findings))
		}
		if got := fmt.Sprint(verdicts); err != nil || got != c.want {
			t.Errorf("%s %s: got %s (%v), want %s", c.verdict, c.text, got, err, c.want)
		}
	}
}
