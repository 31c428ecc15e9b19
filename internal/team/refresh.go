package team

import (
	"cmp"
	"context"
	"slices"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/words"
)

// UsualRemote is the git remote for a hint to name: the team's, origin, or
// else the first there is.
func (s *Session) UsualRemote(ctx context.Context) string {
	if state, linked := s.Link(); linked {
		return state.Name
	}
	return UsualRemoteOf(ctx, s.here.Repo())
}

// UsualRemoteOf is UsualRemote for a repository that has no team.
func UsualRemoteOf(ctx context.Context, repo git.Repo) string {
	if names, _ := repo.RemoteNames(ctx); len(names) > 0 && !slices.Contains(names, "origin") {
		return names[0]
	}
	return "origin"
}

// How long a contact with the remote serves.
const (
	// FreshFor is how long one process's reads are served by one contact.
	FreshFor = time.Second
	// hookFreshFor is how stale hooks let the clone get before they ask for a fetch.
	hookFreshFor = 5 * time.Second
)

// refresh asks the remote for news before a read, and notes how stale the read
// will be if it gets none. A read waits less than a decision does.
func (s *Session) refresh(ctx context.Context) {
	if _, linked := s.Link(); !linked || s.opts.Offline {
		return
	}
	wait, cancel := awake.WithTimeout(ctx, cmp.Or(s.opts.Patience, gitbus.DefaultPatience)/4)
	defer cancel()
	if err := s.bus.Refresh(wait, max(1, min(s.Now().Sub(s.opened), FreshFor))); err != nil && ctx.Err() == nil {
		s.NoteStale(err)
	}
	s.noteRefused()
}

// noteRefused tells the caller of its messages that were queued and then refused.
func (s *Session) noteRefused() {
	for _, refused := range s.bus.Refused() {
		if op, _ := ParsePosted(refused.Payload); op.Send != nil && op.Actor == s.me {
			m := op.Send.Message
			s.NoteOnce(refused.Op, "the remote refused your message %s, so %s did not get it; `teamctl remote drop %[1]s` drops it and keeps its text", m.ID, words.Join(m.To))
		}
	}
}

// NoteStale says how old this clone's knowledge is. With no cause it speaks only
// if the last contact failed.
func (s *Session) NoteStale(cause error) {
	remote, _ := s.Link()
	cause = cmp.Or(cause, remote.Problem)
	if cause == nil {
		return
	}
	age := "an unknown time"
	if !remote.LastContact.IsZero() {
		age = max(0, s.Now().Sub(remote.LastContact)).Round(time.Second).String() + " ago"
	}
	s.NoteOnce("stale", "this may be stale: it is the team as of %s, because %s; see `teamctl sync`", age, cause.Error())
}
