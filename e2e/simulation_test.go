package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

var (
	simSeeds  = flag.String("sim.seeds", "1", "the simulation's seeds, separated by commas")
	simClones = flag.Int("sim.clones", 0, "how many of the simulation's teammates work in clones of their own")
	simSquash = flag.Bool("sim.squash", false, "land the simulation's work by squashing gathered branches")
)

const (
	simTeammates = 6
	// The lock file lists every line of every source file, so any two tasks conflict in it.
	simRelock = "cat */*.go */*.css | sort > lock"
)

var simTasks = gittest.Size(14, 40)

var simPatterns = []string{"a/**", "b/**", "c/**", "d/**", "e/**", "f/**", "**/x.css", "{a,b}/*.go", "c/y.go", "d/*.css", "{e,f}/x.go"}

func simFiles() (files []string) {
	for _, dir := range "abcdef" {
		for _, name := range []string{"x.go", "y.go", "x.css"} {
			files = append(files, string(dir)+"/"+name)
		}
	}
	return files
}

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

// simulation is a team at work. Every change appends to a file, so two that do
// not share one line of history conflict.
type simulation struct {
	t    *testing.T
	seed uint64
	lead string

	completed, releases atomic.Int32
	lock                sync.Mutex
	written             map[string][]string // by file
	turns               map[int]int         // how often each task has been claimed
}

// Six teammates race through the tasks while the lead merges. The seed fixes
// the tasks and what their holders do; who gets which is left to the race.
func TestSimulatedTeamLandsEveryTaskWithoutAConflict(t *testing.T) {
	t.Parallel()
	for text := range strings.SplitSeq(*simSeeds, ",") {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(text, func(t *testing.T) {
			sim := &simulation{t: t, seed: seed, written: map[string][]string{}, turns: map[int]int{}}
			var teammates sync.WaitGroup
			for _, dir := range sim.start() {
				teammates.Go(func() {
					for sim.running() {
						sim.step(dir)
					}
				})
			}
			for landed := int32(0); sim.running(); {
				// The lead has mail whenever a task ends.
				sim.run(sim.lead, 4, "teamctl", "wait", "--timeout", "1s")
				if done := sim.completed.Load(); done >= landed+7 {
					landed = done
					sim.land()
				}
			}
			teammates.Wait()
			if sim.land(); !t.Failed() {
				sim.checkBase()
				sim.checkHoldings()
			}
		})
	}
}

func (sim *simulation) running() bool {
	return sim.completed.Load() < int32(simTasks) && !sim.t.Failed()
}

// run returns a command's output, and whether it succeeded. Any exit code but
// zero and the allowed one fails the test.
func (sim *simulation) run(dir string, allowed int, command ...string) (string, bool) {
	var stderr strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != allowed {
		sim.t.Errorf("%s: %q: %v\n%s%s", filepath.Base(dir), command, err, out, &stderr)
	}
	return string(out), err == nil
}

// start makes the team and its tasks, and returns the teammates' checkouts.
func (sim *simulation) start() (checkouts []string) {
	t, random := sim.t, rand.New(rand.NewPCG(sim.seed, 0))
	sim.lead = gittest.Repo(t)
	for _, file := range append(simFiles(), "lock") {
		gittest.Write(t, sim.lead, file, "")
	}
	gittest.Run(t, sim.lead, "add", ".")
	gittest.Run(t, sim.lead, "commit", "-m", "chore: add the sources")
	clitest.Run(t, sim.lead, "init", "crew")
	clitest.Run(t, sim.lead, "config", "set", "shared", "lock")
	clitest.Run(t, sim.lead, "config", "set", "merge.regenerate", simRelock)
	clitest.Run(t, sim.lead, "config", "set", "merge.check", "cat */*.go */*.css | sort | cmp - lock")
	for id := 1; id <= simTasks; id++ {
		args := []string{"task", "add", fmt.Sprint("Task ", id)}
		for range 1 + random.IntN(2) {
			args = append(args, "--owns", simPatterns[random.IntN(len(simPatterns))])
		}
		for range min(id-1, random.IntN(3)) {
			args = append(args, "--after", strconv.Itoa(1+random.IntN(id-1)))
		}
		clitest.Run(t, sim.lead, args...)
	}
	hub := sim.lead + "-hub.git"
	if *simClones > 0 {
		gittest.Run(t, sim.lead, "clone", "--bare", "--single-branch", ".", hub)
		gittest.Run(t, sim.lead, "remote", "add", "origin", hub)
		clitest.Run(t, sim.lead, "remote", "set", "origin")
	}
	for i := range simTeammates {
		name := fmt.Sprint("m", i)
		if i >= *simClones {
			clitest.Run(t, sim.lead, "add", name)
			checkouts = append(checkouts, clitest.Worktree(sim.lead, name))
			continue
		}
		clone := sim.lead + "-" + name
		gittest.Run(t, sim.lead, "clone", hub, clone)
		clitest.Run(t, clone, "join", "crew", name)
		clitest.Run(t, clone, "config", "set", "merge.regenerate", simRelock)
		checkouts = append(checkouts, clone)
	}
	return checkouts
}

