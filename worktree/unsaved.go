package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// Work is what a working tree holds that no branch does. Ignored files are not
// work, but Remove keeps them too. Neither is what a checkout, its set-up or a
// merge of this package left looking changed, until someone changes it.
type Work struct {
	Changed   []string   // tracked paths that differ from HEAD, staged or not
	Untracked []string   // files that are neither tracked nor ignored
	Nested    []string   // repositories inside, and submodules with commits that no remote has
	Detached  []git.Hash // commits that only HEAD keeps
	Operation string     // the git command in progress: merge, rebase, am, cherry-pick, revert or bisect
}

// Unsaved finds the work in c. When the folder is gone, it reports what is left
// in the git directory.
func Unsaved(ctx context.Context, c git.Checkout) (Work, error) {
	if !exists(c.GitDir) {
		return Work{}, nil
	}
	status, _, err := ownStatus(ctx, c)
	if err != nil {
		return Work{}, err
	}
	return workIn(ctx, c, status)
}

func workIn(ctx context.Context, c git.Checkout, status git.Status) (work Work, err error) {
	work.Changed = status.Changed
	for _, path := range status.Untracked {
		if folder, nested := strings.CutSuffix(path, "/"); nested {
			work.Nested = append(work.Nested, folder)
		} else {
			work.Untracked = append(work.Untracked, path)
		}
	}
	if status.Detached {
		if work.Detached, err = git.Inside(c.GitDir).Unreferenced(ctx); err != nil {
			return work, err
		}
	}
	unpublished, err := unpublishedModules(ctx, c)
	if err != nil {
		return work, err
	}
	work.Nested = append(work.Nested, unpublished...)
	work.Operation, err = c.Operation(ctx)
	return work, err
}

func statusOf(ctx context.Context, c git.Checkout) (git.Status, error) {
	if exists(c.Root) {
		// Without its pointer, git would answer for a repository further up.
		if !exists(filepath.Join(c.Root, ".git")) {
			return git.Status{}, fmt.Errorf("%s has lost its .git file; run `git worktree repair`", c.Root)
		}
		return c.Repo().Status(ctx)
	}
	staged, err := git.Inside(c.GitDir).IndexDiffers(ctx)
	return git.Status{Changed: staged, Detached: true}, err
}

// unpublishedModules names the submodules whose commits would go with c: a
// linked working tree has its own clone of each.
func unpublishedModules(ctx context.Context, c git.Checkout) ([]string, error) {
	dirs, err := c.Modules()
	if err != nil || c.GitDir == c.CommonDir {
		return nil, err
	}
	var names []string
	for _, dir := range dirs {
		unpublished, err := git.HasUnpublished(ctx, dir)
		if err != nil {
			return nil, err
		}
		if unpublished {
			name := filepath.ToSlash(strings.TrimPrefix(dir, c.GitDir))
			names = append(names, strings.ReplaceAll(name, "/modules/", "/")[1:])
		}
	}
	return names, nil
}

// Empty reports whether there is no work.
func (w Work) Empty() bool { return len(w.Paths())+len(w.Detached) == 0 && w.Operation == "" }

// Paths lists the changed, untracked and nested paths, sorted.
func (w Work) Paths() []string {
	paths := slices.Concat(w.Changed, w.Untracked, w.Nested)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// String describes the work in one line.
func (w Work) String() string {
	var parts []string
	add := func(kind string, names []string) {
		if len(names) > 0 {
			parts = append(parts, kind+": "+someOf(names))
		}
	}
	var commits []string
	for _, commit := range w.Detached {
		commits = append(commits, commit.Short())
	}
	add("uncommitted changes", w.Changed)
	add("untracked files", w.Untracked)
	add("nested repositories", w.Nested)
	add("commits on no branch", commits)
	if w.Operation != "" {
		parts = append(parts, "an unfinished git "+w.Operation)
	}
	return strings.Join(parts, "; ")
}

// someOf lists the first few names and counts the rest.
func someOf(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
