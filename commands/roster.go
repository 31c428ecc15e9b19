package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/words"
)

func (a *app) leadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "lead NAME",
		Short: "Hand the lead's role to another member",
		Long: `Make NAME the lead. Plans that await a verdict go to it, and everyone is told.
Whoever ran init can take the role back.`,
		Example: `  teamctl lead alice`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			m, err := lifecycle.HandOverLead(ctx, s, args[0])
			if err != nil {
				return err
			}
			return emit(a, m, func(p *page) { p.linef("%s is the lead of team %s.", m.Name, m.Team) })
		}),
	}
}

func (a *app) removeCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take one teammate off the team, keeping its work",
		Long: `Ask a teammate to shut down, and exit 3 until it has approved. Run again after
that, it removes the teammate's worktree and hooks and keeps an unmerged branch.
The name stays taken. --force hands over its commits and frees its task.`,
		Example: `  teamctl remove bob
  teamctl remove bob --force`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			d, err := lifecycle.RemoveMember(ctx, s, args[0], force)
			if err != nil {
				return err
			}
			return emit(a, d, func(p *page) {
				p.linef("%s is off team %s.", args[0], d.Team)
				if d.Elsewhere {
					p.linef("It worked in another clone, where `teamctl sync` cleans up and keeps its work.")
				} else {
					p.cleanup(d, "its hooks")
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "do not wait for its approval; save its worktree under refs first")
	return cmd
}

func (a *app) unblockCommand() *cobra.Command {
	var provider string
	cmd := &cobra.Command{
		Use:   "unblock NAME --stub-from PROVIDER",
		Short: "End a wait by asking for a stub",
		Long: `Ask PROVIDER to commit a stub of what NAME waits for, and let NAME start against
it: NAME's blocker ends, and its task stops depending on PROVIDER's.`,
		Example: `  teamctl unblock alice --stub-from bob`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			if provider == "" {
				return fail.Usage.Errorf("say who is to write the stub").Hintf("add --stub-from NAME")
			}
			stub, err := flow.Unblock(ctx, s, args[0], provider)
			if err != nil {
				return err
			}
			return emit(a, stub, func(p *page) {
				p.linef("Asked %s for a stub, and told %s to start against it.", stub.Provider, stub.Waiter)
				if stub.Task != 0 {
					p.linef("Task %d no longer waits for task %s.", stub.Task, words.Join(stub.Dropped))
				}
			})
		}),
	}
	cmd.Flags().StringVar(&provider, "stub-from", "", "the `PROVIDER` that NAME waits on")
	return cmd
}
