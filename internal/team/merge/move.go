package merge

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/fault"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// move takes the branch to the end of a line, and then says so on the bus. If it
// stops between the two, the next merge recognises the work.
func (m *merger) move(ctx context.Context, l line) (Fate, error) {
	if m.opts.DryRun {
		return FateReady, nil
	}
	if err := fault.Step("move " + string(m.Branch)); err != nil {
		return "", err
	}
	if err := requireUnmoved(ctx, m.s, m.Branch, m.After); err != nil {
		return "", err
	}
	tip := l.trial().commit
	if err := m.pushAhead(ctx, tip); err != nil {
		return "", err
	}
	if err := advanceBranch(ctx, m.s, m.Branch, m.After, tip, cmp.Or(m.opts.Again, "teamctl merge")); err != nil {
		return "", err
	}
	m.After = tip
	// The branch has the work, so an interruption must not keep that from being said.
	ctx = context.WithoutCancel(ctx)
	if m.gathers() {
		return FateGathered, m.recordGathered(ctx, l)
	}
	found, err := branches.Arrive(ctx, m.s, m.v, m.mark, tip, l.adds())
	if err != nil {
		return "", err
	}
	found.Landings = m.landingsOf(l)
	return FateLanded, m.record(ctx, found)
}

// requireUnmoved makes sure that only a tree which was checked lands.
func requireUnmoved(ctx context.Context, s Session, branch git.Branch, from git.Hash) error {
	now, err := s.Here().Repo().Resolve(ctx, string(branch.Ref()))
	if err != nil || now == from {
		return err
	}
	return moved(string(branch))
}

func moved(branch string) error {
	return fail.BaseMoved.Errorf("%s moved while the work was being checked", branch).
		Hintf("nothing is lost; leave it alone for as long as the check takes, and run this again")
}

// advanceBranch moves a branch, and the files of the checkout that has it. Again is the command to repeat.
func advanceBranch(ctx context.Context, s Session, branch git.Branch, from, to git.Hash, again string) error {
	if from == to {
		return nil
	}
	if err := worktree.Advance(ctx, s.Here(), branch, from, to); err != nil {
		if raced := requireUnmoved(ctx, s, branch, from); fail.BaseMoved.Is(raced) {
			return raced
		}
		return branches.ExplainConflict(err, again)
	}
	branches.Resetup(context.WithoutCancel(ctx), s, s.Here())
	return nil
}

// landingsOf says where a line has put each handover that the branch lacked.
func (m *merger) landingsOf(l line) map[state.HandoverID]*state.Landing {
	landings := map[state.HandoverID]*state.Landing{}
	for _, b := range l {
		landing := &state.Landing{Branch: m.Branch}
		if b.tip != b.onto {
			landing.Commit, landing.Onto = b.tip, b.onto
		}
		switch checked := l.trial().commit; {
		case m.checker.Command == "":
			landing.Check = state.CheckNone
		case checked != m.tip:
			landing.Check, landing.Checked = state.CheckPassed, checked
		}
		for _, h := range b.adds {
			if !m.gathered.has(h) {
				landings[h.ID] = landing
			}
		}
	}
	return landings
}

func (m *merger) recordGathered(ctx context.Context, l line) error {
	fresh := slices.DeleteFunc(slices.Clone(l), func(b *batch) bool { return m.gathered.has(b.last()) })
	if len(fresh) == 0 {
		return nil
	}
	if err := m.raiseStack(ctx, l); err != nil {
		return err
	}
	landings := m.landingsOf(l)
	return m.s.Decide(ctx, func(t *state.Txn) error {
		mark, err := t.Landed()
		if err != nil {
			return err
		}
		if old := mark.StackedOn(m.Branch); old != "" && old != m.stackTip && t.Charter.Linear() {
			t.Tx.Unpin(old) // the new tip descends from it
		}
		if m.stackTip != "" {
			mark.Stack = &state.Stack{Branch: m.Branch, Tip: m.stackTip}
			t.Tx.Pin(m.stackTip)
		}
		for _, b := range fresh {
			mark.Gathered = append(mark.Gathered, state.Gathering{Branch: m.Branch, Commit: b.tip, Handovers: idsOf(b.adds)})
			t.Tx.Pin(b.tip)
		}
		state.Put(t, state.LandedPath, mark)
		for id, landing := range landings {
			h, err := state.Handovers.Get(t.View, id)
			if err != nil {
				return err
			}
			if h != nil && h.LandedIn == "" {
				h.Landing = landing
				state.Handovers.Put(t, h)
			}
		}
		for _, id := range tasksIn(fresh) {
			t.AboutTask(id)
		}
		t.Describe(state.EventGather, "gather %s on %s", describeBatches(fresh), m.Branch)
		return nil
	})
}

// raiseStack gives the team's stack, if the branch is that, a line that has been gathered.
func (m *merger) raiseStack(ctx context.Context, l line) error {
	if !m.stacks && m.stackTip == "" {
		return nil
	}
	arrival, err := branches.Arrive(ctx, m.s, m.v, m.stackTip, l.trial().commit, l.adds())
	if err == nil {
		m.stackTip = arrival.Tip
	}
	return err
}

func idsOf(work []*state.Handover) []state.HandoverID {
	ids := make([]state.HandoverID, len(work))
	for i, h := range work {
		ids[i] = h.ID
	}
	return ids
}
