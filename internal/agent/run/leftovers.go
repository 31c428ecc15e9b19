package run

import (
	"context"
	"maps"
	"path"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/recap"
	"teamctl/internal/words"
)

// lateCommits finds the commits that agents with no task have not handed over. It needs a team that has not been deleted.
func (r *runner) lateCommits(ctx context.Context) (all []recap.Leftover) {
	for _, a := range r.agents {
		m := r.last.Charter.Members[a.Member]
		if m == nil || r.last.progress.HeldBy(m.Name) != nil {
			continue
		}
		w, err := branches.WorkOf(ctx, r.s, r.last.View, m)
		if err != nil {
			r.s.Notef("the branch of %s could not be read: %v", m.Name, err)
		} else if len(w.Files) > 0 {
			what := "commits made after its last task, to " + words.Some(w.Files)
			all = append(all, recap.Leftover{Member: m.Name, What: what, Where: string(m.Branch)})
		}
	}
	return all
}

// savedWork lists what was saved from crashes, cancelled tasks and worktrees that had uncommitted files at the end.
func (r *runner) savedWork(ctx context.Context) ([]recap.Leftover, error) {
	moved := map[git.Ref]string{}
	if r.deletion != nil {
		for _, saved := range r.deletion.Saved {
			moved[saved.Files] = saved.MovedTo
		}
	}
	var all []recap.Leftover
	for _, name := range slices.Sorted(maps.Keys(r.last.Charter.Members)) {
		refs, err := r.Checkout.Repo().Refs(ctx, r.Team.Saved(name))
		if err != nil {
			return nil, err
		}
		for _, ref := range slices.Sorted(maps.Keys(refs)) {
			leftover := recap.Leftover{Member: name, What: "commits that were set aside", Where: string(ref)}
			folder, part := path.Split(string(ref))
			_, isRescue := refs[git.Ref(folder+"files")]
			switch {
			case isRescue && part != "files":
				continue // the files descend from its head and its index
			case moved[ref] != "":
				leftover.What, leftover.Where = "files that it had not committed", moved[ref]
			case isRescue:
				leftover.What = r.describeRescue(ctx, refs[git.Ref(folder+"head")], refs[ref])
			}
			all = append(all, leftover)
		}
	}
	return all, nil
}

func (r *runner) describeRescue(ctx context.Context, head, files git.Hash) string {
	paths, _ := r.Checkout.Repo().ChangedPaths(ctx, head, files) // they only add to the description
	if len(paths) == 0 {
		return "a copy of its worktree"
	}
	return "files that it had not committed: " + words.Some(paths)
}
