// Package ghserver stands in for GitHub, on loopback, as far as the real gh
// needs it for pull requests. Its replies have the shapes of GitHub's GraphQL
// schema and REST reference, and its branches are a real bare repository's.
package ghserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// URL is the repository's address, for the remote by which gh finds it.
const URL = "http://github.localhost/acme/app.git"

// FailedJob is the number of the one job of GitHub Actions that has a log.
const FailedJob = "8"

const failedLog = "2025-01-02T10:00:00.0000000Z \x1b[31mFAIL\x1b[0m: a is too short\r\n" +
	"2025-01-02T10:00:01.0000000Z ##[error]Process completed with exit code 1.\r\n" +
	"2025-01-02T10:00:02.0000000Z Post job cleanup.\r\n"

// Object is a JSON object.
type Object = map[string]any

// PullRequest is one that gh has created.
type PullRequest struct {
	Number                  int
	Head, Base, Title, Body string
	State, Mergeable        string
	HeadCommit, MergeCommit string              // the first follows the branch while it is open
	Checks                  map[string][]Object // by commit
	Reviews, Comments       []Object
	InQueue                 bool
	Timeline                []Object // its last event in the merge queue, if any
}

// Server is one repository's pull requests.
type Server struct {
	t    testing.TB
	bare string
	url  string

	mu       sync.Mutex
	prs      []*PullRequest
	requests []string
}

