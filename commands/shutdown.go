package commands

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) shutdownCommand() *cobra.Command {
	return noun("shutdown", "Ask teammates to shut down, and answer",
		a.shutdownRequestCommand(), a.shutdownApproveCommand(), a.shutdownRejectCommand(), a.shutdownStatusCommand())
}

func (a *app) shutdownRequestCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "request NAME...|--all",
		Short: "Ask teammates to shut down",
		Example: `  teamctl shutdown request alice bob
  teamctl shutdown request --all`,
	}
	cmd.Flags().BoolVar(&all, "all", false, "ask every active teammate, each with its own ID")
	return serve(a, ops.ShutdownRequest(), cmd, func(p *page, _ ops.ShutdownRequestInput, asked []*state.Request) {
		for _, r := range asked {
			p.linef("Asked %s to shut down: %s", r.To, r.ID)
		}
		if len(asked) == 0 {
			p.linef("No teammate is active. Run `teamctl delete` to end the team.")
		}
	}, func(_ context.Context, in *ops.ShutdownRequestInput) error {
		names := state.SplitList(cmd.Flags().Args()...)
		in.To = strings.Join(names, ",")
		if all == (len(names) > 0) {
			return fail.Usage.Errorf("name the teammates, or pass --all").
				Hintf("run `teamctl shutdown request NAME` or `teamctl shutdown request --all`")
		}
		return nil
	})
}

func (a *app) shutdownApproveCommand() *cobra.Command {
	return serve(a, ops.ShutdownApprove(), &cobra.Command{
		Use:   "approve ID",
		Short: "Agree to shut down, once your work is saved",
		Example: `  teamctl shutdown approve shutdown-3
  teamctl shutdown approve shutdown-3 --pending "Paging is not written"`,
		Args: cobra.MaximumNArgs(1),
	}, func(p *page, _ ops.ShutdownApproveInput, sd *state.Shutdown) {
		p.linef("Approved %s: %s has shut down, and can end its session.", sd.Request, sd.Member)
		p.fields("Task status", sd.TaskStatus, "Files modified", words.Join(sd.Files), "Pending work", sd.Pending)
	})
}

func (a *app) shutdownRejectCommand() *cobra.Command {
	return serve(a, ops.ShutdownReject(), &cobra.Command{
		Use:     "reject ID --reason TEXT",
		Short:   "Keep running for a critical operation",
		Example: `  teamctl shutdown reject shutdown-3 --reason "The migration is half applied"`,
		Args:    cobra.MaximumNArgs(1),
	}, func(p *page, _ ops.ShutdownRejectInput, sd *state.Shutdown) {
		p.linef("Rejected %s. You will be asked again when your task ends.", sd.Request)
	})
}

func (a *app) shutdownStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show who has answered",
		Example: `  teamctl shutdown status`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			list, err := lifecycle.Shutdowns(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, list, func(p *page) {
				rows := make([][]string, len(list))
				for i, sd := range list {
					rows[i] = []string{string(sd.Member), string(sd.Status), string(sd.Request), sd.TaskStatus,
						safetext.Excerpt(cmp.Or(sd.Reason, sd.Pending), 60)}
				}
				p.table([]string{"NAME", "STATUS", "REQUEST", "TASK", "REASON OR PENDING WORK"}, rows)
			})
		}),
	}
}
