package guard

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// requireNoCopies refuses the copies of the plan's files, which only `git add --force` stages.
func (g *Guard) requireNoCopies(ctx context.Context, staged []string) error {
	copies := slices.DeleteFunc(worktree.Lent(g.s.Here()), func(name string) bool {
		if !slices.Contains(staged, name) {
			return true
		}
		committed, _ := g.s.Here().Repo().FilesInHead(ctx, []string{name}) // its owner may have done so since
		return len(committed) > 0
	})
	if len(copies) == 0 {
		return nil
	}
	return fail.SetupStaged.Errorf("the commit has copies of the lead's uncommitted files, which are only to be read: %s", words.Some(copies)).
		Hintf("%s, and commit again", howToUnstage(copies))
}
