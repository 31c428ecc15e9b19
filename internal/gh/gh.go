// Package gh is the only code that runs the GitHub CLI. Signing in, finding the
// repository and paging are left to that. It knows nothing of teams.
package gh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/proc"
)

// patience is how long one call may take.
const patience = 2 * time.Minute

// Client runs gh in a checkout.
type Client struct{ Dir string }

// Installed reports whether gh is on PATH.
func Installed() bool {
	_, err := exec.LookPath("gh")
	return err == nil
}

func (c Client) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	limited, cancel := awake.WithTimeout(ctx, patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, "gh", args...)
	// Whatever the user's terminal settings, the output is for a program.
	cmd.Dir, cmd.Env = c.Dir, append(git.Environ(), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "NO_COLOR=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := proc.Run(cmd); err != nil {
		return nil, fmt.Errorf("gh %s %s: %s (%w)", args[0], args[1], strings.TrimSpace(stderr.String()), cmp.Or(limited.Err(), err))
	}
	return stdout.Bytes(), nil
}

// ask returns each JSON document that gh prints.
func ask[T any](ctx context.Context, c Client, args ...string) (pages []T, err error) {
	out, err := c.run(ctx, "", args...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		var page T
		if err = decoder.Decode(&page); err != nil {
			return nil, fmt.Errorf("gh %s %s gave no JSON: %w", args[0], args[1], err)
		}
		pages = append(pages, page)
	}
	return pages, err
}

// State is how a pull request stands.
type State string

// The states of a pull request.
const (
	Open   State = "OPEN"
	Merged State = "MERGED"
	Closed State = "CLOSED" // and not merged
)

// Commit is a commit as GitHub names it.
type Commit struct {
	Hash git.Hash `json:"oid"`
}

// PullRequest is one that was opened from a branch.
type PullRequest struct {
	Number      int      `json:"number"`
	URL         string   `json:"url"`
	State       State    `json:"state"`
	Body        string   `json:"body"`
	Head        git.Hash `json:"headRefOid"`
	FromFork    bool     `json:"isCrossRepository"`
	MergeCommit Commit   `json:"mergeCommit"`
	Mergeable   string   `json:"mergeable"`
}

// Conflicts reports whether GitHub has found that it does not merge.
func (pr *PullRequest) Conflicts() bool { return pr.Mergeable == "CONFLICTING" }

// From lists the pull requests from branches of that name into base, newest
// first. Anyone's fork may have such a branch.
func (c Client) From(ctx context.Context, head, base git.Branch) ([]*PullRequest, error) {
	pages, err := ask[[]*PullRequest](ctx, c, "pr", "list", "--head", string(head), "--base", string(base), "--state", "all",
		"--json", "number,url,state,body,headRefOid,isCrossRepository,mergeCommit,mergeable")
	if len(pages) == 0 {
		return nil, err
	}
	return pages[0], nil
}

// Create opens a pull request from a branch that has been pushed.
func (c Client) Create(ctx context.Context, head, base git.Branch, title, body string) (*PullRequest, error) {
	out, err := c.run(ctx, body, "pr", "create", "--head", string(head), "--base", string(base), "--title", title, "--body-file", "-")
	if err != nil {
		return nil, err
	}
	url := strings.TrimSpace(string(out))
	url = url[strings.LastIndexByte(url, '\n')+1:]
	number, _ := strconv.Atoi(url[strings.LastIndexByte(url, '/')+1:]) // it is open, and the next listing has its number
	return &PullRequest{Number: number, URL: url, State: Open, Body: body}, nil
}

// Describe replaces a pull request's body.
func (c Client) Describe(ctx context.Context, number int, body string) error {
	_, err := c.run(ctx, body, "pr", "edit", strconv.Itoa(number), "--body-file", "-")
	return err
}

// Details is what has become of a pull request.
type Details struct {
	Head    git.Hash `json:"headRefOid"`
	Checks  []Check  `json:"statusCheckRollup"` // of Head
	Reviews []Review `json:"reviews"`           // oldest first
	Commits []Commit `json:"commits"`
}

