package gh

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// statusFields has all by which a pull request shows news, and what gh's own commands do not give.
const statusFields = `fragment status on PullRequest {
	state updatedAt headRefOid mergeable isInMergeQueue
	commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
	reviews(last: 100) { nodes { author { login } authorCanPushToRepository state submittedAt } }
	timelineItems(last: 1, itemTypes: [PULL_REQUEST_COMMIT, ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT]) { nodes {
		... on RemovedFromMergeQueueEvent { createdAt reason beforeCommit { statusCheckRollup { contexts(first: 100) { nodes {
			... on CheckRun { name conclusion detailsUrl startedAt }
			... on StatusContext { context state targetUrl }
		} } } } }
	} }
}`

// connection is GraphQL's form of a list.
type connection[T any] struct {
	Nodes []T `json:"nodes"`
}

// Status is how a pull request stands, in brief.
type Status struct {
	Digest  string `json:"-"` // differs once the pull request has news
	InQueue bool   `json:"isInMergeQueue"`
	Reviews connection[struct {
		Author  User `json:"author"`
		CanPush bool `json:"authorCanPushToRepository"`
	}] `json:"reviews"`
	Timeline connection[Removal] `json:"timelineItems"`
}

// Removal is a pull request leaving the merge queue.
type Removal struct {
	At     string `json:"createdAt"`
	Reason string `json:"reason"`
	Commit struct {
		Rollup struct {
			Checks connection[Check] `json:"contexts"`
		} `json:"statusCheckRollup"`
	} `json:"beforeCommit"`
}

// Failed lists the checks that failed in the queue, if GitHub still has them.
func (r *Removal) Failed() []Check { return Failed(r.Commit.Rollup.Checks.Nodes) }

// Ejection returns the removal for failed checks, if nothing has been pushed or queued since. S may be nil.
func (s *Status) Ejection() *Removal {
	if s == nil || len(s.Timeline.Nodes) == 0 || !strings.Contains(strings.ToLower(s.Timeline.Nodes[0].Reason), "fail") {
		return nil
	}
	return &s.Timeline.Nodes[0]
}

// Poll asks about pull requests of the repository in one request, and returns their statuses by number.
func (c Client) Poll(ctx context.Context, prs []*PullRequest) (map[int]*Status, error) {
	statuses := map[int]*Status{}
	if len(prs) == 0 {
		return statuses, nil
	}
	var each strings.Builder
	for _, pr := range prs {
		fmt.Fprintf(&each, "pr%d: pullRequest(number: %[1]d) { ...status } ", pr.Number)
	}
	query := "query=query Poll($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { " + each.String() + "} }"
	type answer struct {
		Data struct {
			Repository map[string]json.RawMessage `json:"repository"`
		} `json:"data"`
	}
	answers, err := ask[answer](ctx, c, api(prs[0], "graphql", "-F", "owner={owner}", "-F", "name={repo}", "-f", query+statusFields)...)
	if len(answers) == 0 {
		return statuses, err
	}
	for _, pr := range prs {
		node := answers[0].Data.Repository[fmt.Sprint("pr", pr.Number)]
		if status := (&Status{Digest: string(node)}); json.Unmarshal(node, status) == nil {
			statuses[pr.Number] = status
		}
	}
	return statuses, nil
}
