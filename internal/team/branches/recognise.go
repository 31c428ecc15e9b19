package branches

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Arrival is work found on the base.
type Arrival struct {
	Before    git.Hash // the landed tip that it continues
	Base, Tip git.Hash
	Handovers []state.HandoverID
	Landings  map[state.HandoverID]*state.Landing // where it is known
	withdrawn []git.Hash                          // commits that the base had once, and that work was built on
	tainted   []git.Branch                        // gathered branches that have one of those
}

// FindLanded looks for open handovers that the base has, by ancestry or by
// content, and takes it on trust that it has the vouched ones. It returns nil
// if there is nothing new.
func FindLanded(ctx context.Context, s Session, v *state.View, base git.Hash, vouched ...git.Hash) (*Arrival, error) {
	return findLanded(ctx, s, v, base, vouched, nil)
}

// findLanded also looks for withdrawn commits in those that a branch has.
func findLanded(ctx context.Context, s Session, v *state.View, base git.Hash, vouched, have []git.Hash) (*Arrival, error) {
	repo := s.Here().Repo()
	mark, err := v.Landed()
	if err != nil {
		return nil, err
	}
	open, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	candidates, err := gatheredTips(ctx, s, mark)
	if err != nil {
		return nil, err
	}
	for _, h := range slices.Backward(open) {
		candidates = append(candidates, h.Commit)
	}
	beyond, err := repo.Beyond(ctx, state.NonEmpty(slices.Concat(candidates, vouched, have, []git.Hash{mark.Tip})...), string(base))
	if err != nil {
		return nil, err
	}
	found, bridge := slices.DeleteFunc(slices.Clone(vouched), func(commit git.Hash) bool { return !beyond.Has(commit) }), mark.Bridge()
	if beyond.Has(mark.Tip) {
		found = append(found, mark.Tip)
	} else {
		bridge = ""
	}
	rewritten := beyond.Has(mark.Base)
	if rewritten {
		bridge = ""
		if kept, err := keepsLandedWork(ctx, s, v, beyond, mark.Base, base); err != nil || !kept {
			return nil, fail.First(err, fail.BaseBehind.Errorf("%s lacks work that has landed on it, up to %s", v.Charter.Base, mark.Base.Short()).
				Hintf("%s", howToCatchUp(ctx, s, v, mark.Base)))
		}
	}
	withdrawn, err := withdrawnIn(ctx, s, v, without(beyond, beyond.From(found...)))
	if len(withdrawn) > 0 {
		found = append(found, withdrawn...)
		bridge, err = worktree.Bridge(ctx, repo, withdrawn[0], state.NonEmpty(slices.Concat(withdrawn[1:], []git.Hash{bridge})...)...)
	}
	if err != nil {
		return nil, err
	}
	there := beyond.From(found...)
	// A gathering may hold only copies of its handovers' commits.
	withGathered := func() {
		for _, g := range mark.Gathered {
			if beyond.Has(g.Commit) && !there.Has(g.Commit) {
				continue
			}
			for _, h := range slices.Backward(open) {
				if beyond.Has(h.Commit) && !there.Has(h.Commit) && slices.Contains(g.Handovers, h.ID) {
					found = append(found, h.Commit)
					maps.Copy(there, beyond.From(h.Commit))
				}
			}
		}
	}
	withGathered()
	unlanded, err := plainlyUnlanded(ctx, repo, mark, open, without(beyond, there), base)
	if err != nil {
		return nil, err
	}
	for _, commit := range candidates {
		if !beyond.Has(commit) || there.Has(commit) || unlanded[commit] {
			continue
		}
		if squashed, err := worktree.LandedSince(ctx, repo, commit, base, bridge); err != nil {
			return nil, err
		} else if squashed {
			found = append(found, commit)
			maps.Copy(there, beyond.From(commit))
			withGathered()
		}
	}
	a := &Arrival{Before: mark.Tip, Base: base, Tip: base, withdrawn: withdrawn}
	for _, g := range mark.Gathered {
		if len(withdrawn) > 0 && !there.Has(g.Commit) && slices.ContainsFunc(withdrawn, beyond.From(g.Commit).Has) &&
			!slices.Contains(a.tainted, g.Branch) {
			a.tainted = append(a.tainted, g.Branch)
		}
	}
	var arrived []*state.Handover
	for _, h := range open {
		if !beyond.Has(h.Commit) || there.Has(h.Commit) {
			a.Handovers, arrived = append(a.Handovers, h.ID), append(arrived, h)
		}
	}
	if len(a.Handovers)+len(withdrawn) == 0 && !rewritten {
		return nil, nil
	}
	if a.Landings, err = landingsFound(ctx, s, v, arrived, beyond, mark.Base, base); err != nil {
		return nil, err
	}
	// Work that was begun on a stack which has landed whole must find that among the landed commits.
	if stack := mark.Stack; stack != nil && mark.Gathers(stack.Branch) {
		whole := state.Every(mark.Gathered, func(g state.Gathering) bool {
			return g.Branch != stack.Branch || !beyond.Has(g.Commit) || there.Has(g.Commit)
		})
		if whole && stack.Tip != base {
			found = append(found, stack.Tip)
		}
	}
	if len(found) > 0 {
		a.Tip, err = worktree.Bridge(ctx, repo, base, found...)
	}
	return a, err
}

