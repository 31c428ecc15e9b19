package gh

import (
	"context"
	"fmt"
	"net/url"
	"time"
)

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
// has approved since. On a public repository, anyone can review.
func (d Details) ChangesRequested() (requests []Review) {
	approved, spoke := map[User]time.Time{}, map[User]time.Time{}
	for _, r := range d.Reviews {
		if r.State == "APPROVED" {
			approved[r.Author] = r.At
		}
	}
	for _, r := range d.Reviews {
		r.After = spoke[r.Author]
		if r.State == "CHANGES_REQUESTED" && !approved[r.Author].After(r.At) {
			requests = append(requests, r)
		}
		if r.State != "COMMENTED" {
			spoke[r.Author] = r.At
		}
	}
	return requests
}

// CanPush reports whether the author of a review has write access. The review's
// association does not say: a member or a collaborator may only be able to read.
// Status, which may be nil, is asked first, since only a writer may ask about others.
func (c Client) CanPush(ctx context.Context, pr *PullRequest, status *Status, review Review) bool {
	if status != nil {
		for _, known := range status.Reviews.Nodes {
			if known.Author == review.Author {
				return known.CanPush
			}
		}
	}
	if review.Association == "OWNER" {
		return true
	}
	type access struct {
		Permission string `json:"permission"` // a maintainer's is write
	}
	endpoint := "repos/{owner}/{repo}/collaborators/" + url.PathEscape(review.Author.Login) + "/permission"
	answers, _ := ask[access](ctx, c, api(pr, endpoint)...) // a refusal grants nothing
	return len(answers) > 0 && (answers[0].Permission == "admin" || answers[0].Permission == "write")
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
func (c Client) Comments(ctx context.Context, pr *PullRequest) ([]Comment, error) {
	return ask[Comment](ctx, c, api(pr, fmt.Sprintf("repos/{owner}/{repo}/pulls/%d/comments", pr.Number), "--paginate", "--jq", ".[]")...)
}
