package branches

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/gate/inspect"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

// Work is what a member has done since its last handover.
type Work struct {
	Tip     git.Hash // empty for a member with no branch in this clone
	since   git.Hash // the member's latest handover at the time
	Changes []worktree.Change
	Files   []string    // those that the changes touch, sorted
	Seat    *clone.Seat // where its unsaved work is, or nil
	Unsaved worktree.Work

	// Where the team shares files: those whose conflicts its merges settle, and the parents of those merges.
	Settled     []string
	settlements [][]git.Hash

	undoing    *worktree.Undoing              // what it takes back by accident, or nil
	inspection func() (inspect.Result, error) // nil where the gate does not apply
	restart    git.Hash                       // where withheld work can be committed anew
}

// WorkOf inspects a member's branch and checkout. It runs git, so call it
// before the operation, and audit the result inside it.
func WorkOf(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	w := &Work{}
	if m.Clone != s.Seat().Clone {
		return w, nil
	}
	if err := FindUnsaved(ctx, s, v, m, w); err != nil {
		return nil, err
	}
	if m.Branch == "" {
		return w, nil
	}
	return w, findChanges(ctx, s, v, m, m.Branch.Ref(), w)
}

func findChanges(ctx context.Context, s Session, v *state.View, m *state.Member, branch git.Ref, w *Work) (err error) {
	if w.Tip, err = s.Here().Repo().Resolve(ctx, string(branch)); err != nil || w.Tip == "" {
		return err
	}
	if w.Changes, err = OwnChanges(ctx, s, v, m, w.Tip); err != nil {
		return err
	}
	w.Files, w.since = PathsOf(w.Changes), v.Held[m.Name].Handed
	w.prepareGate(ctx, s, v, m)
	if err := findUndoing(ctx, s, v, m, w); err != nil || !v.Charter.Shares() {
		return err
	}
	return findSettled(ctx, s.Here().Repo(), w)
}

// FindUnsaved fills in the uncommitted part of a member's work.
func FindUnsaved(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) (err error) {
	if w.Seat, err = s.WorkplaceOf(m); w.Seat == nil || err != nil {
		return err
	}
	if w.Unsaved, err = worktree.Unsaved(ctx, w.Seat.Checkout); err != nil || !w.Seat.Home {
		return err
	}
	// The founder's checkout is the user's own, where only held files are the member's concern.
	region, err := v.Region(m)
	others := func(path string) bool { return !region.Match(path) }
	w.Unsaved = worktree.Work{Changed: slices.DeleteFunc(w.Unsaved.Changed, others), Untracked: slices.DeleteFunc(w.Unsaved.Untracked, others)}
	return err
}

// RequireSaved refuses to let go of files while work on them exists only in a checkout.
func (w *Work) RequireSaved(m *state.Member) *fail.Error {
	if w.Unsaved.Empty() {
		return nil
	}
	unsaved := fail.UnsavedWork.Errorf("%s has unsaved work in %s: %s", m.Name, w.Seat.Checkout.Root, w.Unsaved)
	if w.isCommitted() && m.Branch != "" {
		return unsaved.Hintf("%s", howToReturn(m, w.Unsaved.Detached[0]))
	}
	return unsaved.Hintf("commit it there (`git commit`, with any new file added) or remove it, then run this again")
}

// isCommitted reports whether all the work is in commits, if perhaps on no branch.
func (w *Work) isCommitted() bool { return len(w.Unsaved.Paths()) == 0 && w.Unsaved.Operation == "" }

func howToReturn(m *state.Member, head git.Hash) string {
	return words.Sprintf("run `git switch %s && git merge %s --ff --no-edit` there, then run this again", m.Branch, head.Short())
}

// RequireOnBranch refuses to hand on work that was committed on another
// branch, since only the member's own is handed over.
func (w *Work) RequireOnBranch(ctx context.Context, m *state.Member) error {
	if w.Seat == nil || m.Branch == "" || !w.isCommitted() {
		return nil
	}
	repo := w.Seat.Checkout.Repo()
	if w.Tip == "" {
		return fail.WrongBranch.Errorf("%s's branch, %s, does not exist", m.Name, m.Branch).Hintf("run `git switch -c %s`", m.Branch)
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil || head == w.Tip || head == "" {
		return err
	}
	if within, err := repo.IsAncestor(ctx, head, w.Tip); err != nil || within {
		return err
	}
	return fail.WrongBranch.Errorf("%s's checkout has commits that %s lacks, and only that branch is handed over", m.Name, m.Branch).
		Hintf("%s", howToReturn(m, head))
}

// Touching lists the files of a region that the work has changed, committed or not.
func (w *Work) Touching(r ownership.Region) []string {
	return slices.DeleteFunc(append(slices.Clone(w.Files), w.Unsaved.Paths()...), func(path string) bool { return !r.Match(path) })
}

// Including returns the work with the files that its task handed over before.
func (w *Work) Including(files []string) *Work {
	earlier := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return slices.Contains(w.Files, path) })
	return &Work{Files: files, Changes: append([]worktree.Change{{Subject: "handed over earlier", Paths: earlier}}, w.Changes...)}
}

// ChangesPerFile lists each changed file with the subjects of its commits.
func (w *Work) ChangesPerFile() string {
	const most = 200
	subjects := map[string][]string{}
	for _, change := range w.Changes {
		for _, path := range change.Paths {
			subjects[path] = append(subjects[path], change.Subject)
		}
	}
	var lines []string
	for _, path := range w.Files[:min(most, len(w.Files))] {
		lines = append(lines, path+": "+strings.Join(subjects[path], "; "))
	}
	if len(w.Files) > most {
		lines = append(lines, "and "+words.Count(len(w.Files)-most, "other file"))
	}
	return strings.Join(lines, "\n")
}

// PathsOf lists the paths that any of the changes touch, sorted.
func PathsOf(changes []worktree.Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Paths...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
