package branches

import (
	"context"
	"slices"

	"teamctl/internal/git"
)

// explainSettlement says what is to be done about the merge that a pull has left
// in the worktree. A file without markers would be committed as one side had it,
// unseen; and one merge cannot hold commits that conflict with each other.
func (in *intake) explainSettlement(ctx context.Context) error {
	repo, pulled := in.c.Repo(), in.pulled
	parents, err := in.c.MergeParents(ctx)
	if err != nil {
		return err
	}
	automatic, err := repo.Remerge(ctx, parents, false)
	if err != nil {
		return err
	}
	marked, err := repo.Marked(ctx, parents, git.Content(automatic.Tree))
	if err != nil {
		return err
	}
	if len(marked) > 0 {
		pulled.Next = HowToSettle + ", "
	}
	pulled.Unmarked = slices.DeleteFunc(automatic.Conflicts, func(path string) bool { return slices.Contains(marked, path) })
	if len(pulled.Unmarked) > 0 {
		pulled.Next += "keep, replace or delete each unmarked file (it is no text, or one side has deleted or moved it), "
	}
	needed, err := Needed(ctx, in.s, in.v, in.m, parents...)
	if err != nil {
		return err
	}
	missing, err := repo.Beyond(ctx, needed, "HEAD", "MERGE_HEAD")
	if len(missing) == 0 && in.s.OwnAgent() != nil {
		pulled.Next += "and when your work is complete run `teamctl done --commit MESSAGE --summary TEXT`, which concludes the merge"
		return err
	}
	pulled.Next += "commit with `git commit -a --no-edit`, "
	if len(missing) > 0 {
		pulled.Next += "run `teamctl pull` again for the work that could not come in with this, "
	}
	pulled.Next += "and when your work is complete run `teamctl done --summary TEXT`"
	return err
}
