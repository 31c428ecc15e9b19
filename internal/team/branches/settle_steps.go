package branches

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// explainSettlement says what is to be done about the merge that a pull has left
// in m's worktree. A file without markers would be committed as one side had it,
// unseen; and one merge cannot hold commits that conflict with each other.
func (pulled *Pulled) explainSettlement(ctx context.Context, s Session, v *state.View, m *state.Member) error {
	w, err := WorkOf(ctx, s, v, m)
	if err != nil {
		return err
	}
	repo := w.Seat.Checkout.Repo()
	parents, err := w.Seat.Checkout.MergeParents(ctx)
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
	if pulled.Unmarked = slices.DeleteFunc(automatic.Conflicts, func(path string) bool { return slices.Contains(marked, path) }); len(pulled.Unmarked) > 0 {
		pulled.Next += "keep, replace or delete each unmarked file (it is no text, or one side has deleted or moved it), "
	}
	pulled.Next += "commit with `git commit -a --no-edit`, "
	needed, err := Needed(ctx, s, v, m, parents...)
	if err != nil {
		return err
	}
	missing, err := repo.Beyond(ctx, needed, "HEAD", "MERGE_HEAD")
	if len(missing) > 0 {
		pulled.Next += "run `teamctl pull` again for the work that could not come in with this, "
	}
	pulled.Next += "and when your work is complete run `teamctl done --summary TEXT`"
	return err
}
