package branches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// HowToSettle tells whoever has a conflict in its worktree what to do with it.
const HowToSettle = "replace each part from <<<<<<< to >>>>>>> with lines that keep what both sides meant"

// settleable is a conflict that `pull` would put into the member's worktree.
type settleable struct{ *worktree.ConflictError }

func (e settleable) Unwrap() error { return e.ConflictError }

// Settling lists the files that conflict in a checkout's unfinished merge.
// Whoever merges may settle them, no matter who holds them.
func Settling(ctx context.Context, c git.Checkout) ([]string, error) {
	parents, err := c.MergeParents(ctx)
	if len(parents) == 0 || err != nil {
		return nil, err
	}
	automatic, err := c.Repo().Remerge(ctx, parents, false)
	return automatic.Conflicts, err
}

// resumeSettlement reports a conflict that is in the worktree already.
func (in *intake) resumeSettlement(ctx context.Context) (resumed bool, err error) {
	if !in.seat.Present() {
		return false, nil
	}
	if in.pulled.Conflicts, err = Settling(ctx, in.c); len(in.pulled.Conflicts) == 0 || err != nil {
		return false, err
	}
	return true, in.explainSettlement(ctx)
}

// mergeOrStartSettlement also brings in the handovers that the member's work
// clashes with. Where that takes a decision, it starts the merge in the worktree.
func (in *intake) mergeOrStartSettlement(ctx context.Context) error {
	w, err := WorkOf(ctx, in.s, in.v, in.m)
	if err != nil {
		return err
	}
	trial, err := TryWork(ctx, in.s, in.v, in.m, w)
	if err != nil {
		return err
	}
	unsaved := w.RequireSaved(in.m)
	if unsaved == nil {
		in.Also = append(in.Also, state.CommitsOf(trial.With)...)
	} else if len(trial.With) > 0 {
		in.s.Notef("your commits clash with %s; commit the rest of your work, and `teamctl pull` will start that merge", trial.opponents(in.v))
	}
	if err = in.mergeNeeded(ctx); !isCommitConflict(err) {
		return err
	}
	if unsaved != nil {
		return fail.UnsavedWork.Errorf("there is a %v, and that merge cannot start while %s", err, unsaved.Message).Hintf("%s", unsaved.Hint)
	}
	if err := in.startMerge(ctx); err != nil || len(in.pulled.Conflicts) == 0 {
		return err
	}
	return in.explainSettlement(ctx)
}

// Settle merges a commit into the caller's branch, for an agent that cannot run
// git itself. A conflict is left in the worktree, with markers.
func Settle(ctx context.Context, s Session, revision string) (*Pulled, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	w, err := WorkOf(ctx, s, v, me)
	if err != nil {
		return nil, err
	}
	if w.Seat == nil || me.Branch == "" {
		return nil, fail.NoWorktree.Errorf("%s has no branch of its own to merge into", me.Name).
			Hintf("ask with `teamctl send %s TEXT`", v.Charter.Lead)
	}
	if unsaved := w.RequireSaved(me); unsaved != nil {
		return nil, unsaved
	}
	if err := RequireOwnBranch(ctx, w.Seat, me); err != nil {
		return nil, err
	}
	repo := w.Seat.Checkout.Repo()
	commit, err := repo.Resolve(ctx, revision)
	if commit == "" {
		return nil, fail.First(err, fail.Usage.Errorf("this clone has no commit %q", safetext.Excerpt(revision, 60)).
			Hintf("run `teamctl pull`, which names the commit that conflicts"))
	}
	if err := permitCommits(ctx, s, v, me, commit.Short(), commit, w.Tip); err != nil {
		return nil, err
	}
	pulled, err := TakeIn(ctx, s, Intake{Member: me.Name, Also: []git.Hash{commit}, Pull: true, Settles: true})
	if err != nil {
		return nil, ExplainConflict(err, "teamctl pull")
	}
	return pulled, nil
}

// startMerge merges as much as it can at once, so that one settlement does for all of it.
func (in *intake) startMerge(ctx context.Context) error {
	head, err := in.head(ctx)
	if err != nil {
		return err
	}
	needed, err := Needed(ctx, in.s, in.v, in.m, append(state.NonEmpty(head), in.Also...)...)
	if err != nil {
		return err
	}
	needed = append(needed, in.Also...)
	undos, err := UndosFor(ctx, in.s, in.v, needed, in.m.Branch)
	if err != nil {
		return err
	}
	needed = append(needed, undos...)
	opts, err := in.mergeOptions()
	if err != nil {
		return err
	}
	defer Resetup(ctx, in.s, in.c)
	for len(in.pulled.Conflicts) == 0 {
		missing, err := in.c.Repo().Beyond(ctx, needed, "HEAD")
		if err != nil || len(missing) == 0 {
			return err
		}
		theirs, err := combineMost(ctx, in.c, missing.Heads(needed...), opts)
		if err != nil {
			return err
		}
		took, err := worktree.TakeIn(ctx, in.c, []git.Hash{theirs}, opts)
		if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted {
			// Interrupted, git would leave the files half merged.
			took, in.pulled.Conflicts, err = mergeInWorktree(context.WithoutCancel(ctx), in.c, theirs, conflict.Paths, opts)
		}
		if err != nil {
			return err
		}
		in.gain(took...)
	}
	return nil
}

