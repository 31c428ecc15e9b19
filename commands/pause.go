package commands

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pause",
		Short: "Stop the agents and the timers until resume",
		Long: `End every agent's process and freeze the team's timers. Claims, uncommitted files,
mail and each agent's conversation are kept. A run ends too, also one in the
background. In a clone whose run has joined the team, only that run ends.`,
		Example: `  teamctl pause`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			if s.Seat() == nil && clone.RunIsOn(s) {
				return a.leaveRun(ctx, s)
			}
			if v, err := s.ReadLocalAny(ctx); err == nil && s.HasFinished(v) {
				return fail.TeamDeleted.Errorf("team %s has finished, so there is nothing to pause", s.Team()).
					Hintf("see what it did with `teamctl review --team %s`", s.Team())
			}
			ended, err := lifecycle.Pause(ctx, s)
			if err == nil {
				err = clone.StopRun(ctx, s)
			}
			if err != nil {
				return err
			}
			v, err := s.ReadLocal(ctx)
			if err != nil {
				return err
			}
			return emit(a, ended, func(p *page) {
				for _, run := range ended {
					p.linef("Stopped %s (%s).", run.Member, run.CLI)
				}
				p.linef("Team %s is paused. Carry on with `%s`.", s.Team(), words.Shell(clone.CarryOn(s, s.Team(), v.Charter)...))
			})
		}),
	}
}

// leaveRun ends a run that has joined a team, which is not this clone's to pause.
func (a *app) leaveRun(ctx context.Context, s *team.Session) error {
	if err := s.RequireNoAgent("stop a run"); err != nil {
		return err
	}
	if err := clone.StopRun(ctx, s); err != nil {
		return err
	}
	return emit(a, []*clone.Agent{}, func(p *page) {
		p.linef("This clone's run has stopped, and team %s goes on without it. Join again with `teamctl run --join %[1]s`.", s.Team())
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "Carry on after a pause",
		Long:    `Start the team's timers again, and each agent of this clone that was paused, where it left off.`,
		Example: `  teamctl resume`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			paused, err := lifecycle.Resume(ctx, s)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(paused, func(run *clone.Agent) bool { return run.ByRun }) {
				s.Notef("these agents are a run's, and their work does not land by itself; for that, run `teamctl run --team %s`", s.Team())
			}
			requests := make([]supervise.Request, len(paused))
			for i, run := range paused {
				requests[i].Member = string(run.Member)
			}
			started, err := a.spawnAll(ctx, s, requests)
			if err != nil {
				return err
			}
			return emit(a, started, func(p *page) {
				p.linef("Team %s is running.", s.Team())
				p.started(started)
			})
		}),
	}
}

func (a *app) stopCommand() *cobra.Command {
	var force bool
	var deadline time.Duration
	cmd := &cobra.Command{
		Use:   "stop NAME",
		Short: "End one member's agent",
		Long: `End a member's agent. The member keeps its task, and spawn resumes it.

With --force the member is also shut down without its approval: its worktree is
saved under refs and its task is handed back.`,
		Example: `  teamctl stop alice
  teamctl stop alice --force
  teamctl stop alice --force --after 5m`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) (err error) {
			var stopped *lifecycle.Stopped
			switch {
			case force:
				stopped, err = lifecycle.ForceStop(ctx, s, args[0], deadline)
			case deadline > 0:
				err = fail.Usage.Errorf("--after is the deadline for --force").Hintf("add --force")
			default:
				stopped, err = lifecycle.Stop(ctx, s, args[0])
			}
			if err != nil {
				return err
			}
			return emit(a, stopped, func(p *page) { p.stopped(stopped) })
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "also save its work, hand its task back and record it as shut down")
	cmd.Flags().Var(durationFlag{&deadline}, "after", "first ask it to shut down, and force it only after `DURATION`")
	return cmd
}

func (p *page) stopped(s *lifecycle.Stopped) {
	switch {
	case s.Shutdown == nil:
		p.linef("Ended the agent of %s, who keeps its task, files and mail. Resume it with `teamctl spawn %[1]s`.", s.Member)
	case s.Shutdown.Status == state.Forced:
		p.linef("Stopped %s by force: %s.", s.Member, s.Shutdown.TaskStatus)
	default:
		p.linef("%s shut down in time: %s.", s.Member, s.Shutdown.TaskStatus)
	}
	if s.Saved != nil {
		p.rescued(*s.Saved)
	}
}
