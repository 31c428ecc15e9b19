package branches

import (
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// PublishedWorkOf returns what a member of another clone has sent to the remote
// of its work in progress: its draft, or else the branch that it has pushed.
func PublishedWorkOf(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	draft, err := v.Draft(m.Name)
	if err != nil {
		return nil, err
	}
	if _, err := v.Holding(m.Name); err != nil {
		return nil, err
	}
	w := &Work{}
	switch {
	case draft.Commit != "" && !draft.Unpinned:
		return w, findChanges(ctx, s, v, m, git.Ref(draft.Commit), w)
	case v.Charter.Signed(): // anybody may have pushed to its branch, and what it pushed itself it has handed over
		return w, nil
	}
	return committedWorkOf(ctx, s, v, m)
}
