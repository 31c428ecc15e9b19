//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// sharingTeam makes a team whose members have each claimed a task on a branch of
// its own. The first few work in clones of their own.
func sharingTeam(t *testing.T, members, clones int) (lead string, checkouts []string) {
	t.Helper()
	lead = gittest.Repo(t)
	gittest.Commit(t, lead, "list.txt", "start\n")
	clitest.Run(t, lead, "init", "crew")
	clitest.Run(t, lead, "config", "set", "unowned", "share")
	clitest.Run(t, lead, "config", "set", "branches", "task")
	if clones > 0 {
		gittest.Run(t, lead, "clone", "--bare", "--single-branch", ".", lead+"-hub.git")
		gittest.Run(t, lead, "remote", "add", "origin", lead+"-hub.git")
		clitest.Run(t, lead, "remote", "set", "origin")
	}
	for i := range members {
		name := fmt.Sprint("m", i)
		dir := clitest.Worktree(lead, name)
		clitest.Run(t, lead, "task", "add", "Add "+name)
		if i < clones {
			dir = lead + "-" + name
			gittest.Run(t, lead, "clone", lead+"-hub.git", dir)
			clitest.Run(t, dir, "join", "crew", name)
		} else {
			clitest.Run(t, lead, "add", name)
		}
		clitest.Run(t, dir, "claim")
		checkouts = append(checkouts, dir)
	}
	return lead, checkouts
}

// keepBothSides settles list.txt.
func keepBothSides(t *testing.T, dir string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "list.txt"))
	if err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, dir, "list.txt", regexp.MustCompile(`(?m)^[<=>]{7}.*\n`).ReplaceAllString(string(text), ""))
}

func wantLanded(t *testing.T, lead string, members int) {
	t.Helper()
	clitest.Run(t, lead, "merge")
	want := []string{"start"}
	for i := range members {
		want = append(want, fmt.Sprint("m", i))
	}
	if got := strings.Fields(gittest.Run(t, lead, "show", "main:list.txt")); !slices.Equal(slices.Sorted(slices.Values(got)),
		slices.Sorted(slices.Values(want))) {
		t.Errorf("main has %q, want %q", got, want)
	}
}

// Every task appends to one file, so each clashes with all the others.
func TestOfRacingDonesThatClashExactlyOnePasses(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]struct{ members, clones int }{"one clone": {gittest.Size(4, 6), 0}, "three clones": {3, 2}} {
		t.Run(name, func(t *testing.T) {
			lead, left := sharingTeam(t, size.members, size.clones)
			for i, dir := range left {
				gittest.Commit(t, dir, "list.txt", fmt.Sprintf("start\nm%d\n", i))
			}
			for len(left) > 0 {
				var losers, clashing []string
				finish := func(i int) clitest.Result { return clitest.Try(left[i], "done", "--summary", "The list has my line") }
				for i, r := range race(len(left), finish) {
					switch {
					case r.Code == 3 && strings.Contains(r.Stderr, "clash with"):
						losers, clashing = append(losers, left[i]), append(clashing, left[i])
					case r.Code == 3 && strings.Contains(r.Stderr, "is being settled"):
						losers = append(losers, left[i])
					case r.Code != 0:
						t.Fatalf("done exited %d: %s", r.Code, r.Stderr)
					}
				}
				if len(losers) != len(left)-1 {
					t.Fatalf("%d of %d passed", len(left)-len(losers), len(left))
				}
				for _, dir := range clashing {
					clitest.Run(t, dir, "pull")
					keepBothSides(t, dir)
					gittest.Run(t, dir, "commit", "-a", "--no-edit")
				}
				left = losers
			}
			wantLanded(t, lead, size.members)
		})
	}
}

func TestAgentWithOnlyMCPSettlesAClash(t *testing.T) {
	t.Parallel()
	lead, checkouts := sharingTeam(t, 2, 0)
	summary, message := toolArgs{"summary": "The list has my line"}, toolArgs{"message": "feat: add my line"}
	var agent mcpClient
	for i, dir := range checkouts {
		agent = connectMCP(t, dir)
		gittest.Write(t, dir, "list.txt", fmt.Sprintf("start\nm%d\n", i))
		agent.call("commit", message)
		if i == 0 {
			agent.call("done", summary)
		}
	}
	agent.refused("done", summary, "clash with m0's task 1 in list.txt", "pull")
	if text := agent.call("pull", nil, "list.txt"); strings.Contains(text, "git commit") || strings.Contains(text, "teamctl done") {
		t.Errorf("pull names a command to an agent with no shell:\n%s", text)
	}
	agent.refused("commit", message, "markers are left in list.txt")
	keepBothSides(t, checkouts[1])
	agent.call("commit", message)
	agent.call("done", summary)
	wantLanded(t, lead, 2)
}
