package checkout

import (
	"context"
	"path/filepath"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/worktree"
)

// PlanFiles is the folder that holds, as they were approved, the uncommitted files that go with a team's plan.
func PlanFiles(s Site) string { return filepath.Join(clone.StateDir(s.Here(), s.Team()), "plan-files") }

// LendPlanFiles gives a member's worktree its copies of those files.
func LendPlanFiles(ctx context.Context, s Site, c git.Checkout) error {
	return worktree.Lend(ctx, s.Here().Repo(), PlanFiles(s), c)
}