// Verdicts reads a pull request's checks and reviews.
func (c Client) Verdicts(ctx context.Context, number int) (Details, error) {
	return c.view(ctx, number, "headRefOid,statusCheckRollup,reviews")
}

// Commits lists the first hundred commits of a pull request.
func (c Client) Commits(ctx context.Context, number int) ([]Commit, error) {
	details, err := c.view(ctx, number, "commits")
	return details.Commits, err
}

func (c Client) view(ctx context.Context, number int, fields string) (Details, error) {
	pages, err := ask[Details](ctx, c, "pr", "view", strconv.Itoa(number), "--json", fields)
	if len(pages) == 0 {
		return Details{}, err
	}
	return pages[0], nil
}

// Check is a check run, which has the first five fields, or a commit status.
type Check struct {
	Name       string `json:"name"`
	Workflow   string `json:"workflowName"`
	Conclusion string `json:"conclusion"`
	DetailsURL string `json:"detailsUrl"`
	StartedAt  string `json:"startedAt"`
	Context    string `json:"context"`
	State      string `json:"state"`
	TargetURL  string `json:"targetUrl"`
}

// Title names a check as GitHub shows it.
func (c Check) Title() string {
	return strings.TrimPrefix(c.Workflow+" / "+cmp.Or(c.Name, c.Context), " / ")
}

// Outcome is the check's conclusion or state, in GitHub's word.
func (c Check) Outcome() string { return cmp.Or(c.Conclusion, c.State) }

// URL leads to the check's log.
func (c Check) URL() string { return cmp.Or(c.DetailsURL, c.TargetURL) }

// Failed lists the checks whose latest run has failed. One that was cancelled,
// or waits for approval, says nothing of the work.
func (d Details) Failed() (failed []Check) {
	latest := map[string]Check{}
	for _, c := range d.Checks {
		if c.StartedAt >= latest[c.Title()].StartedAt {
			latest[c.Title()] = c
		}
	}
	for _, c := range d.Checks {
		switch c.Outcome() {
		case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
			if latest[c.Title()] == c {
				failed = append(failed, c)
			}
		}
	}
	return failed
}

// User is an account.
type User struct {
	Login string `json:"login"`
}

// Review is one person's verdict or remarks.
type Review struct {
	Author      User      `json:"author"`
	Association string    `json:"authorAssociation"`
	State       string    `json:"state"`
	Body        string    `json:"body"`
	At          time.Time `json:"submittedAt"`
	After       time.Time `json:"-"` // when its author last gave a verdict
}

// ChangesRequested lists the reviews that ask for changes, unless their author
// has approved since. It leaves out strangers to the repository: on a public
// one, anyone can review.
func (d Details) ChangesRequested() (requests []Review) {
	approved, spoke := map[User]time.Time{}, map[User]time.Time{}
	for _, r := range d.Reviews {
		if r.State == "APPROVED" {
			approved[r.Author] = r.At
		}
	}
	for _, r := range d.Reviews {
		stranger := r.Association == "NONE" || r.Association == "MANNEQUIN" || strings.HasPrefix(r.Association, "FIRST_TIME")
		if r.After = spoke[r.Author]; r.State == "CHANGES_REQUESTED" && !stranger && !approved[r.Author].After(r.At) {
			requests = append(requests, r)
		}
		if r.State != "COMMENTED" {
			spoke[r.Author] = r.At
		}
	}
	return requests
}

// Comment is a reviewer's remark on a line.
type Comment struct {
	User User      `json:"user"`
	Path string    `json:"path"`
	Line int       `json:"line"` // zero once that line has changed
	Body string    `json:"body"`
	At   time.Time `json:"created_at"`
}

// Comments lists the remarks on a pull request's lines.
func (c Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	return ask[Comment](ctx, c, "api", fmt.Sprintf("repos/{owner}/{repo}/pulls/%d/comments", number), "--paginate", "--jq", ".[]")
}