// mergeInWorktree starts a merge that conflicts in the given files. It may itself
// bring the attributes that name a merge driver for some, and if that leaves no
// conflict it is concluded.
func mergeInWorktree(
	ctx context.Context, c git.Checkout, theirs git.Hash, files []string, opts worktree.TakeOptions,
) (took []git.Hash, conflicts []string, err error) {
	repo := c.Repo()
	message := cmp.Or(opts.Messages[theirs], fmt.Sprintf("Merge commit '%s' into %s", theirs.Short(), opts.Into))
	if err := repo.StartMerge(ctx, theirs, message); err != nil {
		return nil, nil, err
	}
	parents, err := c.MergeParents(ctx)
	if len(parents) == 0 {
		return nil, nil, fail.First(err, &worktree.ConflictError{Paths: files, Commit: theirs})
	}
	automatic, err := repo.Remerge(ctx, parents, false)
	if err != nil {
		return nil, nil, err
	}
	conflicts = automatic.Conflicts
	if len(conflicts) > 0 {
		driven := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return slices.Contains(conflicts, path) })
		if len(driven) > 0 {
			err = repo.Restore(ctx, automatic.Tree, driven)
		}
		return nil, conflicts, err
	}
	tip, err := worktree.Combine(ctx, c, parents[0], parents[1:], opts)
	if err := fail.First(repo.DiscardMerge(ctx), err); err != nil {
		return nil, nil, err
	}
	took, err = worktree.TakeIn(ctx, c, []git.Hash{tip}, opts)
	return took, nil, err
}

// combineMost merges into the first commit those of the rest that go with it.
func combineMost(ctx context.Context, c git.Checkout, commits []git.Hash, opts worktree.TakeOptions) (git.Hash, error) {
	for rest := slices.Clone(commits[1:]); ; {
		combined, err := worktree.Combine(ctx, c, commits[0], rest, opts)
		conflict, ok := errors.AsType[*worktree.ConflictError](err)
		if !ok {
			return combined, err
		}
		rest = slices.DeleteFunc(rest, func(commit git.Hash) bool { return commit == conflict.Commit })
	}
}

// findSettled fills in the files whose conflicts the work's merges settle.
func findSettled(ctx context.Context, repo git.Repo, w *Work) error {
	for _, change := range w.Changes {
		if len(change.Parents) < 2 {
			continue
		}
		automatic, err := repo.Remerge(ctx, change.Parents, false)
		if err != nil {
			return err
		}
		if len(automatic.Conflicts) > 0 {
			w.Settled, w.settlements = append(w.Settled, automatic.Conflicts...), append(w.settlements, change.Parents)
		}
	}
	return nil
}

// RequireSettled refuses work that is in the middle of a settlement, or has committed its markers.
func (w *Work) RequireSettled(ctx context.Context, v *state.View) error {
	if w.Seat == nil || w.Tip == "" {
		return nil
	}
	if err := requireClashesSettled(ctx, w.Seat.Checkout, git.Content(w.Tip)); err != nil {
		return err
	}
	merged := w
	if !v.Charter.Shares() { // then findChanges has not looked for settlements
		merged = &Work{Changes: w.Changes}
		if err := findSettled(ctx, w.Seat.Checkout.Repo(), merged); err != nil {
			return err
		}
	} else if conflicts, err := Settling(ctx, w.Seat.Checkout); len(conflicts) > 0 || err != nil {
		return fail.First(err, fail.UnsavedWork.Errorf("the merge in your worktree is not committed").
			Hintf("settle %s, commit with `git commit -a --no-edit`, and run this again", words.Some(conflicts)))
	}
	for _, parents := range merged.settlements {
		if err := requireUnmarked(ctx, w.Seat.Checkout, parents, git.Content(w.Tip)); err != nil {
			return err
		}
	}
	return nil
}

// RequireUnmarked refuses a commit with the markers of a checkout's merge, or of a pull.
func RequireUnmarked(ctx context.Context, c git.Checkout, content git.Content) error {
	parents, err := c.MergeParents(ctx)
	if err != nil {
		return err
	}
	if len(parents) == 0 {
		return requireClashesSettled(ctx, c, content)
	}
	return requireUnmarked(ctx, c, parents, content)
}

func requireUnmarked(ctx context.Context, c git.Checkout, parents []git.Hash, content git.Content) error {
	return unsettled(c.Repo().Marked(ctx, parents, content))
}

func unsettled(marked []string, err error) error {
	if len(marked) == 0 {
		return err
	}
	return fail.Unsettled.Errorf("conflict markers are left in %s", words.Some(marked)).
		Hintf(HowToSettle + ", then commit")
}
