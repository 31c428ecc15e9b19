package simulation

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// fixesFor mends the bugs that a follow-up's description names.
func fixesFor(description, name string) (edits []edit) {
	for _, bug := range bugReport.FindAllStringSubmatch(description, -1) {
		edits = append(edits, edit{file: bug[1], line: fmt.Sprint("fix ", bug[2], " in ", name)})
	}
	return edits
}

type taskRecord struct {
	ID, Follows int
	Description string
	CreatedBy   string    `json:"created_by"`
	ClosedAt    time.Time `json:"closed_at"`
}

// verifyBlame wants work sent back only for a bug: its own, or one that came with
// it from a task that was not finished yet.
func (team *team) verifyBlame() {
	tasks, sentBack := map[int]taskRecord{}, 0
	for _, task := range clitest.JSON[[]taskRecord](team.t, team.lead, "task", "list") {
		tasks[task.ID] = task
	}
	for _, task := range tasks {
		if task.ID <= *taskCount || task.CreatedBy != "team-lead" {
			continue
		}
		sentBack++
		first := task
		for first.Follows != 0 {
			first = tasks[first.Follows]
		}
		if !slices.ContainsFunc(bugReport.FindAllStringSubmatch(task.Description, -1), func(bug []string) bool {
			culprit, _ := strconv.Atoi(bug[2])
			return !tasks[culprit].ClosedAt.Before(first.ClosedAt)
		}) {
			team.t.Errorf("task %d was sent back as task %d, with no bug of its own:\n%s", task.Follows, task.ID, task.Description)
		}
	}
	if flaked, _ := os.ReadDir(team.flakes()); team.faulty && (sentBack == 0 || len(flaked) == 0) {
		team.t.Errorf("%d tasks were sent back and %d checks flaked, so nothing was shown", sentBack, len(flaked))
	}
}

// verifyGreen wants no unfixed bug in any commit that the base has stood at.
func (team *team) verifyGreen() {
	for commit := range strings.FieldsSeq(gittest.Run(team.t, team.lead, "log", "--walk-reflogs", "--format=%H", "main")) {
		found := team.run(team.lead, []string{"git", "grep", "-hE", "^(bug|fix) ", commit}, 1).Stdout
		for line := range strings.Lines(found) {
			if n, bug := strings.CutPrefix(strings.TrimSpace(line), "bug "); bug && !strings.Contains(found, "fix "+n+" ") {
				team.t.Errorf("main stood at %s, which has bug %s", commit, n)
			}
		}
	}
}
