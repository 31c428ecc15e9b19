package run

import (
	"reflect"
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
		{"Let users export all of their orders", "PLAN.md", "let-users-export"},
		{"Make tally useful at the end of the month", "PLAN.md", "make-tally-useful"},
		{"Add export to the big shop window", "PLAN.md", "add-export"},
		{"Sign in", "PLAN.md", "sign-in"},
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
