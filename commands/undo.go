package commands

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/run"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/undo"
	"teamctl/internal/words"
)

func (a *app) undoCommand() *cobra.Command {
	var request undo.Request
	cmd := &cobra.Command{
		Use:   "undo [ID...]",
		Short: "Take tasks back, or the whole run",
		Long: `Take back tasks of the last run, or with no ID all of them, by revert commits
that must pass the run's check. History is never rewritten, and nothing is pushed.
Work that was only gathered is reverted on its branch.

If other tasks were built on one, or have changed its lines, undo names them and
changes nothing. --alone keeps those that were only planned to follow it.

With --feedback the task is open again with those words, and "teamctl run" does only
that one, with the last run's flags. Without it, later runs leave the task out.`,
		Example: `  teamctl undo 3
  teamctl undo 3 --feedback 'Keep the old route working'
  teamctl undo --dry-run`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.RunE = a.withLastRun(func(ctx context.Context, s *team.Session, args []string) error {
		for _, typed := range state.SplitList(args...) {
			id, err := state.ParseTaskID(typed)
			if err != nil {
				return err
			}
			request.Tasks = append(request.Tasks, id)
		}
		if len(args) > 0 && len(request.Tasks) == 0 {
			return fail.BadTaskID.Errorf("the task's ID is empty").Hintf("name a task, or leave the ID out to take back the whole run")
		}
		if cmd.Flags().Changed("feedback") && strings.TrimSpace(request.Feedback) == "" {
			return fail.EmptyText.Errorf("the feedback is empty").Hintf("say what is to be different, or leave --feedback out")
		}
		return a.undo(ctx, s, request)
	})
	cmd.Flags().StringVar(&request.Feedback, "feedback", "", "have the task done again, with this `TEXT`")
	cmd.Flags().BoolVar(&request.Alone, "alone", false, "keep the tasks that were planned to follow it")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only show what it would take back")
	return cmd
}

func (a *app) undo(ctx context.Context, s *team.Session, request undo.Request) error {
	if s.Options().Agent != "" {
		return fail.PersonOnly.Errorf("an agent may not undo landed work").
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	if isTerminal(a.stderr) {
		request.Progress = func(step string) { a.notef("%s", step) }
	}
	result, err := undo.Undo(ctx, s, request)
	if err != nil {
		return err
	}
	redo := a.nextRun(s, result.Team)
	return emit(a, result, func(p *page) {
		p.undone(result, redo, run.Pushes(s.Here(), result.Team))
		if len(request.Tasks) > 0 {
			return
		}
		for _, name := range recap.Earlier(ctx, s) {
			p.linef("This leaves what an earlier run has done; `teamctl undo --team %s` takes that back.", name)
		}
	})
}

// nextRun is the command that does what a finished team has still to do.
func (a *app) nextRun(s *team.Session, name state.Name) string {
	if seated, _ := clone.SeatedTeams(s.Here()); a.team != "" || len(seated) > 0 {
		return words.Command("teamctl run --team %s", name)
	}
	return words.Command("teamctl run")
}

func (a *app) approveForNextRun(ctx context.Context, s *team.Session, v *state.View, typed string) error {
	task, err := undo.ApproveForNextRun(ctx, s, v, typed)
	if err != nil {
		return err
	}
	return emit(a, task, func(p *page) {
		p.linef("Approved %s. To have task %d (%s) done, run `%s`.", task.Request, task.ID, task.Subject, a.nextRun(s, v.Charter.Name))
	})
}

// undone is given the command that does tasks again, and whether that pushes.
func (p *page) undone(r *undo.Result, redo string, redoPushes bool) {
	again := false
	for _, task := range r.Undone {
		switch {
		case task.Branch == "":
			p.linef("Task %d (%s) has no work to take back.", task.ID, task.Subject)
		case task.Already:
			p.linef("Task %d (%s) is off %s already.", task.ID, task.Subject, task.Branch)
		case r.DryRun:
			p.linef("Would take task %d (%s) off %s.", task.ID, task.Subject, task.Branch)
		default:
			p.linef("Took task %d (%s) off %s, in %s.", task.ID, task.Subject, task.Branch, task.Commit.Short())
		}
		if task.Reopened != 0 {
			p.linef("  It is open again as task %d.", task.Reopened)
		}
		again = again || task.Again
	}
	for _, applied := range r.Branches {
		checked := "passes the check"
		if applied.Check != state.CheckPassed {
			checked = "was not checked, as no check is set"
		}
		p.linef("%s %s.", applied.Branch, checked)
	}
	for _, push := range r.Push {
		if !again || !redoPushes {
			p.linef("Nothing was pushed. To take it back there too, run `%s`.", push)
		}
	}
	switch {
	case r.DryRun:
	case again && r.Finished:
		p.linef("To have it done again with your feedback, run `%s`.", redo)
	case !again:
		p.linef("Later runs leave that out. To have a task done again, run `teamctl undo ID --feedback TEXT`.")
	}
}

func (a *app) tellCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tell TEXT",
		Short: "Change a requirement for everybody",
		Long: `Tell the whole team that a requirement has changed. Agents at work hear it now.
Later tasks and the reviewer get it with the brief, which it overrules. Tasks that
are finished stay as they are; undo with --feedback has one done again.`,
		Example: `  teamctl tell 'The header is X-Correlation-Id, not X-Request-Id'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			told, err := mail.Tell(ctx, s, strings.Join(args, " "))
			if fail.TeamDeleted.Is(err) {
				return fail.TeamDeleted.Errorf("team %s has finished, so there is nobody to tell", s.Team()).
					Hintf("have a task done again with `teamctl undo ID --feedback TEXT`, or change the plan and run it again")
			}
			if err != nil {
				return err
			}
			return emit(a, told, func(p *page) {
				if len(told.To) > 0 {
					p.linef("Told %s.", words.Join(told.To))
				}
				p.linef("Later tasks and the reviewer get it with the brief.")
				if len(told.Done) > 0 {
					p.linef("Finished without it: %s. Have one done again with `teamctl undo ID --feedback TEXT`.", words.Join(told.Done))
				}
			})
		}),
	}
}
