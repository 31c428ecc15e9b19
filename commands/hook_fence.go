package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/git"
	"teamctl/internal/team/fence"
)

// wrapGit is the hidden "hook wrapper PROGRAM ARG...", which an agent's git wrapper
// calls. The arguments are git's, so they never reach cobra.
func (a *app) wrapGit(program string, args []string) int {
	ctx := context.Background()
	status, err := fence.Git(ctx, program, withRelayedSigner(args))
	if err != nil {
		return a.report(ctx, err)
	}
	return status
}

// fenceHookCommand answers the hooks that the wrapper gives a checkout without a teammate's guard.
func (a *app) fenceHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "fence HOOK",
		Short: "Judge an agent's change to a branch or a tag",
		Args:  cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			read, judge := git.ReadTransaction, fence.Judge
			if args[0] == "pre-push" {
				read, judge = git.ReadPush, fence.JudgePush
			}
			updates, err := read(a.stdin)
			if err != nil {
				return err
			}
			return judge(ctx, updates)
		}),
	}
}
