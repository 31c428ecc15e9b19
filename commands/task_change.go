package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// taskOptions are the flags that task add and task edit share.
type taskOptions struct {
	description string
	input       textInput
	owns, after []string
	plan, edit  bool
}

func (o *taskOptions) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&o.description, "description", "d", "", "what to do; a \"File ownership:\" line in the `TEXT` gives the task those files")
	flags.StringVarP(&o.input.file, "file", "f", "", "read the description from `FILE`, or - for standard input")
	flags.BoolVarP(&o.edit, "edit", "e", false, "write the description in $EDITOR")
	flags.StringArrayVar(&o.owns, "owns", nil, "the `GLOBS` that its holder may commit; a leading ! excludes")
	flags.StringArrayVar(&o.after, "after", nil, "the `IDS` of tasks that must end first")
	flags.BoolVar(&o.plan, "plan", false, "nothing may change until the lead approves a plan")
}

// description is what the flags give. The editor starts from that, or else from
// what task id has now, unless id is zero.
func (a *app) description(ctx context.Context, s *team.Session, id state.TaskID, o taskOptions) (string, error) {
	text, err := a.text(ctx, o.input, o.description)
	if err != nil || !o.edit {
		return text, err
	}
	if text == "" && id != 0 {
		task, err := insight.Task(ctx, s, id)
		if err != nil {
			return "", err
		}
		text = task.Description
	}
	return a.edit(text)
}

func (a *app) taskAddCommand() *cobra.Command {
	var o taskOptions
	var spec flow.TaskSpec
	cmd := &cobra.Command{
		Use:   "add SUBJECT",
		Short: "Add a task",
		Example: `  teamctl task add "User API" --owns 'src/api/*, src/models/*'
  teamctl task add "API tests" --after 1 --for tester --plan`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) (err error) {
			spec.Subject, spec.Owns, spec.Plan = args[0], o.owns, o.plan
			if spec.After, err = taskIDs(o.after); err != nil {
				return err
			}
			if spec.Description, err = a.description(ctx, s, 0, o); err != nil {
				return err
			}
			task, err := flow.AddTask(ctx, s, spec)
			if err != nil {
				return err
			}
			return emit(a, task, func(p *page) { p.plannedTask("Added", task) })
		}),
	}
	o.bind(cmd)
	cmd.Flags().StringVar(&spec.Assign, "assign", "", "reserve it for member `NAME`, and tell them")
	cmd.Flags().StringVar(&spec.For, "for", "", "reserve it for members of this `TYPE`")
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
	var o taskOptions
	var subject string
	cmd := &cobra.Command{
		Use:   "edit ID",
		Short: "Change an open task",
		Long:  `Change an open task, and tell its owner. --owns and --after replace what the task had.`,
		Example: `  teamctl task edit 2 --owns 'src/ui/*' --after 1
  teamctl task edit 2 --after '' --plan=false`,
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = a.withTask(func(ctx context.Context, s *team.Session, id state.TaskID, _ []string) error {
		after, err := taskIDs(o.after)
		if err != nil {
			return err
		}
		description, err := a.description(ctx, s, id, o)
		if err != nil {
			return err
		}
		changed := cmd.Flags().Changed
		task, err := flow.EditTask(ctx, s, id, flow.TaskEdit{
			Subject:     when(changed("subject"), subject),
			Description: when(changed("description") || changed("file") || o.edit, description),
			Owns:        when(changed("owns"), o.owns),
			After:       when(changed("after"), after),
			Plan:        when(changed("plan"), o.plan),
		})
		if err != nil {
			return err
		}
		return emit(a, task, func(p *page) { p.plannedTask("Edited", task) })
	})
	o.bind(cmd)
	cmd.Flags().StringVar(&subject, "subject", "", "the new subject `TEXT`")
	return cmd
}

func when[T any](given bool, value T) *T {
	if !given {
		return nil
	}
	return &value
}

const forceUsage = "if its holder has unsaved work, save a copy under a ref and go on"

func (a *app) taskAssignCommand() *cobra.Command {
	var to flow.Assignment
	cmd := &cobra.Command{
		Use:   "assign ID [NAME]",
		Short: "Reserve a task for a member or a type",
		Long: `Reserve a task, and mail the member its assignment. A task in progress is taken
from its holder, whose commits pass to the next one.`,
		Example: `  teamctl task assign 2 bob --contract "Expose GET /users"
  teamctl task assign 3 --for tester`,
		Args: cobra.RangeArgs(1, 2),
		RunE: a.withTask(func(ctx context.Context, s *team.Session, id state.TaskID, rest []string) error {
			to.To = optional(rest, 0)
			task, err := flow.Assign(ctx, s, id, to)
			if err != nil {
				return err
			}
			return emit(a, task, func(p *page) { p.linef("Assigned task %d to %s.", task.ID, meantFor(task)) })
		}),
	}
	cmd.Flags().StringVar(&to.For, "for", "", "reserve it for members of this `TYPE`")
	cmd.Flags().StringVar(&to.Contract, "contract", "", "the interface that the work must meet, as `TEXT`")
	cmd.Flags().BoolVar(&to.Force, "force", false, forceUsage)
	return cmd
}

func (a *app) taskCancelCommand() *cobra.Command {
	var reason string
	var force bool
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "Close a task without completing it",
		Long:    `Cancel a task. Its commits are kept, and tasks that waited for it go ahead.`,
		Example: `  teamctl task cancel 4 --reason "Dropped from this release"`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTask(func(ctx context.Context, s *team.Session, id state.TaskID, _ []string) error {
			task, err := flow.Cancel(ctx, s, id, reason, force)
			if err != nil {
				return err
			}
			return emit(a, task, func(p *page) { p.finished("Cancelled", task) })
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` for its owner")
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}
