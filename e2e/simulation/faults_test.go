package simulation

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/words"
)

// A bad task writes "bug N" into a busy file, which fails the check until some
// line there starts with "fix N". A flaky one writes "flake N", which fails the
// first check of every tree until the line is on the base.
const faultsCheck = `
	if git diff main HEAD | grep -q '^+flake' && mkdir %s/"$(git rev-parse HEAD:)" 2>/dev/null; then echo timed out; exit 1; fi
	awk '$1 == "bug" { bugs[$2] = FILENAME } $1 == "fix" { fixed[$2] }
		END { for (n in bugs) if (!(n in fixed)) { print bugs[n] " has bug " n; failed = 1 }; exit failed }' busy/*`

var bugReport = regexp.MustCompile(`(busy/\d+\.txt) has bug (\d+)`)

func (team *team) flakes() string { return team.lead + "-flakes" }

func (team *team) check() string {
	check := "cat */*.go */*.css | sort | cmp - lock || exit"
	if team.faulty {
		if err := os.Mkdir(team.flakes(), 0o777); err != nil {
			team.t.Fatal(err)
		}
		check += fmt.Sprintf(faultsCheck, words.Shell(team.flakes()))
	}
	return check
}

// faultsOf makes one task in four bad and one flaky, beside an edit to a busy file.
func (team *team) faultsOf(task int, beside edit) []edit {
	fault := []string{"bug", "", "flake", ""}[(team.seed+uint64(task))%4]
	if !team.faulty || fault == "" || task > *taskCount {
		return nil
	}
	beside.line = fmt.Sprint(fault, " ", task)
	return []edit{beside}
}

// outputFor returns the output of the check that a follow-up is about.
func (team *team) outputFor(task int) string {
	return clitest.JSON[struct{ Output string }](team.t, team.lead, "task", "show", fmt.Sprint(task)).Output
}

// fixesFor mends the bugs that the output of a failed check names.
func fixesFor(output, name string) (edits []edit) {
	for _, bug := range bugReport.FindAllStringSubmatch(output, -1) {
		edits = append(edits, edit{file: bug[1], line: fmt.Sprint("fix ", bug[2], " in ", name)})
	}
	return edits
}

// finishing notes whether a task is about to be finished with a bug to answer for:
// its own, or one that came with a part of an unfinished task.
func (team *team) finishing(task int, dir string) {
	if !team.faulty {
		return
	}
	bugs := team.bugsAt(dir, "HEAD")
	team.lock.Lock()
	defer team.lock.Unlock()
	team.guilty[task] = slices.ContainsFunc(bugs, func(bug int) bool { return !team.completed[bug] })
}

func (team *team) complete(task int) {
	team.lock.Lock()
	defer team.lock.Unlock()
	team.completed[task] = true
}

// bugsAt lists the bugs of a commit that it does not fix.
func (team *team) bugsAt(dir, commit string) (bugs []int) {
	found := team.run(dir, []string{"git", "grep", "-hE", "^(bug|fix) ", commit}, 1).Stdout
	for line := range strings.Lines(found) {
		var n int
		if _, err := fmt.Sscanf(line, "bug %d", &n); err == nil && !strings.Contains(found, fmt.Sprint("fix ", n, " ")) {
			bugs = append(bugs, n)
		}
	}
	return bugs
}

// verifyBlame wants work sent back only for a bug, and only if it had one to answer for.
func (team *team) verifyBlame() {
	type taskRecord struct {
		ID, Follows int
		Description string
		CreatedBy   string `json:"created_by"`
	}
	tasks := clitest.JSON[[]taskRecord](team.t, team.lead, "task", "list")
	slices.SortFunc(tasks, func(a, b taskRecord) int { return a.ID - b.ID })
	first, guilty, sentBack := map[int]int{}, map[int]bool{}, 0 // a task and its follow-ups count as one
	for _, task := range tasks {
		first[task.ID] = cmp.Or(first[task.Follows], task.ID)
		if task.ID > *taskCount && task.CreatedBy == "team-lead" {
			sentBack++
			if !guilty[first[task.ID]] || !bugReport.MatchString(team.outputFor(task.ID)) {
				team.t.Errorf("task %d was sent back as task %d, with no bug to answer for:\n%s", task.Follows, task.ID, task.Description)
			}
		}
		guilty[first[task.ID]] = guilty[first[task.ID]] || team.guilty[task.ID]
	}
	if flaked, _ := os.ReadDir(team.flakes()); team.faulty && (sentBack == 0 || len(flaked) == 0) {
		team.t.Errorf("%d tasks were sent back and %d checks flaked, so nothing was shown", sentBack, len(flaked))
	}
}

// verifyGreen wants no unfixed bug in any commit that the base has stood at.
func (team *team) verifyGreen() {
	for commit := range strings.FieldsSeq(gittest.Run(team.t, team.lead, "log", "--walk-reflogs", "--format=%H", "main")) {
		if bugs := team.bugsAt(team.lead, commit); len(bugs) > 0 {
			team.t.Errorf("main stood at %s, which has the bugs %v", commit, bugs)
		}
	}
}
