// Package mockmodel is a scripted language model on loopback, which the real
// Claude Code, Codex and Gemini CLI take for their providers. It records what
// reached it. Only tests import it.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"teamctl/internal/agent/harness"
	"teamctl/internal/agent/usage"
)

// patience bounds a wait for a CLI on a machine that is busy with other tests.
const patience = 3 * time.Minute

// Model serves all three CLIs, each from a script of its own.
type Model struct {
	t      testing.TB
	server *httptest.Server

	mu         sync.Mutex
	scripts    map[harness.Name][]Step
	afterwards map[harness.Name]Step // answers when a script has run out
	requests   map[harness.Name][]Request
	served     map[harness.Name]usage.Tokens
	arrived    chan struct{} // closed and replaced at each request
}

// Start serves a model until the test ends.
func Start(t testing.TB) *Model {
	m := &Model{
		t: t, arrived: make(chan struct{}), served: map[harness.Name]usage.Tokens{},
		scripts: map[harness.Name][]Step{}, afterwards: map[harness.Name]Step{}, requests: map[harness.Name][]Request{},
	}
	for _, cli := range harness.Builtin() {
		m.Script(cli)
	}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(m.server.Close)
	return m
}

// Script adds steps to what the model will answer cli, one for each request.
// When they run out it says "Nothing more to do."
func (m *Model) Script(cli harness.Name, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[cli] = append(m.scripts[cli], steps...)
	m.afterwards[cli] = Say("Nothing more to do.")
}

// Otherwise has step answer cli in place of "Nothing more to do", until the
// script is added to.
func (m *Model) Otherwise(cli harness.Name, step Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.afterwards[cli] = step
}

// Served is the tokens for which cli has been charged.
func (m *Model) Served(cli harness.Name) usage.Tokens {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.served[cli]
}

// Requests returns what cli has sent so far, oldest first.
func (m *Model) Requests(cli harness.Name) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests[cli])
}

// Await returns the first request of cli's that contains text, waiting for it
// if need be. If none comes, the test ends.
func (m *Model) Await(cli harness.Name, text string) Request {
	m.t.Helper()
	deadline := time.After(patience)
	for {
		m.mu.Lock()
		requests, arrived := m.requests[cli], m.arrived
		m.mu.Unlock()
		var last string
		for _, request := range requests {
			if last = request.Text; strings.Contains(last, text) {
				return request
			}
		}
		select {
		case <-arrived:
		case <-deadline:
			m.t.Fatalf("%q never reached the model from %s; the last of %d requests ended:\n%s",
				text, cli, len(requests), last[max(0, len(last)-3000):])
		}
	}
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var cli harness.Name
	switch {
	case r.URL.Host != "": // the model is also the CLIs' proxy, so that nothing leaves the machine
		http.Error(w, "only the model is reachable", http.StatusForbidden)
		return
	case r.URL.Path == "/v1/messages":
		cli = harness.Claude
	case r.URL.Path == "/v1/responses":
		cli = harness.Codex
	case strings.HasSuffix(strings.ToLower(r.URL.Path), "generatecontent"):
		cli = harness.Gemini
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	request, err := parseRequest(cli, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if cli == harness.Gemini {
		request.Model, _, _ = strings.Cut(path.Base(r.URL.Path), ":")
	}
	reply := Reply{Text: sideAnswer}
	if !request.aside {
		reply = m.record(&request)(request)
	}
	if reply.Failure != "" {
		m.Otherwise(cli, Fail(reply.Failure)) // a CLI asks again before it gives up
	}
	if reply.Failure != "" || reply.Status != 0 {
		reply.refuse(w, cli)
		return
	}
	m.mu.Lock()
	m.served[cli] = m.served[cli].Plus(reply.tokens())
	m.mu.Unlock()
	records := reply.records(request)
	if strings.HasSuffix(r.URL.Path, ":generateContent") { // not streamed
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(records[0])
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, record := range records {
		if kind, ok := record["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(record))
	}
}

// record numbers and keeps a request, and returns the step that answers it.
func (m *Model) record(request *Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	cli := request.CLI
	request.Index = len(m.requests[cli])
	m.requests[cli] = append(m.requests[cli], *request)
	close(m.arrived)
	m.arrived = make(chan struct{})
	if len(m.scripts[cli]) == 0 {
		return m.afterwards[cli]
	}
	step := m.scripts[cli][0]
	m.scripts[cli] = m.scripts[cli][1:]
	return step
}
