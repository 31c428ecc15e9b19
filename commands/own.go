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
		a.ownListCommand(), a.ownWhoCommand(), a.ownTakeCommand(), a.ownReleaseCommand(), a.ownGiveCommand(), a.ownAbsorbCommand())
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
	case stake.Tenure == insight.TenureQueued:
		return fmt.Sprintf("%s is in the queue for", stake.Owner)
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
	if moved.MergedWork != "" {
		p.linef("Merged into its branch: %s", moved.MergedWork)
	}
}

func (a *app) ownTakeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "take GLOB...",
		Short: "Take files outside your task, or queue for them",
		Long: `Take files until your next done, with the unlanded work on them. Patterns start
at the repository's root.

With --queue it takes what nobody holds and queues for the rest. It then exits 3,
and mail tells you when the rest is yours. If the holder itself waits for a file
of yours, you yield that one: your commits to it are handed on, and you queue for it.

Without --queue it takes nothing if any file is held, or awaited by a pending task.
It then exits 3 and puts the case to the lead.

A pending task that names the file is passed over at most twice, and then joins
the line. Its files are kept for it for two minutes, or escalate_after if that is
less. Nobody can queue for standing patterns, or for what the lead has absorbed.`,
		Example: `  teamctl own take --queue src/routes.go
  teamctl own take --queue 'docs/*' README.md`,
		Args: cobra.MinimumNArgs(1),
	}
	queue := cmd.Flags().Bool("queue", false, "take what is free, and queue for the rest")
	return serve(a, ops.OwnTake(), cmd, showMoved, func(_ context.Context, in *ops.TakeInput) error {
		in.Refuse = !*queue
		return nil
	})
}

func (a *app) ownReleaseCommand() *cobra.Command {
	return serve(a, ops.OwnRelease(), &cobra.Command{
		Use:   "release GLOB...",
		Short: "Let go of files early, or leave their queue",
		Long: `Let go of files before you are done. Your commits so far are handed over, and the
first in the queue gets the files. Uncommitted changes to them refuse it. For
files that you wait for, it takes you out of the queue.`,
		Example: `  teamctl own release src/routes.go`,
		Args:    cobra.MinimumNArgs(1),
	}, func(p *page, _ ops.ReleaseFilesInput, r *flow.Released) {
		if r.Released != "" {
			p.linef("You have let go of %s.", r.Released)
		}
		if len(r.Files) > 0 {
			p.linef("Handed over your commits to: %s", words.Some(r.Files))
		}
		if len(r.To) > 0 {
			p.linef("Passed on to: %s", words.Join(r.To))
		}
		if r.Left != "" {
			p.linef("You have left the queue for %s.", r.Left)
		}
	})
}

func (a *app) ownGiveCommand() *cobra.Command {
	return serve(a, ops.OwnGive(), &cobra.Command{
		Use:   "give GLOB NAME",
		Short: "Move files to another member, with their commits",
		Long: `Move files to a member, whose branch takes in the commits made to them. The lead
may move anyone's, and a teammate its own. Uncommitted changes to them refuse it.
A member in another clone must give its files up there, where its commits are.`,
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
