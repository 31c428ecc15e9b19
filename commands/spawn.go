package commands

import (
	"context"
	"fmt"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/words"
)

// spawnOptions are the flags that spawn and up share.
type spawnOptions struct {
	agent, model                  string
	headless, allow, freshPerTask bool
	allowCmd                      []string
}

func (o *spawnOptions) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.agent, "agent", "", "the `AGENT`: claude, codex, gemini, or one under agents in the clone's configuration")
	cmd.Flags().BoolVar(&o.headless, "headless", false, "run in the background with no terminal, in place of a tmux window")
	cmd.Flags().BoolVar(&o.allow, "allow", false,
		"let it work without asking you: edit its checkout, and run any command in its CLI's sandbox")
	cmd.Flags().StringArrayVar(&o.allowCmd, "allow-cmd", nil, "where no sandbox can run, also allow this `COMMAND`, such as 'make *'")
	cmd.Flags().StringVar(&o.model, "model", "", "the `MODEL`, as the agent's CLI names it")
	cmd.Flags().BoolVar(&o.freshPerTask, "fresh-per-task", false, "start a new conversation for each task")
}

func (o *spawnOptions) request(cmd *cobra.Command, member string) supervise.Request {
	r := supervise.Request{Member: member, Agent: o.agent, AllowCmd: o.allowCmd}
	if cmd.Flags().Changed("headless") {
		r.Headless = &o.headless
	}
	if cmd.Flags().Changed("allow") {
		r.Allow = &o.allow
	}
	if cmd.Flags().Changed("model") {
		r.Model = &o.model
	}
	if cmd.Flags().Changed("fresh-per-task") {
		r.FreshPerTask = &o.freshPerTask
	}
	return r
}

func (a *app) spawnCommand() *cobra.Command {
	var o spawnOptions
	var fresh bool
	cmd := &cobra.Command{
		Use:   "spawn NAME",
		Short: "Start a member's agent in its worktree",
		Long: `Set an agent up in a member's worktree and start it, in a tmux window or headless.
Mail and work wake it, it waits out limits, and it ends when it has shut down. For
an agent that has stopped or crashed, spawn resumes its conversation, with the
options it last had.

With --allow a teammate may run any command in its CLI's sandbox, or where none can
run, the project's own tools. Checks and set-up run outside the sandbox.`,
		Example: `  teamctl spawn alice --agent claude
  teamctl spawn bob --agent codex --headless --allow`,
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		r := o.request(cmd, args[0])
		r.Fresh = fresh
		started, err := a.spawnAll(ctx, s, []supervise.Request{r})
		if err != nil {
			return err
		}
		return emit(a, started[0], func(p *page) { p.started(started) })
	})
	o.bind(cmd)
	cmd.Flags().BoolVar(&fresh, "fresh", false, "start a new conversation")
	return cmd
}

// spawnAll starts each agent that it can, and fails at the end if it could not start one.
func (a *app) spawnAll(ctx context.Context, s *team.Session, requests []supervise.Request) (all []*supervise.Started, failure error) {
	opts, err := a.options()
	if err != nil {
		return nil, err
	}
	all = []*supervise.Started{}
	for _, r := range requests {
		var started *supervise.Started
		plan, err := supervise.Prepare(ctx, s, r)
		if err == nil {
			started, err = plan.Start(ctx, s, opts.Binary)
		}
		switch {
		case err == nil:
			all = append(all, started)
			if lack := plan.Confinement().Lack; lack != nil {
				s.NoteOnce(lack.What, "%s; %s", lack.What, lack.Step)
			}
		case failure == nil:
			failure = err
		default:
			a.notef("%s was not started: %v", r.Member, err)
		}
	}
	if failure != nil && len(all) > 0 {
		a.notef("%s running all the same; see `teamctl status`", words.Count(len(all), "agent"))
	}
	return all, failure
}

