package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/guard"
)

func (a *app) hooksCommand() *cobra.Command {
	return noun("hooks", "Install or remove the git hooks that guard ownership",
		&cobra.Command{
			Use:   "install",
			Short: "Install the guard, or put it back",
			Long: `Install the guard and prove that git runs it: from the lead's checkout in all of
the team's checkouts in this clone, from a teammate's in that one. init, add and
join do this already; run it after moving teamctl or the repository. Your own
hooks keep running.

The guard is the folder teamctl-hooks in the checkout's git directory, which an
includeIf in .git/config makes core.hooksPath. A change to your own core.hooksPath,
or a new post-index-change hook, takes effect with the next commit or push. On a
disk without symbolic links, and on Windows, every new hook waits for that, and
git lfs install belongs in the lead's checkout.

The hooks run the binary that installed them, or else teamctl on PATH. If there is
none, a teammate's commit is refused; the checkout where init ran can still commit.`,
			Example: "  teamctl hooks install",
			Args:    cobra.NoArgs,
			RunE:    a.changeHooks("The guard runs in:", checkout.InstallHooks),
		},
		&cobra.Command{
			Use:   "uninstall",
			Short: "Remove the guard and restore git's configuration",
			Long: `Remove the guard and restore git's configuration. The team goes on, and done and
merge still check every commit. A hook that another program wrote into the guard's
folder is moved to .git/hooks, with a number added if its name is taken.`,
			Example: "  teamctl hooks uninstall",
			Args:    cobra.NoArgs,
			RunE:    a.changeHooks("Removed the guard (`teamctl hooks install` puts it back) from:", checkout.UninstallHooks),
		})
}

func (a *app) changeHooks(title string, change func(context.Context, checkout.Session) ([]checkout.Hooked, error)) runFunc {
	return a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
		changed, err := change(ctx, s)
		if err != nil {
			return err
		}
		return emit(a, changed, func(p *page) {
			p.linef("%s", title)
			for _, c := range changed {
				p.linef("  %s (%s)", c.Worktree, c.Member)
			}
		})
	})
}

func (a *app) gitHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "git HOOK [ARG]...",
		Short: "Judge what git is about to do",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			opts, err := a.options()
			if err != nil {
				return err
			}
			return guard.Answer(ctx, opts, args[0], optional(args, 1), a.stdin)
		}),
	}
}
