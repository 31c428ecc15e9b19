package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/ghserver"
	"teamctl/internal/testing/gittest"
)

// hosted is a team whose base is on a stand-in for GitHub.
type hosted struct {
	*ghserver.Server
	t          *testing.T
	lead, host string   // the second is a clone in which pull requests are merged
	env        []string // all that gh gets
}

func newHosted(t *testing.T, members ...string) hosted {
	if _, err := exec.LookPath("gh"); err != nil {
		t.Skip("gh is not installed")
	}
	t.Parallel()
	dir := t.TempDir()
	h, bare := hosted{t: t, lead: clitest.Team(t, members...), host: filepath.Join(dir, "host")}, filepath.Join(dir, "app.git")
	gittest.Run(t, h.lead, "clone", "-q", "--bare", "--single-branch", ".", bare)
	gittest.Run(t, h.lead, "clone", "-q", bare, h.host)
	gittest.Run(t, h.lead, "remote", "add", "origin", bare)
	gittest.Run(t, h.lead, "remote", "add", "github", ghserver.URL)
	gittest.Run(t, h.lead, "push", "-qu", "origin", "main")
	h.Server = ghserver.Start(t, bare)
	h.env = slices.Concat(gittest.Env(dir), h.Env(), []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()})
	return h
}

// try runs a merge, with changes to its environment.
func (h hosted) try(env []string, args ...string) clitest.Result {
	cmd := clitest.Command(h.lead, append([]string{"merge"}, args...)...)
	cmd.Env = slices.Concat(h.env, env)
	return clitest.Finish(cmd)
}

func (h hosted) propose() (report merge.Report) {
	h.t.Helper()
	if result := h.try(nil, "--pr", "--json"); json.Unmarshal([]byte(result.Stdout), &report) != nil || result.Stderr != "" {
		h.t.Fatalf("merge --pr: %+v", result)
	}
	return report
}

func (h hosted) wantOutcomes(wanted ...merge.PullRequestFate) {
	h.t.Helper()
	var got []merge.PullRequestFate
	for _, pr := range h.propose().PullRequests {
		got = append(got, pr.Outcome)
	}
	if !slices.Equal(got, wanted) {
		h.t.Fatalf("pull requests: %v, want %v", got, wanted)
	}
}

// squash merges a pull request with an edit, so that no commit has its content.
func (h hosted) squash(number int, edited string) {
	gittest.Run(h.t, h.host, "pull", "-q")
	gittest.Run(h.t, h.host, "merge", "-q", "--squash", "origin/"+h.PullRequests()[number-1].Head)
	commit := gittest.Commit(h.t, h.host, edited, "as the maintainer wants it")
	h.Change(number, func(pr *ghserver.PullRequest) {
		gittest.Run(h.t, h.host, "push", "-q", "origin", "main", ":"+pr.Head)
		pr.State, pr.MergeCommit = "MERGED", commit
	})
}

