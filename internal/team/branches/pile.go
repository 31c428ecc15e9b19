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
	l, err := p.lotOf(ctx, commits, beneath)
	if err != nil {
		return false, err
	}
	if len(l.superseded) > 0 {
		return true, p.copy(ctx, l, p.replay)
	}
	tip, err := worktree.CombineMissing(ctx, p.s.Here(), p.Tip, l.commits, l.gained, p.opts)
	if err == nil {
		p.grow(tip, l.gained)
	}
	return false, err
}

// Squash is Add for a linear history: it adds one commit by the user, or none if
// no file changes. Word is given the commits that this stands for, and writes its message.
func (p *Pile) Squash(ctx context.Context, commits, beneath []git.Hash, word func([]git.Message) (string, error)) (copied bool, err error) {
	l, err := p.lotOf(ctx, commits, beneath)
	if err != nil || !slices.ContainsFunc(l.commits, func(commit git.Hash) bool { return !slices.Contains(beneath, commit) }) {
		return false, err
	}
	repo := p.s.Here().Repo()
	return len(l.superseded) > 0, p.copy(ctx, l, func(ctx context.Context, merged git.Hash, known []git.Hash) (git.Hash, error) {
		if changed, err := repo.ChangedPaths(ctx, p.Tip, merged); err != nil || len(changed) == 0 {
			return p.Tip, err
		}
		own, err := repo.Messages(ctx, l.commits, known)
		if err != nil {
			return "", err
		}
		message, err := word(own)
		if err != nil {
			return "", err
		}
		return repo.CommitTree(ctx, git.NewCommit{
			Tree: merged + "^{tree}", Parents: []git.Hash{p.Tip}, Author: p.opts.Author, ByUser: true,
			Message: message, Shared: !p.opts.Trial,
		})
	})
}

// lot is commits that are added in one step.
type lot struct {
	commits    []git.Hash
	gained     git.Graph  // their history, as far as Tip lacks it
	superseded []git.Hash // the newest commits of that for which Tip stands
}

func (p *Pile) lotOf(ctx context.Context, commits, beneath []git.Hash) (lot, error) {
	if slices.ContainsFunc(p.undos, p.lacking.Has) {
		undos, err := UndosFor(ctx, p.s, p.v, commits, "")
		if err != nil {
			return lot{}, err
		}
		commits = append(undos, commits...)
	}
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit git.Hash) bool { return !p.lacking.Has(commit) })
	gained := p.lacking.From(commits...)
	return lot{commits, gained, newestOf(without(p.lacking.From(beneath...), p.ofBase), gained, commits)}, nil
}

func (p *Pile) grow(tip git.Hash, gained git.Graph) {
	p.Tip = tip
	for commit := range gained {
		delete(p.lacking, commit)
	}
}

// copier writes commits on Tip that end with the files of merged. They stand for
// the commits of merged that are no ancestors of the known ones.
type copier func(ctx context.Context, merged git.Hash, known []git.Hash) (git.Hash, error)

// copy gives Tip what a lot adds to the commits that it was built on. If the lot has
// merged commits of the base that Tip lacks, as work does that settles a conflict
// with the base, the copy merges those too.
func (p *Pile) copy(ctx context.Context, l lot, write copier) error {
	repo := p.s.Here().Repo()
	notGained := func(commit git.Hash) bool { return !l.gained.Has(commit) }
	taken := p.ofBase.Heads(slices.DeleteFunc(slices.Sorted(maps.Keys(p.ofBase)), notGained)...)
	twin, err := repo.StandIn(ctx, p.Tip, slices.Concat(l.superseded, l.gained.Boundary()))
	if err != nil {
		return err
	}
	merged, err := worktree.Combine(ctx, p.s.Here(), twin, l.commits, p.opts.ForTrial())
	if err != nil {
		return err
	}
	tip, err := write(ctx, merged, append([]git.Hash{twin}, taken...))
	if err == nil && len(taken) > 0 {
		tip, err = repo.CommitTree(ctx, git.NewCommit{
			Tree: tip + "^{tree}", Parents: append([]git.Hash{tip}, taken...), Author: p.opts.Author, ByUser: p.opts.ByUser, Shared: !p.opts.Trial,
			Message: fmt.Sprintf("Merge commit '%s' into %s", taken[0].Short(), p.opts.Into),
		})
	}
	if err == nil {
		p.grow(tip, l.gained.From(taken...))
	}
	return err
}

// replay is the copier that copies each commit.
func (p *Pile) replay(ctx context.Context, merged git.Hash, known []git.Hash) (git.Hash, error) {
	repo := p.s.Here().Repo()
	own, err := repo.CommitsBeyond(ctx, merged, known)
	if err != nil {
		return "", err
	}
	return replay(ctx, repo, p.Tip, slices.DeleteFunc(own, func(c git.Authored) bool { return len(c.Parents) != 1 }), merged)
}
