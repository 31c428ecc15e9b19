package commands

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) taskCommand() *cobra.Command {
	return noun("task", "Add, list, assign and change tasks",
		a.taskAddCommand(),
		a.taskImportCommand(),
		a.taskBriefCommand(),
		a.taskListCommand(),
		a.taskShowCommand(),
		a.taskDiffCommand(),
		a.taskGraphCommand(),
		a.taskEditCommand(),
		a.taskAssignCommand(),
		a.taskReleaseCommand(),
		a.taskReopenCommand(),
		a.taskCancelCommand(),
	)
}

func (a *app) taskListCommand() *cobra.Command {
	var filter insight.TaskFilter
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List tasks",
		Example: `  teamctl task list --open
  teamctl task list --owner alice --status completed`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			tasks, err := insight.Tasks(ctx, s, filter)
			if err != nil {
				return err
			}
			return emit(a, tasks, func(p *page) { p.tasks(tasks) })
		}),
	}
	cmd.Flags().BoolVar(&filter.Open, "open", false, "only pending tasks and those in progress")
	cmd.Flags().StringVar((*string)(&filter.Status), "status", "", "only this `STATUS`: pending, in_progress, completed or cancelled")
	cmd.Flags().StringVar(&filter.Owner, "owner", "", "only those of member `NAME`")
	return cmd
}

func (p *page) tasks(tasks []*state.Task) {
	if len(tasks) == 0 {
		p.linef("No tasks. Add one with `teamctl task add SUBJECT --owns GLOBS`.")
		return
	}
	rows := make([][]string, len(tasks))
	for i, task := range tasks {
		rows[i] = []string{number(task.ID), string(task.Status), meantFor(task), words.Join(task.BlockedBy), task.Subject, task.Owns.String()}
	}
	p.table([]string{"ID", "STATUS", "OWNER", "BLOCKED BY", "SUBJECT", "FILES"}, rows)
}

func meantFor(task *state.Task) string {
	if task.Owner == "" && task.For != "" {
		return "any " + string(task.For)
	}
	return string(task.Owner)
}

func (a *app) taskShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show a task",
		Example: `  teamctl task show 3`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			id, err := state.ParseTaskID(args[0])
			if err != nil {
				return err
			}
			task, err := insight.Task(ctx, s, id)
			if err != nil {
				return err
			}
			return emit(a, task, func(p *page) { p.task(task) })
		}),
	}
}

func (p *page) task(task *state.Task) {
	p.linef("Task %d: %s", task.ID, task.Subject)
	p.fields("Status", string(task.Status), "Owner", meantFor(task))
	p.taskBrief(task)
	p.fields("Changed", words.Join(task.Files))
	if task.Summary != "" {
		p.quote("summary by "+string(task.Owner), task.Summary)
	}
}

// taskBrief writes what whoever does a task needs to know.
func (p *page) taskBrief(task *state.Task) {
	plan := ""
	switch {
	case task.PlanState != "":
		plan = fmt.Sprintf("%s is %s", task.PlanRequest, task.PlanState)
	case task.Plan:
		plan = "required"
	}
	p.fields("Files", task.Owns.String(), "After", words.Join(task.After), "Blocked by", words.Join(task.BlockedBy), "Plan", plan)
	if task.Description != "" {
		p.quote("description by "+string(task.CreatedBy), task.Description)
	}
	if task.Output != "" {
		p.quote("the end of the check's output", task.Output)
	}
	for _, note := range task.Notes {
		p.quote("note by "+string(note.By), note.Text)
	}
}
