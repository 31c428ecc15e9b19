package run

import (
	"reflect"
	"slices"
	"testing"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/state"
)

func TestATeamIsNamedForItsPlan(t *testing.T) {
	for _, c := range []struct {
		title, origin string
		want          state.Name
	}{
		{"Shop", "PLAN.md", "shop"},
		{"  Café: v2.0 (`API`) ", "PLAN.md", "cafe-v2-0-api"},
		{"Let users export all of their orders", "PLAN.md", "let-users-export-all-of"},
		{"Pneumonoultramicroscopicsilicovolcanoconiosis", "PLAN.md", "pneumonoultramicroscopic"},
		{"--force", "PLAN.md", "force"},
		{"計画", "docs/Next_Steps.md", "next-steps"},
		{"計画", "-", "plan"},
	} {
		if got := nameFor(&planfile.Plan{Name: c.title, Origin: c.origin}); got != c.want {
			t.Errorf("%q in %s: got %q, want %q", c.title, c.origin, got, c.want)
		}
	}
}

func TestLeavingOutWhatIsDoneKeepsTheOrderOfTheRest(t *testing.T) {
	plan := &planfile.Plan{Tasks: []planfile.Task{
		{Subject: "Test"}, {Subject: "New"}, {Subject: "Old", After: []int{0, 1}}, {Subject: "Test", After: []int{2}},
	}}
	rest, dropped := without(plan, []string{"Old", "Test", "Gone"})
	want := []planfile.Task{{Subject: "New"}, {Subject: "Test", After: []int{0}}}
	if dropped != 2 || len(rest.Skipped) != 2 || !reflect.DeepEqual(rest.Tasks, want) {
		t.Errorf("dropped %d, and left %+v", dropped, rest.Tasks)
	}
	if !slices.Equal(plan.Tasks[3].After, []int{2}) {
		t.Errorf("the plan itself has changed: %+v", plan.Tasks)
	}
}

func TestAnEditedPlanIsToldFromAnotherInItsFile(t *testing.T) {
	had := []string{"A", "B", "C", "Update the docs"}
	for name, c := range map[string]struct {
		format   planfile.Format
		title    string
		open     []string
		finished int
		live     bool
		want     bool
	}{
		"unchanged":                    {planfile.Checklist, "Shop", had, 0, false, true},
		"with another title":           {planfile.Checklist, "Store", had, 0, false, true},
		"ticked off but for one":       {planfile.Checklist, "Shop", []string{"C"}, 3, false, true},
		"ticked off, and longer":       {planfile.Checklist, "Shop", []string{"D"}, 4, false, true},
		"cut down while it runs":       {planfile.Checklist, "Shop", []string{"C"}, 0, true, true},
		"another with a common task":   {planfile.Checklist, "Shop", []string{"X", "Update the docs"}, 0, false, false},
		"another while the first runs": {planfile.Checklist, "Shop", []string{"X", "Y"}, 0, true, false},
		"issues, most of them closed":  {planfile.GitHub, "Shop", []string{"C"}, 0, false, true},
		"other issues":                 {planfile.GitHub, "Shop", []string{"X"}, 0, false, false},
	} {
		plan := &planfile.Plan{Name: c.title, Format: c.format, Finished: c.finished}
		for _, subject := range c.open {
			plan.Tasks = append(plan.Tasks, planfile.Task{Subject: subject})
		}
		if got := continues(plan, "Shop", had, c.live); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAFlagOverrulesWhatTheLastRunChose(t *testing.T) {
	last := Choices{Agents: []string{"claude"}, Model: "opus", Size: 3, Allow: new(true), Into: "review"}
	if got := (Choices{}).over(last); !reflect.DeepEqual(got, last) {
		t.Errorf("with no flags: %+v", got)
	}
	want := Choices{Agents: []string{"codex"}, Size: 3, Allow: new(false), PR: true}
	if got := (Choices{Agents: want.Agents, Allow: new(false), PR: true}).over(last); !reflect.DeepEqual(got, want) {
		t.Errorf("with flags: %+v", got)
	}
}
