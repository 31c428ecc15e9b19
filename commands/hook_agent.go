package commands

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/hook"
	"teamctl/internal/agent/setup"
	"teamctl/internal/git"
)

// agentHookCommands are what setup writes into settings files, and into git's
// configuration.
func (a *app) agentHookCommands() []*cobra.Command {
	commands := []*cobra.Command{{Use: "clean PATH", Args: cobra.ExactArgs(1), RunE: a.run(a.cleanSettings)}}
	for _, cliName := range cli.Builtin() {
		commands = append(commands, &cobra.Command{
			Use: string(cliName) + " EVENT",
			RunE: a.run(func(ctx context.Context, args []string) error {
				// To a CLI, exit codes above 1 block the call, or keep the agent from ever stopping.
				if err := a.answerAgent(ctx, cliName, cli.Event(optional(args, 0))); err != nil {
					a.report(ctx, err)
					return exitStatus(1)
				}
				return nil
			}),
		})
	}
	return commands
}

func (a *app) answerAgent(ctx context.Context, cliName cli.Name, event cli.Event) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	call, err := cli.For(cliName).ReadCall(event, a.stdin)
	// An event may come from the settings of a later release, and echo-back
	// brings its workers their mail itself.
	if err != nil || !slices.Contains(cli.For(cliName).Traits().Hooks.Events(), event) || os.Getenv("TEAMCTL_ECHO") != "" {
		return err
	}
	if home := call.Home(); home != "" && a.dir == "." {
		a.dir = home
	}
	opts, err := a.options()
	if err != nil {
		return err
	}
	return hook.Answer(ctx, opts, call, a.stdout)
}

func (a *app) cleanSettings(ctx context.Context, args []string) error {
	content, err := io.ReadAll(a.stdin)
	if err != nil {
		return err
	}
	here, err := git.Discover(a.dir)
	if err != nil {
		return err
	}
	if content, err = setup.Clean(ctx, here, args[0], content); err != nil {
		return err
	}
	_, err = a.stdout.Write(content)
	return err
}
