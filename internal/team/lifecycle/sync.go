package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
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
	Remote    *remote.Status `json:"remote"`             // nil for a team that has none
	Delivered int            `json:"delivered"`          // queued messages that went out
	Returned  int            `json:"returned"`           // those that came back to their senders
	Kept      git.Ref        `json:"kept,omitempty"`     // the history that was not carried on
	Deletion  *Deletion      `json:"deletion,omitempty"` // the team was deleted, and this clone cleaned up
	Removed   []Removal      `json:"removed,omitempty"`  // members that the lead removed from afar, now cleaned up
}

// Sync delivers the queue, fetches, and settles lost answers. If the team has
// been deleted elsewhere it cleans up this clone, as Delete does, and likewise
// the checkouts of members who have been removed.
func Sync(ctx context.Context, s *team.Session, keep Keep) (*Synced, error) {
	if keep != "" && keep != KeepLocal && keep != KeepRemote {
		return nil, fail.BadSide.Errorf("--keep takes local or remote").Hintf("run `teamctl sync` to see whether the histories differ")
	}
	before, err := remote.ReadStatus(ctx, s)
	if before == nil && err == nil {
		return &Synced{}, nil
	}
	synced := &Synced{}
	// A record that cannot be read is a reason to fetch, not to stop.
	if err := exchange(ctx, s, keep, synced); err != nil {
		return nil, explainSync(err, before)
	}
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil, err
	}
	if synced.Remote, err = remote.StatusIn(s, v); err != nil {
		return nil, err
	}
	if before != nil {
		synced.count(v, before.Queue)
	}
	if _, gone := s.Live(v, nil); gone == nil {
		branches.Tidy(ctx, s)
		if synced.Removed, err = clearRemoved(ctx, s, v.Charter); len(synced.Removed) == 0 {
			err = fail.First(err, remote.RequireAdmitted(s, v.Charter), remote.RequireNoRefusal(s))
		}
	} else if s.Seat() != nil {
		synced.Deletion, err = Delete(ctx, s, false)
	}
	return synced, err
}

// Removal is what became of the checkout of a member who was removed.
type Removal struct {
	Member state.MemberName `json:"member"`
	*Deletion
}

func clearRemoved(ctx context.Context, s *team.Session, c *state.Charter) ([]Removal, error) {
	seats, err := s.Seats()
	if err != nil {
		return nil, err
	}
	// The caller's own checkout goes last, since the session stands in it.
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(seats)), func(name state.MemberName) bool { return name == s.Me() })
	var removals []Removal
	for _, name := range append(others, s.Me()) {
		if m := c.Members[name]; m == nil || !m.Removed {
			continue
		}
		d, err := RemoveMember(ctx, s, string(name), false)
		if err != nil {
			return nil, err
		}
		removals = append(removals, Removal{name, d})
	}
	return removals, nil
}

func exchange(ctx context.Context, s *team.Session, keep Keep, synced *Synced) error {
	err := s.Bus().Refresh(ctx, 0)
	if keep == "" || !errors.Is(err, gitbus.ErrDiverged) && !errors.Is(err, gitbus.ErrForged) {
		return err
	}
	v, err := s.ReadLocalAny(ctx)
	if err == nil {
		err = s.RequirePerson(v.Charter, "choose between two histories", true)
	}
	if err != nil {
		return err
	}
	side := gitbus.Ours
	if keep == KeepRemote {
		side = gitbus.Theirs
	}
	synced.Kept, err = s.Bus().Reconcile(ctx, side)
	return err
}

func explainSync(err error, before *remote.Status) error {
	failure := fail.Explain(err)
	if before != nil && len(before.Queue) > 0 {
		failure.Message += "\nstill queued in this clone: " + words.Count(len(before.Queue), "operation")
	}
	switch {
	case errors.Is(err, gitbus.ErrThrottled):
		return failure.Hintf("nothing is lost; run `teamctl sync` again in a minute")
	case errors.Is(err, gitbus.ErrUnreachable), errors.Is(err, gitbus.ErrUnknownOutcome):
		return failure.Hintf("nothing is lost; run `teamctl sync` again when the remote is back")
	case errors.Is(err, gitbus.ErrDiverged):
		return failure.Hintf("nothing local was discarded. `teamctl sync --keep local` puts this clone's history back on the remote; " +
			"`teamctl sync --keep remote` follows the remote's, if it has one. The other history is kept under a ref")
	}
	return failure
}

func (synced *Synced) count(v *state.View, queue []*state.Entry) {
	for _, e := range queue {
		for _, id := range e.MessageIDs {
			if m, _ := v.Message(id); m != nil && m.Kind == state.KindReturned {
				synced.Returned++
			} else if m != nil {
				synced.Delivered++
			}
		}
	}
}

// Refusals lists what the server has refused of this clone's queue.
func (st *Store) Refusals() []remote.Refusal { return remote.Refusals(st.s) }

// Acknowledge drops the caller's own settled outcomes, once they have been shown.
func Acknowledge(s *team.Session, shown []remote.LostAnswer) error {
	var err error
	for _, o := range s.Bus().Outcomes() {
		if o.Verdict != gitbus.Unsettled && state.MemberName(o.Author) == s.Me() &&
			slices.Contains(shown, remote.LostAnswer{ID: state.OpID(o.Op), Author: s.Me(), Subject: o.Subject, Verdict: o.Verdict}) {
			err = errors.Join(err, s.Bus().Forget(o))
		}
	}
	return err
}
