package commands

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) ownCommand() *cobra.Command {
	return noun("own", "See who holds which files, and move files between members",
		a.ownListCommand(), a.ownWhoCommand(), a.ownTakeCommand(), a.ownGiveCommand(), a.ownAbsorbCommand())
}

func (a *app) ownListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List who holds which patterns, and which tasks wait for some",
		Example: `  teamctl own list`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			stakes, err := insight.Stakes(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, stakes, func(p *page) {
				var rows [][]string
				for _, stake := range stakes {
					rows = append(rows, []string{string(stake.Owner), string(stake.Tenure), number(stake.Task), stake.Files()})
				}
				if len(rows) == 0 {
					p.linef("Nobody holds or awaits any files.")
					return
				}
				p.table([]string{"NAME", "HOW", "TASK", "FILES"}, rows)
			})
		}),
	}
}

func (a *app) ownWhoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "who PATH...",
		Short:   "Explain who may change a file, and why",
		Long:    `Say who holds each file, by which pattern, and who waits for it. The file need not exist.`,
		Example: `  teamctl own who src/api/routes.go`,
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, files []string) (err error) {
			for i := range files {
				if files[i], err = a.path(files[i]); err != nil {
					return err
				}
			}
			answers, err := insight.Who(ctx, s, files)
			if err != nil {
				return err
			}
			return emit(a, answers, func(p *page) {
				for _, answer := range answers {
					p.ownership(answer)
				}
			})
		}),
	}
}

func (p *page) ownership(o insight.Ownership) {
	may := "you may change it"
	if !o.Allowed {
		may = "you may not change it"
	}
	p.linef("%s: %s; %s", o.Path, o.Why(), may)
	for _, stake := range o.Stakes {
		p.linef("  %s: %s", stakeReason(stake, o.Owner), stake.Files())
	}
	for _, work := range o.Changed {
		p.linef("  changed by %s, which has not landed", work)
	}
}

func stakeReason(stake insight.Stake, owner state.MemberName) string {
	switch {
	case stake.Tenure == insight.TenureShared:
		return "the policy shares"
	case stake.Tenure == insight.TenureAwaited:
		return fmt.Sprintf("task %d waits for", stake.Task)
	case stake.Owner != owner:
		return fmt.Sprintf("it is left out of %s's", stake.Owner)
	case stake.Tenure == insight.TenureTask:
		return fmt.Sprintf("%s's task %d has", stake.Owner, stake.Task)
	case stake.Tenure == insight.TenureStanding:
		return fmt.Sprintf("%s holds for life", stake.Owner)
	}
	return fmt.Sprintf("%s has %s", stake.Owner, stake.Tenure)
}

func showMoved[In any](p *page, _ In, moved *flow.Moved) {
	p.linef("%s now holds %s.", moved.To, moved.Patterns)
	if len(moved.From) > 0 {
		p.linef("Taken from: %s", words.Join(moved.From))
	}
}

func (a *app) ownTakeCommand() *cobra.Command {
	return serve(a, ops.OwnTake(), &cobra.Command{
		Use:   "take GLOB...",
		Short: "Take files outside your task",
		Long: `Take files that nobody holds or awaits, until your next done. Otherwise it exits 3
and puts the case to the lead. Patterns start at the repository's root.`,
		Example: `  teamctl own take src/routes.go`,
		Args:    cobra.MinimumNArgs(1),
	}, showMoved)
}

func (a *app) ownGiveCommand() *cobra.Command {
	return serve(a, ops.OwnGive(), &cobra.Command{
		Use:   "give GLOB NAME",
		Short: "Move files to another member, with their commits",
		Long: `Move files to a member, whose branch takes in the commits made to them. The lead
may move anyone's, and a teammate its own. Uncommitted changes to them refuse it.`,
		Example: `  teamctl own give src/routes.go bob`,
		Args:    cobra.MinimumNArgs(2),
	}, showMoved)
}

func (a *app) ownAbsorbCommand() *cobra.Command {
	return serve(a, ops.OwnAbsorb(), &cobra.Command{
		Use:   "absorb GLOB...",
		Short: "Keep files that several tasks need, as the lead",
		Long: `Make files the lead's until it gives them away. Every task goes on without them,
and teammates ask the lead for changes.`,
		Example: `  teamctl own absorb src/routes.go`,
		Args:    cobra.MinimumNArgs(1),
	}, showMoved)
}
