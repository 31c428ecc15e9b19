package flow

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/internal/words/stray"
	"teamctl/worktree"
)

// Commit commits changed files of the caller's checkout, for an agent that
// cannot run git itself: those at or below paths, or with no paths all of them.
// The checkout's hooks run as for any commit.
func Commit(ctx context.Context, s Session, message string, paths []string) (git.Hash, error) {
	if err := state.RequireText("commit message", message, `git commit -m "feat: WHAT CHANGED"`); err != nil {
		return "", err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return "", err
	}
	w := &branches.Work{}
	if err := branches.FindUnsaved(ctx, s, v, me, w); err != nil {
		return "", err
	}
	files := slices.Concat(w.Unsaved.Changed, w.Unsaved.Untracked)
	if w.Seat != nil && len(paths) > 0 {
		if files, err = changedBelow(ctx, w.Seat.Checkout, paths); err != nil {
			return "", err
		}
	}
	if w.Seat != nil && len(paths) == 0 {
		if err := requireNoneMade(w.Seat.Checkout, w.Unsaved); err != nil {
			return "", err
		}
	}
	merging := w.Unsaved.Operation != ""
	if len(files) == 0 && !merging {
		return "", fail.NothingToCommit.Errorf("no such file has changed").Hintf("if the work is committed, run `teamctl done --summary TEXT`")
	}
	if merging {
		if err := branches.RequireUnmarked(ctx, w.Seat.Checkout, git.InWorktree); err != nil {
			return "", err
		}
	}
	// A merge also changes others' files, which only the hook can tell apart.
	if refusal := v.Permit(me, files); refusal != nil && !merging {
		if explained := fail.Explain(refusal); explained.Code == fail.NotOwner.Code && len(paths) == 0 {
			return "", explained.Hintf("pass paths to commit only your own files; or %s", explained.Hint)
		}
		return "", refusal
	}
	hash, err := w.Seat.Checkout.Repo().WithEnv(s.MemberEnv()...).CommitFiles(ctx, message, files, merging)
	if failed, ok := errors.AsType[*git.Error](err); ok && slices.Contains(failed.Args, "commit") {
		// A hook's complaint goes to the author, who can mend it.
		return "", fail.CommitFailed.Errorf("your files could not be committed\n%s", safetext.Frame("git commit", failed.Stderr)).
			Hintf("mend what it names and try again, or tell the lead with `teamctl send %s TEXT`", v.Charter.Lead)
	}
	return hash, err
}

// requireNoneMade stops a commit of everything from taking in the set-up's files. Those
// that are as it left them do not count as changed, but a test may have written to one.
func requireNoneMade(c git.Checkout, unsaved worktree.Work) error {
	made := branches.SetupFiles(c, unsaved.Untracked)
	if len(made) == 0 {
		return nil
	}
	return fail.SetupStaged.Errorf("nothing was committed, because files that this worktree's set-up made have changed: %s", words.Some(made)).
		Hintf("name them in .gitignore, or remove them, and run this again")
}

func changedBelow(ctx context.Context, c git.Checkout, paths []string) ([]string, error) {
	unsaved, err := worktree.Unsaved(ctx, c)
	return slices.DeleteFunc(slices.Concat(unsaved.Changed, unsaved.Untracked), func(file string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			if !filepath.IsAbs(path) {
				path = filepath.Join(c.Root, path)
			}
			path, _ = c.Relative(path)
			return path == "." || strings.HasPrefix(stray.Show(file)+"/", stray.Show(path)+"/")
		})
	}), err
}
