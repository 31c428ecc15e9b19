package team

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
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

// Request is a plan awaiting a verdict, or a shutdown awaiting an answer.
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
}

type requestNumber int

var requests = table[requestNumber, Request, *Request]{dir: "requests"}

// split returns the parts of an ID, or a zero number if it is none.
func (id RequestID) split() (RequestKind, requestNumber) {
	kind, digits, _ := strings.Cut(string(id), "-")
	n, _ := strconv.Atoi(digits)
	return RequestKind(kind), requestNumber(max(n, 0))
}

// Compare orders IDs by their numbers.
func (id RequestID) Compare(other RequestID) int {
	_, a := id.split()
	_, b := other.split()
	return int(a - b)
}

func (r *Request) number() requestNumber {
	_, n := r.ID.split()
	return n
}

func (r *Request) validate() error {
	kind, n := r.ID.split()
	return fail.First(
		want(validName(r.ID) && n > 0 && kind == r.Kind, "id"),
		want(validName(r.Status), "status"),
		want(validName(r.From), "from"),
		want(validName(r.To), "to"),
	)
}

// request returns the request with this ID as typed, or nil.
func (v *view) request(text string) (*Request, error) {
	id := RequestID(foldName(text))
	_, n := id.split()
	r, err := requests.get(v, n)
	if r == nil || r.ID != id {
		return nil, err
	}
	return r, nil
}

func (v *view) openRequests(kind RequestKind) ([]*Request, error) {
	open, err := requests.open(v)
	return slices.DeleteFunc(open, func(r *Request) bool { return kind != "" && r.Kind != kind }), err
}

// unanswered returns the open request that a member is answering. A missing,
// unknown or closed ID is refused with the IDs that are open to it.
func (v *view) unanswered(me *Member, kind RequestKind, text string) (*Request, error) {
	if IsPermission(text) {
		return nil, agentMayNotPermit(text)
	}
	r, err := v.request(text)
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
		return nil, fail.UnknownRequest.Errorf("%s is a shutdown request", r.ID).Hintf("%s answers it with `teamctl shutdown approve %s`", r.To, r.ID)
	case r.Kind != kind:
		refusal = fail.UnknownRequest.Errorf("%s is a %s request", r.ID, r.Kind)
	default:
		refusal = fail.RequestClosed.Errorf("%s is already %s", r.ID, r.Status)
	}
	open, err := v.openRequests(kind)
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

// ask opens a request and mails it.
func (t *txn) ask(r *Request, kind Kind) {
	r.ID = RequestID(fmt.Sprintf("%s-%d", r.Kind, requests.next(t)))
	r.Status, r.AskedAt = Unanswered, t.now
	requests.put(t, r)
	t.tag(trailerRequest, string(r.ID))
	t.mail(r.To, Message{From: r.From, Kind: kind, RequestID: r.ID, Task: r.Task, Body: r.Body})
}

// settle closes a request.
func (t *txn) settle(r *Request, status RequestStatus, answer string) {
	r.Status, r.Answer, r.AnsweredAt = status, answer, t.now
	requests.close(t, r)
	t.tag(trailerRequest, string(r.ID))
}

// Request returns one request, open or closed.
func (s *Session) Request(ctx context.Context, id string) (*Request, error) {
	if IsPermission(id) {
		return s.permission(id)
	}
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.request(id)
	if r == nil && err == nil {
		return nil, fail.UnknownRequest.Errorf("there is no request %q", safetext.Excerpt(id, 60)).Hintf("see them with `teamctl plan list` or `teamctl shutdown status`")
	}
	return r, err
}

// Requests lists the requests of a kind, or of every kind if that is empty: the
// open ones, or all there have been. It works on a deleted team.
func (s *Session) Requests(ctx context.Context, kind RequestKind, all bool) ([]*Request, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	read := requests.open
	if all {
		read = requests.all
	}
	list, err := read(v)
	return orEmpty(slices.DeleteFunc(list, func(r *Request) bool { return kind != "" && r.Kind != kind })), err
}

// HowToAnswer is a line with the commands that answer a plan or shutdown request.
func (kind RequestKind) HowToAnswer(id RequestID) string {
	if kind == ShutdownRequest {
		return words.Sprintf("Answer with `teamctl shutdown approve %[1]s` or `teamctl shutdown reject %[1]s --reason TEXT`.\n", id)
	}
	return words.Sprintf("Answer with `teamctl approve %[1]s` or `teamctl reject %[1]s --feedback TEXT`.\n", id)
}
