package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/fault"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

// batch is work that lands in one step: one task's handovers, those of its
// follow-ups, and whatever they were built on that has not landed before them.
type batch struct {
	*Landing
	own   []*state.Handover // the task's and its follow-ups', in order
	all   []*state.Handover // with what they bring along, in order
	needs []state.TaskID    // the tasks in all, if the batch was asked for by number
	place string            // in the queue, for progress

	adds    []*state.Handover // those of all that are not beneath it in its line
	tip     git.Hash          // the commit that has it, in that line
	rebuff  *rebuff
	skipped bool
}

func (b *batch) decided() bool { return b.Outcome != "" || b.skipped }

func (b *batch) owns(h *state.Handover) bool { return slices.Contains(b.own, h) }

// bring notes what the batch adds to a commit that has some work already.
func (b *batch) bring(there func(*state.Handover) bool) {
	b.adds = slices.DeleteFunc(slices.Clone(b.all), there)
	if b.With = b.needs; b.needs == nil {
		b.With = slices.DeleteFunc(state.TasksOf(b.adds), func(id state.TaskID) bool { return id == b.Task })
	}
}

// pile prepares to merge any of the batches onto a commit, in memory.
func (m *merger) pile(ctx context.Context, onto git.Hash, batches []*batch) (*branches.Pile, error) {
	seen, commits := handoverSet{}, state.NonEmpty(m.mark)
	for _, b := range batches {
		fresh := slices.DeleteFunc(slices.Clone(b.all), seen.has)
		seen.add(fresh)
		commits = append(commits, state.CommitsOf(fresh)...)
	}
	return branches.NewPile(ctx, m.s, m.v, onto, m.base, commits, m.merges)
}

// combine merges one batch onto a commit.
func (m *merger) combine(ctx context.Context, onto git.Hash, b *batch) (git.Hash, error) {
	pile, err := m.pile(ctx, onto, []*batch{b})
	if err != nil {
		return "", err
	}
	return m.addTo(ctx, pile, b)
}

// addTo merges a batch onto a pile, and returns the commit that has it.
func (m *merger) addTo(ctx context.Context, pile *branches.Pile, b *batch) (git.Hash, error) {
	onto := pile.Tip
	for _, h := range b.own {
		m.merges.Messages[h.Commit] = fmt.Sprintf("Merge %s into %s: %s", state.DescribeWork(b.own), m.Branch, b.Subject)
	}
	beneath, err := m.beneath(ctx, onto, b)
	if err != nil {
		return "", err
	}
	copied, err := pile.Add(ctx, state.CommitsOf(b.adds), beneath)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		why := &rebuff{
			cause: fail.MergeConflict, reason: fmt.Sprintf("it does not merge into %s: %v", m.Branch, conflict), output: conflict.Output, paths: conflict.Paths,
			advice: words.Sprintf("Run `git merge %s --ff --no-edit`, settle the conflict and commit. If your clone lacks that commit, have the lead push %s.", onto.Short(), m.Branch),
		}
		if copied {
			// Merging the base itself would bring back what it has dropped.
			why.advice = words.Sprintf("Commits that it was built on have since been rewritten on %s. Run `teamctl pull`, and settle the conflict that it names.", m.v.Charter.Base)
		}
		return "", why
	}
	return pile.Tip, err
}

// beneath lists the commits that a batch may have been built on, and whose files
// onto has, perhaps as copies. It is empty where nothing has ever been copied.
func (m *merger) beneath(ctx context.Context, onto git.Hash, b *batch) ([]git.Hash, error) {
	mark, err := m.v.Landed()
	if err != nil || m.mark == m.base || m.mark == mark.Base && mark.Bridge() == "" {
		return nil, err
	}
	commits := state.NonEmpty(m.mark)
	for _, h := range b.all {
		there := !slices.Contains(b.adds, h)
		if g := gatheringOf(mark, m.Branch, h); g != nil && !there {
			if there, err = m.s.Here().Repo().IsAncestor(ctx, g.Commit, onto); err != nil {
				return nil, err
			}
		}
		if there {
			commits = append(commits, h.Commit)
		}
	}
	return commits, nil
}

