package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

const editUsage = "write the description in $EDITOR"

func (a *app) taskAddCommand() *cobra.Command {
	var edit bool
	cmd := serve(a, ops.TaskAdd(), &cobra.Command{
		Use:   "add SUBJECT",
		Short: "Add a task",
		Long: `Add a task. Its files come from --owns, or from a section of the description under
a label such as "File ownership", "Owned files", "Files to modify" or "Only edit".
The paths follow on that line, or in a list, table or code block beneath it. The
words around them must be English. A list under "Files:" or "Scope:" grants
nothing, since it may name files to read.

Patterns start at the repository's root, and are separated by commas, semicolons
or line breaks. The wildcards are *, ?, ** and {a,b}; a leading ! excludes, and a
backslash makes the next character ordinary. dir/* and dir/ cover all that is
below dir. A plain name is a folder if it is one in HEAD, or if it is absent and
has no dot. *.go is the top level only, and **/*.go every level.`,
		Example: `  teamctl task add "User API" --owns 'src/api/*, src/models/*'
  teamctl task add "API tests" --after 1 --for tester --plan`,
		Args: cobra.ExactArgs(1),
	}, func(p *page, _ ops.TaskAddInput, task *flow.PlannedTask) {
		p.plannedTask("Added", task)
	}, func(_ context.Context, in *ops.TaskAddInput) (err error) {
		if edit {
			in.Description, err = a.edit(in.Description)
		}
		return err
	})
	cmd.Flags().BoolVarP(&edit, "edit", "e", false, editUsage)
	cmd.MarkFlagsMutuallyExclusive("assign", "for")
	return cmd
}

func (p *page) plannedTask(verb string, task *flow.PlannedTask) {
	p.linef("%s task %d: %s", verb, task.ID, task.Subject)
	p.fields("Files", task.Owns.String(), "For", meantFor(task.Task), "Blocked by", words.Join(task.BlockedBy))
	const most = 10
	for _, other := range task.Overlaps[:min(most, len(task.Overlaps))] {
		p.linef("It overlaps task %d, for example at %s, so the two will not be held at once.", other.Task, other.Path)
	}
	if len(task.Overlaps) > most {
		p.linef("It overlaps %s.", words.Count(len(task.Overlaps)-most, "more task"))
	}
}

func (a *app) taskEditCommand() *cobra.Command {
	var edit bool
	cmd := serve(a, ops.TaskEdit(), &cobra.Command{
		Use:   "edit ID",
		Short: "Change an open task",
		Long: `Change an open task, and tell its owner. --owns and --after replace what the task had.
It cannot take away a file that the holder has changed.`,
		Example: `  teamctl task edit 2 --owns 'src/ui/*' --after 1
  teamctl task edit 2 --after '' --plan=false`,
		Args: cobra.ExactArgs(1),
	}, func(p *page, _ ops.TaskEditInput, task *flow.PlannedTask) {
		p.plannedTask("Edited", task)
	}, func(ctx context.Context, in *ops.TaskEditInput) (err error) {
		if !edit {
			return nil
		}
		if in.Description == nil || *in.Description == "" {
			task, err := insight.Task(ctx, a.session, in.ID)
			if err != nil {
				return err
			}
			in.Description = new(task.Description)
		}
		*in.Description, err = a.edit(*in.Description)
		return err
	})
	cmd.Flags().BoolVarP(&edit, "edit", "e", false, editUsage)
	return cmd
}

func (a *app) taskAssignCommand() *cobra.Command {
	return serve(a, ops.TaskAssign(), &cobra.Command{
		Use:   "assign ID [NAME]",
		Short: "Reserve a task for a member or a type",
		Long: `Reserve a task, and mail the member its assignment. A task in progress is taken
from its holder, whose commits pass to the next one.`,
		Example: `  teamctl task assign 2 bob --contract "Expose GET /users"
  teamctl task assign 3 --for tester`,
		Args: cobra.RangeArgs(1, 2),
	}, func(p *page, _ ops.AssignInput, task *state.Task) {
		p.linef("Assigned task %d to %s.", task.ID, meantFor(task))
	})
}

func (a *app) taskCancelCommand() *cobra.Command {
	return serve(a, ops.TaskCancel(), &cobra.Command{
		Use:   "cancel ID",
		Short: "Close a task without completing it",
		Long: `Cancel a task. Tasks that waited for it go ahead.

Its commits are kept under a ref that task show names, and do not land. Those
that were handed over or pushed get a revert, which goes wherever they go. Those
that another task has built on since stay, and land with that task.`,
		Example: `  teamctl task cancel 4 --reason "Dropped from this release"`,
		Args:    cobra.ExactArgs(1),
	}, func(p *page, _ ops.CancelInput, task *state.Finished) { p.finished("Cancelled", task) })
}
