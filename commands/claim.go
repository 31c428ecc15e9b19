package commands

import (
	"context"

	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) claimCommand() *cobra.Command {
	return serve(a, ops.Claim(), &cobra.Command{
		Use:   "claim [ID]",
		Short: "Take a task and its files",
		Long: `Take the lowest-numbered task that is unblocked, not meant for someone else and
free of others' files, and bring the code it builds on into your branch. A
follow-up of yours that keeps work from landing comes first. With nothing to take
it exits 4 and says why.

Under the policy branches = "task" it starts a branch for the task in your
worktree. A review comes with the changes of the tasks that it follows. If the
task was claimed for your agent, it is shown again.`,
		Example: `  teamctl claim
  teamctl claim 3`,
		Args: cobra.MaximumNArgs(1),
	}, func(p *page, _ ops.ClaimInput, task *flow.Claimed) {
		p.linef("Claimed task %d: %s", task.ID, task.Subject)
		p.taskBrief(task.Task)
		p.underReview(task.Review)
		if strings.HasSuffix(string(task.Branch), state.TaskBranchSuffix(task.ID)) {
			p.linef("You are on a branch for this task, %s.", task.Branch)
		}
		if len(task.Merged) > 0 {
			p.linef("Your branch took in the work that this task builds on.")
		}
		if task.FilesHint != "" {
			p.linef("%s", task.FilesHint)
		}
		if task.AwaitsPlan {
			p.linef("Next: change nothing yet; run `teamctl plan submit TEXT`, then `teamctl wait`.")
		} else {
			p.linef("Next: do it, then run `teamctl done --commit MESSAGE --summary TEXT`.")
		}
	})
}

func (a *app) doneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "done [ID] --summary TEXT",
		Short: "Complete your task and report to the lead",
		Long: `Complete your task. Its commits are checked and handed over, its files are freed,
and the lead and whoever was waiting are told. The worktree must be clean, unless
--commit commits it first. An agent that teamctl has started is then given its
next task, or told to end its turn.
A member with standing patterns needs no task: done hands its commits over.

Under the policy gate, work that changes nothing is refused, and so is flagged
work: mend it, or give your reason with --because and it waits for a verdict.`,
		Example: `  teamctl done --summary "GET /users lists users; page with ?after=ID"
  teamctl done --commit "feat: list users" --summary "GET /users lists users"`,
		Args: optionalTaskNot("--summary"),
	}
	return serve(a, ops.Done(), cmd, func(p *page, _ ops.DoneInput, done *flow.Outcome) {
		task := done.Finished
		if !task.Open() {
			p.finished("Completed", task)
		}
		p.awaitedReview(task)
		switch {
		case done.Next != nil:
			p.linef("Task %d has been claimed for you. Do it now.", done.Next.ID)
			p.block(done.Assignment + done.Next.FilesHint)
		case done.EndTurn:
			p.linef("Next: end your turn. You will be woken when there is work for you.")
		case task.NoneLeft:
			p.linef("Next: no task is pending; run `teamctl idle`, then `teamctl wait` for mail.")
		default:
			p.linef("Next: run `teamctl claim`.")
		}
	}, func(_ context.Context, in *ops.DoneInput) error { return a.orEdit(cmd, in.NoChange == "", &in.Summary) })
}

func (p *page) finished(verb string, task *state.Finished) {
	if task.ID == 0 {
		p.linef("Handed over your commits to %s.", words.Count(len(task.Files), "file"))
		return
	}
	p.linef("%s task %d: %s", verb, task.ID, task.Subject)
	if len(task.Unblocked) > 0 {
		p.linef("Unblocked: task %s", words.Join(task.Unblocked))
	}
}

func (a *app) taskReleaseCommand() *cobra.Command {
	return serve(a, ops.TaskRelease(), &cobra.Command{
		Use:     "release [ID] --note TEXT",
		Short:   "Hand a task back unfinished",
		Long:    `Hand a task back. Its commits and your note pass to whoever claims it next.`,
		Example: `  teamctl task release --note "The model is done; the handlers are not"`,
		Args:    optionalTaskNot("--note"),
	}, func(p *page, _ ops.ReleaseInput, task *state.Task) {
		p.linef("Released task %d: %s", task.ID, task.Subject)
	})
}
