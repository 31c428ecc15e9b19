package commands

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

type initOptions struct {
	lead, base           string
	members              []string
	from, preset, target string
}

func (a *app) initCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init [TEAM]",
		Short: "Start a team, with this checkout as the lead's",
		Long: `Start a team. Each teammate gets a worktree and a branch beside the repository.
On a terminal with no arguments, init asks for the team's name and teammates.

A team file is TOML, of at most 4 MiB, 200 members and 5,000 tasks. The name and
flags given here override it, and --member adds to it. Its keys:

  name, base        the team's name, and the branch that work lands on
  lead              a name, or a table with name, agent and model
  [policy]          any team setting of config list
  [[members]]       name, type, owns, read_only, branch, no_worktree, agent, model;
                    or, in short, members = ["alice", "tess:tester"]
  [[tasks]]         subject, description, owns, id, after (ids or positions),
                    plan (it needs an approved one), assign (a member) or for (a type)
  [templates.NAME]  fields, title, broadcast, question; a field is "KEY", "KEY?",
                    "KEY=A|B", or a table with key, label, about, choices, optional

From an Agent Team, a task in progress becomes pending and stays with its owner,
and planModeRequired makes a member's tasks need a plan. Each renaming,
renumbering and dropped link is noted.`,
		Example: `  teamctl init shop --member alice --member bob --member carol:tester
  teamctl init --from team.toml
  teamctl init --preset review --target main..feature/auth`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			spec, err := a.initSpec(ctx, o, optional(args, 0))
			if err != nil {
				return err
			}
			return a.startTeam(ctx, spec)
		}),
	}
	cmd.Flags().StringVar(&o.lead, "lead", "", "the lead's `NAME` (default "+string(lifecycle.DefaultLead)+")")
	cmd.Flags().StringVar(&o.base, "base", "", "the `BRANCH` that work lands on (default the current one)")
	cmd.Flags().StringArrayVar(&o.members, "member", nil, "a teammate, as `NAME[:TYPE]`; repeat it for more")
	cmd.Flags().StringVar(&o.from, "from", "", "read the team from `FILE`: a team.toml, or a Claude Code Agent Teams config.json")
	cmd.Flags().StringVar(&o.preset, "preset", "",
		"start from the ready team `NAME`: review, debug, feature, fullstack, research, security or migration")
	cmd.Flags().StringVar(&o.target, "target", "", "give each read-only member a checkout of `BASE..HEAD` to review")
	cmd.MarkFlagsMutuallyExclusive("from", "preset")
	return cmd
}

func (a *app) initSpec(ctx context.Context, o initOptions, name string) (lifecycle.Spec, error) {
	file, err := a.teamFile(ctx, o.from, o.preset)
	if err != nil {
		return lifecycle.Spec{}, err
	}
	spec := overlay(file.Spec, lifecycle.Spec{Name: cmp.Or(name, a.team), Lead: o.lead, Base: git.Branch(o.base),
		Members: memberSpecs(o.members...), Target: o.target})
	if spec.Name != "" {
		return spec, nil
	}
	if !isTerminal(a.stdin) {
		return spec, fail.Usage.Errorf("the team needs a name").Hintf("run `teamctl init TEAM --member NAME[:TYPE]`")
	}
	if spec.Name, err = a.ask(ctx, "Team name: "); err != nil || len(spec.Members) > 0 {
		return spec, err
	}
	if _, err := state.ParseName(spec.Name); err != nil {
		return spec, err
	}
	members, err := a.ask(ctx, "Teammates and roles (such as: alice, bob, carol:tester): ")
	spec.Members = memberSpecs(strings.ReplaceAll(members, ": ", ":"))
	return spec, err
}

func memberSpecs(values ...string) []lifecycle.MemberSpec {
	var specs []lifecycle.MemberSpec
	for _, member := range state.SplitList(values...) {
		name, role, _ := strings.Cut(member, ":")
		specs = append(specs, lifecycle.MemberSpec{Name: name, Type: role})
	}
	return specs
}

// ask reads one line from the terminal, which hands over a line at a time.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.stderr, question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

const norms = `  - Each teammate works in its own worktree and commits only the files it holds.
  - Messages go to one teammate; a broadcast is for a blocker or a shared change.
  - A task with --plan changes nothing until the lead approves its plan.
  - A task ends with "teamctl done" and a summary. Idle does not mean done.
  - Everyone approves a shutdown before the team is deleted.`

type startedTeam struct {
	ID state.Name `json:"id"`
	*insight.Status
}

func (a *app) startTeam(ctx context.Context, spec lifecycle.Spec) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	if a.session, err = lifecycle.Init(ctx, opts, spec); err != nil {
		return err
	}
	status, err := insight.ReadStatus(ctx, a.session)
	if err != nil {
		return err
	}
	return emit(a, startedTeam{ID: status.Team, Status: status}, func(p *page) {
		p.linef("Started team %s. You are %s; work lands on %s.", status.Team, status.Lead, status.Base)
		p.heading("Members")
		p.members(status.Members)
		if len(status.Tasks) > 0 {
			p.heading("Tasks")
			p.tasks(status.Tasks)
		}
		p.heading("Norms")
		p.block(norms)
		p.heading("Next")
		next := [][]string{{`  teamctl task add "SUBJECT" --owns 'src/api/*'`, "describe a piece of work and its files"}}
		if len(status.Members) > 1 {
			next = append(next, []string{fmt.Sprintf(`  cd "$(teamctl path %s)" && teamctl claim`, status.Members[1].Name), "take it as a teammate"})
		} else {
			next = append(next, []string{"  teamctl add NAME", "add a teammate"})
		}
		p.table(nil, append(next, []string{"  teamctl status", "see who is doing what"}))
	})
}