// Start serves until the test ends.
func Start(t testing.TB, bare string) *Server {
	s := &Server{t: t, bare: bare}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// Env sends all of gh's requests here, with a made-up token.
func (s *Server) Env() []string {
	return []string{
		"GH_HOST=github.localhost", "GH_TOKEN=made-up", "GH_TELEMETRY=false",
		"HTTP_PROXY=" + s.url, "http_proxy=" + s.url, "HTTPS_PROXY=" + s.url,
	}
}

// PullRequests returns copies of them, oldest first.
func (s *Server) PullRequests() (copies []PullRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pr := range s.prs {
		copies = append(copies, *pr)
	}
	return copies
}

// Requests lists what has been asked for: the names of queries, and the paths of the rest.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Change edits a pull request, as people and CI would.
func (s *Server) Change(number int, edit func(*PullRequest)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.follow(s.prs[number-1])
	edit(s.prs[number-1])
}

func (s *Server) follow(pr *PullRequest) {
	if out, err := exec.Command("git", "-C", s.bare, "rev-parse", "--verify", "-q", "refs/heads/"+pr.Head).Output(); err == nil &&
		pr.State == "OPEN" {
		pr.HeadCommit = strings.TrimSpace(string(out))
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var reply any
	var number int
	if r.URL.Path != "/graphql" {
		s.requests = append(s.requests, r.URL.Path)
	}
	_, notComments := fmt.Sscanf(r.URL.Path, "/repos/acme/app/pulls/%d/comments", &number)
	switch {
	case !strings.HasSuffix(r.Header.Get("Authorization"), " made-up"):
		w.WriteHeader(http.StatusUnauthorized)
		reply = Object{"message": "Requires authentication"}
	case notComments == nil:
		// One comment to a page.
		comments := s.prs[number-1].Comments
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		page = max(page, 1)
		if page < len(comments) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
		}
		reply = append([]Object{}, comments[min(page-1, len(comments)):min(page, len(comments))]...)
	case r.URL.Path == "/repos/acme/app/actions/jobs/"+FailedJob+"/logs":
		w.Header().Set("Content-Type", "text/plain")
		_, _ = w.Write([]byte(failedLog)) // gh may have been ended
		return
	case strings.HasPrefix(r.URL.Path, "/repos/acme/app/actions/"):
		w.WriteHeader(http.StatusNotFound) // so that gh has only the job's log, as while the run goes on
		reply = Object{"message": "Not Found"}
	case r.URL.Path == "/graphql":
		reply = Object{"data": s.graphQL(r)}
	default:
		s.t.Errorf("gh asked for %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(reply) // gh may have been ended
}

func (s *Server) graphQL(r *http.Request) Object {
	var call struct {
		Query     string
		Variables struct {
			HeadBranch, HeadRefName string
			Number                  int `json:"pr_number"`
			Input                   struct{ HeadRefName, BaseRefName, Title, Body, PullRequestID string }
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		return nil
	}
	vars := call.Variables
	name := strings.FieldsFunc(call.Query, func(c rune) bool { return strings.ContainsRune(" \t\n({", c) })
	if at := slices.IndexFunc(name, func(word string) bool { return word == "query" || word == "mutation" }); at >= 0 {
		s.requests = append(s.requests, name[at+1])
	}
	switch {
	case slices.Contains(name, "Poll"):
		statuses := Object{}
		for _, pr := range s.prs {
			if alias := fmt.Sprint("pr", pr.Number); slices.Contains(name, alias+":") {
				statuses[alias] = s.status(pr)
			}
		}
		return Object{"repository": statuses}
	case slices.Contains(name, "RepositoryInfo"):
		return Object{"repository": Object{
			"id": "R_1", "name": "app", "owner": Object{"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": Object{"name": "main"},
		}}
	case slices.Contains(name, "PullRequestList"), slices.Contains(name, "PullRequestForBranch"):
		nodes := []Object{}
		for _, pr := range slices.Backward(s.prs) {
			if pr.Head == vars.HeadBranch || pr.Head == vars.HeadRefName && pr.State == "OPEN" {
				nodes = append(nodes, s.node(pr))
			}
		}
		return Object{"repository": Object{"pullRequests": Object{"totalCount": len(nodes), "nodes": nodes,
			"pageInfo": Object{"hasNextPage": false}}}}
	case slices.Contains(name, "PullRequestByNumber"):
		return Object{"repository": Object{"pullRequest": s.node(s.prs[vars.Number-1])}}
	case slices.Contains(name, "PullRequestProjectItems"):
		return Object{"repository": Object{"pullRequest": Object{"projectItems": Object{"nodes": []Object{}}}}}
	case slices.Contains(name, "PullRequestCreate"):
		in := vars.Input
		pr := &PullRequest{
			Number: len(s.prs) + 1, Head: in.HeadRefName, Base: in.BaseRefName, Title: in.Title, Body: in.Body,
			State: "OPEN", Mergeable: "MERGEABLE", Checks: map[string][]Object{},
		}
		s.follow(pr)
		if pr.HeadCommit == "" {
			s.t.Errorf("a pull request from %s, which was not pushed", pr.Head)
		}
		s.prs = append(s.prs, pr)
		return Object{"createPullRequest": Object{"pullRequest": s.node(pr)}}
	case slices.Contains(name, "PullRequestUpdate"):
		number, _ := strconv.Atoi(strings.TrimPrefix(vars.Input.PullRequestID, "PR_"))
		s.prs[number-1].Body = vars.Input.Body
		return Object{"updatePullRequest": Object{"__typename": "UpdatePullRequestPayload"}}
	}
	s.t.Errorf("gh sent the query %s", call.Query)
	return nil
}

// status answers the poll. A review says by its own authorCanPushToRepository who has write access.
func (s *Server) status(pr *PullRequest) Object {
	s.follow(pr)
	rollup := "SUCCESS"
	if len(pr.Checks[pr.HeadCommit]) > 0 {
		rollup = "FAILURE"
	}
	return Object{
		"state": pr.State, "headRefOid": pr.HeadCommit, "mergeable": pr.Mergeable, "isInMergeQueue": pr.InQueue,
		"commits": Object{"nodes": []Object{{"commit": Object{"statusCheckRollup": Object{"state": rollup}}}}},
		"reviews": Object{"nodes": pr.Reviews}, "timelineItems": Object{"nodes": pr.Timeline},
	}
}

func (s *Server) node(pr *PullRequest) Object {
	s.follow(pr)
	node := Object{
		"id": fmt.Sprint("PR_", pr.Number), "number": pr.Number, "url": fmt.Sprintf("%s/pull/%d", strings.TrimSuffix(URL, ".git"), pr.Number),
		"state": pr.State, "title": pr.Title, "body": pr.Body, "mergeable": pr.Mergeable, "isCrossRepository": false, "mergeCommit": nil,
		"headRefName": pr.Head, "baseRefName": pr.Base, "headRefOid": pr.HeadCommit, "reviews": Object{"nodes": pr.Reviews},
		"statusCheckRollup": Object{"nodes": []Object{{"commit": Object{"statusCheckRollup": Object{"contexts": Object{"nodes": pr.Checks[pr.HeadCommit]}}}}}},
	}
	if pr.MergeCommit != "" {
		node["mergeCommit"] = Object{"oid": pr.MergeCommit}
	}
	return node
}
