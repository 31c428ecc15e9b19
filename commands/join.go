package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/git"
	"teamctl/internal/ops"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
)

func (a *app) joinCommand() *cobra.Command {
	var spec lifecycle.JoinSpec
	var branch, ref, lead string
	cmd := &cobra.Command{
		Use:   "join TEAM NAME",
		Short: "Make this clone a member of a team on a remote",
		Long: `Fetch a team that its lead has published, and make this checkout a member, hooks
included. A checkout that is on the base moves to a branch of its own, with its
uncommitted changes.

A signed team refuses a clone until its lead has admitted it, and prints the
command for the lead. The clone trusts the lead's key that it first sees, unless
--lead names one.`,
		Example: `  teamctl join shop dana
  teamctl join shop tess --type tester --path ../tess
  teamctl join shop alice --takeover`,
		Args: cobra.ExactArgs(2),
		RunE: a.run(func(ctx context.Context, args []string) error {
			opts, err := a.options()
			if err == nil && spec.Path != "" {
				spec.Path, err = a.path(spec.Path)
			}
			if err == nil {
				opts.Lead, err = optionalFingerprint(lead)
			}
			if err != nil {
				return err
			}
			spec.Team, spec.Name, spec.Branch, spec.Ref = args[0], args[1], git.Branch(branch), git.Ref(ref)
			if a.session, err = lifecycle.JoinTeam(ctx, opts, spec); err != nil {
				return err
			}
			m, err := insight.Member(ctx, a.session, "")
			if err != nil {
				return err
			}
			return emit(a, ops.Added{ID: m.Name, MemberInfo: m}, func(p *page) {
				p.linef("Joined team %s as %s (%s).", m.Team, m.Name, role(m))
				p.fields("Worktree", m.Worktree, "Branch", string(m.Branch), "Task", number(m.Task), "Holds", m.Holds)
				p.linef("Next: teamctl status, then teamctl claim")
			})
		}),
	}
	flags := cmd.Flags()
	bindRole(cmd, &spec.MemberSpec)
	flags.StringVar(&spec.Path, "path", "", "join with the worktree at `DIR`, made if need be, in place of this checkout")
	flags.StringVar(&branch, "branch", "", "its `BRANCH` (default the current one, or team/TEAM/NAME in place of the base)")
	flags.BoolVar(&spec.Takeover, "takeover", false, "move the member of this name here, with its task and mail")
	flags.StringVar(&spec.Remote, "remote", "", "the git `REMOTE` that has the team (default origin)")
	flags.StringVar(&ref, "ref", "", "the team's `REF` there, if it is in neither usual place")
	flags.StringVar(&lead, "lead", "", "join only a signed team whose lead has the key with this `FINGERPRINT`")
	return cmd
}
