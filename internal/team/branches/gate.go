package branches

import (
	"context"
	"slices"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/gate"
	"teamctl/internal/team/gate/inspect"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

// Inspect applies the gate to the commits of tip beyond the known ones, as a change to
// the files of before. It leaves out the flags that have been passed.
func Inspect(ctx context.Context, s Session, v *state.View, before, tip git.Hash, known []git.Hash) (inspect.Result, error) {
	local, err := s.Local()
	if err != nil {
		return inspect.Result{}, err
	}
	result, err := inspect.Run(ctx, s.Here(), inspect.Work{
		Before: before, Tip: tip, Known: known, Checks: []string{local.Merge.Check, local.Done.Check},
		Guarded: v.Fold(ownership.Of(v.Charter.Policy.GatePaths)), Private: local.Worktree.Copy, Note: s.Notef,
	})
	if err == nil {
		result.Flags, err = v.Unpassed(result.Flags)
	}
	return result, err
}

// prepareGate lets the work be inspected when that is first needed, since most who read a member's work never hand it over.
func (w *Work) prepareGate(ctx context.Context, s Session, v *state.View, m *state.Member) {
	if v.Charter.Policy.Gate {
		w.inspection = sync.OnceValues(func() (inspect.Result, error) { return w.inspect(ctx, s, v, m) })
	}
}

// Gated reports whether the gate applies to the work.
func (w *Work) Gated() bool { return w.inspection != nil }

// Inspection is what the gate makes of the work, together with the unlanded work that it continues.
func (w *Work) Inspection() (inspect.Result, error) {
	if !w.Gated() {
		return inspect.Result{Changed: len(w.Files) > 0}, nil
	}
	return w.inspection()
}

func (w *Work) inspect(ctx context.Context, s Session, v *state.View, m *state.Member) (inspect.Result, error) {
	task, err := v.CurrentTask(m.Name)
	if err != nil {
		return inspect.Result{}, err
	}
	pieces, err := v.WorkBehind(m.Name, task)
	if err != nil {
		return inspect.Result{}, err
	}
	known := worktree.Below(w.Changes)
	if len(w.Changes) > 0 {
		pieces = append(pieces, &state.Handover{Commit: w.Tip, From: known})
	}
	repo := s.Here().Repo()
	pieces, err = joinPieces(ctx, repo, pieces)
	if err != nil || len(pieces) == 0 {
		return inspect.Result{}, err
	}
	// Where the pieces do not join, the earlier ones were inspected before, and will be again at landing.
	last := pieces[len(pieces)-1]
	if len(w.Changes) == 0 {
		known = []git.Hash{last.Commit}
	}
	before, err := treeBefore(ctx, repo, last)
	if err != nil {
		return inspect.Result{}, err
	}
	result, err := Inspect(ctx, s, v, before, last.Commit, known)
	if err == nil {
		result.Flags, err = w.withSetupFlags(ctx, s, v, m, result.Flags)
	}
	result.Changed = result.Changed || len(pieces) > 1
	if err == nil && len(w.Changes) > 0 && slices.ContainsFunc(result.Flags, state.Flag.NeedsPerson) {
		err = w.findRestart(ctx, repo)
	}
	return result, err
}

// OnlySettles reports whether the work is nothing but merges that settle conflicts.
func (w *Work) OnlySettles() bool {
	isMerge := func(c worktree.Change) bool { return len(c.Parents) > 1 || len(c.Paths) == 0 }
	isSettled := func(file string) bool { return slices.Contains(w.Settled, file) || gate.IsLockFile(file) }
	return len(w.Settled) > 0 && state.Every(w.Changes, isMerge) && state.Every(w.Files, isSettled)
}

// SetupFiles returns those of the paths that a worktree's set-up has made there. They
// may hold what is private to this machine, unless they are lock files.
func SetupFiles(c git.Checkout, paths []string) []string {
	return slices.DeleteFunc(worktree.MadeBySetup(c, paths), gate.IsLockFile)
}

// AddedFromSetup lists the set-up's files that any of the work's commits adds.
func (w *Work) AddedFromSetup(ctx context.Context, s Session, m *state.Member) ([]string, error) {
	seat, err := s.WorkplaceOf(m)
	if seat == nil {
		return nil, err
	}
	made := SetupFiles(seat.Checkout, w.Files)
	if len(made) == 0 {
		return nil, err
	}
	commits, err := s.Here().Repo().EditsBeyond(ctx, w.Tip, worktree.Below(w.Changes))
	added := map[string]bool{}
	for _, edit := range slices.Concat(commits...) {
		added[edit.Path] = added[edit.Path] || edit.Before == ""
	}
	made = slices.DeleteFunc(made, func(file string) bool { return !added[file] })
	if len(made) > 0 && err == nil && !w.Gated() {
		err = w.findRestart(ctx, s.Here().Repo())
	}
	return made, err
}

// withSetupFlags treats the set-up's files as ignored ones, which is what they would be in a tidier project.
func (w *Work) withSetupFlags(ctx context.Context, s Session, v *state.View, m *state.Member, flags []state.Flag) ([]state.Flag, error) {
	added, err := w.AddedFromSetup(ctx, s, m)
	if len(added) == 0 || err != nil {
		return flags, err
	}
	var history gate.History
	for _, file := range added {
		history.AddFromSetup(file)
	}
	unpassed, err := v.Unpassed(state.FlagsBeyond(history.Flags(), flags))
	return append(flags, unpassed...), err
}

// Withheld lists the flags that keep the work's commits in their clone.
func (w *Work) Withheld() ([]state.Flag, error) {
	if len(w.Changes) == 0 {
		return nil, nil
	}
	result, err := w.Inspection()
	return slices.DeleteFunc(slices.Clone(result.Flags), func(f state.Flag) bool { return !f.NeedsPerson() }), err
}

// RequirePublishable refuses commits that may not leave their clone before a person has passed them.
func (w *Work) RequirePublishable(m *state.Member) error {
	flags, err := w.Withheld()
	if len(flags) == 0 {
		return err
	}
	return fail.Flagged.Errorf("commits on %s stay in this clone until a person has passed them:%s", m.Branch, state.ListFlags(flags)).
		Hintf("%s; or if it is meant, finish with `teamctl done --summary TEXT --because REASON`", w.HowToRewrite())
}

// HowToRewrite says how to take something out of all the work's commits.
func (w *Work) HowToRewrite() string {
	return words.Sprintf("take that out of every commit: run `git reset --mixed %s`, and commit again without it", w.restart.Short())
}

// findRestart finds a commit with all that the work builds on and none of its own. Others'
// commits may not be dropped from the branch, so it makes one if they came in along the way.
func (w *Work) findRestart(ctx context.Context, repo git.Repo) error {
	beneath, err := repo.Independent(ctx, worktree.Below(w.Changes))
	if err != nil || len(beneath) == 0 {
		return err
	}
	first := max(0, slices.IndexFunc(w.Changes, func(c worktree.Change) bool { return len(c.Paths) > 0 }))
	mergesLater := slices.ContainsFunc(w.Changes[first:], func(c worktree.Change) bool { return len(c.Parents) != 1 })
	switch {
	case len(beneath) == 1:
		w.restart = beneath[0]
	case !mergesLater:
		w.restart = w.Changes[first].Parents[0]
	default:
		merged, err := repo.Remerge(ctx, beneath, false)
		if err != nil {
			return err
		}
		commit := git.NewCommit{Tree: merged.Tree, Parents: beneath, Message: "Merge earlier work", Author: "teamctl", ByUser: true, Shared: true}
		w.restart, err = repo.CommitTree(ctx, commit)
		return err
	}
	return nil
}

// CommittedAt is the work that a member has if its branch is at a commit.
func CommittedAt(ctx context.Context, s Session, v *state.View, m *state.Member, commit git.Hash) (*Work, error) {
	w := &Work{}
	return w, findChanges(ctx, s, v, m, git.Ref(commit), w)
}

// HandOverWithheld records the handover that done has withheld. Its files were audited then.
func HandOverWithheld(t *state.Txn, author state.MemberName, w *state.Withheld) {
	h := &state.Handover{
		ID: state.Handovers.Next(t), Member: author, Task: w.Task, Cause: state.EventDone,
		Commit: w.Commit, From: w.From, At: t.Now, Files: state.OrEmpty(w.Files), Free: w.Files,
	}
	t.EditHolding(author, func(held *state.Holding) { h.Previous, held.Latest = held.Latest, h.ID })
	state.Handovers.Put(t, h)
	t.Tx.Pin(w.Commit)
}
