package branches

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Pile merges work onto a commit in memory, one lot after another. It reads the
// history once, so that a lot costs the same however many are beneath it.
type Pile struct {
	Tip git.Hash

	s       Session
	v       *state.View
	opts    worktree.TakeOptions
	lacking git.Graph // what Tip lacks of all that may be added
	ofBase  git.Graph // the part of it that the base has
	undos   []git.Hash
}

// NewPile starts one at a commit. All are the commits that Add may be given.
func NewPile(ctx context.Context, s Session, v *state.View, onto, base git.Hash, all []git.Hash, opts worktree.TakeOptions) (*Pile, error) {
	undos, err := UndosFor(ctx, s, v, all, "")
	if err != nil {
		return nil, err
	}
	lacking, err := s.Here().Repo().Beyond(ctx, slices.Concat(all, undos, []git.Hash{base}), string(onto))
	return &Pile{Tip: onto, s: s, v: v, opts: opts, lacking: lacking, ofBase: lacking.From(base), undos: undos}, err
}

// Add merges commits, with the reverts of any cancelled ones among them, and after
// an error has changed nothing. Beneath are commits that Tip stands for, whether or
// not it descends from them. Work that was built on one which it lacks is copied
// instead, and copied says so, so that neither the files nor the history get that
// commit back. The base's own commits are never copied.
func (p *Pile) Add(ctx context.Context, commits, beneath []git.Hash) (copied bool, err error) {
	if slices.ContainsFunc(p.undos, p.lacking.Has) {
		undos, err := UndosFor(ctx, p.s, p.v, commits, "")
		if err != nil {
			return false, err
		}
		commits = append(undos, commits...)
	}
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit git.Hash) bool { return !p.lacking.Has(commit) })
	gained := p.lacking.From(commits...)
	superseded := newestOf(without(p.lacking.From(beneath...), p.ofBase), gained, commits)
	var tip git.Hash
	if copied = len(superseded) > 0; copied {
		taken := p.ofBase.Heads(slices.DeleteFunc(slices.Sorted(maps.Keys(p.ofBase)), func(commit git.Hash) bool { return !gained.Has(commit) })...)
		tip, err = p.copyOf(ctx, commits, slices.Concat(superseded, gained.Boundary()), taken)
		gained = gained.From(taken...)
	} else {
		tip, err = worktree.CombineMissing(ctx, p.s.Here(), p.Tip, commits, gained, p.opts)
	}
	if err != nil {
		return copied, err
	}
	p.Tip = tip
	for commit := range gained {
		delete(p.lacking, commit)
	}
	return copied, nil
}

// copyOf replays on Tip what the commits add to their ground. Taken are the
// base's commits that they have merged, as work does that settles a conflict with
// the base, and the copy merges those too.
func (p *Pile) copyOf(ctx context.Context, commits, ground, taken []git.Hash) (git.Hash, error) {
	repo := p.s.Here().Repo()
	twin, err := repo.StandIn(ctx, p.Tip, ground)
	if err != nil {
		return "", err
	}
	merged, err := worktree.Combine(ctx, p.s.Here(), twin, commits, p.opts.ForTrial())
	if err != nil {
		return "", err
	}
	own, err := repo.CommitsBeyond(ctx, merged, append([]git.Hash{twin}, taken...))
	if err != nil {
		return "", err
	}
	tip, err := replay(ctx, repo, p.Tip, slices.DeleteFunc(own, func(c git.Authored) bool { return len(c.Parents) != 1 }), merged)
	if err != nil || len(taken) == 0 {
		return tip, err
	}
	tree, err := repo.TreeOf(ctx, tip)
	if err != nil {
		return "", err
	}
	return repo.CommitTree(ctx, git.NewCommit{
		Tree: tree, Parents: append([]git.Hash{tip}, taken...), Author: p.opts.Author, Shared: true,
		Message: fmt.Sprintf("Merge commit '%s' into %s", taken[0].Short(), p.opts.Into),
	})
}
