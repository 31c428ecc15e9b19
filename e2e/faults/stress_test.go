//go:build unix

package faults

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// stress has eight writers send beside loops of git pack-refs, git gc and
// commits by hand. It returns how many of those commits were lost.
func stress(t *testing.T, sends int, disable string) (lost int) {
	lead := repo(t)
	clitest.Run(t, lead, "init", "crew")
	for w := range 8 {
		clitest.Run(t, lead, "add", fmt.Sprint("w", w), "--no-worktree")
	}
	var done atomic.Bool
	var writers, loops sync.WaitGroup
	rounds := make([]int, 3)
	for i, script := range []string{
		"git pack-refs --all && sleep 0.02",
		"git gc --quiet && sleep 0.05",
		`tip=$(git rev-parse $0) && new=$(git commit-tree -m "by hand" -p $tip $tip^{tree}) && git update-ref $0 $new $tip`,
	} {
		loops.Go(func() {
			for tries := 0; !done.Load() || rounds[i] == 0 && tries < 100; tries++ {
				cmd := exec.Command("sh", "-c", script, branch)
				cmd.Dir = lead
				if cmd.Run() == nil { // they lose races among themselves too
					rounds[i]++
				}
			}
		})
	}
	for w := range 8 {
		writers.Go(func() {
			for n := range sends {
				if r := try("TEAMCTL_DISABLE="+disable, lead, "send", "--as", fmt.Sprint("w", w), "team-lead",
					fmt.Sprintf("w%d %d", w, n)); r.Code != 0 {
					t.Errorf("a send exited %d: %s", r.Code, r.Stderr)
				}
			}
		})
	}
	writers.Wait()
	done.Store(true)
	loops.Wait()
	if slices.Contains(rounds, 0) {
		t.Fatalf("a loop beside the writers never succeeded: %v", rounds)
	}

	read := bodies(clitest.JSON[[]state.Message](t, lead, "inbox", "--peek", "--limit", "0"))
	if stored := logged(t, lead); len(read) != 8*sends || !slices.Equal(read, stored) {
		t.Fatalf("of %d messages, %d are stored and %d read, or in another order", 8*sends, len(stored), len(read))
	}
	next := map[string]int{}
	for _, body := range read {
		writer, _, _ := strings.Cut(body, " ")
		if want := fmt.Sprint(writer, " ", next[writer]); body != want {
			t.Fatalf("read %q where %q was due", body, want)
		}
		next[writer]++
	}
	fsck(t, lead)
	lost = rounds[2] - strings.Count(gittest.Run(t, lead, "log", "--format=%s", branch), "by hand")
	t.Logf("%d sends beside %d runs of pack-refs, %d of gc and %d commits by hand, of which %d were lost", len(read),
		rounds[0], rounds[1], rounds[2], lost)
	return lost
}

func TestEightWritersLoseNothingBesidePackingAndGC(t *testing.T) {
	t.Parallel()
	if lost := stress(t, size(gittest.Size(20, 100), 100), ""); lost != 0 {
		t.Fatalf("%d commits by hand were overwritten", lost)
	}
}

func TestStressNoticesADisabledCompareAndSwap(t *testing.T) {
	t.Parallel()
	gittest.Thorough(t)
	// A commit by hand must fall between a writer's read and its lock, which takes luck.
	for range 50 {
		if stress(t, 10, "compare-and-swap") > 0 {
			return
		}
	}
	t.Fatal("no commit was lost")
}