func (p *page) started(all []*supervise.Started) {
	var attach, toApprove []string
	approve := func(cliName cli.Name, what string) {
		if line := fmt.Sprintf("%s: %s", cliName, what); what != "" && !slices.Contains(toApprove, line) {
			toApprove = append(toApprove, line)
		}
	}
	for _, s := range all {
		switch {
		case s.Already:
			p.linef("%s (%s) is already running.", s.Member, s.CLI)
			continue
		case s.Headless:
			p.linef("Started %s (%s), headless. Its log is %s", s.Member, s.CLI, s.Log)
		default:
			p.linef("Started %s (%s) in a tmux window.", s.Member, s.CLI)
			attach = s.Attach
		}
		if len(s.Settings) > 0 {
			approve(s.CLI, cli.For(s.CLI).Traits().Trust)
		}
		if s.Asks {
			approve(s.CLI, "all that it asks permission for is refused, teamctl's tools too; pass --allow")
		} else if s.Headless && !s.Allow && cli.IsBuiltin(s.CLI) {
			approve(s.CLI, "headless, it cannot ask you; pass --allow, or in its own settings "+cli.For(s.CLI).Traits().Permissions)
		}
	}
	if attach != nil {
		p.linef("Watch with: %s", words.Shell(attach...))
	}
	if len(toApprove) > 0 {
		p.heading("For you to approve, if you have not")
	}
	for _, line := range toApprove {
		p.linef("  - %s", line)
	}
}

// agents writes the part of status that is about processes.
func (p *page) agents(members []*insight.MemberInfo, now time.Time) {
	var rows [][]string
	for _, m := range members {
		if run := m.Agent; run != nil {
			where := "tmux"
			if run.Headless {
				where = "headless"
			}
			rows = append(rows, []string{string(m.Name), string(run.CLI), where, run.Condition(now), ago(now, run.Since),
				fmt.Sprintf("%d/%d", run.Turns, run.MaxTurns)})
		}
	}
	if len(rows) == 0 {
		return
	}
	p.heading("Agents")
	p.table([]string{"NAME", "AGENT", "RUNS IN", "PROCESS", "SINCE", "TURNS"}, rows)
	for _, m := range members {
		switch run := m.Agent; {
		case run == nil || m.State == insight.ShutDown:
		case run.Returning():
			p.linef("%s: %s", m.Name, run.Problem)
		case run.Needs() == clone.NeedsCredit:
			p.linef("%s was refused by its provider: %s", m.Name, run.Problem)
			p.linef("  Add credit or raise the cap, then run `teamctl spawn %s`.", m.Name)
		case run.Needs() == clone.NeedsSignIn:
			p.linef("%s was refused by its provider: %s", m.Name, run.Problem)
			p.linef("  Sign in to %s again, then run `teamctl spawn %s`.", run.CLI, m.Name)
		case run.Crashed():
			p.linef("%s crashed: %s", m.Name, run.Problem)
			p.linef("  Its log is %s", run.Log)
			p.linef("  Resume it with `teamctl spawn %s`; add --fresh for a new conversation.", m.Name)
		case run.Needs() == clone.NeedsRestart:
			p.linef("%s has used up its turns (spawn.max_turns). Give it more with `teamctl spawn %[1]s`.", m.Name)
		case run.Problem != "":
			p.linef("%s: %s", m.Name, run.Problem)
		}
	}
}

func (a *app) superviseCommand() *cobra.Command {
	var environment string
	var ward int
	cmd := &cobra.Command{
		Use:    "supervise",
		Short:  "Watch over the agent that spawn has recorded",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			a.quiet, a.offline = true, true
			if environment != "" {
				if err := supervise.Inherit(environment); err != nil {
					return err
				}
			}
			opts, err := a.options()
			if err != nil {
				return err
			}
			if ward > 0 {
				opts.Notify = nil
				return supervise.Ward(ctx, opts, ward, a.stdin)
			}
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // its window was closed
			defer stop()
			return supervise.Supervise(ctx, opts, a.stdout)
		}),
	}
	cmd.Flags().StringVar(&environment, "environment", "", "take the environment from `FILE`")
	cmd.Flags().IntVar(&ward, "ward", 0, "only stand by for the supervisor with this process `ID` to be killed")
	return cmd
}