// audit checks the commits again, against this clone's base and the patterns
// that were held. A follow-up answers for the files that it has changed.
func (m *merger) audit(ctx context.Context, b *batch) error {
	shared := m.v.Fold(ownership.Of(m.v.Charter.Policy.Shared))
	for _, h := range b.adds {
		paths, err := m.backlog.PathsOf(ctx, h)
		if err != nil {
			return err
		}
		held := m.v.Fold(state.RegionOf(h.Grants))
		foreign := slices.DeleteFunc(paths, func(path string) bool {
			return held.Match(path) || shared.Match(path) || slices.Contains(h.Free, path) || slices.ContainsFunc(b.all, func(fix *state.Handover) bool {
				return slices.Contains(h.FollowUps, fix.Task) && slices.Contains(fix.Files, path)
			})
		})
		if len(foreign) > 0 {
			return &rebuff{
				cause: fail.AuditFailed, reason: fmt.Sprintf("%s's commits change files that it did not hold: %s", h.Member, words.Some(foreign)), paths: foreign,
				advice: "Take those changes back with a new commit.",
			}
		}
	}
	return nil
}

// move takes the branch to the end of a line, and then says so on the bus. If it
// stops between the two, the next run recognises the work.
func (m *merger) move(ctx context.Context, l line) (Fate, error) {
	if m.opts.DryRun {
		return FateReady, nil
	}
	if err := fault.Step("move " + string(m.Branch)); err != nil {
		return "", err
	}
	if now, err := m.s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil || now != m.After {
		return "", fail.First(err, fail.BaseMoved.Errorf("%s has moved during the merge", m.Branch).Hintf("run `teamctl merge` again"))
	}
	tip := l[len(l)-1].tip
	if tip != m.After {
		if err := worktree.Advance(ctx, m.s.Here(), m.Branch, m.After, tip); err != nil {
			return "", branches.ExplainConflict(err, "teamctl merge")
		}
		branches.Resetup(ctx, m.s, m.s.Here())
	}
	if m.After = tip; m.gathers() {
		return FateGathered, m.recordGathered(ctx, l)
	}
	var work []*state.Handover
	for _, b := range l {
		work = append(work, b.adds...)
	}
	found, err := branches.Arrive(ctx, m.s, m.v, m.mark, tip, work)
	if err != nil {
		return "", err
	}
	return FateLanded, m.record(ctx, found)
}

func (m *merger) recordGathered(ctx context.Context, l line) error {
	return m.s.Decide(ctx, func(t *state.Txn) error {
		mark, err := t.Landed()
		if err != nil {
			return err
		}
		fresh := slices.DeleteFunc(slices.Clone(l), func(b *batch) bool {
			return slices.ContainsFunc(mark.Gathered, func(old state.Gathering) bool {
				return old.Branch == m.Branch && slices.Contains(old.Handovers, b.own[len(b.own)-1].ID)
			})
		})
		if len(fresh) == 0 {
			return nil
		}
		for _, b := range fresh {
			mark.Gathered = append(mark.Gathered, state.Gathering{Branch: m.Branch, Commit: b.tip, Handovers: idsOf(b.adds)})
			t.Tx.Pin(b.tip)
		}
		state.Put(t, state.LandedPath, mark)
		for _, id := range tasksIn(fresh) {
			t.AboutTask(id)
		}
		t.Describe(state.EventGather, "gather %s on %s", describeBatches(fresh), m.Branch)
		return nil
	})
}

func idsOf(work []*state.Handover) []state.HandoverID {
	ids := make([]state.HandoverID, len(work))
	for i, h := range work {
		ids[i] = h.ID
	}
	return ids
}
