package commands

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// group is a heading in the help, over the commands that belong to it.
type group struct {
	title    string
	commands []entry
}

// entry builds a command only when it is needed, which keeps start-up short.
type entry struct {
	name  string
	build func(*app) *cobra.Command
}

func catalogue() []group {
	return []group{
		{"Start here", []entry{
			{"run", (*app).runCommand},
			{"review", (*app).reviewCommand},
			{"undo", (*app).undoCommand},
			{"tell", (*app).tellCommand},
			{"pause", (*app).pauseCommand},
			{"clean", (*app).cleanCommand},
			{"demo", (*app).demoCommand},
		}},
		{"Leading a team by hand", []entry{
			{"init", (*app).initCommand},
			{"presets", (*app).presetsCommand},
			{"add", (*app).addCommand},
			{"remove", (*app).removeCommand},
			{"lead", (*app).leadCommand},
			{"members", (*app).membersCommand},
			{"whoami", (*app).whoamiCommand},
			{"prime", (*app).primeCommand},
			{"path", (*app).pathCommand},
			{"status", (*app).statusCommand},
			{"board", (*app).boardCommand},
			{"log", (*app).logCommand},
			{"report", (*app).reportCommand},
			{"shutdown", (*app).shutdownCommand},
			{"delete", (*app).deleteCommand},
		}},
		{"Messages", []entry{
			{"send", (*app).sendCommand},
			{"broadcast", (*app).broadcastCommand},
			{"inbox", (*app).inboxCommand},
			{"wait", (*app).waitCommand},
			{"show", (*app).showCommand},
			{"sent", (*app).sentCommand},
			{"idle", (*app).idleCommand},
			{"templates", (*app).templatesCommand},
			{"advise", (*app).adviseCommand},
		}},
		{"Tasks and plans", []entry{
			{"task", (*app).taskCommand},
			{"claim", (*app).claimCommand},
			{"done", (*app).doneCommand},
			{"plan", (*app).planCommand},
			{"approve", (*app).approveCommand},
			{"reject", (*app).rejectCommand},
			{"unblock", (*app).unblockCommand},
			{"findings", (*app).findingsCommand},
		}},
		{"Files and code", []entry{
			{"own", (*app).ownCommand},
			{"pull", (*app).pullCommand},
			{"push", (*app).pushCommand},
			{"merge", (*app).mergeCommand},
			{"check", (*app).checkCommand},
			{"hooks", (*app).hooksCommand},
			{"hook", (*app).hookCommand},
		}},
		{"Agents", []entry{
			{"up", (*app).upCommand},
			{"setup", (*app).setupCommand},
			{"spawn", (*app).spawnCommand},
			{"resume", (*app).resumeCommand},
			{"stop", (*app).stopCommand},
			{"logs", (*app).logsCommand},
			{"usage", (*app).usageCommand},
			{"supervise", (*app).superviseCommand},
			{"mcp", (*app).mcpCommand},
			{"echo", (*app).echoCommand},
		}},
		{"Machines", []entry{
			{"remote", (*app).remoteCommand},
			{"join", (*app).joinCommand},
			{"sync", (*app).syncCommand},
		}},
		{"Care", []entry{
			{"doctor", (*app).doctorCommand},
			{"config", (*app).configCommand},
			{"version", (*app).versionCommand},
			{"maintain", (*app).maintainCommand},
		}},
	}
}

func findEntry(name string) (entry, bool) {
	for _, g := range catalogue() {
		if at := slices.IndexFunc(g.commands, func(e entry) bool { return e.name == name }); at >= 0 {
			return g.commands[at], true
		}
	}
	return entry{}, false
}

// rootCommand builds the command that args name, or all of them if they name none.
func (a *app) rootCommand(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "teamctl",
		Short: "Coordinate coding agents and people on one git repository",
		Long: `teamctl lets a team of coding agents and people work on one git repository
without losing a message, colliding on a file or throwing work away.

"teamctl run PLAN.md" takes a plan to landed code, and "teamctl review" shows what
it did. Most people need only the first group below. The others are for leading a
team by hand, and for the agents.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", ".", "run as if started in `DIR`")
	flags.BoolVar(&a.json, "json", false, "print one JSON document")
	flags.StringVar(&a.team, "team", "", "the `TEAM` to act on, where there are several (or TEAMCTL_TEAM)")
	flags.StringVar(&a.as, "as", "", "act as member `NAME`, from the lead's checkout (or TEAMCTL_AS)")

	if e, found := findEntry(commandName(args)); found {
		root.AddCommand(e.build(a))
		root.CompletionOptions.DisableDefaultCmd = true
		return root
	}
	for _, g := range catalogue() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, e := range g.commands {
			cmd := e.build(a)
			cmd.GroupID = g.title
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID("Care")
	root.SetCompletionCommandGroupID("Care")
	return root
}

// commandName is the first argument that is no flag of the root.
func commandName(args []string) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" || arg == "--directory" || arg == "--team" || arg == "--as":
			i++
		case !strings.HasPrefix(arg, "-"):
			return arg
		}
	}
	return ""
}

// noun makes a command that only holds others.
func noun(name, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short,
		Args: unknownVerb,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(verbs...)
	return cmd
}
