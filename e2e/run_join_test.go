//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// machineAgent commits a file named for its clone's role, its first argument. The lead's
// does not finish before the test says so, and the doomed one never does.
const machineAgent = `cat >/dev/null
id=$(teamctl whoami --json | sed -n 's/.*"task": *\([0-9]*\).*/\1/p')
[ -n "$id" ] || exit 0
echo "$1" >"$1-$id" && git add . && git commit -qm "feat: begin task $id" && teamctl sync
touch "$HOME/$1-at-work"
case $1 in
doomed) exec sleep 600 ;;
*) until [ -e "$HOME/go" ]; do sleep 0.2; done ;;
esac
teamctl done -m "Added the file of task $id"`

// clone makes another machine, whose agent has a role.
func (p planned) clone(bare, role string) planned {
	p.t.Helper()
	far := *p.crew
	far.lead = filepath.Join(p.t.TempDir(), role)
	gittest.Run(p.t, p.lead, "clone", "-q", bare, far.lead)
	p.crew = &far
	p.run("config", "set", "agents.script.command", "--", "sh", "-c", machineAgent, "script", role)
	return p
}

// awaitWork waits until the agent of a run has made its commit.
func (p planned) awaitWork(role string, result <-chan clitest.Result) {
	p.t.Helper()
	eventually(p.t, role+" is at work", func() bool {
		if len(result) > 0 {
			p.t.Fatalf("the run of %s has ended: %+v", role, <-result)
		}
		_, err := os.Stat(filepath.Join(p.home, role+"-at-work"))
		return err == nil
	})
}

func TestRunOnThreeMachinesOutlivesOne(t *testing.T) {
	t.Parallel()
	runOnThreeMachines(t, false)
}

func TestRunOnThreeMachinesInASignedTeam(t *testing.T) {
	gittest.Long(t)
	t.Parallel()
	runOnThreeMachines(t, true)
}

func runOnThreeMachines(t *testing.T, signed bool) {
	first, bare := newPlanned(t), filepath.Join(t.TempDir(), "app.git")
	gittest.Run(t, first.lead, "clone", "-q", "--bare", ".", bare)
	lead, steady, doomed := first.clone(bare, "lead"), first.clone(bare, "steady"), first.clone(bare, "doomed")
	lead.write("team.toml", "name = 'shop'\npolicy = {stale_after = '9s'}\ntasks = [{subject = 'One'}, {subject = 'Two'}, {subject = 'Three'}]")
	flags := []string{"run", "--agent", "script", "--size", "1", "--yes", "--json", "--deadline", "5m"}
	leading := append([]string{"team.toml", "--remote", "origin", "--check", "true"}, flags[1:]...)
	if signed {
		leading = append(leading, "--signed")
	}
	_, led := lead.launch(append([]string{"run"}, leading...)...)
	lead.awaitWork("lead", led)

	joining := slices.Concat(flags, []string{"--join", "shop"})
	if signed {
		for _, guest := range []planned{steady, doomed} {
			admit := regexp.MustCompile("`teamctl (remote admit [^`]+)`").FindStringSubmatch(guest.try(joining...).Stderr)
			if admit == nil {
				t.Fatal("a clone that is not admitted is not told how to be")
			}
			lead.run(strings.Fields(admit[1])...)
		}
	}
	_, helped := steady.launch(joining...)
	pid, killed := doomed.launch(joining...)
	lead.awaitWork("steady", helped)
	lead.awaitWork("doomed", killed)
	_ = syscall.Kill(pid, syscall.SIGKILL)
	<-killed
	t.Cleanup(func() {
		if t.Failed() {
			doomed.try(joining...) // which ends its agent
		}
	})

	// The other two are as silent, but their runs are there.
	takenBack := func() []state.Entry { return clitest.JSON[[]state.Entry](t, lead.lead, "log", "--kind", "release") }
	eventually(t, "a task is taken back", func() bool { return len(takenBack()) > 0 })
	if err := os.WriteFile(filepath.Join(lead.home, "go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if s := lead.ended(<-led, recap.Done, 3, 0); s.Kept || len(takenBack()) != 1 {
		t.Errorf("the team is kept (%v), or more than one task was taken back: %+v", s.Kept, takenBack())
	}
	wantText(t, "the files that landed", gittest.Run(t, lead.lead, "ls-tree", "--name-only", "main"), "lead-1", "steady-", "doomed-")
	steady.ended(<-helped, recap.Done, 3, 0)
	doomed.ended(doomed.try(joining...), recap.Done, 3, 0)
	for _, machine := range []planned{lead, steady, doomed} {
		if list := gittest.Run(t, machine.lead, "worktree", "list"); strings.Contains(list, "agent-") {
			t.Errorf("worktrees are left:\n%s", list)
		}
	}
	if status := gittest.Run(t, steady.lead, "status", "--short", "--branch"); status != "## main...origin/main" {
		t.Errorf("the checkout of a clone that joined is %q", status)
	}
	if signed {
		gittest.Run(t, lead.lead, "fetch", "-q", "origin")
		lead.run("remote", "verify", "origin/teamctl/shop")
	}
}
