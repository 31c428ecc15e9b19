package commands

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/words"
)

func (a *app) pullCommand() *cobra.Command {
	return serve(a, ops.Pull(), &cobra.Command{
		Use:   "pull",
		Short: "Bring the base, or a teammate's commits, into your branch",
		Long: `Merge the base, your branch's upstream and the work that your files build on, all
or nothing. Uncommitted changes to other files stay as they are. Once the queue has
given you files, those in the way are merged too, with markers where they clash.

--from also takes a teammate's commits so far, such as an interface or a stub.
The teammate keeps its files.

Under the policy unowned = "share" it also takes the finished work that your
commits clash with. A conflict is then left in your worktree, with markers:
settle it and commit.`,
		Example: `  teamctl pull
  teamctl pull --from alice`,
		Args: cobra.NoArgs,
	}, func(p *page, _ ops.PullInput, pulled *branches.Pulled) {
		p.pulled(pulled)
		switch {
		case len(pulled.Restored) > 0:
			p.linef("Others' changes, which your commits took back, are in your files again: %s", words.Some(pulled.Restored))
			if len(pulled.Conflicts) > 0 {
				p.linef("They clash with yours in: %s", words.Some(pulled.Conflicts))
			}
			p.linef("Next: %s.", pulled.Next)
		case len(pulled.Carried) > 0:
			p.linef("Your uncommitted changes were merged into: %s", words.Some(pulled.Carried))
			if len(pulled.Conflicts) > 0 {
				p.linef("They clash in: %s", words.Some(pulled.Conflicts))
				p.linef("Next: %s.", pulled.Next)
			}
		case len(pulled.Conflicts) > 0:
			p.linef("A merge has started in your worktree, with conflicts in:")
			for _, file := range pulled.Conflicts {
				if slices.Contains(pulled.Unmarked, file) {
					file += " (unmarked)"
				}
				p.linef("  %s", file)
			}
			p.linef("Next: %s.", pulled.Next)
		case len(pulled.Merged) == 0:
			p.linef("%s is up to date.", pulled.Branch)
		}
	})
}

func (p *page) pulled(pulled *branches.Pulled) {
	if len(pulled.Merged) == 0 {
		return
	}
	const most = 20
	p.linef("%s took in changes to %s.", pulled.Branch, words.Count(len(pulled.Files), "file"))
	for _, file := range pulled.Files[:min(most, len(pulled.Files))] {
		p.linef("  %s", file)
	}
}

func (a *app) pushCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "push",
		Short:   "Pull, then push your branch",
		Long:    `Pull, audit your commits, and push your branch to its upstream or under its own name. It never forces.`,
		Example: `  teamctl push`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			pushed, err := branches.Push(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, pushed, func(p *page) {
				p.pulled(pushed.Pulled)
				p.linef("Pushed %s to %s.", pushed.Branch, pushed.To)
			})
		}),
	}
}
