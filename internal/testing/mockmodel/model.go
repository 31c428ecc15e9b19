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

	"teamctl/internal/agent/cli"
	"teamctl/internal/usage"
)

// patience bounds a wait for a CLI on a machine that is busy with other tests.
const patience = 3 * time.Minute

// Model serves all three CLIs, each from a script of its own.
type Model struct {
	t      testing.TB
	server *httptest.Server

	mu         sync.Mutex
	scripts    map[cli.Name][]Step
	afterwards map[cli.Name]Step // answers when a script has run out
	requests   map[cli.Name][]Request
	served     map[cli.Name]usage.Tokens
	arrived    chan struct{} // closed and replaced at each request
}

// Start serves a model until the test ends.
func Start(t testing.TB) *Model {
	m := &Model{
		t: t, arrived: make(chan struct{}), served: map[cli.Name]usage.Tokens{},
		scripts: map[cli.Name][]Step{}, afterwards: map[cli.Name]Step{}, requests: map[cli.Name][]Request{},
	}
	for _, cliName := range cli.Builtin() {
		m.Script(cliName)
	}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(m.server.Close)
	return m
}

// Script adds steps to what the model will answer cli, one for each request.
// When they run out it says "Nothing more to do."
func (m *Model) Script(cliName cli.Name, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[cliName] = append(m.scripts[cliName], steps...)
	m.afterwards[cliName] = Say("Nothing more to do.")
}

// Otherwise has step answer cli in place of "Nothing more to do", until the
// script is added to.
func (m *Model) Otherwise(cliName cli.Name, step Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.afterwards[cliName] = step
}

// Served is the tokens for which cli has been charged.
func (m *Model) Served(cliName cli.Name) usage.Tokens {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.served[cliName]
}

// Requests returns what cli has sent so far, oldest first.
func (m *Model) Requests(cliName cli.Name) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests[cliName])
}

// Await returns the first request of cli's that contains text, waiting for it
// if need be. If none comes, the test ends.
func (m *Model) Await(cliName cli.Name, text string) Request {
	m.t.Helper()
	deadline := time.After(patience)
	for {
		m.mu.Lock()
		requests, arrived := m.requests[cliName], m.arrived
		m.mu.Unlock()
		var last string
		for _, request := range requests {
			last = request.Text
			if strings.Contains(last, text) {
				return request
			}
		}
		select {
		case <-arrived:
		case <-deadline:
			m.t.Fatalf("%q never reached the model from %s; the last of %d requests ended:\n%s",
				text, cliName, len(requests), last[max(0, len(last)-3000):])
		}
	}
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var cliName cli.Name
	switch {
	case r.URL.Host != "": // the model is also the CLIs' proxy, so that nothing leaves the machine
		http.Error(w, "only the model is reachable", http.StatusForbidden)
		return
	case r.URL.Path == "/v1/messages":
		cliName = cli.Claude
	case r.URL.Path == "/v1/responses":
		cliName = cli.Codex
	case strings.HasSuffix(strings.ToLower(r.URL.Path), "generatecontent"):
		cliName = cli.Gemini
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	request, err := parseRequest(cliName, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if cliName == cli.Gemini {
		request.Model, _, _ = strings.Cut(path.Base(r.URL.Path), ":")
	}
	reply := Reply{Text: sideAnswer}
	if !request.aside {
		reply = m.record(&request)(request)
	}
	if reply.Failure != "" {
		m.Otherwise(cliName, Fail(reply.Failure)) // a CLI asks again before it gives up
	}
	if reply.Failure != "" || reply.Status != 0 {
		reply.refuse(w, cliName)
		return
	}
	m.mu.Lock()
	m.served[cliName] = m.served[cliName].Plus(reply.tokens())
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
	cliName := request.CLI
	request.Index = len(m.requests[cliName])
	m.requests[cliName] = append(m.requests[cliName], *request)
	close(m.arrived)
	m.arrived = make(chan struct{})
	if len(m.scripts[cliName]) == 0 {
		return m.afterwards[cliName]
	}
	step := m.scripts[cliName][0]
	m.scripts[cliName] = m.scripts[cliName][1:]
	return step
}
