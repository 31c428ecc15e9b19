package team

import (
	"context"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// unpushed lists the commits in m's checkout and on its branch that only this
// clone has: nobody else can fetch them once m has gone. With handingBack the
// branch is about to be pushed. A team without a remote has none.
func (s *Session) unpushed(ctx context.Context, v *view, m *Member, w *work, handingBack bool) ([]worktree.Change, error) {
	state, linked := s.Link()
	if !linked || w.tip == "" {
		return nil, nil
	}
	safe, err := s.trusted(ctx, v, m)
	if err != nil {
		return nil, err
	}
	pushed, err := s.here.Repo().Refs(ctx, git.Ref("refs/remotes/"+state.Name), s.team.pins())
	if err != nil {
		return nil, err
	}
	safe = slices.AppendSeq(safe, maps.Values(pushed))
	var tips []git.Hash
	if !handingBack {
		tips = append(tips, w.tip)
	}
	if w.seat != nil {
		head, err := w.seat.Checkout.Repo().Resolve(ctx, "HEAD")
		if err != nil {
			return nil, err
		}
		if head != "" && head != w.tip {
			tips = append(tips, head)
		}
	}
	var changes []worktree.Change
	for _, tip := range tips {
		if tip != w.tip {
			safe = append(safe, w.tip)
		}
		own, err := worktree.OwnChanges(ctx, s.here.Repo(), tip, safe)
		if err != nil {
			return nil, err
		}
		changes = append(changes, own...)
	}
	// A merge that only took in others' work can be made again.
	return slices.DeleteFunc(changes, func(c worktree.Change) bool { return len(c.Paths) == 0 }), nil
}

func refuseUnpushed(m *Member, changes []worktree.Change, request RequestID) error {
	if len(changes) == 0 {
		return nil
	}
	last := changes[len(changes)-1]
	return fail.UnsavedWork.Errorf("%s has unsaved work: %s that only this clone has, up to %s (%s)", m.Name, words.Count(len(changes), "unpushed commit"), last.Commit.Short(), last.Subject).
		Hintf("hand over the commits on %s with `teamctl shutdown approve %s --pending \"WHAT IS LEFT\"`, and push any other branch with `git push REMOTE BRANCH`", m.Branch, request)
}
