package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/mcp"
	"teamctl/internal/git"
	"teamctl/internal/ops"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve your role's operations as MCP tools",
		Long: `Serve the Model Context Protocol on standard input and output, as the member
whose checkout it starts in. "teamctl setup" registers it with an agent.

The tools follow the command line's rules, and a refusal is a tool error whose hint
is spelled as a call. commit and settle stand in for git commit and git merge. wait
returns within 50 seconds. A result holds at most 9,000 bytes of mail, and show
gives a longer message in pages. A line that is no JSON-RPC message, or is over
16 MiB, gets an error, and the server goes on.

` + toolList("Everyone", ops.Members) + toolList("A teammate", ops.Writer) + toolList("A read-only teammate", ops.ReadOnly) +
			toolList("The lead", ops.Lead) + "The lead also has echo_prompt and echo_step.",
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

// toolList names the tools that all members have, or those that one role has besides.
func toolList(who string, role ops.Role) string {
	const width = 80
	list, line := "", who+":"
	for _, op := range ops.For(role) {
		spec := op.Describe()
		if shared := spec.For&ops.Members == ops.Members; shared != (role == ops.Members) {
			continue
		}
		if len(line)+len(spec.Name) >= width {
			list, line = list+line+"\n", " "
		}
		line += " " + spec.Name
	}
	return list + line + "\n"
}
