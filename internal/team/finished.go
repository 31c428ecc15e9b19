package team

import (
	"cmp"
	"context"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// A finished team is one that was deleted, and whose checkouts in this clone are
// gone. Anyone may read it, and nobody may change it.

// Finished lists the repository's deleted teams, the last to end first.
func Finished(ctx context.Context, here git.Checkout) ([]state.Name, error) {
	names, err := storedTeams(ctx, here)
	ended := map[state.Name]time.Time{}
	names = slices.DeleteFunc(names, func(name state.Name) bool {
		if charter := storedCharter(ctx, here, name); charter != nil {
			ended[name] = charter.DeletedAt
		}
		return ended[name].IsZero()
	})
	slices.SortStableFunc(names, func(a, b state.Name) int { return ended[b].Compare(ended[a]) })
	return names, err
}

// ReadFinished returns the deleted teams that can be read, the last to end first. The views last until done is called.
func ReadFinished(ctx context.Context, here git.Checkout) (views []*state.View, done func(), err error) {
	names, err := Finished(ctx, here)
	var sessions []*Session
	for _, name := range names {
		s, err := Connect(Options{}, here, name)
		if err != nil {
			continue
		}
		sessions = append(sessions, s)
		if v, err := s.ReadLocalAny(ctx); err == nil {
			views = append(views, v)
		}
	}
	return views, func() {
		for _, s := range sessions {
			s.Close()
		}
	}, err
}

// storedCharter returns nil for a team that cannot be read. Opening that one says why.
func storedCharter(ctx context.Context, here git.Checkout, name state.Name) *state.Charter {
	s, err := Connect(Options{}, here, name)
	if err != nil {
		return nil
	}
	defer s.Close()
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil
	}
	return v.Charter
}

// unseatedChoice lists the teams that a checkout of no team may mean: the live
// ones, or else the last to end.
func unseatedChoice(ctx context.Context, here git.Checkout) ([]state.Name, error) {
	stored, err := storedTeams(ctx, here)
	if err != nil || len(stored) < 2 {
		return stored, err
	}
	finished, err := Finished(ctx, here)
	if len(finished) == len(stored) {
		return finished[:1], err
	}
	return slices.DeleteFunc(stored, func(name state.Name) bool { return slices.Contains(finished, name) }), err
}

// byLastingName finds the team that has this lasting name and has not moved to it, or returns "".
func byLastingName(ctx context.Context, here git.Checkout, lasting state.Name) state.Name {
	stored, _ := storedTeams(ctx, here) // the caller has an error to report already
	for _, name := range stored {
		if !name.MayLastAs(lasting) {
			continue
		}
		if charter := storedCharter(ctx, here, name); charter != nil && charter.LastingName() == lasting {
			return name
		}
	}
	return ""
}

// HasFinished reports whether the session is a reader of a finished team.
func (s *Session) HasFinished(v *state.View) bool { return s.seat == nil && v.Charter.Deleted() }

// readable is Live for reading.
func (s *Session) readable(v *state.View, err error) (*state.View, error) {
	if err == nil && s.HasFinished(v) {
		return v, nil
	}
	return s.Live(v, err)
}

// ReaderOf returns the member whose mail the caller sees: its own, and in a
// finished team that of the lead, or of the member that it asks to act as.
func (s *Session) ReaderOf(v *state.View) (*state.Member, error) {
	if s.HasFinished(v) {
		return v.Charter.Find(cmp.Or(s.opts.As, string(v.Charter.Lead)))
	}
	return s.Self(v)
}

func (s *Session) deleted() error {
	deleted := fail.TeamDeleted.Errorf("team %s was deleted", s.team)
	if s.seat != nil {
		return deleted.Hintf("run `teamctl delete` to clean up this clone; it keeps all work")
	}
	return deleted.Hintf("it can only be read, as with `teamctl log` and `teamctl task list`; start a team with `teamctl init TEAM`")
}
