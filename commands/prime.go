package commands

import (
	"github.com/spf13/cobra"

	"teamctl/internal/ops"
)

func (a *app) primeCommand() *cobra.Command {
	return serve(a, ops.Prime(), &cobra.Command{
		Use:   "prime",
		Short: "Print what an agent that has forgotten everything needs",
		Long: `Print who you are, the roster, your task, files and plan, what waits on you, what
you have already handled, and the rules of your role. It marks no mail read.`,
		Example: `  teamctl prime`,
		Args:    cobra.NoArgs,
	}, func(p *page, _ ops.None, b ops.Briefing) { p.block(b.Text) })
}
