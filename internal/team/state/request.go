package state

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// RequestID names a question that takes exactly one answer, such as plan-3.
type RequestID string

// RequestKind is what a request asks for.
type RequestKind string

// RequestStatus is how a request was answered.
type RequestStatus string

// The kinds and statuses of a request.
const (
	PlanRequest     RequestKind = "plan"
	ShutdownRequest RequestKind = "shutdown"

	Unanswered RequestStatus = "pending"
	Approved   RequestStatus = "approved"
	Rejected   RequestStatus = "rejected"
	Superseded RequestStatus = "superseded" // a newer plan took its place
	Withdrawn  RequestStatus = "withdrawn"  // its task left its author's hands
	Revoked    RequestStatus = "revoked"
)

// Request is a plan, finished work or a proposed task awaiting a verdict, or a shutdown awaiting an answer.
type Request struct {
	ID         RequestID     `toml:"id"                    json:"id"`
	Kind       RequestKind   `toml:"kind"                  json:"kind"`
	Status     RequestStatus `toml:"status"                json:"status"`
	From       MemberName    `toml:"from"                  json:"from"`
	To         MemberName    `toml:"to"                    json:"to"`
	Task       TaskID        `toml:"task,omitzero"         json:"task,omitempty"`
	AskedAt    time.Time     `toml:"asked_at"              json:"asked_at"`
	AnsweredAt time.Time     `toml:"answered_at,omitempty" json:"answered_at,omitzero"`
	Answer     string        `toml:"answer,omitempty"      json:"answer,omitempty"`
	Body       string        `toml:"body"                  json:"body"`
	// Files is a plan's ownership section, which its approval takes or queues for.
	Files ownership.Set `toml:"files,omitempty" json:"files,omitempty"`
	// Review is set in a request of that kind, and in no other.
	Review *Review `toml:"review,omitempty" json:"review,omitempty"`
}

// RequestNumber is the number in a RequestID.
type RequestNumber int

// Requests is the table of plans and shutdown requests.
var Requests = table[RequestNumber, Request, *Request]{Dir: "requests"}

// Split returns the parts of an ID, or a zero number if it is none.
func (id RequestID) Split() (RequestKind, RequestNumber) {
	kind, digits, _ := strings.Cut(string(id), "-")
	n, _ := strconv.Atoi(digits)
	return RequestKind(kind), RequestNumber(max(n, 0))
}

// Compare orders IDs by their numbers.
func (id RequestID) Compare(other RequestID) int {
	_, a := id.Split()
	_, b := other.Split()
	return int(a - b)
}

func (r *Request) number() RequestNumber {
	_, n := r.ID.Split()
	return n
}

// Validate checks a record as it is read or written.
func (r *Request) Validate() error {
	if err := r.Files.Validate(); err != nil {
		return err
	}
	kind, n := r.ID.Split()
	return fail.First(
		Want(ValidName(r.ID) && n > 0 && kind == r.Kind, "id"),
		Want(ValidName(r.Status), "status"),
		Want(ValidName(r.From), "from"),
		Want(ValidName(r.To), "to"),
		r.validateReview(),
	)
}

// Request returns the request with this ID as typed, or nil.
func (v *View) Request(text string) (*Request, error) {
	id := RequestID(FoldName(text))
	_, n := id.Split()
	r, err := Requests.Get(v, n)
	if r == nil || r.ID != id {
		return nil, err
	}
	return r, nil
}

// OpenRequests lists the open requests of a kind, or with "" of every kind.
func (v *View) OpenRequests(kind RequestKind) ([]*Request, error) {
	open, err := Requests.Open(v)
	return slices.DeleteFunc(open, func(r *Request) bool { return kind != "" && r.Kind != kind }), err
}

