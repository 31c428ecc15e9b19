package branches

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// mergeUnderEdits is mergeNeeded for a pull. A member may have edited a file before
// it got it from the queue, and cannot commit that until it has pulled. So such
// edits are saved, lifted off, and merged back over what has come in. The stash
// would not do: a repository's worktrees share one.
func (in *intake) mergeUnderEdits(ctx context.Context) error {
	s, me, pulled := in.s, in.m, in.pulled
	err := in.mergeNeeded(ctx)
	paths := liftable(ctx, s, in.v, me, err)
	if len(paths) == 0 {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the edits must come back
	repo := s.Here().Repo()
	saved, err := worktree.Rescue(ctx, s.Here(), s.Team().Saved(me.Name))
	if err != nil {
		return err
	}
	refs, err := repo.Refs(ctx, saved.Head, saved.Files)
	if err != nil {
		return err
	}
	s.Notef("your uncommitted changes, as they were, are saved under %s", saved.Files)
	head, edits := refs[saved.Head], refs[saved.Files]
	// Git restores only what the index or the commit has.
	if _, err := repo.WriteTree(ctx, paths); err != nil {
		return err
	}
	if err = repo.Restore(ctx, head, paths); err == nil {
		err = in.mergeNeeded(ctx)
	}
	err = fail.First(err, putBack(ctx, repo, head, edits, paths, pulled))
	return fail.First(err, noteClashed(s.Here(), pulled.Conflicts))
}

// clashedFile lists the files in which a pull has left markers. No merge is in
// progress then, so git itself does not know of them.
func clashedFile(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-clashed") }

func clashed(c git.Checkout) []string {
	data, _ := os.ReadFile(clashedFile(c)) // most checkouts have none
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

func noteClashed(c git.Checkout, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(clashed(c), paths...))))
	return whole.File{Data: []byte(strings.Join(all, "\x00"))}.Replace(clashedFile(c))
}

// requireClashesSettled refuses content that has the markers which a pull left.
func requireClashesSettled(ctx context.Context, c git.Checkout, content git.Content) error {
	paths := clashed(c)
	if len(paths) == 0 {
		return nil
	}
	return unsettled(c.Repo().MarkedByPick(ctx, paths, content))
}

// liftable returns the edits that stopped an intake, if a rescue would hold them all.
func liftable(ctx context.Context, s Session, v *state.View, me *state.Member, stopped error) []string {
	conflict, ok := errors.AsType[*worktree.ConflictError](stopped)
	if !ok || !conflict.Uncommitted {
		return nil
	}
	if held, err := v.Holding(me.Name); err != nil || len(held.Inherited) == 0 {
		return nil
	}
	unsaved, err := worktree.Unsaved(ctx, s.Here())
	files := slices.Concat(unsaved.Changed, unsaved.Untracked)
	if err != nil || !state.Every(conflict.Paths, func(path string) bool { return slices.Contains(files, path) }) {
		return nil
	}
	return conflict.Paths
}

// putBack merges into the worktree, unstaged, what edits did to head at the lifted paths.
func putBack(ctx context.Context, repo git.Repo, head, edits git.Hash, lifted []string, pulled *Pulled) error {
	tip, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	// A branch that has started afresh no longer descends from head, so this is no plain merge.
	merged, err := repo.Pick(ctx, tip+"^{tree}", edits, head)
	if err != nil {
		return err
	}
	all, err := repo.ChangedPaths(ctx, head, edits)
	if err != nil {
		return err
	}
	// An edit follows a file that was renamed, so the paths are not always the lifted ones.
	paths, err := repo.ChangedPaths(ctx, tip, merged.Tree)
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(all, path) && !slices.Contains(lifted, path) })
	pulled.Carried = slices.Compact(slices.Sorted(slices.Values(slices.Concat(paths, merged.Conflicts))))
	pulled.Conflicts = merged.Conflicts
	if len(merged.Conflicts) > 0 {
		pulled.Next = HowToSettle + ", then commit; a file that is binary, or that one side deleted, holds one side's version"
	}
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := repo.Restore(ctx, merged.Tree, paths); err != nil {
		return err
	}
	return repo.Unstage(ctx, tip, paths)
}
