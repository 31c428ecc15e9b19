package team

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// A permission is a Request for leave to reach outside a worktree. It is kept
// in this clone and never on the bus, so nobody who can push can plant a
// command, change one or approve one.
const (
	BashRequest   RequestKind = "bash"
	SearchRequest RequestKind = "search"
)

// KindPermissionRequest tells the lead that a permission awaits the user.
const KindPermissionRequest Kind = "permission_request"

// mostOpenPermissions keeps one member from burying the user in requests.
const mostOpenPermissions = 10

// IsPermission reports whether an ID, as typed, has the form of a permission's.
func IsPermission(id string) bool {
	kind, n := RequestID(foldName(id)).split()
	return n > 0 && (kind == BashRequest || kind == SearchRequest)
}

// permissionPath is where a permission stands while it is open, or afterwards.
func (s *Session) permissionPath(id RequestID, open bool) string {
	folder := "closed"
	if open {
		folder = "open"
	}
	return filepath.Join(s.StateDir(), "permissions", string(s.id), folder, string(id))
}

// permission returns a permission of this clone. The closed file wins, because
// it is written before the open one is removed.
func (s *Session) permission(text string) (*Request, error) {
	id := RequestID(foldName(text))
	for _, open := range []bool{false, true, false} { // it may close between two looks
		path := s.permissionPath(id, open)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		r, _, err := decode[Request](path, data)
		return r, err
	}
	return nil, fail.UnknownRequest.Errorf("there is no request %q on this machine", safetext.Excerpt(text, 60)).
		Hintf("a command or a search is answered where its worker runs; `teamctl status` there lists the open ones")
}

func (s *Session) permissionFiles(open bool) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(s.permissionPath("", open))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(files, func(file fs.DirEntry) bool { return !IsPermission(file.Name()) }), err
}

// openPermissions lists those of active members that await the user, oldest first.
func (s *Session) openPermissions(c *Charter) ([]*Request, error) {
	files, err := s.permissionFiles(true)
	var open []*Request
	for _, file := range files {
		r, err := s.permission(file.Name())
		if err != nil {
			return nil, err
		}
		if m := c.Members[r.From]; r.Status == Unanswered && m != nil && active(m) {
			open = append(open, r)
		}
	}
	slices.SortFunc(open, func(a, b *Request) int { return a.ID.Compare(b.ID) })
	return open, err
}

func (s *Session) storePermission(r *Request) error {
	data, err := encode(r)
	if err == nil {
		err = WriteFile(s.permissionPath(r.ID, r.Status == Unanswered), data)
	}
	if err != nil || r.Status == Unanswered {
		return err
	}
	return os.Remove(s.permissionPath(r.ID, true))
}

// AskPermission asks the user whether the caller may run a command or a search,
// and tells the lead. Asking again for what is still open returns that request.
func (s *Session) AskPermission(ctx context.Context, kind RequestKind, text string) (*Request, error) {
	if err := checkText("request", text); err != nil {
		return nil, err
	}
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	held, err := v.holding(me.Name)
	if err != nil {
		return nil, err
	}
	r, err := s.filePermission(ctx, v.charter, &Request{
		Kind: kind, Status: Unanswered, From: me.Name, To: v.charter.Lead, Task: held.Task, AskedAt: s.Now(), Body: text,
	})
	if err != nil {
		return nil, err
	}
	// The text stays off the bus: a command may hold a file's content.
	notice := Message{Kind: KindPermissionRequest, RequestID: r.ID, Task: r.Task, Body: words.Sprintf(
		"I am waiting for the user to allow %[1]s. On my machine they can read it with `teamctl show %[1]s`, and answer with `teamctl approve %[1]s` or `teamctl reject %[1]s`.", r.ID)}
	return r, s.tellLeadOnce(ctx, v, notice, string(me.Clone), string(r.ID))
}

func (s *Session) filePermission(ctx context.Context, c *Charter, r *Request) (*Request, error) {
	unlock, err := lockSeats(ctx, s.here)
	if err != nil {
		return nil, err
	}
	defer unlock()
	open, err := s.openPermissions(c)
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(other *Request) bool { return other.From != r.From })
	if at := slices.IndexFunc(open, func(other *Request) bool { return other.Kind == r.Kind && other.Body == r.Body }); at >= 0 {
		return open[at], nil
	}
	if len(open) >= mostOpenPermissions {
		return nil, fail.TooMany.Errorf("%d of your requests await the user already", len(open)).Hintf("wait for their answers")
	}
	var last requestNumber
	for _, open := range []bool{true, false} {
		files, err := s.permissionFiles(open)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			_, n := RequestID(file.Name()).split()
			last = max(last, n)
		}
	}
	r.ID = RequestID(fmt.Sprintf("%s-%d", r.Kind, last+1))
	return r, s.storePermission(r)
}

// agentMayNotPermit is the refusal for anyone but the user.
func agentMayNotPermit(id string) *fail.Error {
	return fail.PersonOnly.Errorf("%s could reach outside the worktree, so only the user may answer it", foldName(id)).
		Hintf("ask the person leading the team to run `teamctl show %s` and `teamctl approve %[1]s` in their own terminal", foldName(id))
}

// AnswerPermission gives the user's verdict, Approved or Rejected. No front end
// for agents may offer it.
func (s *Session) AnswerPermission(ctx context.Context, id string, verdict RequestStatus, feedback string) (*Request, error) {
	if s.opts.Agent != "" {
		return nil, agentMayNotPermit(id)
	}
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	// In a clone that the lead is not in, the user is whoever sits at a terminal.
	leadIsAway := v.charter.Members[v.charter.Lead].Clone != me.Clone
	if !v.charter.commands(me) && (!leadIsAway || !s.opts.Terminal) {
		return nil, agentMayNotPermit(id)
	}
	if err := fail.First(s.requirePerson(v.charter, "answer "+foldName(id), false), checkText("feedback", feedback)); err != nil {
		return nil, err
	}
	return s.closePermission(ctx, id, verdict, feedback)
}

// WithdrawPermission closes a request whose answer is no longer needed, unless it has one.
func (s *Session) WithdrawPermission(ctx context.Context, id RequestID) error {
	if _, err := s.closePermission(ctx, string(id), Withdrawn, ""); !fail.RequestClosed.Is(err) {
		return err
	}
	return nil
}

func (s *Session) closePermission(ctx context.Context, id string, status RequestStatus, answer string) (*Request, error) {
	unlock, err := lockSeats(ctx, s.here)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, err := s.permission(id)
	if err != nil {
		return nil, err
	}
	if r.Status != Unanswered {
		return nil, fail.RequestClosed.Errorf("%s is already %s", r.ID, r.Status).Hintf("see what is open with `teamctl status`")
	}
	r.Status, r.Answer, r.AnsweredAt = status, answer, s.Now()
	return r, s.storePermission(r)
}
