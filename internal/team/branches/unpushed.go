package branches

import (
	"context"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Unpushed lists the commits in m's checkout and on its branch that only this
// clone has: nobody else can fetch them once m has gone. With handingBack the
// branch is about to be pushed. A team without a remote has none.
func Unpushed(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work, handingBack bool) ([]worktree.Change, error) {
	state, linked := s.Link()
	if !linked || w.Tip == "" {
		return nil, nil
	}
	safe, err := Trusted(ctx, s, v, m)
	if err != nil {
		return nil, err
	}
	pushed, err := s.Here().Repo().Refs(ctx, git.Ref("refs/remotes/"+state.Name), s.Team().Pins())
	if err != nil {
		return nil, err
	}
	safe = slices.AppendSeq(safe, maps.Values(pushed))
	var tips []git.Hash
	if !handingBack {
		tips = append(tips, w.Tip)
	}
	if w.Seat != nil {
		head, err := w.Seat.Checkout.Repo().Resolve(ctx, "HEAD")
		if err != nil {
			return nil, err
		}
		if head != "" && head != w.Tip {
			tips = append(tips, head)
		}
	}
	var changes []worktree.Change
	for _, tip := range tips {
		if tip != w.Tip {
			safe = append(safe, w.Tip)
		}
		own, err := worktree.OwnChanges(ctx, s.Here().Repo(), tip, safe)
		if err != nil {
			return nil, err
		}
		changes = append(changes, own...)
	}
	// A merge that only took in others' work can be made again.
	return slices.DeleteFunc(changes, func(c worktree.Change) bool { return len(c.Paths) == 0 }), nil
}

// RefuseUnpushed refuses a shutdown that would strand the commits which Unpushed found.
func RefuseUnpushed(m *state.Member, changes []worktree.Change, request state.RequestID) error {
	if len(changes) == 0 {
		return nil
	}
	last := changes[len(changes)-1]
	return fail.UnsavedWork.Errorf("%s has unsaved work: %s that only this clone has, up to %s (%s)", m.Name,
		words.Count(len(changes), "unpushed commit"), last.Commit.Short(), last.Subject).
		Hintf("hand over the commits on %s with `teamctl shutdown approve %s --pending \"WHAT IS LEFT\"`, and push any other branch with `git push REMOTE BRANCH`", m.Branch, request)
}
