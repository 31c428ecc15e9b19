package branches

import (
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// stackedCommits lists what tasks start from besides the base: the stack as it was
// recorded, and in the lead's clone what its branch has gained since, such as a revert.
func stackedCommits(ctx context.Context, s Session, v *state.View, mark *state.Landed) ([]git.Hash, error) {
	if mark.Stack == nil {
		return nil, nil
	}
	if !inLeadsClone(s, v) {
		return []git.Hash{mark.Stack.Tip}, nil
	}
	tip, err := s.Here().Repo().Resolve(ctx, string(mark.Stack.Branch.Ref()))
	return state.NonEmpty(mark.Stack.Tip, tip), err
}

// BuildOn makes a branch that exists the team's stack, unless the team has one.
func BuildOn(ctx context.Context, s Session, branch git.Branch) error {
	tip, err := s.Here().Repo().Resolve(ctx, string(branch.Ref()))
	if tip == "" {
		return err
	}
	return s.Decide(ctx, func(t *state.Txn) error {
		mark, err := t.Landed()
		if err != nil || mark.Stack != nil {
			return err
		}
		mark.Stack = &state.Stack{Branch: branch, Tip: tip}
		state.Put(t, state.LandedPath, mark)
		t.Tx.Pin(tip)
		t.Describe(state.EventGather, "go on from what %s has gathered", branch)
		return nil
	})
}
