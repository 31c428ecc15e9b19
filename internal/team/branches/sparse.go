package branches

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// widen gives a member whose checkout is sparse the files that it holds. It
// follows an operation that stands, so a failure is only a note.
func widen(ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout) {
	absent, err := c.Sparse(ctx)
	if err == nil && len(absent) > 0 {
		region, regionErr := v.Region(m)
		absent, err = slices.DeleteFunc(absent, func(path string) bool { return !region.Match(path) }), regionErr
	}
	if err == nil && len(absent) > 0 {
		if err = c.Widen(ctx, absent); err == nil {
			s.Notef("%s's sparse checkout now also has %s", m.Name, words.Some(absent))
		}
	}
	if err != nil {
		s.Notef("%s's sparse checkout may lack files that it holds (%v); `git -C %s sparse-checkout disable` brings them", m.Name, err, c.Root)
	}
}
