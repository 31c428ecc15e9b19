package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"teamctl/internal/testing/hints"
)

// What is left to a person publishes, or changes the repository's own set-up.
func TestConsentCoversEveryGitCommandThatAHintGivesAnAgent(t *testing.T) {
	forAPerson := []string{"-C", "check-ref-format", "lfs", "ls-remote", "push", "remote", "worktree"}
	for _, hint := range hints.Below(t, "../../team", "../../fail", "../../ops", "../../../worktree", "../hook", "../supervise") {
		for command := range strings.SplitSeq(strings.Join(hint.Argv, " "), " && ") {
			command = strings.Replace(command, "git 7 --abort", "git cherry-pick --abort", 1)
			words := strings.Fields(command)
			covered := slices.ContainsFunc(Turn{}.commands(), func(allowed string) bool { return strings.HasPrefix(command+" ", allowed+" ") })
			if len(words) > 1 && words[0] == "git" && !covered && !slices.Contains(forAPerson, words[1]) {
				t.Errorf("%s: --allow does not cover %s", hint.Where, command)
			}
		}
	}
}

func TestConsentCoversTheChecks(t *testing.T) {
	turn := Turn{Rights: Teammate, Consent: Consent{Checks: []string{"", `go vet ./... && grep -q "a\.b" notes`}}}
	var policy struct {
		Rule []struct{ CommandPrefix []string }
	}
	if _, err := toml.Decode(gemini{}.policy(turn), &policy); err != nil {
		t.Fatal(err)
	}
	for _, check := range []string{"go vet ./...", `grep -q "a\.b" notes`} {
		if !slices.Contains(policy.Rule[1].CommandPrefix, check) || !slices.Contains(Agent{Name: Claude}.Preview(turn, false), "Bash("+check+" *)") {
			t.Errorf("%s is not allowed", check)
		}
	}
	if slices.Contains(turn.commands(), "") {
		t.Error("a check that is unset allows everything")
	}
}