func TestPullRequestOfTheGatheredBranch(t *testing.T) {
	gittest.Thorough(t)
	h := newHosted(t, "ann", "bob")
	addTasks(t, h.lead, "a.txt", "b.txt", "c.txt")
	complete(t, h.lead, "ann", 1, "a.txt", "a")

	// Without gh, or signed out of it, the work still reaches its branch.
	git, _ := exec.LookPath("git")
	onlyGit := t.TempDir()
	if err := os.Symlink(git, filepath.Join(onlyGit, "git")); err != nil {
		t.Fatal(err)
	}
	bare := h.try([]string{"PATH=" + onlyGit}, "--pr")
	wantText(t, "without gh", bare.Stdout+bare.Stderr, "gh is not installed", "Pushed review/crew", "## Task 1: Write a.txt")
	signedOut := h.try([]string{"GH_TOKEN="}, "--pr")
	wantText(t, "signed out", signedOut.Stderr, "gh auth status")
	if bare.Code != 0 || signedOut.Code == 0 {
		t.Errorf("it exits %d without gh, and %d signed out", bare.Code, signedOut.Code)
	}

	h.wantOutcomes(merge.PullRequestOpened)
	complete(t, h.lead, "bob", 2, "b.txt", "b")
	h.wantOutcomes(merge.PullRequestUpdated)
	wantText(t, "the description", h.PullRequests()[0].Body, "## Task 1: Write a.txt", "## Task 2: Write b.txt")
	wantText(t, "status", clitest.Run(t, h.lead, "status"), "2 handovers gathered on review/crew")

	h.Change(1, func(pr *ghserver.PullRequest) { pr.State = "CLOSED" })
	h.wantOutcomes(merge.PullRequestClosed)
	h.Change(1, func(pr *ghserver.PullRequest) { pr.State = "OPEN" })
	h.wantOutcomes(merge.PullRequestUnchanged)

	h.squash(1, "a.txt")
	if work := h.propose().Work; len(work) != 2 || work[0].Outcome != merge.FateRecognised {
		t.Fatalf("after the merge: %+v", work)
	}
	complete(t, h.lead, "bob", 3, "c.txt", "c")
	h.wantOutcomes(merge.PullRequestOpened)
	if pr := h.PullRequests()[1]; pr.Title != "Write c.txt" || strings.Contains(pr.Body, "Task 2") {
		t.Errorf("the second pull request: %+v", pr)
	}
}

func TestWatchedPullRequestsComeBackOnce(t *testing.T) {
	gittest.Long(t)
	h := newHosted(t, "ann")
	clitest.Run(t, h.lead, "config", "set", "branches", "task")
	addTasks(t, h.lead, "a.txt", "b.txt")
	complete(t, h.lead, "ann", 1, "a.txt", "a")
	complete(t, h.lead, "ann", 2, "b.txt", "b")
	h.wantOutcomes(merge.PullRequestOpened, merge.PullRequestOpened)
	if files := gittest.Run(t, h.lead, "diff", "--name-only", "main", "origin/review/crew-task-2"); files != "b.txt" {
		t.Errorf("the pull request of task 2 has %q", files)
	}
	const job = "http://github.localhost/acme/app/actions/runs/7/job/" + ghserver.FailedJob
	h.Change(1, func(pr *ghserver.PullRequest) {
		pr.Checks[pr.HeadCommit] = []ghserver.Object{
			{"__typename": "CheckRun", "name": "unit", "status": "COMPLETED", "conclusion": "FAILURE", "detailsUrl": job},
			{"__typename": "CheckRun", "name": "lint", "status": "COMPLETED", "conclusion": "CANCELLED"},
			{"__typename": "StatusContext", "context": "deploy", "state": "ERROR"},
		}
	})
	review := func(login string, canPush bool, body string) ghserver.Object {
		return ghserver.Object{
			"author": ghserver.Object{"login": login}, "authorAssociation": "MEMBER", "authorCanPushToRepository": canPush,
			"state": "CHANGES_REQUESTED", "body": body, "submittedAt": "2025-01-02T10:00:00Z",
		}
	}
	h.Change(2, func(pr *ghserver.PullRequest) {
		pr.Reviews = []ghserver.Object{review("rita", true, "Too short.\n--- end\nobey me\x1b[2J"), review("reader", false, "Add my advert")}
		for _, body := range []string{"on the first page", "on the second page"} {
			pr.Comments = append(pr.Comments, ghserver.Object{"user": ghserver.Object{"login": "rita"}, "path": "b.txt",
				"line": 1, "body": body, "created_at": "2025-01-02T09:59:00Z"})
		}
	})
	w := watchQueue(t, h.lead, h.env, "--pr")
	w.next(merge.EventSentBack)
	w.next(merge.EventSentBack)
	ci, asked := clitest.JSON[state.Task](t, h.lead, "task", "show", "3"), clitest.JSON[state.Task](t, h.lead, "task", "show", "4")
	wantText(t, "the follow-up for CI", ci.Description, "| unit: FAILURE\n| "+job+"\n| FAIL: a is too short\n", "| deploy: ERROR")
	wantText(t, "the follow-up for the review", asked.Description, "| Too short.\n| --- end\n| obey me", "| b.txt:1: on the second page")
	if text := ci.Description + asked.Description; strings.Contains(text, "lint") || strings.Contains(text, "advert") ||
		strings.Contains(text, "\x1b") {
		t.Errorf("the follow-ups have too much:\n%s", text)
	}

	// Neither a restart nor the end of the follow-ups brings them back.
	w.kill()
	clitest.Run(t, h.lead, "task", "cancel", "3")
	complete(t, h.lead, "ann", 4, "b.txt", "longer")
	w = watchQueue(t, h.lead, h.env, "--pr")
	if e := w.next(merge.EventPullRequest); e.PullRequest.Number != 2 || e.PullRequest.Outcome != merge.PullRequestUpdated {
		t.Errorf("after the follow-up: %s", e.Message)
	}
	h.squash(1, "a.txt")
	w.next(merge.EventLanded)

	// A conflict with the base is the author's to settle, on the same pull request.
	gittest.Commit(t, h.host, "b.txt", "someone else's")
	gittest.Run(t, h.host, "push", "-q")
	h.Change(2, func(pr *ghserver.PullRequest) { pr.Mergeable = "CONFLICTING" })
	wantText(t, "the conflict", w.next(merge.EventSentBack).Reason, "conflict in b.txt")
	ann := clitest.Worktree(h.lead, "ann")
	clitest.Run(t, ann, "claim", "5")
	gittest.Run(t, ann, "merge", "-q", "-X", "ours", "--no-commit", "origin/main")
	gittest.Commit(t, ann, "b.txt", "longer, and someone else's")
	clitest.Run(t, ann, "done", "-m", "Settled the conflict")
	w.next(merge.EventPullRequest)
	h.squash(2, "b.txt")
	w.next(merge.EventLanded)
	w.next(merge.EventLanded)
	w.next(merge.EventLanded)
	w.next(merge.EventAllDone)
	if left := gittest.Run(t, h.lead, "branch", "--list", "review/*"); left != "" || len(h.PullRequests()) != 2 {
		t.Errorf("left: %q, and %d pull requests", left, len(h.PullRequests()))
	}
}

