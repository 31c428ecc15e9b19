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

// takeInSettling is TakeIn for a team that shares files. It also brings in the
// handovers that m's work clashes with, and where that takes a decision it
// starts the merge and returns the files that conflict.
func takeInSettling(ctx context.Context, s Session, v *state.View, m *state.Member, also []git.Hash) (merged []git.Hash, conflicts []string, err error) {
	w, err := WorkOf(ctx, s, v, m)
	if err != nil {
		return nil, nil, err
	}
	if w.Unsaved.Operation == "merge" {
		if conflicts, err = Settling(ctx, w.Seat.Checkout); len(conflicts) > 0 || err != nil {
			return nil, conflicts, err
		}
	}
	trial, err := TryWork(ctx, s, v, m, w)
	if err != nil {
		return nil, nil, err
	}
	unsaved := w.RequireSaved(m)
	if unsaved == nil {
		also = append(also, state.CommitsOf(trial.With)...)
	} else if len(trial.With) > 0 {
		s.Notef("your commits clash with %s; commit the rest of your work, and `teamctl pull` will start that merge", trial.opponents(v))
	}
	merged, err = TakeIn(ctx, s, v, m, also...)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); !ok || conflict.Uncommitted {
		return merged, nil, err
	}
	if unsaved != nil {
		return nil, nil, fail.UnsavedWork.Errorf("there is a %v, and that merge cannot start while %s", err, unsaved.Message).Hintf("%s", unsaved.Hint)
	}
	if v, err = s.ReadLocal(ctx); err != nil {
		return nil, nil, err
	}
	return startMerge(ctx, s, v, m, w.Seat.Checkout, also)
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
		return nil, fail.NoWorktree.Errorf("%s has no branch of its own to merge into", me.Name).Hintf("ask with `teamctl send %s TEXT`", v.Charter.Lead)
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
		return nil, fail.First(err, fail.Usage.Errorf("this clone has no commit %q", safetext.Excerpt(revision, 60)).Hintf("run `teamctl pull`, which names the commit that conflicts"))
	}
	if err := permitCommits(ctx, s, v, me, commit.Short(), commit, w.Tip); err != nil {
		return nil, err
	}
	merged, conflicts, err := startMerge(ctx, s, v, me, w.Seat.Checkout, []git.Hash{commit})
	if err != nil {
		return nil, ExplainConflict(err, "teamctl pull")
	}
	pulled := &Pulled{Branch: me.Branch, Merged: state.OrEmpty(merged), Conflicts: conflicts}
	if len(conflicts) > 0 {
		pulled.Next = HowToSettle + ", and commit with `git commit -a --no-edit`"
	}
	files, err := repo.ChangedPaths(ctx, w.Tip, git.Hash(me.Branch.Ref()))
	pulled.Files = state.OrEmpty(files)
	return pulled, err
}

// startMerge merges as much as it can at once, so that one settlement does for all of it.
func startMerge(ctx context.Context, s Session, v *state.View, m *state.Member, c git.Checkout, also []git.Hash) (merged []git.Hash, conflicts []string, err error) {
	head, err := c.Repo().Resolve(ctx, "HEAD")
	if err != nil {
		return nil, nil, err
	}
	needed, err := Needed(ctx, s, v, m, append(state.NonEmpty(head), also...)...)
	if err != nil {
		return nil, nil, err
	}
	needed = append(needed, also...)
	undos, err := UndosFor(ctx, s, v, needed, m.Branch)
	if err != nil {
		return nil, nil, err
	}
	opts, err := MergeOptions(s, v, m.Name, m.Branch)
	if err != nil {
		return nil, nil, err
	}
	defer Resetup(ctx, s, c)
	for needed = append(needed, undos...); ; {
		missing, err := c.Repo().Beyond(ctx, needed, "HEAD")
		if err != nil || len(missing) == 0 {
			return merged, nil, err
		}
		heads := missing.Heads(needed...)
		theirs, err := combineMost(ctx, c, heads, opts)
		if err != nil {
			return merged, nil, err
		}
		took, err := worktree.TakeIn(ctx, c, []git.Hash{theirs}, opts)
		if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok && !conflict.Uncommitted {
			// Interrupted, git would leave the files half merged.
			if took, conflicts, err = mergeInWorktree(context.WithoutCancel(ctx), c, theirs, conflict.Paths, opts); len(conflicts) > 0 {
				return merged, conflicts, err
			}
		}
		if err != nil {
			return merged, nil, err
		}
		merged = append(merged, took...)
	}
}

// mergeInWorktree starts a merge that conflicts in the given files. It may itself
// bring the attributes that name a merge driver for some, and if that leaves no
// conflict it is concluded.
func mergeInWorktree(ctx context.Context, c git.Checkout, theirs git.Hash, files []string, opts worktree.TakeOptions) (took []git.Hash, conflicts []string, err error) {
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
	if conflicts = automatic.Conflicts; len(conflicts) > 0 {
		if driven := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return slices.Contains(conflicts, path) }); len(driven) > 0 {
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
