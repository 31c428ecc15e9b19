package team

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// Keep names the history to carry on with when the remote's has diverged.
type Keep string

// The two histories.
const (
	KeepLocal  Keep = "local"
	KeepRemote Keep = "remote"
)

// Synced is the result of a contact with the remote.
type Synced struct {
	Remote    *RemoteStatus `json:"remote"`             // nil for a team that has none
	Delivered int           `json:"delivered"`          // queued messages that went out
	Returned  int           `json:"returned"`           // those that came back to their senders
	Kept      git.Ref       `json:"kept,omitempty"`     // the history that was not carried on
	Deletion  *Deletion     `json:"deletion,omitempty"` // the team was deleted, and this clone cleaned up
	Removed   []Removal     `json:"removed,omitempty"`  // members that the lead removed from afar, now cleaned up
}

// Sync delivers the queue, fetches, and settles lost answers. If the team has
// been deleted elsewhere it cleans up this clone, as Delete does, and likewise
// the checkouts of members who have been removed.
func (s *Session) Sync(ctx context.Context, keep Keep) (*Synced, error) {
	if keep != "" && keep != KeepLocal && keep != KeepRemote {
		return nil, fail.BadSide.Errorf("--keep takes local or remote").Hintf("run `teamctl sync` to see whether the histories differ")
	}
	before, err := s.Remote(ctx)
	if before == nil && err == nil {
		return &Synced{}, nil
	}
	synced := &Synced{}
	// A record that cannot be read is a reason to fetch, not to stop.
	if err := s.exchange(ctx, keep, synced); err != nil {
		return nil, s.explainSync(err, before)
	}
	v, err := s.readLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	if synced.Remote, err = s.remoteIn(v); err != nil {
		return nil, err
	}
	if before != nil {
		synced.count(v, before.Queue)
	}
	if _, gone := s.live(v, nil); gone == nil {
		synced.Removed, err = s.clearRemoved(ctx, v.charter)
	} else if s.seat != nil {
		synced.Deletion, err = s.Delete(ctx, false)
	}
	return synced, err
}

// Removal is what became of the checkout of a member who was removed.
type Removal struct {
	Member MemberName `json:"member"`
	*Deletion
}

func (s *Session) clearRemoved(ctx context.Context, c *Charter) ([]Removal, error) {
	seats, err := s.Seats()
	if err != nil {
		return nil, err
	}
	// The caller's own checkout goes last, since the session stands in it.
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(seats)), func(name MemberName) bool { return name == s.me })
	var removals []Removal
	for _, name := range append(others, s.me) {
		if m := c.Members[name]; m == nil || !m.Removed {
			continue
		}
		d, err := s.RemoveMember(ctx, string(name), false)
		if err != nil {
			return nil, err
		}
		removals = append(removals, Removal{name, d})
	}
	return removals, nil
}

func (s *Session) exchange(ctx context.Context, keep Keep, synced *Synced) error {
	err := s.bus.Refresh(ctx, 0)
	if keep == "" || !errors.Is(err, gitbus.ErrDiverged) {
		return err
	}
	v, err := s.readLocalAny(ctx)
	if err == nil {
		err = s.requirePerson(v.charter, "choose between two histories", true)
	}
	if err != nil {
		return err
	}
	side := gitbus.Ours
	if keep == KeepRemote {
		side = gitbus.Theirs
	}
	synced.Kept, err = s.bus.Reconcile(ctx, side)
	return err
}

func (s *Session) explainSync(err error, before *RemoteStatus) error {
	failure := fail.Explain(err)
	if before != nil && len(before.Queue) > 0 {
		failure.Message += "\nstill queued in this clone: " + words.Count(len(before.Queue), "operation")
	}
	switch {
	case errors.Is(err, gitbus.ErrUnreachable), errors.Is(err, gitbus.ErrUnknownOutcome):
		return failure.Hintf("nothing is lost; run `teamctl sync` again when the remote is back")
	case errors.Is(err, gitbus.ErrDiverged):
		return failure.Hintf("nothing local was discarded. `teamctl sync --keep local` puts this clone's history back on the remote; " +
			"`teamctl sync --keep remote` follows the remote's, if it has one. The other history is kept under a ref")
	}
	return failure
}

func (synced *Synced) count(v *view, queue []*Entry) {
	for _, e := range queue {
		for _, id := range e.messageIDs {
			if m, _ := v.message(id); m != nil && m.Kind == KindReturned {
				synced.Returned++
			} else if m != nil {
				synced.Delivered++
			}
		}
	}
}

// Acknowledge drops the caller's own settled outcomes, once they have been shown.
func (s *Session) Acknowledge(shown []LostAnswer) error {
	var err error
	for _, o := range s.bus.Outcomes() {
		if o.Verdict != gitbus.Unsettled && MemberName(o.Author) == s.me &&
			slices.Contains(shown, LostAnswer{ID: OpID(o.Op), Author: s.me, Subject: o.Subject, Verdict: o.Verdict}) {
			err = errors.Join(err, s.bus.Forget(o))
		}
	}
	return err
}

// Parcel is a queued message that could be neither delivered nor returned to an
// inbox, because the team or its sender is gone. It stays in its file until
// someone removes that.
type Parcel struct {
	File    string   `json:"file"`
	Message *Message `json:"message"` // nil if the file cannot be read
}

func parcelOf(undelivered gitbus.Undelivered) Parcel {
	op, err := parsePosted(undelivered.Payload)
	if err != nil || op.Send == nil {
		return Parcel{File: undelivered.File}
	}
	return Parcel{undelivered.File, &op.Send.Message}
}

const (
	// freshFor is how long one process's reads are served by one contact.
	freshFor = time.Second
	// hookFreshFor is how stale hooks let the clone get before they ask for a fetch.
	hookFreshFor = 5 * time.Second
)

// refresh asks the remote for news before a read, and notes how stale the read
// will be if it gets none. A read waits less than a decision does.
func (s *Session) refresh(ctx context.Context) {
	if _, linked := s.Link(); !linked || s.opts.Offline {
		return
	}
	wait, cancel := context.WithTimeout(ctx, cmp.Or(s.opts.Patience, gitbus.DefaultPatience)/4)
	defer cancel()
	if err := s.bus.Refresh(wait, max(1, min(s.Now().Sub(s.opened), freshFor))); err != nil && ctx.Err() == nil {
		s.noteStale(err)
	}
}

// noteStale says how old this clone's knowledge is. With no cause it speaks only
// if the last contact failed.
func (s *Session) noteStale(cause error) {
	remote, _ := s.Link()
	if cause = cmp.Or(cause, remote.Problem); cause == nil {
		return
	}
	age := "an unknown time"
	if !remote.LastContact.IsZero() {
		age = max(0, s.Now().Sub(remote.LastContact)).Round(time.Second).String() + " ago"
	}
	s.NoteOnce("stale", "this may be stale: it is the team as of %s, because %s; see `teamctl sync`", age, cause.Error())
}
