//go:build unix

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// storages are the ways in which a write reaches the branch. Each makes a team
// with a member alice, who has no worktree.
var storages = []struct {
	name     string
	initArgs []string
	remote   bool
}{{name: "direct"}, {name: "plumbing", initArgs: []string{"--object-format=sha256"}}, {name: "remote", remote: true}}

func smallTeam(t *testing.T, remote bool, initArgs ...string) string {
	lead := repo(t, initArgs...)
	clitest.Run(t, lead, "init", "crew")
	clitest.Run(t, lead, "add", "alice", "--no-worktree")
	clitest.Run(t, lead, "task", "add", "The task", "--owns", "src")
	if remote {
		publish(t, lead)
	}
	return lead
}

// ledger follows the messages from the lead to alice, who reads none.
type ledger struct{ acknowledged, interrupted []string }

func (l *ledger) note(body string, r clitest.Result) {
	if r.Code == 0 {
		l.acknowledged = append(l.acknowledged, body)
	} else {
		l.interrupted = append(l.interrupted, body)
	}
}

// audit checks that no operation is half applied and none that was acknowledged is missing.
func (l *ledger) audit(t *testing.T, lead string) {
	t.Helper()
	stored := logged(t, lead)
	inbox := clitest.JSON[[]state.Message](t, lead, "inbox", "--as", "alice", "--peek", "--limit", "0")
	if !slices.Equal(bodies(inbox), stored) || len(slices.Compact(slices.Sorted(slices.Values(stored)))) != len(stored) {
		t.Fatalf("the history has %q and the inbox %q", stored, bodies(inbox))
	}
	if kept := slices.DeleteFunc(stored, func(body string) bool { return slices.Contains(l.interrupted, body) }); !slices.Equal(kept,
		l.acknowledged) {
		t.Fatalf("acknowledged %q, but stored %q", l.acknowledged, kept)
	}
	fsck(t, lead)
}

// holds reports whether alice holds the task, on which two records must agree.
func holds(t *testing.T, lead string) bool {
	t.Helper()
	status := clitest.JSON[insight.Status](t, lead, "status")
	alice, task := status.Members[1], status.Tasks[0]
	if held := task.Status == state.InProgress; held != (alice.Task == 1) || held != (alice.Holds != "") || held != (task.Owner == "alice") {
		t.Fatalf("half applied: the task is %+v and alice %+v", task, alice)
	}
	return alice.Task == 1
}

func toggle(holding bool) []string {
	if holding {
		return []string{"task", "release", "1", "--note", "Nothing is done", "--as", "alice"}
	}
	return []string{"claim", "1", "--as", "alice"}
}

// killAfter runs teamctl and kills its process group after a delay.
func killAfter(t *testing.T, delay time.Duration, dir string, args ...string) clitest.Result {
	cmd := clitest.Command(dir, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// Until it has been waited for, its number cannot pass to another process.
	time.Sleep(delay)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	return clitest.Result{Code: cmd.ProcessState.ExitCode()}
}

func TestKillsAtRandomPointsLoseNothing(t *testing.T) {
	t.Parallel()
	for i, storage := range append(slices.Clip(storages), storages[len(storages)-1]) {
		signed := i == len(storages)
		if signed {
			storage.name = "signed"
		}
		t.Run(storage.name, func(t *testing.T) {
			lead, choose := smallTeam(t, storage.remote, storage.initArgs...), random(i)
			if signed {
				clitest.Run(t, lead, "remote", "set", "origin", "--signed")
			}
			var mail ledger
			kills, midway, applied, holding, lasts := 0, 0, 0, false, 10*time.Millisecond
			for n, wanted := 0, []int{size(gittest.Size(10, 30), 1000), size(gittest.Size(2, 5), 200)}[min(i, 1)]; kills < wanted; n++ {
				if n == 100*wanted {
					t.Fatalf("only %d of %d commands were still running when the kill came", kills, n)
				}
				body := fmt.Sprint("message ", n)
				args, decides := []string{"send", "alice", body}, n%4 == 3
				if decides {
					args = toggle(holding)
				}
				// The first part of a run is start-up, where a kill proves little.
				r := killAfter(t, time.Duration((0.4+0.6*choose.Float64())*float64(lasts)), lead, args...)
				if _, err := os.Stat(filepath.Join(lead, ".git/teamctl/teams/crew/bus/next")); err == nil {
					midway++
				}
				if !decides {
					mail.note(body, r)
				}
				started := time.Now()
				clitest.Run(t, lead, "send", "alice", body+" again")
				lasts = min(time.Since(started), 2*lasts)
				mail.note(body+" again", clitest.Result{})
				was := holding
				if decides {
					holding = holds(t, lead)
				}
				switch {
				case r.Code == -1:
					kills++
					if holding != was {
						applied++
					}
				case r.Code != 0 || decides && holding == was:
					t.Fatalf("%v exited %d, and alice's holding is %t", args, r.Code, holding)
				}
			}
			mail.audit(t, lead)
			if signed {
				clitest.Run(t, filepath.Join(lead, "../origin.git"), "remote", "verify", branch)
			}
			applied += len(logged(t, lead)) - len(mail.acknowledged)
			t.Logf("%d kills, %d while the ref was being moved, %d after the commit; %d acknowledged messages", kills, midway,
				applied, len(mail.acknowledged))
		})
	}
}
