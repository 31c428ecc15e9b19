package branches

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// A commit is withdrawn if the base once had it and has it no more: the lead has
// amended, rebased, squashed or dropped it. Teammates who took it in do not answer
// for it, and it must not land with their work. It joins the landed tip, whose
// files are the base's, and from then on is treated as squashed work is.

func basesPath(s Session) string { return filepath.Join(s.StateDir(), "bases") }

func notedBases(s Session) (bases []git.Hash) {
	data, _ := os.ReadFile(basesPath(s))
	for name := range strings.FieldsSeq(string(data)) {
		bases = append(bases, git.Hash(name))
	}
	return bases
}

// noteBase remembers a base that a member may take in, since whoever drops a secret
// also empties the reflog, and a branch that is replaced loses it. Of two notes at
// once one may be lost, and then the reflog is all there is.
func noteBase(s Session, base git.Hash) {
	const most = 1000
	if bases := notedBases(s); base != "" && !slices.Contains(bases, base) {
		bases = append(bases[max(0, len(bases)-most):], base)
		_ = clone.WriteFile(basesPath(s), []byte(strings.Join(revisions(bases), "\n")))
	}
}

// NoteStarts remembers those of the commits that new members start from which the base has.
func NoteStarts(ctx context.Context, s Session, base git.Branch, starts ...git.Hash) {
	starts = state.NonEmpty(starts...)
	off, err := s.Here().Repo().Beyond(ctx, starts, string(base.Ref()))
	for _, start := range starts {
		if err == nil && !off.Has(start) {
			noteBase(s, start)
		}
	}
}

// withdrawnIn returns the newest of the withdrawn commits in a history. A
// teammate's own are not among them, even if someone had put them on the base.
func withdrawnIn(ctx context.Context, s Session, v *state.View, history git.Graph) ([]git.Hash, error) {
	if len(history) == 0 || allMadeByCaller(ctx, s, history) {
		return nil, nil
	}
	repo := s.Here().Repo()
	now, former, err := repo.FormerTips(ctx, v.Charter.Base)
	former = slices.DeleteFunc(append(former, notedBases(s)...), func(commit git.Hash) bool { return !history.Has(commit) })
	if err != nil || len(former) == 0 || len(now) == 0 {
		return nil, err
	}
	off, err := repo.Beyond(ctx, former, revisions(now)...)
	if err != nil || len(off) == 0 {
		return nil, err
	}
	unlanded, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	seats, err := s.Seats()
	if err != nil {
		return nil, err
	}
	own := state.CommitsOf(unlanded)
	for _, seat := range seats {
		if !seat.Home && seat.Present() {
			made, _ := seat.Checkout.MadeHere(ctx) // a checkout without a commit has no reflog
			own = append(own, made...)
		}
	}
	theirs := history.Above(own...)
	return off.Heads(slices.DeleteFunc(former, theirs.Has)...), nil
}

// allMadeByCaller reports whether a history is a teammate's own work throughout, as most are. That takes no process.
func allMadeByCaller(ctx context.Context, s Session, history git.Graph) bool {
	seat := s.Seat()
	if seat == nil || seat.Home {
		return false
	}
	made, _ := seat.Checkout.MadeHere(ctx) // a checkout without a commit has no reflog
	return len(history.Above(made...)) == len(history)
}

// OwnChanges lists the commits of tip for which m answers, beyond those known.
func OwnChanges(
	ctx context.Context, s Session, v *state.View, m *state.Member, tip git.Hash, known ...git.Hash,
) ([]worktree.Change, error) {
	trusted, err := Trusted(ctx, s, v, m)
	if err != nil {
		return nil, err
	}
	changes, err := worktree.OwnChanges(ctx, s.Here().Repo(), tip, append(trusted, known...))
	if err != nil {
		return nil, err
	}
	history := git.Graph{}
	for _, change := range changes {
		history[change.Commit] = change.Parents
	}
	withdrawn, err := withdrawnIn(ctx, s, v, history)
	leads := history.From(withdrawn...)
	return slices.DeleteFunc(changes, func(change worktree.Change) bool { return leads.Has(change.Commit) }), err
}

