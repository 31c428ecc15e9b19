package run

import (
	"slices"
	"strings"
	"testing"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

func readPlan(t *testing.T, text string) *planfile.Plan {
	t.Helper()
	plan, err := planfile.Read("-", planfile.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAnUndoneTaskIsDoneAgainOnceForEachFeedback(t *testing.T) {
	plan := readPlan(t, "- [ ] Tea\n- [ ] Cups\n- [ ] Spoons")
	r := &record{Teams: []state.ID{"a"}}
	for i, task := range plan.Tasks {
		r.Ended = append(r.Ended, endedItem{Identity: task.Identity, Outcome: itemDone, Team: "a", Task: state.TaskID(i + 1)})
	}
	undos := []clone.Undo{
		{Team: "a", Task: 2, Feedback: "Blue", Subject: "Cups", After: []state.TaskID{1}},
		{Team: "a", Task: 1, Feedback: "Green", Subject: "Tea"},
		{Team: "a", Task: 3},
		{Team: "another plan's", Task: 1, Feedback: "Red"},
	}
	rest, earlier := remainder(plan, r, undos)
	if len(rest.Tasks) != 2 || rest.Tasks[1].Subject != "Cups" || !slices.Equal(rest.Tasks[1].After, []int{0}) || earlier != 0 {
		t.Fatalf("%d are done, and left are %+v", earlier, rest.Tasks)
	}
	if len(rest.LeftOut) != 1 || rest.LeftOut[0].Subject != "Spoons" {
		t.Errorf("left out: %+v", rest.LeftOut)
	}
	r.Teams = append(r.Teams, "b")
	for i, task := range rest.Tasks {
		r.Ended = append(r.Ended, endedItem{Identity: task.Identity, Outcome: itemDone, Team: "b", Task: state.TaskID(i + 1)})
	}
	rest, earlier = remainder(plan, r, undos)
	if len(rest.Tasks) != 0 || earlier != 2 {
		t.Errorf("afterwards %d are done, and left are %+v", earlier, rest.Tasks)
	}
	if !continues(plan, plan.Name, knownOf(r.Ended), false) {
		t.Error("the repeats make it another plan")
	}
}

func TestWhatEarlierRunsClosedIsLeftOutWithItsReason(t *testing.T) {
	plan := readPlan(t, "## One\n- [ ] Test\n- [ ] New\n## Two\n- [ ] Old\n## Three\n- [ ] Test")
	rest, dropped := remainder(plan, &record{
		Earlier: []string{"Test", "Gone"},
		Ended:   []endedItem{{Identity: plan.Tasks[2].Identity, Outcome: itemCancelled}},
	}, nil)
	if dropped != 2 || rest.Tasks[0].Subject != "New" || !slices.Equal(rest.Tasks[1].After, []int{0}) {
		t.Errorf("dropped %d, and left %+v", dropped, rest.Tasks)
	}
	want := []planfile.Omission{
		{Subject: "Test", Place: "standard input:2", Why: itemDone.reason()},
		{Subject: "Old", Place: "standard input:5", Why: itemCancelled.reason()},
	}
	if !slices.Equal(rest.LeftOut, want) {
		t.Errorf("left out: %+v", rest.LeftOut)
	}
	if !slices.Equal(plan.Tasks[3].After, []int{2}) {
		t.Errorf("the plan itself has changed: %+v", plan.Tasks)
	}
}

func TestAnEditedPlanIsToldFromAnotherInItsFile(t *testing.T) {
	const items = "- [ ] A\n- [ ] B\n- [ ] C\n- [ ] Update the docs\n"
	const issues = `[{"number":1,"title":"A"},{"number":2,"title":"B"},{"number":3,"title":"C"}]`
	for name, c := range map[string]struct {
		before, now string
		live, want  bool
	}{
		"unchanged":                    {"# Shop\n" + items, "# Shop\n" + items, false, true},
		"with another title":           {"# Shop\n" + items, "# Store\n" + items, false, true},
		"ticked off but for one":       {"# Shop\n" + items, "# Shop\n" + strings.Replace(items, "[ ]", "[x]", 3), false, true},
		"ticked off, and longer":       {"# Shop\n" + items, "# Shop\n" + strings.ReplaceAll(items, "[ ]", "[x]") + "- [ ] D", false, true},
		"cut down while it runs":       {"# Shop\n" + items, "# Shop\n- [ ] C", true, true},
		"another with a common task":   {"# Shop\n" + items, "# Shop\n- [ ] X\n- [ ] Update the docs", false, false},
		"another while the first runs": {"# Shop\n" + items, "# Shop\n- [ ] X\n- [ ] Y", true, false},
		"issues, most of them closed":  {issues, `[{"number":3,"title":"C"}]`, false, true},
		"other issues":                 {issues, `[{"number":9,"title":"C"}]`, false, false},
	} {
		before := readPlan(t, c.before)
		var had []planfile.Known
		for _, task := range before.Tasks {
			had = append(had, planfile.Known{Identity: task.Identity, Closed: !c.live})
		}
		if got := continues(readPlan(t, c.now), before.Name, had, c.live); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
