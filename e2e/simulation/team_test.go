package simulation

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// team is one run of the simulation.
type team struct {
	mode
	t     *testing.T
	seed  uint64
	lead  string // its checkout
	mates []*teammate
	tally tally

	watcher watcher

	lock    sync.Mutex
	written map[string][]string // the lines committed to each file, in order
	claims  map[int]int         // how often each task has been claimed

	completed, guilty map[int]bool // by task; see finishing
	insisted          sync.Map     // the tasks in which a private file has been committed
}

func newTeam(t *testing.T, m mode, seed uint64) *team {
	t.Helper()
	team := &team{
		mode: m, t: t, seed: seed, lead: gittest.Repo(t),
		written: map[string][]string{}, claims: map[int]int{}, completed: map[int]bool{}, guilty: map[int]bool{},
	}
	for file, text := range firstFiles() {
		gittest.Write(t, team.lead, file, text)
	}
	for file, text := range judgingFiles() {
		gittest.Write(t, team.lead, file, text)
	}
	gittest.Run(t, team.lead, "add", ".")
	gittest.Run(t, team.lead, "commit", "-m", "chore: add the sources")
	clitest.Run(t, team.lead, "init", "crew")
	team.configure()
	random := rand.New(rand.NewPCG(seed, 0))
	for id := 1; id <= *taskCount; id++ {
		clitest.Run(t, team.lead, append([]string{"task", "add", fmt.Sprint("Task ", id)}, taskFlags(random, id)...)...)
	}
	team.addTeammates()
	if m.cheats {
		team.configureGate()
	}
	return team
}

func (team *team) configure() {
	set := func(key, value string) { clitest.Run(team.t, team.lead, "config", "set", key, value) }
	set("shared", "lock")
	set("merge.regenerate", relock)
	set("merge.check", team.check())
	if team.share {
		set("unowned", "share")
	}
	if team.taskBranches {
		set("branches", "task")
	}
}

func (team *team) addTeammates() {
	t, hub := team.t, team.lead+"-hub.git"
	if team.clones {
		gittest.Run(t, team.lead, "clone", "--bare", "--single-branch", ".", hub)
		gittest.Run(t, team.lead, "remote", "add", "origin", hub)
		clitest.Run(t, team.lead, "remote", "set", "origin", fmt.Sprint("--signed=", team.signed))
	}
	for i := range *teamSize {
		mate := &teammate{team: team, name: fmt.Sprint("m", i)}
		if team.clones && i < 2 {
			mate.dir = team.lead + "-" + mate.name
			gittest.Run(t, team.lead, "clone", hub, mate.dir)
			if team.signed {
				clitest.JoinSigned(t, team.lead, mate.dir, mate.name)
			} else {
				clitest.Run(t, mate.dir, "join", "crew", mate.name)
			}
			clitest.Run(t, mate.dir, "config", "set", "merge.regenerate", relock)
		} else {
			clitest.Run(t, team.lead, "add", mate.name)
			mate.dir = clitest.Worktree(team.lead, mate.name)
		}
		team.mates = append(team.mates, mate)
	}
}

// run runs a command. Any exit code but zero and the allowed ones fails the test.
func (team *team) run(dir string, command []string, allowed ...int) clitest.Result {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	r := clitest.Finish(cmd)
	if r.Code != 0 && !slices.Contains(allowed, r.Code) {
		team.t.Errorf("%s: %q exited %d\n%s%s", filepath.Base(dir), command, r.Code, r.Stdout, r.Stderr)
	}
	return r
}

func teamctl(args ...string) []string { return append([]string{"teamctl"}, args...) }

func shell(script string) []string { return []string{"sh", "-ec", script} }

// claimed returns how often a task has been claimed, this time included.
func (team *team) claimed(task int) int {
	team.lock.Lock()
	defer team.lock.Unlock()
	team.claims[task]++
	return team.claims[task]
}

// allBegun reports whether every task of the plan has been claimed.
func (team *team) allBegun() bool {
	team.lock.Lock()
	defer team.lock.Unlock()
	for task := range *taskCount {
		if team.claims[task+1] == 0 {
			return false
		}
	}
	return true
}

func (team *team) committed(e edit) {
	team.lock.Lock()
	defer team.lock.Unlock()
	team.written[e.file] = append(team.written[e.file], e.line)
}