// RefuseRevival refuses a rewritten branch that has made a withdrawn commit again,
// as `git rebase` does with any that the base lacks. The copy would be the member's own.
func RefuseRevival(ctx context.Context, s Session, v *state.View, lost []git.Authored, gained []worktree.Change) error {
	history := git.Graph{}
	for _, old := range lost {
		history[old.Commit] = old.Parents
	}
	withdrawn, err := withdrawnIn(ctx, s, v, history)
	leads := history.From(withdrawn...)
	for _, old := range lost {
		copied := func(c worktree.Change) bool {
			return c.Subject == old.Subject && slices.ContainsFunc(c.Paths, func(path string) bool { return slices.Contains(old.Paths, path) })
		}
		if leads.Has(old.Commit) && slices.ContainsFunc(gained, copied) {
			return fail.Withdrawn.Errorf("%s has rewritten or dropped commit %s (%.80s), and this would bring it back as yours",
				v.Charter.Base, old.Commit.Short(), old.Subject).
				Hintf("bring in the base with `teamctl pull` instead, which leaves that commit's changes out")
		}
	}
	return err
}

// followBase records what has become of the base, if that concerns a branch with
// these commits: it has withdrawn some, or squashed them. It returns the view to
// go on with, and the base's tip.
func followBase(ctx context.Context, s Session, v *state.View, m *state.Member, have []git.Hash) (*state.View, git.Hash, error) {
	base, err := BaseTip(ctx, s, v)
	if err != nil || base == "" {
		return v, base, err
	}
	changed, err := baseHasChangedUnder(ctx, s, v, m, base, have)
	if err != nil || !changed {
		return v, base, err
	}
	if after := afterSquash(ctx, s, v, have...); after != nil {
		v = after
		base, err = BaseTip(ctx, s, v)
	}
	return v, base, err
}

func baseHasChangedUnder(ctx context.Context, s Session, v *state.View, m *state.Member, base git.Hash, have []git.Hash) (bool, error) {
	mark, err := v.Landed()
	if err != nil {
		return false, err
	}
	work, err := v.NeededWork(m)
	if err != nil {
		return false, err
	}
	repo, tips := s.Here().Repo(), slices.Concat(state.CommitsOf(work), have, []git.Hash{mark.Tip})
	tips = slices.DeleteFunc(tips, func(tip git.Hash) bool { return tip == "" || tip == base })
	history, err := repo.Beyond(ctx, tips, string(base))
	if err != nil {
		return false, err
	}
	if history.Has(mark.Base) && inLeadsClone(s, v) {
		return true, nil
	}
	history = without(history, history.From(mark.Tip))
	withdrawn, err := withdrawnIn(ctx, s, v, history)
	if len(withdrawn) > 0 || err != nil || base == mark.Base {
		return len(withdrawn) > 0, err
	}
	return squashedIn(ctx, repo, v, history, base, mark.Bridge())
}

// squashedIn reports whether the base has the content of a history's last handovers.
func squashedIn(ctx context.Context, repo git.Repo, v *state.View, history git.Graph, base, bridge git.Hash) (bool, error) {
	unlanded, err := state.Handovers.Open(v)
	if err != nil {
		return false, err
	}
	for _, head := range history.Heads(state.CommitsOf(unlanded)...) {
		if history.From(head).BuildsOn(base) {
			continue
		}
		if landed, err := worktree.LandedSince(ctx, repo, head, base, bridge); landed || err != nil {
			return landed, err
		}
	}
	return false, nil
}

func without(history, part git.Graph) git.Graph {
	rest := git.Graph{}
	for commit, parents := range history {
		if !part.Has(commit) {
			rest[commit] = parents
		}
	}
	return rest
}

// keepsLandedWork reports whether a base that lacks the commit on which work last
// landed still has all of that work, so that only the lead's own has changed.
func keepsLandedWork(ctx context.Context, s Session, v *state.View, beyond git.Graph, was, base git.Hash) (bool, error) {
	repo := s.Here().Repo()
	// Another clone cannot tell a commit that was dropped from one that is yet to be pushed.
	if whole, err := worktree.Landed(ctx, repo, was, base); whole || err != nil || !inLeadsClone(s, v) {
		return whole, err
	}
	differing, err := repo.ChangedPaths(ctx, was, base)
	if err != nil {
		return false, err
	}
	all, err := state.Handovers.All(v)
	if err != nil {
		return false, err
	}
	for _, h := range all {
		if !beyond.Has(h.LandedIn) || !beyond.Has(h.Commit) ||
			!slices.ContainsFunc(h.Files, func(path string) bool { return slices.Contains(differing, path) }) {
			continue
		}
		if len(h.From) == 0 {
			return false, nil
		}
		ground, err := worktree.Bridge(ctx, repo, h.From[0], h.From[1:]...)
		if err != nil {
			return false, err
		}
		if kept, err := worktree.LandedSince(ctx, repo, h.Commit, base, ground); !kept {
			return false, err
		}
	}
	return true, nil
}