// gatheredTips lists what may have been squashed as a whole, newest first: the
// gathered branches as reviewers left them, then as they were made.
func gatheredTips(ctx context.Context, s Session, mark *state.Landed) ([]git.Hash, error) {
	var tips []git.Hash
	read := map[git.Branch]bool{}
	for _, g := range slices.Backward(mark.Gathered) {
		var now []git.Hash
		if !read[g.Branch] {
			var err error
			if now, err = s.Here().Repo().BranchAndUpstream(ctx, g.Branch); err != nil {
				return nil, err
			}
			slices.Reverse(now)
			read[g.Branch] = true
		}
		for _, tip := range append(now, g.Commit) {
			if !slices.Contains(tips, tip) {
				tips = append(tips, tip)
			}
		}
	}
	return tips, nil
}

// RecordLanded closes the handovers that have arrived.
func RecordLanded(ctx context.Context, s Session, a *Arrival) error {
	var base git.Branch
	err := s.Decide(ctx, func(t *state.Txn) error {
		base = t.Charter.Base
		mark, err := t.Landed()
		if err != nil {
			return err
		}
		if mark.Tip != a.Before {
			return fail.LandingRaced.Errorf("someone else has just recorded landed work").Hintf("run the command again")
		}
		open, err := state.Handovers.Open(t.View)
		if err != nil {
			return err
		}
		var closed []*state.Handover
		freed, needed := state.NonEmpty(mark.Tip), []git.Hash{a.Tip}
		open = slices.DeleteFunc(open, func(h *state.Handover) bool {
			if !slices.Contains(a.Handovers, h.ID) {
				needed = append(needed, h.Commit)
				return false
			}
			h.LandedIn, h.Landing = a.Base, cmp.Or(a.Landings[h.ID], h.Landing)
			state.Handovers.Close(t, h)
			t.AboutTask(h.Task)
			closed, freed = append(closed, h), append(freed, h.Commit)
			return true
		})
		stack := mark.Stack
		wasStacked := stack != nil && mark.Gathers(stack.Branch)
		mark.Gathered = slices.DeleteFunc(mark.Gathered, func(g state.Gathering) bool {
			if slices.ContainsFunc(open, func(h *state.Handover) bool { return slices.Contains(g.Handovers, h.ID) }) {
				needed = append(needed, g.Commit)
				return false
			}
			freed = append(freed, g.Commit)
			return true
		})
		if wasStacked && !mark.Gathers(stack.Branch) {
			mark.Stack, freed = nil, append(freed, stack.Tip)
		} else if stack != nil {
			needed = append(needed, stack.Tip)
		}
		for _, commit := range freed {
			if !slices.Contains(needed, commit) {
				t.Tx.Unpin(commit)
			}
		}
		for _, branch := range a.tainted {
			t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Body: taint(base, branch)})
		}
		mark.Base, mark.Tip = a.Base, a.Tip
		state.Put(t, state.LandedPath, mark)
		t.Tx.Pin(a.Tip)
		t.Describe(state.EventLand, "land %s on %s at %s", state.DescribeWork(closed), t.Charter.Base, a.Base.Short())
		if len(closed) == 0 {
			t.Subject = fmt.Sprintf("follow the rewritten %s to %s", t.Charter.Base, a.Base.Short())
		}
		return nil
	})
	for _, commit := range a.withdrawn {
		if err == nil {
			s.Notef("%s has rewritten or dropped commit %s, which teammates had taken in; their work lands without it", base, commit.Short())
		}
	}
	for _, branch := range a.tainted {
		if err == nil {
			s.Notef("%s", taint(base, branch))
		}
	}
	return err
}

func taint(base, gathered git.Branch) string {
	return fmt.Sprintf("%s was gathered on a commit that %s has since rewritten or dropped. Gathering again takes its changes out, but only a new branch is without it in its history.", gathered, base)
}
