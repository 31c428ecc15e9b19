package gh

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/git"
)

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

// Head names a branch that has been pushed to an address, for Create. Among the
// addresses of all remotes gh may choose another's repository, as it does one named
// upstream, and would look for a bare name there.
func Head(branch git.Branch, pushedTo string, remotes []string) string {
	owner := ownerIn(pushedTo)
	isAnothers := func(address string) bool {
		return ownerIn(address) != "" && !strings.EqualFold(ownerIn(address), owner)
	}
	if owner == "" || !slices.ContainsFunc(remotes, isAnothers) && os.Getenv("GH_REPO") == "" {
		return string(branch)
	}
	return owner + ":" + string(branch)
}

// ownerIn reads addresses such as https://HOST/OWNER/NAME and git@HOST:OWNER/NAME. A path has no owner.
func ownerIn(address string) string {
	start, _, hasColon := strings.Cut(address, ":")
	isPath := !hasColon || len(start) < 2 || start == "file" || strings.ContainsAny(start, `/\`)
	parts := strings.FieldsFunc(address, func(c rune) bool { return c == '/' || c == ':' })
	if isPath || len(parts) < 3 {
		return ""
	}
	return parts[len(parts)-2]
}

// Repository is the address of the repository into which the pull request goes.
func (pr *PullRequest) Repository() string {
	return strings.TrimSuffix(pr.URL, "/pull/"+strconv.Itoa(pr.Number))
}

// Create opens a pull request from what Head names.
func (c Client) Create(ctx context.Context, head string, base git.Branch, title, body string) (*PullRequest, error) {
	out, err := c.run(ctx, body, "pr", "create", "--head", head, "--base", string(base), "--title", title, "--body-file", "-")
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
