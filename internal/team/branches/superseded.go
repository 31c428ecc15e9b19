package branches

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// A commit is superseded if the landed tip has it and the base does not: it was
// squashed, copied or withdrawn. The base's files stand for it. A branch that has
// one takes the landed tip in, and no other branch gains one.

// supersededIn returns the newest commits that tips and landed both have, and the revisions do not.
func supersededIn(ctx context.Context, repo git.Repo, tips, landed []git.Hash, revs ...git.Hash) ([]git.Hash, error) {
	if len(tips) == 0 || len(landed) == 0 {
		return nil, nil
	}
	history, err := repo.Beyond(ctx, slices.Concat(tips, landed), revisions(state.NonEmpty(revs...))...)
	return newestOf(history.From(landed...), history.From(tips...), tips), err
}

// newestOf returns the newest commits of gone in own, which is the history of tips.
func newestOf(gone, own git.Graph, tips []git.Hash) []git.Hash {
	met := slices.DeleteFunc(slices.Clone(tips), func(tip git.Hash) bool { return !gone.Has(tip) })
	for commit, parents := range own {
		if !gone.Has(commit) {
			met = append(met, parents...)
		}
	}
	slices.Sort(met)
	return gone.Heads(met...)
}

// LandedFor returns the commit by which a branch with these tips takes in the
// landed work: the landed tip if they have anything superseded, else the base as
// it was then.
func LandedFor(ctx context.Context, s Session, mark *state.Landed, base git.Hash, tips ...git.Hash) (git.Hash, error) {
	superseded, err := supersededIn(ctx, s.Here().Repo(), tips, state.NonEmpty(mark.Bridge()), base, mark.Base)
	if len(superseded) > 0 {
		return mark.Tip, err
	}
	return mark.Base, err
}

// Superseded reports whether a commit has superseded ones, and besides those and
// the base's nothing but merges that change nothing, so that a branch there can
// start afresh. If that cannot be told it has not, and is merged like any other.
func Superseded(ctx context.Context, s Session, commit git.Hash) bool {
	v, err := s.ReadLocal(ctx)
	if err != nil || commit == "" {
		return false
	}
	mark, err := v.Landed()
	if err != nil || mark.Bridge() == "" {
		return false
	}
	base, err := BaseTip(ctx, s, v)
	if landed, failure := LandedFor(ctx, s, mark, base, commit); landed != mark.Tip || err != nil || failure != nil {
		return false
	}
	changes, err := worktree.OwnChanges(ctx, s.Here().Repo(), commit, state.NonEmpty(base, mark.Tip))
	return err == nil && onlyMerges(changes)
}

// onlyMerges reports whether changes only take in others' work, which can be done again.
func onlyMerges(changes []worktree.Change) bool {
	return !slices.ContainsFunc(changes, func(c worktree.Change) bool { return len(c.Paths) > 0 || len(c.Parents) < 2 })
}

// replay copies commits onto another, and ends with the files of goal. From a
// commit that does not apply by itself on, one copy stands for the rest.
func replay(ctx context.Context, repo git.Repo, tip git.Hash, commits []git.Authored, goal git.Hash) (git.Hash, error) {
	want, err := repo.TreeOf(ctx, goal)
	if err != nil {
		return "", err
	}
	tree, err := repo.TreeOf(ctx, tip)
	if err != nil || tree == want {
		return tip, err
	}
	if len(commits) == 0 {
		commits = []git.Authored{{Commit: goal}} // all that it does is settle a conflict
	}
	for i, commit := range commits {
		next, rest := git.Merged{Tree: want}, commits[i+1:]
		if len(rest) > 0 {
			if next, err = repo.Pick(ctx, tree, commit.Commit, commit.Parents[0]); err != nil {
				return "", err
			}
		}
		if len(next.Conflicts) > 0 {
			return copyCommit(ctx, repo, commit.Commit, want, tip, rest)
		}
		if next.Tree != tree {
			if tip, err = copyCommit(ctx, repo, commit.Commit, next.Tree, tip, nil); err != nil {
				return "", err
			}
			tree = next.Tree
		}
	}
	return tip, nil
}

// copyCommit gives a commit other files and another parent, and names those that it also stands for.
func copyCommit(ctx context.Context, repo git.Repo, commit, tree, parent git.Hash, with []git.Authored) (git.Hash, error) {
	author, message, err := repo.Describe(ctx, commit)
	if err != nil {
		return "", err
	}
	var also strings.Builder
	for _, other := range with {
		fmt.Fprintf(&also, "\n* %s", other.Subject)
	}
	if also.Len() > 0 {
		message += "\n" + also.String()
	}
	return repo.WrittenBy(author).CommitTree(ctx, git.NewCommit{
		Tree: tree, Parents: []git.Hash{parent}, Author: author.Name, Message: cmp.Or(message, "chore: copy "+commit.Short()), Shared: true,
	})
}

// Arrive describes handovers that a merge has put on the base, which is then at
// tip. Before is the landed tip until then.
func Arrive(ctx context.Context, s Session, v *state.View, before, tip git.Hash, work []*state.Handover) (*Arrival, error) {
	a := &Arrival{Before: before, Base: tip, Tip: tip}
	for _, h := range work {
		a.Handovers = append(a.Handovers, h.ID)
	}
	commits := state.CommitsOf(work)
	undos, err := UndosFor(ctx, s, v, commits, "")
	if err != nil {
		return nil, err
	}
	commits = state.NonEmpty(slices.Concat([]git.Hash{before}, commits, undos)...)
	apart, err := s.Here().Repo().Beyond(ctx, commits, string(tip))
	if err == nil && len(apart) > 0 {
		a.Tip, err = worktree.Bridge(ctx, s.Here().Repo(), tip, apart.Heads(commits...)...)
	}
	return a, err
}

// restart moves m's branch, which is checked out in c, to the base if all that it
// has is superseded, so that those commits do not show beside its next work. It
// returns where the branch then is.
func restart(ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout, head git.Hash) git.Hash {
	if !Superseded(ctx, s, head) {
		return head
	}
	// After a failure, merging leads to the same files or explains what is in the way.
	start, _, err := startOf(ctx, s, v, m, c, "", "")
	if err != nil || worktree.Reset(ctx, c, head, start) != nil {
		return head
	}
	Resetup(ctx, s, c)
	return start
}
