package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/words"
)

func (a *app) deleteCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "delete",
		Short: "End the team, keeping its history and all work",
		Long: `End the team once every teammate has approved a shutdown. It removes worktrees
and hooks, and keeps every unmerged branch and the team's history. The name can then
be used again. If it is interrupted, run it again.

--force saves each worktree's HEAD, index and files under refs/teamctl-saved/TEAM/NAME/
unless all of that has landed, and moves a worktree with unsaved work aside.`,
		Example: `  teamctl delete
  teamctl delete --force`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			d, err := lifecycle.Delete(ctx, s, force)
			if err != nil {
				return err
			}
			return emit(a, d, func(p *page) {
				p.deletion(d)
				if len(d.Undelivered) > 0 {
					p.heading("Undelivered")
					p.parcels(d.Undelivered)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "do not wait for approvals; save each worktree under refs first")
	return cmd
}

func (p *page) deletion(d *lifecycle.Deletion) {
	p.linef("Deleted team %s.", d.Team)
	p.cleanup(d, "the team's hooks")
	if len(d.Unlanded) > 0 {
		p.heading("Not on the base")
	}
	for _, work := range d.Unlanded {
		what := "work without a task"
		if work.Task != 0 {
			what = "task " + number(work.Task)
		}
		p.linef("  %s, by %s: %s", what, work.Member, words.Command("git merge %s --ff --no-edit", work.Commit.Short()))
	}
}

// cleanup lists what was removed and kept.
func (p *page) cleanup(d *lifecycle.Deletion, hooks string) {
	p.heading("Removed")
	p.linef("  %s", hooks)
	for _, path := range d.RemovedWorktrees {
		p.linef("  worktree %s", path)
	}
	for _, branch := range d.RemovedBranches {
		p.linef("  branch %s, all of which is on the base", branch)
	}
	p.heading("Kept")
	p.linef("  the history: teamctl log --team %s, or %s", d.Team, words.Command("git log %s", d.History))
	for _, path := range d.KeptWorktrees {
		p.linef("  worktree %s, which teamctl did not make", path)
	}
	for _, branch := range d.KeptBranches {
		p.linef("  branch %s", branch)
	}
	for _, folder := range d.KeptIgnored {
		p.linef("  ignored files that exist nowhere else, in %s", folder)
	}
	for _, saved := range d.Saved {
		if saved.Clean && !saved.Landed {
			p.linef("  the HEAD of %s, who had no unsaved work, as %s", saved.Member, saved.Head)
		}
	}
	for _, saved := range d.Saved {
		if !saved.Clean {
			p.rescued(saved)
		}
	}
}

// rescued says how to get a saved worktree back.
func (p *page) rescued(saved lifecycle.Rescued) {
	p.heading("Saved from " + string(saved.Member))
	if saved.MovedTo != "" {
		p.linef("  Its worktree had unsaved work, and is now at %s", saved.MovedTo)
	}
	dir := "../" + string(saved.Member) + "-restored"
	p.linef("  To get its HEAD, files and index back:")
	p.linef("    %s", words.Command("git worktree add --detach %s %s", dir, saved.Head))
	p.linef("    %s", words.Command("git -C %s read-tree -u --reset %s", dir, saved.Files))
	p.linef("    %s", words.Command("git -C %s read-tree %s", dir, saved.Index))
}
