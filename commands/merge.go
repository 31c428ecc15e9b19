package commands

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) mergeCommand() *cobra.Command {
	cmd := serve(a, ops.Merge(), &cobra.Command{
		Use:   "merge",
		Short: "Land completed tasks on the base",
		Long: `Land completed tasks in the order they were built. Each is merged, audited and
checked with the merge.check command away from your files; only then does the
base move. Work that fails goes back to its author as a follow-up task, and the
rest still lands. After an interruption, run it again.

Where the base is protected, --into gathers the work on another branch and prints
a description for the pull request. A later merge recognises it, squashed or not.`,
		Example: `  teamctl merge --dry-run
  teamctl merge
  teamctl merge --into review/auth --push`,
		Args: cobra.NoArgs,
	}, func(p *page, _ ops.MergeInput, report *merge.Report) { p.mergeReport(report) })
	cmd.Flags().BoolVarP(&a.verbose, "verbose", "v", false, "show the check's output as it runs")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "push")
	return cmd
}

func (p *page) mergeReport(r *merge.Report) {
	var rows [][]string
	for _, l := range r.Work {
		subject := l.Subject
		if len(l.With) > 0 {
			subject += " (with commits of task " + words.Join(l.With) + ")"
		}
		if l.Reason != "" {
			subject += ": " + l.Reason
		}
		if l.FollowUp != 0 {
			subject += fmt.Sprintf("; sent back as task %d", l.FollowUp)
		}
		rows = append(rows, []string{number(l.Task), string(l.Outcome), string(l.Author), subject})
	}
	if len(rows) == 0 {
		p.linef("No completed work is waiting to land.")
	} else {
		p.table([]string{"TASK", "STATUS", "BY", "SUBJECT"}, rows)
	}
	for _, l := range slices.DeleteFunc(slices.Clone(r.Work), func(l *merge.Landing) bool { return l.Output == "" }) {
		p.quote("output for "+l.Subject, l.Output)
	}
	switch {
	case r.DryRun:
		p.linef("This was a dry run: nothing changed, and no check ran.")
	case r.After != r.Before:
		p.linef("%s is now at %s.", r.Branch, r.After.Short())
	}
	if r.Pushed != "" {
		p.linef("Pushed %s to %s.", r.Branch, r.Pushed)
	}
	if r.Description != "" {
		p.heading("For the pull request:")
		p.block("\n" + r.Description)
	}
}

func (a *app) taskReopenCommand() *cobra.Command {
	return serve(a, ops.TaskReopen(), &cobra.Command{
		Use:   "reopen ID --feedback TEXT",
		Short: "Send completed work back to its author",
		Long: `Give the author of a completed task a follow-up task. Until that is done or
cancelled, merge holds the work and what was built on it. The lead, a reviewer
and the author may do this.`,
		Example: `  teamctl task reopen 3 --feedback "The handler ignores the page size"`,
		Args:    cobra.ExactArgs(1),
	}, func(p *page, in ops.ReopenInput, task *state.Task) {
		p.linef("Reopened task %d as task %d, for %s.", in.ID, task.ID, cmp.Or(meantFor(task), "whoever claims it"))
	})
}
