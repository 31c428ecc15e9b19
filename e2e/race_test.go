package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// race runs n processes at once and returns how each ended.
func race(n int, run func(i int) clitest.Result) []clitest.Result {
	results := make([]clitest.Result, n)
	start := make(chan struct{})
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			<-start
			results[i] = run(i)
		})
	}
	close(start)
	running.Wait()
	return results
}

func TestSixteenRacingClaimersHaveOneWinner(t *testing.T) {
	t.Parallel()
	for name, initArgs := range map[string][]string{"own writer": nil, "git plumbing": {"--object-format=sha256"}} {
		t.Run(name, func(t *testing.T) {
			lead := gittest.Repo(t, initArgs...)
			clitest.Run(t, lead, "init", "crew")
			for i := range 16 {
				clitest.Run(t, lead, "add", fmt.Sprint("m", i), "--no-worktree")
			}
			clitest.Run(t, lead, "task", "add", "The only task", "--owns", "src")

			var winners []state.MemberName
			for i, r := range race(16, func(i int) clitest.Result { return clitest.Try(lead, "claim", "--as", fmt.Sprint("m", i)) }) {
				if r.Code == 0 {
					winners = append(winners, state.MemberName(fmt.Sprint("m", i)))
				} else if r.Code != 4 {
					t.Errorf("a loser exited %d: %s", r.Code, r.Stderr)
				}
			}
			if task := clitest.JSON[state.Task](t, lead, "task", "show", "1"); len(winners) != 1 || task.Owner != winners[0] {
				t.Fatalf("the winners are %v and the owner is %s", winners, task.Owner)
			}
		})
	}
}

func TestEightAddsAtOnceAllSucceed(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t)
	for i, r := range race(8, func(i int) clitest.Result { return clitest.Try(lead, "add", fmt.Sprint("m", i)) }) {
		name := fmt.Sprint("m", i)
		if r.Code != 0 {
			t.Fatalf("adding %s exited %d: %s", name, r.Code, r.Stderr)
		}
		if me := clitest.JSON[insight.MemberInfo](t, clitest.Worktree(lead, name), "whoami"); string(me.Name) != name {
			t.Errorf("the worktree of %s belongs to %s", name, me.Name)
		}
	}
}

func TestRacingAddsOfOneNameLeaveOneMember(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t)
	codes := map[int]int{}
	for _, r := range race(6, func(int) clitest.Result { return clitest.Try(lead, "add", "alice") }) {
		codes[r.Code]++
	}
	if codes[0] != 1 || codes[3] != 5 {
		t.Errorf("the exit codes are %v, want one 0 and five 3", codes)
	}
	clitest.Run(t, clitest.Worktree(lead, "alice"), "whoami")
	if branches := gittest.Run(t, lead, "branch", "--list", "team/*"); strings.Count(branches, "team/") != 1 {
		t.Errorf("the branches are %q", branches)
	}
}