// Unanswered returns the open request that a member is answering. A missing,
// unknown or closed ID is refused with the IDs that are open to it.
func (v *View) Unanswered(me *Member, kind RequestKind, text string) (*Request, error) {
	if IsPermission(text) {
		return nil, AgentMayNotPermit(text)
	}
	r, err := v.Request(text)
	if err != nil || r != nil && r.Kind == kind && r.Status == Unanswered {
		return r, err
	}
	var refusal *fail.Error
	switch {
	case strings.TrimSpace(text) == "":
		refusal = fail.MissingRequestID.Errorf("the answer needs the ID of a %s request", kind)
	case r == nil:
		refusal = fail.UnknownRequest.Errorf("there is no %s request %q", kind, safetext.Excerpt(text, 60))
	case r.Kind == ShutdownRequest && kind != r.Kind:
		return nil, fail.UnknownRequest.Errorf("%s is a shutdown request", r.ID).
			Hintf("%s answers it with `teamctl shutdown approve %s`", r.To, r.ID)
	case r.Kind != kind:
		refusal = fail.UnknownRequest.Errorf("%s is a %s request", r.ID, r.Kind)
	default:
		refusal = fail.RequestClosed.Errorf("%s is already %s", r.ID, r.Status)
	}
	open, err := v.OpenRequests(kind)
	if err != nil {
		return nil, err
	}
	var choices []string
	for _, r := range open {
		if kind == PlanRequest {
			choices = append(choices, fmt.Sprintf("%s (%s, task %d)", r.ID, r.From, r.Task))
		} else if r.To == me.Name {
			choices = append(choices, string(r.ID))
		}
	}
	listed := "none is open"
	if len(choices) > 0 {
		listed = "open: " + words.Join(choices)
	}
	if kind == PlanRequest {
		return nil, refusal.Hintf("%s. A plan gets an ID when its author submits or resubmits it with `teamctl plan submit TEXT`", listed)
	}
	if len(choices) > 0 {
		return nil, refusal.Hintf("%s. Run `teamctl shutdown approve %s`, or `teamctl shutdown reject %[2]s --reason TEXT`", listed, choices[0])
	}
	return nil, refusal.Hintf("%s. The lead asks with `teamctl shutdown request %s`", listed, me.Name)
}

// Ask opens a request and mails it.
func (t *Txn) Ask(r *Request, kind Kind) {
	t.open(r)
	t.Mail(r.To, Message{From: r.From, Kind: kind, RequestID: r.ID, Task: r.Task, Body: r.Letter()})
}

func (t *Txn) open(r *Request) {
	r.ID = RequestID(fmt.Sprintf("%s-%d", r.Kind, Requests.Next(t)))
	r.Status, r.AskedAt = Unanswered, t.Now
	Requests.Put(t, r)
	t.Tag(TrailerRequest, string(r.ID))
}

// Letter is the body of the message that brings a request.
func (r *Request) Letter() string {
	if r.Review != nil {
		return r.reviewLetter()
	}
	if len(r.Files) == 0 {
		return r.Body
	}
	return strings.TrimRight(r.Body, "\r\n") + "\n\nApproval takes, or queues for: " + r.Files.String()
}

// Settle closes a request.
func (t *Txn) Settle(r *Request, status RequestStatus, answer string) {
	r.Status, r.Answer, r.AnsweredAt = status, answer, t.Now
	Requests.Close(t, r)
	t.Tag(TrailerRequest, string(r.ID))
}

// HowToAnswer is a line with the commands that answer a plan or shutdown request.
func (kind RequestKind) HowToAnswer(id RequestID) string {
	if kind == ShutdownRequest {
		return words.Sprintf("Answer with `teamctl shutdown approve %[1]s` or `teamctl shutdown reject %[1]s --reason TEXT`.\n", id)
	}
	return words.Sprintf("Answer with `teamctl approve %[1]s` or `teamctl reject %[1]s --feedback TEXT`.\n", id)
}

// A permission is a Request for leave to reach outside a worktree. It is kept
// in this clone and never on the bus, so nobody who can push can plant a
// command, change one or approve one.
const (
	BashRequest   RequestKind = "bash"
	SearchRequest RequestKind = "search"
)

// KindPermissionRequest tells the lead that a permission awaits the user.
const KindPermissionRequest Kind = "permission_request"

// IsPermission reports whether an ID, as typed, has the form of a permission's.
func IsPermission(id string) bool {
	kind, n := RequestID(FoldName(id)).Split()
	return n > 0 && (kind == BashRequest || kind == SearchRequest)
}

// AgentMayNotPermit is the refusal for anyone but the user.
func AgentMayNotPermit(id string) *fail.Error {
	return fail.PersonOnly.Errorf("%s could reach outside the worktree, so only the user may answer it", FoldName(id)).
		Hintf("ask the person leading the team to run `teamctl show %s` and `teamctl approve %[1]s` in their own terminal", FoldName(id))
}
