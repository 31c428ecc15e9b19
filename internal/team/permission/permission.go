// Package permission keeps the requests of echo-back workers to run a command or
// a search. They stay in the clone, and only a person answers them.
package permission

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Ask asks the user whether the caller may run a command or a search,
// and tells the lead. Asking again for what is still open returns that request.
func Ask(ctx context.Context, s *team.Session, kind state.RequestKind, text string) (*state.Request, error) {
	if err := state.CheckText("request", text); err != nil {
		return nil, err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	held, err := v.Holding(me.Name)
	if err != nil {
		return nil, err
	}
	r, err := filePermission(ctx, s, v.Charter, &state.Request{
		Kind: kind, Status: state.Unanswered, From: me.Name, To: v.Charter.Lead, Task: held.Task, AskedAt: s.Now(), Body: text,
	})
	if err != nil {
		return nil, err
	}
	// The text stays off the bus: a command may hold a file's content.
	notice := state.Message{Kind: state.KindPermissionRequest, RequestID: r.ID, Task: r.Task, Body: words.Sprintf(
		"I am waiting for the user to allow %[1]s. On my machine they can read it with `teamctl show %[1]s`, and answer with `teamctl approve %[1]s` or `teamctl reject %[1]s`.", r.ID)}
	return r, s.TellLeadOnce(ctx, v, notice, string(me.Clone), string(r.ID))
}

func filePermission(ctx context.Context, s *team.Session, c *state.Charter, r *state.Request) (*state.Request, error) {
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return nil, err
	}
	defer unlock()
	open, err := clone.OpenPermissions(s, c)
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(other *state.Request) bool { return other.From != r.From })
	if at := slices.IndexFunc(open, func(other *state.Request) bool { return other.Kind == r.Kind && other.Body == r.Body }); at >= 0 {
		return open[at], nil
	}
	if len(open) >= clone.MostOpenPermissions {
		return nil, fail.TooMany.Errorf("%d of your requests await the user already", len(open)).Hintf("wait for their answers")
	}
	var last state.RequestNumber
	for _, open := range []bool{true, false} {
		files, err := clone.PermissionFiles(s, open)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			_, n := state.RequestID(file.Name()).Split()
			last = max(last, n)
		}
	}
	r.ID = state.RequestID(fmt.Sprintf("%s-%d", r.Kind, last+1))
	return r, clone.StorePermission(s, r)
}

// Answer gives the user's verdict, Approved or Rejected. No front end
// for agents may offer it.
func Answer(ctx context.Context, s *team.Session, id string, verdict state.RequestStatus, feedback string) (*state.Request, error) {
	if s.Options().Agent != "" {
		return nil, state.AgentMayNotPermit(id)
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	// In a clone that the lead is not in, the user is whoever sits at a terminal.
	leadIsAway := v.Charter.Members[v.Charter.Lead].Clone != me.Clone
	if !v.Charter.Commands(me) && (!leadIsAway || !s.Options().Terminal) {
		return nil, state.AgentMayNotPermit(id)
	}
	if err := fail.First(s.RequirePerson(v.Charter, "answer "+state.FoldName(id), false), state.CheckText("feedback", feedback)); err != nil {
		return nil, err
	}
	return closePermission(ctx, s, id, verdict, feedback)
}

// Withdraw closes a request whose answer is no longer needed, unless it has one.
func Withdraw(ctx context.Context, s *team.Session, id state.RequestID) error {
	if _, err := closePermission(ctx, s, string(id), state.Withdrawn, ""); !fail.RequestClosed.Is(err) {
		return err
	}
	return nil
}

func closePermission(ctx context.Context, s *team.Session, id string, status state.RequestStatus, answer string) (*state.Request, error) {
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, err := clone.Permission(s, id)
	if err != nil {
		return nil, err
	}
	if r.Status != state.Unanswered {
		return nil, fail.RequestClosed.Errorf("%s is already %s", r.ID, r.Status).Hintf("see what is open with `teamctl status`")
	}
	r.Status, r.Answer, r.AnsweredAt = status, answer, s.Now()
	return r, clone.StorePermission(s, r)
}
