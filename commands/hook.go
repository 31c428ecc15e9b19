package commands

import "github.com/spf13/cobra"

// hookCommand holds the entry points that other programs call.
func (a *app) hookCommand() *cobra.Command {
	cmd := noun("hook", "Answer a hook of git or of an agent", append(a.agentHookCommands(), a.gitHookCommand(), a.fenceHookCommand())...)
	cmd.AddCommand(a.relayedCommand())
	cmd.Hidden = true
	cmd.PersistentPreRun = func(*cobra.Command, []string) { a.quiet, a.offline = true, true }
	return cmd
}
