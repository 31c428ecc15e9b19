package commands

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/ui/demo"
	"teamctl/internal/words"
)

type demoResult struct {
	Repository string      `json:"repository"`
	Steps      []demo.Step `json:"steps"`
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a team's whole cycle in a scratch repository",
		Long: `Run the real commands, as a lead and two teammates, in a new repository in the
temporary folder. Then take a plan to landed code with teamctl run, for which no
agent need be installed. The repository is left there to be explored.`,
		Example: `  teamctl demo`,
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			binary, err := os.Executable()
			if err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "teamctl-demo-")
			if err != nil {
				return err
			}
			var result demoResult
			result.Repository, err = demo.Run(ctx, binary, dir, func(step demo.Step) {
				result.Steps = append(result.Steps, step)
				if !a.json {
					_ = emit(a, step, func(p *page) { p.demoStep(step) })
				}
			})
			if err != nil {
				return err
			}
			return emit(a, result, func(p *page) {
				p.block("\n== All of it is in git. Explore it:")
				p.linef("cd %s", words.Quote(result.Repository))
				p.linef("git log --format='%%an: %%s' %s", demo.Branch)
				p.linef("git log --oneline --graph main")
			})
		}),
	}
}

func (p *page) demoStep(step demo.Step) {
	if step.Scene != "" {
		p.block("\n== " + step.Scene)
	}
	p.linef("%s$ %s", step.Member, words.Shell(step.Command...))
	for line := range strings.Lines(step.Output) {
		p.block(strings.TrimRight("    "+line, " \n"))
	}
}
