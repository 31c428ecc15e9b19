package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
)

func (a *app) addCommand() *cobra.Command {
	return serve(a, ops.Add(), &cobra.Command{
		Use:   "add NAME",
		Short: "Add a teammate with its own worktree",
		Example: `  teamctl add dana
  teamctl add tess --type tester --owns 'tests/*'
  teamctl add auth --path ../app-auth`,
		Args: cobra.ExactArgs(1),
	}, func(p *page, _ ops.AddInput, m ops.Added) {
		p.linef("Added %s (%s).", m.Name, m.Type)
		if m.Worktree == "" {
			p.linef("It has no worktree: act as it from here with --as %s.", m.Name)
		} else {
			p.linef("Worktree: %s", m.Worktree)
			p.linef("Branch: %s, from %s", m.Branch, m.Start.Short())
		}
		if m.Holds != "" {
			p.linef("Holds for life: %s", m.Holds)
		}
	})
}

// bindRole adds the flags that say what a new member is.
func bindRole(cmd *cobra.Command, spec *lifecycle.MemberSpec) {
	flags := cmd.Flags()
	flags.StringVar(&spec.Type, "type", "", "its role, a `TYPE` that tasks can be meant for (default "+string(lifecycle.DefaultType)+")")
	flags.StringArrayVar(&spec.Owns, "owns", nil, "`GLOBS` that it holds for life and is confined to")
	flags.BoolVar(&spec.ReadOnly, "read-only", false, "it holds nothing and commits nothing")
}

func (a *app) membersCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "members",
		Short:   "List the team",
		Example: `  teamctl members`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			members, err := insight.Members(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, members, func(p *page) { p.members(members) })
		}),
	}
}

func (p *page) members(members []*insight.MemberInfo) {
	rows := make([][]string, len(members))
	for i, m := range members {
		rows[i] = []string{string(m.Name), role(m), string(m.State), string(m.Branch), m.Worktree}
	}
	p.table([]string{"NAME", "TYPE", "STATE", "BRANCH", "WORKTREE"}, rows)
}

func role(m *insight.MemberInfo) string {
	switch {
	case m.Lead && m.Type != "lead":
		return string(m.Type) + ", lead"
	case m.ReadOnly:
		return string(m.Type) + ", read-only"
	}
	return string(m.Type)
}

func (a *app) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "whoami",
		Short:   "Say which member this checkout is",
		Example: `  teamctl whoami`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			m, err := insight.Member(ctx, s, "")
			if err != nil {
				return err
			}
			return emit(a, m, func(p *page) {
				p.linef("%s (%s) on team %s", m.Name, role(m), m.Team)
				p.fields("State", string(m.State), "Task", number(m.Task), "Holds", m.Holds, "Branch", string(m.Branch), "Worktree", m.Worktree)
			})
		}),
	}
}

type memberPath struct {
	*insight.MemberInfo
	Path string `json:"path"`
}

func (a *app) pathCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "path NAME",
		Short:   "Print a member's worktree",
		Example: `  cd "$(teamctl path alice)"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			m, err := insight.Member(ctx, s, optional(args, 0))
			if err != nil {
				return err
			}
			if m.Worktree == "" {
				return fail.NoWorktree.Errorf("%s has no worktree in this clone", m.Name).Hintf("see who has one with `teamctl members`")
			}
			return emit(a, memberPath{MemberInfo: m, Path: m.Worktree}, func(p *page) {
				if isTerminal(a.stdout) {
					p.linef("%s", m.Worktree)
				} else {
					p.out.WriteString(m.Worktree + "\n") // a script needs the very bytes
				}
			})
		}),
	}
}
