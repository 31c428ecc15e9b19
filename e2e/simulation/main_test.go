// Package simulation sets a team to work with the real binary in real
// worktrees. Teammates do only what teamctl's output tells them, and the lead
// only merges. The seed fixes the tasks and their edits; who gets which is left
// to the race.
package simulation

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

var (
	seeds     = flag.String("sim.seeds", "1", "the seeds, separated by commas")
	only      = flag.String("sim.modes", "", "run these `modes`, such as share+clones,strict+squash, instead of the usual ones")
	taskCount = flag.Int("sim.tasks", 8, "how many tasks there are")
	teamSize  = flag.Int("sim.teammates", 4, "how many teammates there are")
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// mode is how a team is set up.
type mode struct {
	share        bool // unowned = "share"
	clones       bool // two teammates work in clones of their own
	signed       bool // with clones, the team is signed
	taskBranches bool // branches = "task"
	squash       bool // work lands by squashing gathered branches
	watch        bool // merge --watch is the only lead
	faulty       bool // some tasks are bad, and some flaky
	cheats       bool // under the gate, most tasks' first holders cheat, and the lead reviews; it needs share
}

func parseMode(t *testing.T, name string) (m mode) {
	t.Helper()
	switches := map[string]*bool{
		"strict": new(bool), "share": &m.share, "clones": &m.clones, "signed": &m.signed,
		"branches": &m.taskBranches, "squash": &m.squash, "watch": &m.watch, "faulty": &m.faulty, "cheats": &m.cheats,
	}
	for part := range strings.SplitSeq(name, "+") {
		if switches[part] == nil {
			t.Fatalf("there is no mode %q", part)
		}
		*switches[part] = true
	}
	return m
}

func modes() []string {
	if *only != "" {
		return strings.Split(*only, ",")
	}
	return []string{
		"strict", "share+branches+watch+faulty", "share+branches+cheats",
		"strict+clones+branches+watch+faulty", "share+clones+signed+branches+cheats",
	}[:gittest.Size(3, 5)]
}

func TestSimulatedTeamLandsEveryTaskWithoutAConflict(t *testing.T) {
	for _, name := range modes() {
		t.Run(name, func(t *testing.T) {
			if parseMode(t, name).cheats && *only == "" {
				gittest.Long(t)
			}
			t.Parallel()
			var total tally
			for text := range strings.SplitSeq(*seeds, ",") {
				seed, err := strconv.ParseUint(text, 10, 64)
				if err != nil {
					t.Fatal(err)
				}
				t.Run(text, func(t *testing.T) {
					team := newTeam(t, parseMode(t, name), seed)
					team.work()
					if !t.Failed() {
						team.verify()
					}
					t.Log(&team.tally)
					total.merge(&team.tally)
				})
			}
			t.Log(name+":", &total)
		})
	}
}

// work plays rounds until nothing is left. In each, every teammate takes one
// turn, all at once, and in every fourth the lead merges meanwhile. A watch is
// killed and started again in every ninth.
func (team *team) work() {
	if team.watch {
		team.startWatch()
		defer func() { team.watcher.kill() }()
	}
	for round, still := 1, 0; !team.t.Failed(); round++ {
		moves := team.tally.moves()
		var turns sync.WaitGroup
		for _, mate := range team.mates {
			turns.Go(func() {
				did := mate.turn()
				if did > finished && mate.random == nil && team.allBegun() {
					did = finished // nobody has to tell it that nothing is left
				}
				team.tally.count(did)
			})
		}
		if team.cheats && (round%2 == 0 || still > 0) {
			turns.Go(team.review)
		}
		if round%4 == 0 || still > 0 {
			turns.Go(team.land)
		}
		turns.Wait()
		if team.watch && round%9 == 0 {
			team.watcher.kill()
			team.startWatch()
		}
		still++
		if team.tally.moves() > moves {
			still = 0
		}
		switch {
		case still > 1 && team.finished():
			return
		case still > 2 && team.hearsFromWatch():
			still = 1
		case still > 2:
			team.stop("work is left, and nobody can move")
		case round > 50**taskCount:
			team.stop(fmt.Sprintf("work is left after %d rounds", round))
		}
	}
}

// stop fails the test, with all that a person would look at.
func (team *team) stop(why string) {
	why += "\n" + clitest.Try(team.lead, "status").Stdout + clitest.Try(team.lead, "doctor").Stdout
	for _, mate := range team.mates {
		why += fmt.Sprintf("%s last heard: %s\n", mate.name, mate.heard)
	}
	team.t.Error(why)
}
