package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

type setupResult struct {
	Harness   cli.Name       `json:"harness"`
	DryRun    bool           `json:"dry_run"`
	Changes   []setup.Change `json:"changes"`
	ToApprove []string       `json:"to_approve"`
}

func (a *app) setupCommand() *cobra.Command {
	var dryRun, remove bool
	cmd := &cobra.Command{
		Use:   "setup claude|codex|gemini [NAME]...",
		Short: "Register the hooks, the MCP server and a skill with an agent CLI",
		Long: `Add teamctl to an agent CLI's settings: in the named members' checkouts, or from
the lead's checkout in everyone's. Your own settings are kept and git status stays
clean. It grants no trust and no permission, and prints what you must approve.

            hooks                         MCP server
  claude    .claude/settings.local.json   .mcp.json
  codex     .codex/hooks.json (main)      .codex/config.toml
  gemini    .gemini/settings.json         the same file

A new file is listed in .git/info/exclude, and a tracked one gets a git filter that
leaves teamctl's entries out. To a file that has another filter, add them yourself:
a server named teamctl that runs "teamctl mcp", and for each row below a hook that
runs "teamctl hook CLI MOMENT". Gemini's names for the events are in brackets.

  start        SessionStart                    gives the briefing
  prompt       UserPromptSubmit (BeforeAgent)  gives new mail
  before-edit  PreToolUse (BeforeTool)         denies a file that is not the agent's
  after-tool   PostToolUse (AfterTool)         gives new mail
  stop         Stop (AfterAgent)               keeps the agent going for unread mail
  ask          PermissionRequest (Notification)  notes that it waits at a prompt
  fail         StopFailure, in Claude Code     notes why its turn has ended
  interrupt    Interrupt, in Claude Code       likewise

A hook gives up to 9,000 bytes of mail, and the rest stays unread. In the lead's
checkout the hooks act only for an agent that was started as the lead.`,
		Example: `  teamctl setup claude
  teamctl setup codex bob --dry-run
  teamctl setup gemini --remove`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			result := setupResult{Harness: cli.Name(strings.ToLower(args[0])), DryRun: dryRun, Changes: []setup.Change{}, ToApprove: []string{}}
			if !cli.IsBuiltin(result.Harness) {
				return fail.UnknownAgent.Errorf("setup knows %s, and not %q", words.Join(cli.Builtin()), args[0]).
					Hintf("give any other agent `teamctl mcp` as an MCP server, or start it with `teamctl spawn NAME --agent AGENT`")
			}
			checkouts, err := a.setupCheckouts(ctx, state.SplitList(args[1:]...))
			if err != nil {
				return err
			}
			opts, err := a.options()
			if err != nil {
				return err
			}
			apply := setup.Setup.Remove
			if !remove {
				apply, result.ToApprove = setup.Setup.Install,
					[]string{cli.For(result.Harness).Traits().Trust, cli.For(result.Harness).Traits().Permissions}
			}
			for _, c := range checkouts {
				changes, err := apply(setup.Setup{CLI: result.Harness, Checkout: c, Binary: opts.Binary, DryRun: dryRun, Along: checkouts}, ctx)
				if err != nil {
					return err
				}
				result.Changes = append(result.Changes, slices.DeleteFunc(changes,
					func(c setup.Change) bool { return slices.Contains(result.Changes, c) })...)
			}
			return emit(a, result, func(p *page) { p.setup(result) })
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the files that would change, and change none")
	cmd.Flags().BoolVar(&remove, "remove", false, "take out what setup added")
	return cmd
}

// setupCheckouts is the named members' checkouts. With no names it is all of
// them for the lead, and otherwise the caller's own, team or no team.
func (a *app) setupCheckouts(ctx context.Context, names []string) ([]git.Checkout, error) {
	if teams, err := team.Seated(a.dir); len(teams) == 0 && len(names) == 0 || err != nil {
		here, err := git.Discover(a.dir)
		if err == nil && here.Root == "" {
			err = fail.NoWorktree.Errorf("a bare repository has no place for settings").Hintf("run it in a worktree")
		}
		return []git.Checkout{here}, err
	}
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	return lifecycle.Checkouts(ctx, s, names)
}

func (p *page) setup(r setupResult) {
	for _, change := range r.Changes {
		if r.DryRun {
			p.linef("Would %s %s", change.Action, change.Path)
		} else {
			p.linef("%sd %s", strings.ToUpper(string(change.Action[:1]))+string(change.Action[1:]), change.Path)
		}
	}
	if len(r.Changes) == 0 {
		p.linef("Nothing to change for %s.", r.Harness)
	}
	if len(r.ToApprove) > 0 {
		p.heading("For you to approve, since teamctl does not")
		for _, line := range r.ToApprove {
			p.linef("  - %s", line)
		}
		p.linef("`teamctl spawn NAME --allow` gives one agent the permissions, but never the trust.")
	}
}
