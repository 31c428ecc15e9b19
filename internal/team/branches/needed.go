package branches

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/ownership"
	"teamctl/worktree"
)

// Needed lists the commits that m's branch must contain, given those that it has or is to have.
func Needed(ctx context.Context, s Session, v *state.View, m *state.Member, have ...git.Hash) ([]git.Hash, error) {
	base, err := BaseTip(ctx, s, v)
	if err != nil {
		return nil, err
	}
	return neededOn(ctx, s, v, m, base, have)
}

// neededOn is Needed with the base's tip, which must have been read after the
// view: a handover closes only once the base has it.
func neededOn(ctx context.Context, s Session, v *state.View, m *state.Member, base git.Hash, have []git.Hash) ([]git.Hash, error) {
	mark, err := v.Landed()
	if err != nil {
		return nil, err
	}
	work, err := v.NeededWork(m)
	if err != nil {
		return nil, err
	}
	stacked, err := stackedCommits(ctx, s, v, mark)
	if err != nil {
		return nil, err
	}
	noteBase(s, base)
	unlanded := slices.Concat(stacked, state.CommitsOf(work))
	landed, err := LandedFor(ctx, s, mark, base, slices.Concat(unlanded, have)...)
	return append(state.NonEmpty(landed, base), unlanded...), err
}

// NoteUnlanded stands in for TakeIn in the founder's checkout, which is the
// user's own and changes only on request.
func NoteUnlanded(s Session, v *state.View, m *state.Member) {
	if m.Branch != "" {
		return
	}
	if work, _ := v.NeededWork(m); len(work) > 0 {
		s.Notef("this builds on %s, which has not landed; "+
			"first the lead must land it with `teamctl merge`, or bring it into this checkout with `teamctl pull`", state.DescribeWork(work))
	}
}

// afterSquash records work that has landed unnoticed, and what the base has
// withdrawn of the commits that a branch has, and returns the new view. It
// returns nil if there is nothing, or it cannot tell.
func afterSquash(ctx context.Context, s Session, v *state.View, have ...git.Hash) *state.View {
	base, err := BaseTip(ctx, s, v)
	if err != nil || base == "" {
		return nil
	}
	found, err := findLanded(ctx, s, v, base, nil, have)
	if err != nil || found == nil {
		return nil
	}
	_ = RecordLanded(ctx, s, found) // whoever won a race has recorded it too
	if v, err = s.ReadLocal(ctx); err != nil {
		return nil
	}
	return v
}

// MergeOptions says how author's merges settle shared files, and names each
// handover in the message that merges it.
func MergeOptions(s Session, v *state.View, author state.MemberName, into git.Branch) (worktree.TakeOptions, error) {
	opts, err := UndoOptions(s, v, author, into)
	if err != nil {
		return opts, err
	}
	unlanded, err := state.Handovers.Open(v)
	opts.Messages = map[git.Hash]string{}
	for _, h := range unlanded {
		opts.Messages[h.Commit] = "Merge " + state.DescribeWork([]*state.Handover{h}) + " into " + cmp.Or(string(into), "HEAD")
	}
	return opts, err
}

// UndoOptions is MergeOptions for taking commits back, which names no handover and so reads none.
func UndoOptions(s Session, v *state.View, author state.MemberName, into git.Branch) (worktree.TakeOptions, error) {
	local, err := s.Local()
	if err != nil {
		return worktree.TakeOptions{}, err
	}
	return worktree.TakeOptions{
		Author:     string(author),
		ByUser:     v.Charter.Linear() && author == v.Charter.Lead,
		Into:       into,
		Shared:     v.Fold(ownership.Of(v.Charter.Policy.Shared)).Match,
		Regenerate: local.Merge.Regenerate,
	}, nil
}
