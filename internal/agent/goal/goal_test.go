//go:build unix

package goal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/usage"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

const answers = `printf '# Tea\n- [ ] Sell tea\n'`

// scripted has an agent run one of the commands in each turn, and the last for
// ever. prompts returns what it has been asked.
func scripted(t *testing.T, turns ...string) (r Request, prompts func() []string) {
	t.Helper()
	dir, asked := gittest.Repo(t), t.TempDir()
	base := gittest.Commit(t, dir, "shop.txt", "tea\n")
	here, err := git.Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	local, err := clone.LoadLocal(here)
	if err != nil {
		t.Fatal(err)
	}
	local.Spawn.Backoff = time.Microsecond
	script := `n=$(ls "$0" | wc -l); cat > "$0/$((n+100))"; case $((n)) in `
	for i, turn := range turns[:len(turns)-1] {
		script += fmt.Sprintf("%d) %s;; ", i, turn)
	}
	script += "*) " + turns[len(turns)-1] + ";; esac"
	return Request{
			Prospect: checkout.Prospect{Name: "goal", Checkout: here, Settings: local, Note: func(string) {}},
			Text:     "Sell tea", Base: git.Hash(base), Agent: cli.Agent{Name: "mine", Command: []string{"sh", "-c", script, asked}},
		}, func() (all []string) {
			files, _ := filepath.Glob(asked + "/*")
			for _, file := range files {
				data, _ := os.ReadFile(file)
				all = append(all, string(data))
			}
			return all
		}
}

func mustPlan(t *testing.T, r Request) Plan {
	t.Helper()
	plan, err := r.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAGoalIsPlannedOnceUntilItHasLandedAndTheBaseMovesOn(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, "grep -q tea shop.txt && echo coffee > shop.txt && touch stray && "+answers)
	first := mustPlan(t, r)
	if left := gittest.Run(t, r.Checkout.Root, "status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("the planner left:\n%s", left)
	}
	if linked, err := r.Checkout.Linked(); len(linked) > 0 || err != nil {
		t.Errorf("its worktree is left: %v, %v", linked, err)
	}
	r.Text, r.Base = " Sell\n tea ", git.Hash(gittest.Commit(t, r.Checkout.Root, "half.txt", "landed\n"))
	if again := mustPlan(t, r); again != first {
		t.Errorf("a resumed run got %v", again)
	}
	if err := first.Landed(r.Base); err != nil {
		t.Fatal(err)
	}
	if again := mustPlan(t, r); again != first || len(prompts()) != 1 {
		t.Errorf("a finished run got %v, after %d prompts", again, len(prompts()))
	}
	r.Base = git.Hash(gittest.Commit(t, r.Checkout.Root, "later.txt", "more\n"))
	if later := mustPlan(t, r); later == first || len(prompts()) != 2 {
		t.Errorf("later it got %v, after %d prompts", later, len(prompts()))
	}
}

func TestPlanningGetsPastALimitACrashAndABadAnswer(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, "echo 'API Error: 429' >&2; exit 1", "kill -9 $$", "echo 'Which tea?'", answers)
	mustPlan(t, r)
	if asked := prompts(); len(asked) != 4 || !strings.Contains(asked[3], "The goal: Sell tea") || !strings.Contains(asked[3], "cannot be used") {
		t.Errorf("it was asked %q", asked)
	}
}

func TestPlanningEndsByItself(t *testing.T) {
	t.Parallel()
	for turn, tries := range map[string]int{
		"echo 'Which tea?'":                 3,
		"exit 1":                            3,
		"echo 'API Error: 401' >&2; exit 1": 1,
	} {
		r, prompts := scripted(t, turn)
		plan, err := r.Plan(t.Context())
		if _, kept := os.Stat(plan.Path); !fail.AgentFailed.Is(err) || len(prompts()) != tries || kept == nil {
			t.Errorf("%s: %v, after %d prompts", turn, err, len(prompts()))
		}
	}
}

func TestPlanningStopsAtTheBudget(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, `echo '{"type":"turn.completed","usage":{"input_tokens":900,"output_tokens":100}}'`)
	r.Settings.Budget.Team, _ = usage.ParseBudget("1500tokens")
	for range 2 {
		if _, err := r.Plan(t.Context()); !fail.BudgetReached.Is(err) || len(prompts()) != 2 {
			t.Errorf("%v, after %d prompts", err, len(prompts()))
		}
	}
}

func TestThePlanIsFoundInAnAnswer(t *testing.T) {
	const tasks = "- [ ] Brew\n  ```sh\n  # boil\n  ```\n- [ ] Pour\n"
	for answer, name := range map[string]string{
		"# Tea\n" + tasks:                  "Tea",
		"Here it is.\n\n# Tea\n" + tasks:   "Tea",
		tasks:                              "Sell - [ ] tea",
		"# Tea\n```go\nx()\n```\n" + tasks: "Tea",
		"Here it is.\r\n```markdown\r\n# Tea\r\n" + tasks + "```\r\nShall I start?": "Tea",
	} {
		text, err := Request{Text: "Sell - [ ] tea"}.planIn(answer)
		if err != nil {
			t.Errorf("%q: %v", answer, err)
			continue
		}
		plan, err := planfile.Read("-", planfile.Options{Stdin: strings.NewReader(text)})
		if err != nil || plan.Name != name || len(plan.Tasks) != 2 || !strings.Contains(plan.Brief, "The goal: Sell - [ ] tea") || strings.Contains(text, "Here it is") {
			t.Errorf("%q gave %+v, %v", answer, plan, err)
		}
	}
	for _, answer := range []string{"", "Which tea?", "# Tea\n- [x] Brew\n", "- [ ] T001 Brew (depends on T002)\n- [ ] T002 Pour (depends on T001)\n"} {
		if text, err := (Request{Text: "Sell tea"}).planIn(answer); err == nil {
			t.Errorf("%q passed as %q", answer, text)
		}
	}
}
