package supervise

import (
	"strings"
	"testing"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/usage"
)

func TestASpentBudgetPointsToWhatStartedTheAgent(t *testing.T) {
	budget, err := usage.ParseBudget("10k")
	if err != nil {
		t.Fatal(err)
	}
	local, spent := clone.Local{Budget: usage.Budgets{Team: budget}}, &usage.Summary{Total: usage.Spent{Total: 12000}}
	for inRun, want := range map[bool]string{true: "`teamctl run --budget 22000tokens`", false: "`teamctl resume`"} {
		if hint := fail.Explain(requireBudget(local, spent, &clone.Agent{ByRun: inRun})).Hint; !strings.HasSuffix(hint, want) {
			t.Errorf("the hint is %q, want %s", hint, want)
		}
	}
}
