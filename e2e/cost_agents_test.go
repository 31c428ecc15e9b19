//go:build agents && unix

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// This is the benchmark of what teamctl adds to a model's work. With -v it prints
// its figures. Each task's own work is one request, which writes a file.

const (
	costTasks        = 6
	requestsForATask = 1 // that teamctl may add: the call of done
)

var (
	claimedTask = regexp.MustCompile(`Task (\d+) has been claimed for you`)
	ownWorktree = regexp.MustCompile(`Work only in (\S+),`)
)

func costPlan() string {
	plan := "# Shop\n\nPrices are in cents.\n\n## Goods\n"
	for id := 1; id <= costTasks; id++ {
		if id == costTasks {
			plan += "\n## Then\n"
		}
		plan += fmt.Sprintf("- [ ] Add item %d\n  It has a file of its own, which holds its price.\n", id)
	}
	return plan
}

func writeItem(dir, id string) mockmodel.Step {
	return mockmodel.Write(filepath.Join(dir, "item-"+id+".txt"), "100\n")
}

// obey is a model that does what it is told and no more. Asked anything else, it
// says that it has finished, and that request counts against teamctl.
func obey(r mockmodel.Request) mockmodel.Reply {
	claims, worktree := claimedTask.FindAllStringSubmatch(r.Text, -1), ownWorktree.FindStringSubmatch(r.Text)
	if claims == nil || worktree == nil {
		return mockmodel.Say("I have no task.")(r)
	}
	id := claims[len(claims)-1][1]
	switch message := "feat: add item " + id; {
	case !strings.Contains(r.Text, "item-"+id+".txt"):
		return writeItem(worktree[1], id)(r)
	case !strings.Contains(r.Text, message+"\n"):
		return mockmodel.MCP("done", mockmodel.Args{"commit": message, "summary": "Its file holds its price."})(r)
	}
	return mockmodel.Say("I have finished.")(r)
}

// traffic is what reached the model, in tokens of four bytes.
type traffic struct{ requests, first, sent int }

func trafficOf(requests []mockmodel.Request) traffic {
	total := traffic{requests: len(requests), first: requests[0].Size / 4}
	for _, r := range requests {
		total.sent += r.Size / 4
	}
	return total
}

func aloneOnThePlan(t *testing.T) traffic {
	model, dir := mockmodel.Start(t), gittest.Repo(t)
	for id := 1; id <= costTasks; id++ {
		model.Script(cli.Claude, writeItem(dir, fmt.Sprint(id)))
	}
	model.Script(cli.Claude, mockmodel.Shell("git add -A && git commit -m 'feat: add the items'"), mockmodel.Say("I have finished."))
	claude := exec.CommandContext(t.Context(), "claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
	claude.Dir, claude.Env, claude.Stdin = dir, model.Env(t.TempDir()), strings.NewReader(costPlan())
	if out, err := claude.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantItems(t, dir)
	return trafficOf(model.Requests(cli.Claude))
}

func teamOnThePlan(t *testing.T, size string) traffic {
	model := mockmodel.Start(t)
	model.Otherwise(cli.Claude, obey)
	c := newCrew(t, model.Env(t.TempDir()))
	gittest.Write(t, c.lead, "PLAN.md", costPlan())
	c.run("run", "PLAN.md", "--agent", "claude", "--size", size, "--check", "true", "--as-written", "--no-review", "--allow", "--yes")
	wantItems(t, c.lead)
	requests := model.Requests(cli.Claude)
	// A real model would have to search for a tool that is not loaded, and pays for each one that is.
	offers := func(tool string) bool { return slices.Contains(requests[0].Tools, tool) }
	if !offers("mcp__teamctl__done") || offers("mcp__teamctl__shutdown_reject") || offers("ScheduleWakeup") {
		t.Errorf("the first request offers %v", requests[0].Tools)
	}
	return trafficOf(requests)
}

func wantItems(t *testing.T, dir string) {
	t.Helper()
	if files := gittest.Run(t, dir, "ls-tree", "--name-only", "main"); strings.Count(files, "item-") != costTasks {
		t.Fatalf("main has:\n%s", files)
	}
}

func TestRealClaudeSpendsOneRequestATaskOnTeamctl(t *testing.T) {
	mockmodel.Require(t, cli.Claude)
	alone := aloneOnThePlan(t)
	t.Logf("alone: %d requests; %d tokens in the first, and %d sent in all", alone.requests, alone.first, alone.sent)
	for _, size := range []string{"1", "3"} {
		team := teamOnThePlan(t, size)
		t.Logf("run --size %s: %d requests; %d tokens in the first, and %d sent in all; for each task it adds %.2f requests and %d tokens sent",
			size, team.requests, team.first, team.sent, float64(team.requests-alone.requests)/costTasks, (team.sent-alone.sent)/costTasks)
		if most := costTasks * (1 + requestsForATask); team.requests > most {
			t.Errorf("run --size %s took %d requests, and %d are enough", size, team.requests, most)
		}
	}
}