// step claims a task, changes some of its files, and completes or releases it.
func (sim *simulation) step(dir string) {
	out, claimed := sim.run(dir, 4, "teamctl", "claim", "--json")
	if !claimed {
		sim.run(dir, 4, "teamctl", "wait", "--timeout", "1s")
		return
	}
	var task struct {
		ID   int
		Owns []string
	}
	if err := json.Unmarshal([]byte(out), &task); err != nil {
		sim.t.Error(err)
		return
	}
	sim.lock.Lock()
	sim.turns[task.ID]++
	turn := sim.turns[task.ID]
	random := rand.New(rand.NewPCG(sim.seed, uint64(100*task.ID+turn)))
	files := slices.DeleteFunc(simFiles(), func(file string) bool { return !matchesAny(task.Owns, file) })
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	script := ""
	for _, file := range files[:min(2, len(files))] {
		line := fmt.Sprintf("%s task %d turn %d", file, task.ID, turn)
		sim.written[file] = append(sim.written[file], line)
		script += fmt.Sprintf("echo %s >> %s; ", line, file)
	}
	sim.lock.Unlock()
	sim.run(dir, 0, "sh", "-ec", script+simRelock+"; git commit -qam 'feat: work on a task'")
	switch chance := random.IntN(10); {
	case chance < 2:
		sim.run(dir, 0, "teamctl", "task", "release", "--note", "Part of it is written")
		sim.releases.Add(1)
		return
	case chance == 2 && !strings.HasSuffix(dir, "m5"):
		sim.run(dir, 0, "teamctl", "pull", "--from", "m5")
	}
	sim.run(dir, 0, "teamctl", "done", "--summary", "Every file has its line")
	sim.completed.Add(1)
}

func (sim *simulation) land() {
	if *simClones > 0 {
		sim.run(sim.lead, 0, "teamctl", "sync")
	}
	if *simSquash {
		sim.run(sim.lead, 0, "sh", "-ec", "teamctl merge --into pr; git merge --squash pr; git commit --no-verify --allow-empty -m 'feat: squash'")
	} else {
		sim.run(sim.lead, 0, "teamctl", "merge")
	}
}

func (sim *simulation) checkBase() {
	t := sim.t
	if *simSquash {
		clitest.Run(t, sim.lead, "merge")
	}
	var all []string
	for _, file := range simFiles() {
		// Holders of one file took turns, so its lines are in the order of their claims.
		if got, want := gittest.Run(t, sim.lead, "show", "main:"+file), strings.Join(sim.written[file], "\n"); got != want {
			t.Errorf("main has %s as\n%s\nwant\n%s", file, got, want)
		}
		all = append(all, sim.written[file]...)
	}
	lock, err := os.ReadFile(filepath.Join(sim.lead, "lock"))
	if got := strings.Split(strings.TrimSpace(string(lock)), "\n"); err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(all))) {
		t.Errorf("the lock file is not that of the sources (%v):\n%s", err, lock)
	}
	if tasks := clitest.JSON[[]struct{}](t, sim.lead, "task", "list"); len(tasks) != simTasks {
		t.Errorf("there are %d tasks, so some work was sent back", len(tasks))
	}
	if open := gittest.Run(t, sim.lead, "ls-tree", "-r", "teamctl/crew", "handovers"); open != "" {
		t.Errorf("handovers are still open:\n%s", open)
	}
	t.Logf("%d lines landed, after %d releases and %s merges", len(all), sim.releases.Load(), gittest.Run(t, sim.lead, "rev-list", "--count", "--merges", "--all"))
}

// checkHoldings replays the bus, and looks at every moment for a file with two holders.
func (sim *simulation) checkHoldings() {
	t, held, busiest := sim.t, map[string][]string{}, 0
	for commit := range strings.SplitSeq(gittest.Run(t, sim.lead, "log", "--reverse", "--format=/%H", "--name-only", "teamctl/crew", "--", "holdings"), "\n/") {
		fields := strings.Fields(strings.TrimPrefix(commit, "/"))
		for _, record := range fields[1:] {
			var holding struct{ Grants []struct{ Patterns []string } }
			if _, err := toml.Decode(gittest.Run(t, sim.lead, "show", fields[0]+":"+record), &holding); err != nil {
				t.Fatal(err)
			}
			delete(held, record)
			for _, grant := range holding.Grants {
				held[record] = append(held[record], grant.Patterns...)
			}
		}
		busiest = max(busiest, len(held))
		for _, file := range simFiles() {
			holders := 0
			for _, patterns := range held {
				if matchesAny(patterns, file) {
					holders++
				}
			}
			if holders > 1 {
				t.Errorf("at %s, %s has %d holders: %v", fields[0], file, holders, held)
			}
		}
	}
	if busiest < 2 {
		t.Errorf("at most %d teammates ever held files at once, so nothing was shown", busiest)
	}
}
