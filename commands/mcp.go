package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/mcp"
	"teamctl/internal/git"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve your role's operations as MCP tools",
		Long: `Serve the Model Context Protocol on standard input and output, as the member
whose checkout it starts in. "teamctl setup" registers it with an agent.`,
		Example: `  teamctl -C "$(teamctl path alice)" mcp`,
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			opts, err := a.options()
			if err != nil {
				return err
			}
			git.Unattend()
			return mcp.Serve(ctx, opts, thisBuild().Version, a.stdin, a.stdout)
		}),
	}
}
