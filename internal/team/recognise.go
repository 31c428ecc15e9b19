package team

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// arrival is work found on the base.
type arrival struct {
	before    git.Hash // the landed tip that it continues
	base, tip git.Hash
	handovers []HandoverID
}

// findLanded looks for open handovers that the base has, by ancestry or by
// content, and takes it on trust that it has the vouched ones. It returns nil
// if there is nothing new.
func (s *Session) findLanded(ctx context.Context, v *view, base git.Hash, vouched ...git.Hash) (*arrival, error) {
	repo := s.here.Repo()
	mark, err := v.landed()
	if err != nil {
		return nil, err
	}
	open, err := handovers.open(v)
	if err != nil {
		return nil, err
	}
	candidates, err := s.gatheredTips(ctx, mark)
	if err != nil {
		return nil, err
	}
	for _, h := range slices.Backward(open) {
		candidates = append(candidates, h.Commit)
	}
	beyond, err := repo.Beyond(ctx, known(slices.Concat(candidates, vouched, []git.Hash{mark.Tip})...), string(base))
	if err != nil {
		return nil, err
	}
	found, bridge := slices.DeleteFunc(slices.Clone(vouched), func(commit git.Hash) bool { return !beyond.Has(commit) }), mark.bridge()
	if beyond.Has(mark.Tip) {
		found = append(found, mark.Tip)
	} else {
		bridge = ""
	}
	rewritten := beyond.Has(mark.Base)
	if rewritten {
		bridge = ""
		if kept, err := worktree.Landed(ctx, repo, mark.Base, base); err != nil || !kept {
			return nil, fail.First(err, fail.BaseBehind.Errorf("%s lacks work that has landed on it, up to %s", v.charter.Base, mark.Base.Short()).
				Hintf("%s", s.howToCatchUp(ctx, v, mark.Base)))
		}
	}
	there := beyond.From(found...)
	for _, commit := range candidates {
		if !beyond.Has(commit) || there.Has(commit) {
			continue
		}
		if squashed, err := worktree.LandedSince(ctx, repo, commit, base, bridge); err != nil {
			return nil, err
		} else if squashed {
			found = append(found, commit)
			maps.Copy(there, beyond.From(commit))
		}
	}
	a := &arrival{before: mark.Tip, base: base, tip: base}
	for _, h := range open {
		if !beyond.Has(h.Commit) || there.Has(h.Commit) {
			a.handovers = append(a.handovers, h.ID)
		}
	}
	if len(a.handovers) == 0 && !rewritten {
		return nil, nil
	}
	if len(found) > 0 {
		a.tip, err = worktree.Bridge(ctx, repo, base, found...)
	}
	return a, err
}

// gatheredTips lists what may have been squashed as a whole, newest first: the
// gathered branches as reviewers left them, then as they were made.
func (s *Session) gatheredTips(ctx context.Context, mark *landed) ([]git.Hash, error) {
	var tips []git.Hash
	for _, g := range slices.Backward(mark.Gathered) {
		now, err := s.here.Repo().BranchAndUpstream(ctx, g.Branch)
		if err != nil {
			return nil, err
		}
		slices.Reverse(now)
		for _, tip := range append(now, g.Commit) {
			if !slices.Contains(tips, tip) {
				tips = append(tips, tip)
			}
		}
	}
	return tips, nil
}

// recordLanded closes the handovers that have arrived.
func (s *Session) recordLanded(ctx context.Context, a *arrival) error {
	return s.decide(ctx, func(t *txn) error {
		mark, err := t.landed()
		if err != nil {
			return err
		}
		if mark.Tip != a.before {
			return fail.LandingRaced.Errorf("someone else has just recorded landed work").Hintf("run the command again")
		}
		open, err := handovers.open(t.view)
		if err != nil {
			return err
		}
		var closed []*handover
		freed, needed := known(mark.Tip), []git.Hash{a.tip}
		open = slices.DeleteFunc(open, func(h *handover) bool {
			if !slices.Contains(a.handovers, h.ID) {
				needed = append(needed, h.Commit)
				return false
			}
			h.LandedIn = a.base
			handovers.close(t, h)
			t.aboutTask(h.Task)
			closed, freed = append(closed, h), append(freed, h.Commit)
			return true
		})
		mark.Gathered = slices.DeleteFunc(mark.Gathered, func(g gathering) bool {
			if slices.ContainsFunc(open, func(h *handover) bool { return slices.Contains(g.Handovers, h.ID) }) {
				needed = append(needed, g.Commit)
				return false
			}
			freed = append(freed, g.Commit)
			return true
		})
		for _, commit := range freed {
			if !slices.Contains(needed, commit) {
				t.tx.Unpin(commit)
			}
		}
		mark.Base, mark.Tip = a.base, a.tip
		put(t, landedPath, mark)
		t.tx.Pin(a.tip)
		if t.describe(EventLand, "land %s on %s at %s", describeWork(closed), t.charter.Base, a.base.Short()); len(closed) == 0 {
			t.subject = fmt.Sprintf("follow the rewritten %s to %s", t.charter.Base, a.base.Short())
		}
		return nil
	})
}
