package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// upResult is what up does, or with --dry-run would do.
type upResult struct {
	ID       state.Name           `json:"id"`
	Commands []string             `json:"commands"`
	Agents   []*supervise.Started `json:"agents"`
}

func (a *app) upCommand() *cobra.Command {
	var o spawnOptions
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:   "up [FILE]",
		Short: "Make the team in a file, and start its agents",
		Long: `Do init, setup and spawn for the team in FILE (default team.toml). It shows the
commands first and asks. Run it again to bring back whatever has stopped.

A member's agent key names its agent. Teammates without one get --agent; if that
is not given and others have one, they are taken to be people.`,
		Example: `  teamctl up team.toml
  teamctl up team.toml --headless --allow --yes`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		path := cmp.Or(optional(args, 0), "team.toml")
		file, err := a.teamFile(ctx, path, "")
		if err != nil {
			return err
		}
		opts, err := a.options()
		if err != nil {
			return err
		}
		file.Spec.Name = cmp.Or(a.team, file.Spec.Name)
		up, err := supervise.PlanUp(ctx, opts, file, o.request(cmd, ""))
		if err != nil {
			return err
		}
		result := upResult{ID: up.Team, Commands: upCommands(up, path), Agents: []*supervise.Started{}}
		switch {
		case len(result.Commands) == 0:
			return emit(a, result, func(p *page) { p.linef("Team %s is up; there is nothing to start.", up.Team) })
		case dryRun:
			return emit(a, result, func(p *page) { p.block(strings.Join(result.Commands, "\n")) })
		}
		if err := a.confirm(ctx, result.Commands, yes); err != nil {
			return err
		}
		if a.session, err = up.Prepare(ctx); err != nil {
			return err
		}
		if result.Agents, err = a.spawnAll(ctx, a.session, up.Requests); err != nil {
			return err
		}
		return emit(a, result, func(p *page) {
			p.linef("Team %s is up. Follow it with `teamctl board` or `teamctl status`.", up.Team)
			p.started(result.Agents)
		})
	})
	o.bind(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show the commands")
	return cmd
}

func upCommands(up *supervise.Up, path string) []string {
	commands := []string{}
	if up.Init {
		commands = append(commands, words.Command("teamctl init %s --from %s", up.Team, path))
	}
	if up.Resume {
		commands = append(commands, "teamctl resume")
	}
	for _, m := range up.Add {
		argv := []string{"teamctl", "add", m.Name}
		if m.Type != "" {
			argv = append(argv, "--type", m.Type)
		}
		if len(m.Owns) > 0 {
			argv = append(argv, "--owns", strings.Join(m.Owns, ", "))
		}
		if m.ReadOnly {
			argv = append(argv, "--read-only")
		}
		commands = append(commands, words.Shell(argv...))
	}
	for _, plan := range up.Plans {
		if cli.IsBuiltin(plan.Agent.Name) {
			commands = append(commands, words.Command("teamctl setup %s %s", plan.Agent.Name, plan.Record.Member))
		}
		line := words.Command("teamctl spawn %s --agent %s", plan.Record.Member, plan.Agent.Name)
		if plan.Record.Headless {
			line += " --headless"
		}
		if plan.Record.Model != "" {
			line += words.Command(" --model %s", plan.Record.Model)
		}
		if plan.Record.FreshPerTask {
			line += " --fresh-per-task"
		}
		if plan.Record.Allow {
			line += " --allow"
		}
		for _, command := range plan.Record.AllowedCommands() {
			line += " " + words.Shell("--allow-cmd", command)
		}
		if may := plan.Confinement().May; may != "" && !plan.Agent.Custom() { // the whole command would fill a screen
			commands = append(commands, line+"  # may "+may)
		} else {
			commands = append(commands, line+"  # runs: "+words.Shell(plan.Command()...))
		}
	}
	return commands
}

// confirm shows commands, and unless yes is set gets the user's consent to them.
func (a *app) confirm(ctx context.Context, commands []string, yes bool) error {
	var p page
	p.block("This will run:\n  " + strings.Join(commands, "\n  "))
	if !yes && !isTerminal(a.stdin) {
		return fail.NeedsConfirmation.Errorf("there is no terminal to ask at. %s", strings.TrimSpace(p.out.String())).
			Hintf("run it again with --yes")
	}
	if !yes || !a.json {
		fmt.Fprint(a.stderr, p.out.String())
	}
	if yes {
		return nil
	}
	answer, err := a.ask(ctx, "Go ahead? [y/N] ")
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return fail.Declined.Errorf("nothing was started").Hintf("run it again and answer y")
	}
	return err
}
