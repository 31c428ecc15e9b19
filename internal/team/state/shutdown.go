package state

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/fail"
)

// NotRequested is the status of a teammate who has not been asked to shut down.
const NotRequested RequestStatus = "not_requested"

// Shutdown is where one teammate stands in the handshake, and what it left behind.
type Shutdown struct {
	Member     MemberName    `toml:"-"                     json:"name"`
	Status     RequestStatus `toml:"status"                json:"status"`
	Request    RequestID     `toml:"request"               json:"request_id,omitempty"`
	At         time.Time     `toml:"at"                    json:"at,omitzero"`
	Reason     string        `toml:"reason,omitempty"      json:"reason,omitempty"` // for a rejection
	Task       TaskID        `toml:"task,omitzero"         json:"task,omitempty"`   // held at the time
	TaskStatus string        `toml:"task_status,omitempty" json:"task_status,omitempty"`
	Files      []string      `toml:"files,omitempty"       json:"files,omitempty"`
	Pending    string        `toml:"pending,omitempty"     json:"pending,omitempty"`
}

// Validate checks a record as it is read or written.
func (sd *Shutdown) Validate() error {
	return fail.First(Want(ValidName(sd.Status), "status"), Want(validOrEmpty(sd.Request), "request"))
}

// ShutdownPath is the file that holds a member's Shutdown.
func ShutdownPath(name MemberName) string { return "shutdown/" + string(name) + ".toml" }

// Shutdown returns where a member stands in the handshake.
func (v *View) Shutdown(name MemberName) (*Shutdown, error) {
	sd, err := LoadOrZero[Shutdown](v, ShutdownPath(name))
	if err != nil {
		return nil, err
	}
	sd.Member, sd.Status = name, cmp.Or(sd.Status, NotRequested)
	return sd, nil
}

// AskShutdown opens a shutdown request to a member.
func (t *Txn) AskShutdown(name MemberName, reason string) *Request {
	r := &Request{Kind: ShutdownRequest, From: t.Charter.Lead, To: name, Body: shutdownBody(reason)}
	t.Ask(r, KindShutdownRequest)
	Put(t, ShutdownPath(name), &Shutdown{Status: Unanswered, Request: r.ID, At: t.Now})
	return r
}

func shutdownBody(reason string) string {
	return strings.TrimSpace("Please save your work and shut down. Reject this only in the middle of a critical operation.\n" + reason)
}

func (sd *Shutdown) reminder() string {
	return "You rejected " + string(sd.Request) + ", and your task has now ended."
}

// Repeated is the body of the request that follows a rejection.
func (sd *Shutdown) Repeated() string { return shutdownBody(sd.reminder()) }

// repeatShutdownRequest asks again a member who rejected a shutdown.
func (t *Txn) repeatShutdownRequest(name MemberName) {
	sd, err := t.Shutdown(name)
	t.Fail(err)
	if err == nil && sd.Status == Rejected {
		t.AskShutdown(name, sd.reminder())
	}
}

// Record says what became of a member's tasks, for its shutdown report.
func (h *Holding) Record() string {
	var parts []string
	if h.Completed != 0 {
		parts = append(parts, fmt.Sprintf("task %d completed", h.Completed))
	}
	if h.Task != 0 {
		parts = append(parts, fmt.Sprintf("task %d handed back unfinished", h.Task))
	}
	return cmp.Or(strings.Join(parts, "; "), "no task completed or held")
}

// Forced is the status of a teammate who was stopped without its approval.
const Forced RequestStatus = "forced"
