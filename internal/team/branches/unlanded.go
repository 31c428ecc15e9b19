package branches

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Backlog knows the own commits of every open handover, from one reading of the history.
type Backlog struct {
	repo git.Repo
	own  map[state.HandoverID][]git.Authored
}

// ReadBacklog gives each commit to the first handover that has it, as ChangesOf does.
func ReadBacklog(ctx context.Context, s Session, v *state.View, known ...git.Hash) (*Backlog, error) {
	open, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	trusted, err := trustedBefore(ctx, s, v, 0)
	if err != nil {
		return nil, err
	}
	for _, m := range v.Charter.Members {
		trusted = append(trusted, m.Start)
	}
	b := &Backlog{repo: s.Here().Repo(), own: map[state.HandoverID][]git.Authored{}}
	commits, err := b.repo.CommitsOfAll(ctx, state.CommitsOf(open), append(trusted, known...))
	left, byName := git.Graph{}, map[git.Hash]git.Authored{}
	for _, c := range commits {
		left[c.Commit], byName[c.Commit] = c.Parents, c
	}
	for _, h := range open {
		for commit := range left.From(h.Commit) {
			b.own[h.ID] = append(b.own[h.ID], byName[commit])
			delete(left, commit)
		}
	}
	return b, err
}

// PathsOf lists the paths that a handover's own commits change, sorted.
func (b *Backlog) PathsOf(ctx context.Context, h *state.Handover) ([]string, error) {
	var changes []worktree.Change
	for i, c := range b.own[h.ID] {
		if len(c.Parents) > 1 {
			edits, err := worktree.OwnChanges(ctx, b.repo, c.Commit, c.Parents)
			if err != nil {
				return nil, err
			}
			c.Paths = PathsOf(edits)
			b.own[h.ID][i] = git.Authored{Commit: c.Commit, Paths: c.Paths} // so that it is merged again only once
		}
		changes = append(changes, worktree.Change{Paths: c.Paths})
	}
	return PathsOf(changes), nil
}

// plainlyUnlanded picks out, all at once, the commits of handovers and gatherings
// that the base cannot have by content: each differs from it in a file of its work
// which the base has not touched since any of them forked.
func plainlyUnlanded(
	ctx context.Context, repo git.Repo, mark *state.Landed, open []*state.Handover, history git.Graph, base git.Hash,
) (map[git.Hash]bool, error) {
	const mostFiles = 4 // that are compared for one handover
	forks := history.From(state.CommitsOf(open)...).Boundary()
	if len(forks) == 0 || len(open) < 2 {
		return nil, nil
	}
	oldest, err := repo.CommonAncestor(ctx, append(forks, base))
	if err != nil || oldest == "" {
		return nil, err
	}
	steps, err := repo.Steps(ctx, base, oldest)
	if err != nil {
		return nil, err
	}
	touched, holders := map[string]bool{}, map[state.HandoverID][]git.Hash{}
	for _, step := range steps {
		for _, path := range step.Paths {
			touched[path] = true
		}
	}
	for _, g := range mark.Gathered {
		for _, id := range g.Handovers {
			holders[id] = append(holders[id], g.Commit)
		}
	}
	var files []git.File
	for _, h := range open {
		paths := slices.DeleteFunc(slices.Clone(h.Files), func(path string) bool { return touched[path] })
		for _, path := range paths[:min(mostFiles, len(paths))] {
			for _, commit := range append(holders[h.ID], h.Commit) {
				files = append(files, git.File{Commit: commit, Path: path})
			}
		}
	}
	differing, err := repo.Differing(ctx, base, files)
	unlanded := map[git.Hash]bool{}
	for _, file := range differing {
		unlanded[file.Commit] = true
	}
	return unlanded, err
}
