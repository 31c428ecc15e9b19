//go:build unix

package planner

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

const answers = `echo '{"title": "Tea", "purpose": "", "shared": "", "brief": "", "left_out": [], "tasks": [` +
	`{"id": "a", "title": "Sell tea", "lines": "1", "do": "Sell it.", "criteria": ["It sells"]}]}'`

// scripted has an agent run one of the commands in each turn, and the last for
// ever. prompts returns what it has been asked.
func scripted(t *testing.T, turns ...string) (p *Planner, prompts func() []string) {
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
	return &Planner{
			Prospect: checkout.Prospect{Name: "goal", Checkout: here, Settings: local, Note: func(string) {}},
			Base:     git.Hash(base), Agent: cli.Agent{Name: "mine", Command: []string{"sh", "-c", script, asked}},
		}, func() (all []string) {
			files, _ := filepath.Glob(asked + "/*")
			for _, file := range files {
				data, _ := os.ReadFile(file)
				all = append(all, string(data))
			}
			return all
		}
}

func mustPlan(t *testing.T, p *Planner, goal string) Folder {
	t.Helper()
	_, folder, err := p.Goal(t.Context(), goal, planfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestAGoalIsPlannedOnceUntilItHasLandedAndTheBaseMovesOn(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, "grep -q tea shop.txt && echo coffee > shop.txt && touch stray && "+answers)
	first := mustPlan(t, r, "Sell tea")
	if left := gittest.Run(t, r.Checkout.Root, "status", "--porcelain", "--ignored"); left != "" {
		t.Errorf("the planner left:\n%s", left)
	}
	if linked, err := r.Checkout.Linked(); len(linked) > 0 || err != nil {
		t.Errorf("its worktree is left: %v, %v", linked, err)
	}
	r.Base = git.Hash(gittest.Commit(t, r.Checkout.Root, "half.txt", "landed\n"))
	if again := mustPlan(t, r, " Sell\n tea "); again != first {
		t.Errorf("a resumed run got %v", again)
	}
	if err := first.Landed(r.Base); err != nil {
		t.Fatal(err)
	}
	if again := mustPlan(t, r, "Sell tea"); again != first || len(prompts()) != 1 {
		t.Errorf("a finished run got %v, after %d prompts", again, len(prompts()))
	}
	r.Base = git.Hash(gittest.Commit(t, r.Checkout.Root, "later.txt", "more\n"))
	if later := mustPlan(t, r, "Sell tea"); later == first || len(prompts()) != 2 {
		t.Errorf("later it got %v, after %d prompts", later, len(prompts()))
	}
}

func TestPlanningGetsPastALimitACrashAndABadAnswer(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, "echo 'API Error: 429' >&2; exit 1", "kill -9 $$", "echo 'Which tea?'", answers)
	mustPlan(t, r, "Sell tea")
	if asked := prompts(); len(asked) != 4 || !strings.Contains(asked[3], "The goal: Sell tea") ||
		!strings.Contains(asked[3], "cannot be used") {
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
		_, folder, err := r.Goal(t.Context(), "Sell tea", planfile.Options{})
		if _, kept := os.Stat(folder.Editable()); !fail.AgentFailed.Is(err) || len(prompts()) != tries || kept == nil {
			t.Errorf("%s: %v, after %d prompts", turn, err, len(prompts()))
		}
	}
}

func TestPlanningStopsAtTheBudget(t *testing.T) {
	t.Parallel()
	r, prompts := scripted(t, `echo '{"type":"turn.completed","usage":{"input_tokens":900,"output_tokens":100}}'`)
	r.Settings.Budget.Team, _ = usage.ParseBudget("1500tokens")
	for range 2 {
		if _, _, err := r.Goal(t.Context(), "Sell tea", planfile.Options{}); !fail.BudgetReached.Is(err) || len(prompts()) != 2 {
			t.Errorf("%v, after %d prompts", err, len(prompts()))
		}
	}
}

func TestThePromptHasWhatThePlannerWouldLookFor(t *testing.T) {
	t.Parallel()
	p, prompts := scripted(t, answers)
	gittest.Commit(t, p.Checkout.Root, ".env", "KEY=secret\n")
	p.Base = git.Hash(gittest.Commit(t, p.Checkout.Root, "src/price.go", "const cents = 250\n"))
	if _, _, err := p.Read(t.Context(), &planfile.Source{Path: "idea.txt", Text: "Sell tea; see price.go and .env\n"},
		planfile.Options{}); err != nil {
		t.Fatal(err)
	}
	prompt := prompts()[0]
	for _, want := range []string{"src/: price.go\n", "const cents = 250", "1|Sell tea; see"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if strings.Contains(prompt, "secret") {
		t.Error("it has what is in .env")
	}
}