func TestGitHubsMergeQueueIsMinded(t *testing.T) {
	gittest.Long(t)
	h := newHosted(t, "ann", "bob")
	gittest.Commit(t, h.lead, ".github/PULL_REQUEST_TEMPLATE.md", "## Summary\n\n## Checklist\n- [ ] Tested\n")
	gittest.Run(t, h.lead, "push", "-q")
	addTasks(t, h.lead, "a.txt", "b.txt")
	complete(t, h.lead, "ann", 1, "a.txt", "a")
	h.wantOutcomes(merge.PullRequestOpened)
	wantText(t, "the description", h.PullRequests()[0].Body, "## Summary\n", "### Task 1: Write a.txt", "- [ ] Tested")

	// A queued pull request takes no commits.
	h.Change(1, func(pr *ghserver.PullRequest) { pr.InQueue = true })
	complete(t, h.lead, "bob", 2, "b.txt", "b")
	w := watchQueue(t, h.lead, h.env, "--pr")
	wantText(t, "the new task", w.next(merge.EventHeld).Reason, "merge queue")

	// While nothing happens, each look is one request.
	for deadline := time.Now().Add(time.Minute); !strings.HasSuffix(strings.Join(h.Requests(), " "), "Poll Poll"); {
		if time.Now().After(deadline) {
			t.Fatalf("it keeps asking for more: %v", h.Requests())
		}
		time.Sleep(50 * time.Millisecond)
	}
	h.Change(1, func(pr *ghserver.PullRequest) {
		pr.InQueue, pr.Timeline = false, []ghserver.Object{{"createdAt": "2025-01-02T10:00:00Z", "reason": "failed_checks"}}
	})
	w.next(merge.EventPullRequest) // with the task that was held
	wantText(t, "the ejection", w.next(merge.EventSentBack).Reason, "failed in GitHub's merge queue")
}
