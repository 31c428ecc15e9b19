package branches

import (
	"context"
	"errors"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// ErrNewRival means that other work was handed over since a Trial, which must be made again.
var ErrNewRival = errors.New("other work has just been handed over")

// Trial is what came of merging a member's work, in memory, with the base and
// with the unlanded handovers that meet it.
type Trial struct {
	Paths  []string          // where it clashes; empty if it does not
	With   []*state.Handover // the handovers that it clashes with
	onBase bool              // it clashes with the base
	rivals *state.Rivalry    // nil if there was nothing to try
}

// Verdict refuses work that clashes, and returns ErrNewRival if the trial does
// not hold for this view.
func (t *Trial) Verdict(v *state.View) error {
	if t.rivals == nil {
		return nil
	}
	if outdated, err := t.rivals.Outdated(v); outdated || err != nil {
		return fail.First(err, ErrNewRival)
	}
	if len(t.Paths) == 0 {
		return nil
	}
	return fail.Clash.Errorf("your commits clash with %s in %s", t.opponents(v), words.Some(t.Paths)).
		Hintf("run `teamctl pull`, which starts that merge in your worktree; settle the conflict, commit, and run `teamctl done` again")
}

func (t *Trial) opponents(v *state.View) string {
	var names []string
	if t.onBase {
		names = append(names, string(v.Charter.Base))
	}
	for _, h := range t.With {
		name := state.DescribeWork([]*state.Handover{h})
		if h.Task != 0 {
			name = string(h.Member) + "'s " + name
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return words.Some(names)
}

// field is a member's work among the team's other unlanded work.
type field struct {
	repo    git.Repo
	tip     git.Hash
	base    git.Hash
	landed  git.Hash   // the landed tip, which the base lacks after a squash or until it is pushed
	history git.Graph  // of all these, beyond the base
	above   git.Graph  // the part of it that contains commits for which the member answers
	ground  []git.Hash // what the work builds on and others answer for
	rivals  *state.Rivalry
	lacking []*state.Handover // its task's earlier work, which a conflict has kept out of its branch
}

// TryWork makes the trial of m's work. Unless the team shares files it has nothing to try.
func TryWork(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) (*Trial, error) {
	t := &Trial{}
	if !v.Charter.Shares() || w.Tip == "" {
		return t, nil
	}
	f, err := survey(ctx, s, v, m, w)
	if f == nil {
		return t, err
	}
	t.rivals = f.rivals
	for _, h := range f.lacking {
		if t.Paths, err = lastingConflicts(ctx, s, v, m, f.tip, h.Commit); len(t.Paths) > 0 || err != nil {
			t.With = []*state.Handover{h}
			return t, err
		}
	}
	paths, err := f.clashes(ctx, s, v, m)
	if len(paths) == 0 || err != nil {
		return t, err
	}
	return t, f.blame(ctx, t, paths)
}

// survey returns nil if the work changes nothing, or this clone has no base.
func survey(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) (*field, error) {
	mark, err := v.Landed()
	if err != nil {
		return nil, err
	}
	open, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	unfinished, err := state.Tasks.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	held, err := v.Holding(m.Name)
	if err != nil {
		return nil, err
	}
	f := &field{repo: s.Here().Repo(), tip: w.Tip, landed: mark.Tip}
	if f.base, err = BaseTip(ctx, s, v); f.base == "" {
		return nil, err
	}
	if f.history, err = f.repo.Beyond(ctx, state.NonEmpty(append(state.CommitsOf(open), f.tip, f.landed)...), string(f.base)); err != nil {
		return nil, err
	}
	if err := f.leaveOutWithdrawn(ctx, s, v); err != nil {
		return nil, err
	}
	// The member answers for its task's earlier commits, for what it mends, and
	// for the unfinished work that would land with its own.
	var answered, others []*state.Handover
	inside := f.history.From(f.tip)
	for _, h := range open {
		switch {
		case !f.history.Has(h.Commit):
		case !inside.Has(h.Commit):
			others = append(others, h)
			if h.Continues(held.Task) {
				f.lacking = append(f.lacking, h)
			}
		case h.Continues(held.Task) || slices.Contains(unfinished, h.Task) || h.Task == 0 && h.Cause != state.EventDone:
			answered = append(answered, h)
		default:
			f.ground = append(f.ground, h.Commit)
		}
	}
	files := slices.Concat(w.Files, w.Settled, state.FilesOf(answered), state.FilesOf(f.lacking))
	if len(files) == 0 {
		return nil, nil
	}
	for _, change := range w.Changes {
		f.ground = append(f.ground, change.Parents...)
	}
	own := state.CommitsOf(answered)
	for _, change := range w.Changes {
		own = append(own, change.Commit)
	}
	f.above = f.history.Above(own...)
	f.ground = slices.DeleteFunc(f.ground, f.above.Has)
	f.rivals, err = v.RivalsAmong(others, state.FootprintOf(files))
	return f, err
}

// leaveOutWithdrawn treats the commits that the base has withdrawn unnoticed as
// they will be once that is recorded: their rewriting is no clash of the member's.
func (f *field) leaveOutWithdrawn(ctx context.Context, s Session, v *state.View) error {
	withdrawn, err := withdrawnIn(ctx, s, v, without(f.history, f.history.From(f.landed)))
	if err != nil || len(withdrawn) == 0 {
		return err
	}
	withdrawn = append(withdrawn, f.history.Heads(f.landed)...)
	f.landed, err = worktree.Bridge(ctx, f.repo, f.base, withdrawn...)
	f.history[f.landed] = append(withdrawn, f.base)
	return err
}

// clashes lists the files in which the member's own changes conflict. Everyone
// else's are merged first, markers and all, so that a clash between others shows
// only if the member has changed those very lines.
func (f *field) clashes(ctx context.Context, s Session, v *state.View, m *state.Member) ([]string, error) {
	inside := f.history.From(f.tip)
	if len(f.rivals.Live) == 0 && inside.BuildsOn(f.base) && (inside.Has(f.landed) || !f.history.Has(f.landed)) {
		return nil, nil
	}
	// What was built on the member's earlier commits comes last: among the others,
	// it would pass their clashes off as its own.
	live := state.CommitsOf(f.rivals.Live)
	apart := slices.DeleteFunc(slices.Concat([]git.Hash{f.landed}, f.ground, live), f.above.Has)
	builtOn := slices.DeleteFunc(live, func(commit git.Hash) bool { return !f.above.Has(commit) })
	others := f.base
	for stage, commits := range [][]git.Hash{apart, builtOn} {
		if stage > 0 && len(commits) == 0 {
			break
		}
		for _, head := range f.history.Heads(commits...) {
			var err error
			if f.history.From(head).BuildsOn(others) {
				others = head
			} else if others, _, err = f.repo.Overlay(ctx, others, head); err != nil {
				return nil, err
			}
		}
		if conflicts, err := lastingConflicts(ctx, s, v, m, f.tip, others); len(conflicts) > 0 || err != nil {
			return conflicts, err
		}
	}
	return nil, nil
}

// lastingConflicts merges two commits, and leaves out what merge.regenerate settles.
func lastingConflicts(ctx context.Context, s Session, v *state.View, m *state.Member, ours, theirs git.Hash) ([]string, error) {
	merged, err := s.Here().Repo().MergeTree(ctx, ours, theirs)
	if err != nil || len(merged.Conflicts) == 0 {
		return nil, err
	}
	opts, err := MergeOptions(s, v, m.Name, m.Branch)
	if err != nil || opts.Regenerate == "" {
		return merged.Conflicts, err
	}
	if sources := slices.DeleteFunc(slices.Clone(merged.Conflicts), opts.Shared); len(sources) > 0 {
		return sources, nil
	}
	_, err = worktree.Combine(ctx, s.Here(), ours, []git.Hash{theirs}, opts)
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return merged.Conflicts, nil
	}
	return nil, err
}

// blame finds who brings the conflicts in paths, by merging the others one at a
// time, oldest first. Work that merely builds on the culprit merges cleanly then,
// and so the member need not take it in.
func (f *field) blame(ctx context.Context, t *Trial, paths []string) error {
	merged := f.tip
	conflictsWith := func(commit git.Hash) (found []string, err error) {
		merged, found, err = f.repo.Overlay(ctx, merged, commit)
		return slices.DeleteFunc(found, func(path string) bool { return !slices.Contains(paths, path) }), err
	}
	bases := []git.Hash{f.base}
	if f.history.Has(f.landed) {
		bases = []git.Hash{f.landed, f.base}
	}
	for _, commit := range bases {
		found, err := conflictsWith(commit)
		if err != nil {
			return err
		}
		t.onBase, t.Paths = t.onBase || len(found) > 0, append(t.Paths, found...)
	}
	// Work that was sent back comes along inside what was built on it, and is excused.
	carried, landed := f.history.From(state.CommitsOf(f.rivals.Live)...), f.history.From(f.landed)
	steps := slices.DeleteFunc(slices.Concat(f.rivals.Live, f.rivals.SentBack),
		func(h *state.Handover) bool { return !carried.Has(h.Commit) || landed.Has(h.Commit) })
	slices.SortFunc(steps, func(a, b *state.Handover) int { return int(a.ID - b.ID) })
	for _, h := range steps {
		found, err := conflictsWith(h.Commit)
		if err != nil {
			return err
		}
		goesWith := slices.ContainsFunc(t.With, func(earlier *state.Handover) bool { return earlier.Continues(h.Task) })
		if slices.Contains(f.rivals.Live, h) && (len(found) > 0 || goesWith) {
			t.With, t.Paths = append(t.With, h), append(t.Paths, found...)
		}
	}
	t.Paths = slices.Compact(slices.Sorted(slices.Values(t.Paths)))
	return nil
}

// FetchBase brings the base up to date before a trial, where others can move it
// through the team's remote. Without an answer the trial goes by this clone's copy.
func FetchBase(ctx context.Context, s Session, v *state.View) {
	if _, linked := s.Link(); linked && v.Charter.Shares() {
		if err := FetchUpstreams(ctx, s, v.Charter.Base); err != nil {
			s.Notef("going on with this clone's copy of %s: %v", v.Charter.Base, err)
		}
	}
}
