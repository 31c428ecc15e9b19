package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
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
	onto    git.Hash          // the commit beneath it there
	tip     git.Hash          // the commit that has it
	rebuff  *rebuff
	skipped bool
}

func (b *batch) decided() bool { return b.Outcome != "" || b.skipped }

func (b *batch) last() *state.Handover { return b.own[len(b.own)-1] }

func (b *batch) owns(h *state.Handover) bool { return slices.Contains(b.own, h) }

// bring notes what the batch adds to a commit that has some work already.
func (b *batch) bring(there func(*state.Handover) bool) {
	b.adds = slices.DeleteFunc(slices.Clone(b.all), there)
	b.With = b.needs
	if b.needs == nil {
		b.With = tasksBesides(b.adds, b.Task)
	}
}

func tasksBesides(work []*state.Handover, task state.TaskID) []state.TaskID {
	return slices.DeleteFunc(state.TasksOf(work), func(id state.TaskID) bool { return id == task })
}

// pile prepares to merge any of the batches onto a commit, in memory.
func (m *merger) pile(ctx context.Context, onto git.Hash, batches []*batch) (*branches.Pile, error) {
	seen, commits := handoverSet{}, state.NonEmpty(m.mark, m.stackTip)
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
	b.onto = pile.Tip
	beneath, err := m.beneath(b)
	if err != nil {
		return "", err
	}
	var copied bool
	if commits := state.CommitsOf(b.adds); m.v.Charter.Linear() {
		copied, err = pile.Squash(ctx, commits, beneath, func(own []git.Message) (string, error) { return m.wordSquash(ctx, b, own) })
	} else {
		message := fmt.Sprintf("Merge %s into %s: %s", state.DescribeWork(b.own), m.Branch, safetext.ForCommit(b.Subject))
		for _, h := range b.own {
			m.merges.Messages[h.Commit] = message
		}
		copied, err = pile.Add(ctx, commits, beneath)
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		return "", &rebuff{
			cause: fail.MergeConflict, reason: fmt.Sprintf("it does not merge into %s: %v", m.Branch, conflict),
			output: conflict.Output, paths: conflict.Paths, advice: m.howToSettle(b.onto, copied),
		}
	}
	return pile.Tip, err
}

// howToSettle tells the author of work that conflicts with onto how to meet that
// conflict. Copied means that it was built on commits which onto has only as copies.
func (m *merger) howToSettle(onto git.Hash, copied bool) string {
	// Merging the base itself would bring back what it has dropped, and clash with what it has copied.
	switch linear := m.v.Charter.Linear(); {
	case linear && !m.gathers(), m.stackTip != "":
		return "Run `teamctl pull`, and settle the conflict that it names."
	case copied && !linear:
		return words.Sprintf("Commits that it was built on have since been rewritten on %s. "+
			"Run `teamctl pull`, and settle the conflict that it names.", m.v.Charter.Base)
	}
	return words.Sprintf("Run `git merge %s --ff --no-edit`, settle the conflict and commit. "+
		"If your clone lacks that commit, have the lead push %s.", onto.Short(), m.Branch)
}

// beneath lists the commits that a batch may have been built on, and whose files
// the commit under it has, perhaps as copies. It is empty where nothing has ever been copied.
func (m *merger) beneath(b *batch) ([]git.Hash, error) {
	mark, err := m.v.Landed()
	if err != nil {
		return nil, err
	}
	noCopies := m.mark == m.base || m.mark == mark.Base && mark.Bridge() == ""
	if noCopies && !m.v.Charter.Linear() && !m.hasCopies(b) {
		return nil, nil
	}
	commits := state.NonEmpty(m.mark, m.stackTip)
	for _, h := range b.all {
		if !slices.Contains(b.adds, h) || m.gathered.has(h) {
			commits = append(commits, h.Commit)
		}
	}
	return commits, nil
}

// hasCopies reports whether some of a batch may have been gathered as a copy, before the policy changed.
func (m *merger) hasCopies(b *batch) bool { return slices.ContainsFunc(b.all, m.gathered.has) }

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
			mended := slices.ContainsFunc(b.all, func(fix *state.Handover) bool {
				return slices.Contains(h.FollowUps, fix.Task) && slices.Contains(fix.Files, path)
			})
			return held.Match(path) || shared.Match(path) || slices.Contains(h.Free, path) || mended
		})
		if len(foreign) > 0 {
			return &rebuff{
				cause: fail.AuditFailed, paths: foreign, advice: "Take those changes back with a new commit.",
				reason: fmt.Sprintf("%s's commits change files that it did not hold: %s", h.Member, words.Some(foreign)),
			}
		}
	}
	return nil
}
