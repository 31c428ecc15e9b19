package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

func (a *app) mergeCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "merge [ID...]",
		Short: "Land completed tasks on the base",
		Long: `Land completed tasks in the order they were built, or only those named and what
they were built on. All are audited, merged and checked at once with the
merge.check command, away from your files; only then does the base move. If the
check fails twice, merge finds the task at fault and sends it back to its author
as a follow-up, and the rest still lands. If the base itself fails, nothing is
sent back. After an interruption, run it again.

Each task ends as landed, gathered, recognised (the base had it), held or failed,
and in a dry run as ready. A failed check exits 1, and a conflict or a failed
audit 3. A task lands with all in its history, which the report lists as "with".

--watch keeps doing so as tasks are completed, until you end it. After an error
it says so once, and tries again at most a minute apart. With --json it prints
one event on each line: watching, landed, gathered, held, sent_back, flaky,
base_broken, base_mended, base_moved, pushed, pull_request, gh_missing, trouble
or all_done.

Where the base is protected, --into gathers the work on another branch and prints
a description for the pull request. A later merge recognises it, squashed or not.
--pr also pushes, and opens or updates the pull request with gh; under task
branches each task gets its own. With --watch, failed CI and requested changes
go back to the author as a follow-up. Without gh it pushes, and prints the
description.`,
		Example: `  teamctl merge --dry-run
  teamctl merge
  teamctl merge 3 5
  teamctl merge --watch --push
  teamctl merge --into review/auth --push
  teamctl merge --pr --watch`,
		Args: cobra.ArbitraryArgs,
	}
	op := ops.Merge()
	read := bind(a, op, cmd)
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		in, err := read(ctx, args)
		switch {
		case err != nil:
			return err
		case watch:
			return a.watchMerge(ctx, s, in)
		}
		return perform(ctx, a, op, in, func(p *page, _ ops.MergeInput, report *merge.Report) { p.mergeReport(report) })
	})
	cmd.Flags().BoolVar(&watch, "watch", false, "keep landing work as it is completed")
	cmd.Flags().BoolVarP(&a.verbose, "verbose", "v", false, "show the check's output as it runs")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "push")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "pr")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "watch")
	cmd.MarkFlagsMutuallyExclusive("landed", "watch")
	return cmd
}

// watchMerge prints each event of the queue, until Ctrl-C or the team's deletion.
func (a *app) watchMerge(ctx context.Context, s *team.Session, in ops.MergeInput) error {
	if len(in.Tasks) > 0 {
		return fail.Usage.Errorf("--watch lands every task, and takes no ID").Hintf("run `teamctl merge --watch`, or leave out --watch")
	}
	if clone.IsLanding(s) {
		running := fail.Busy.Errorf("another process is already landing work as it is completed")
		if merging := clone.MergingNow(s); merging != nil {
			running.Message += ": " + merging.Describe(time.Now())
		}
		return running.Hintf("see what it is doing with `teamctl status`")
	}
	a.quiet = true
	opts := in.Options(a.caller())
	// Landing matters more than its log, so a failed write ends nothing.
	opts.Tell = func(e merge.Event) {
		if a.json {
			_ = writeJSON(a.stdout, e, "")
		} else {
			_ = emit(a, e, func(p *page) { p.mergeEvent(e, s.Now()) })
		}
		if e.Kind != merge.EventAllDone {
			return
		}
		if v, err := s.ReadLocal(ctx); err == nil {
			announce.AllDone(s, v, progress.Target{Into: e.Branch})
		}
	}
	return cmp.Or(merge.Watch(ctx, s, opts), ctx.Err())
}

func (p *page) mergeEvent(e merge.Event, now time.Time) {
	p.linef("%s %s", now.Local().Format(time.TimeOnly), e.Message)
	switch {
	case e.Landing != nil && e.Output != "":
		p.quote("output for "+e.Subject, e.Output)
	case e.Description != "":
		p.block(e.Description)
	case e.Flake != nil && e.Flake.Output != "":
		p.quote("output of the flaky check", e.Flake.Output)
	case e.Breakage != nil && e.Breakage.Output != "":
		p.quote("output for "+string(e.Branch), e.Breakage.Output)
	}
	if e.Hint != "" {
		p.linef("hint: %s", e.Hint)
	}
}

func (p *page) mergeReport(r *merge.Report) {
	var rows [][]string
	for _, l := range r.Work {
		subject := l.Subject
		if len(l.With) > 0 {
			subject += " (with commits of task " + words.Join(l.With) + ")"
		}
		if len(l.NeededBy) > 0 {
			subject += " (must come with task " + words.Join(l.NeededBy) + ", which was built on it)"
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
	for _, flake := range r.Flaky {
		p.linef("Note that %s.", flake)
		if flake.Output != "" {
			p.quote("output of the flaky check", flake.Output)
		}
	}
	if r.Broken != nil && r.Broken.Output != "" {
		p.quote("output for "+string(r.Branch), r.Broken.Output)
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
	for _, pr := range r.PullRequests {
		p.linef("Pull request %d, %s: %s (%s)", pr.Number, pr.Outcome, pr.URL, pr.Branch)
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
and the author may do this.

merge also holds a task while a review of it is open: a task that comes --after
it, and that a reviewer holds or is meant for.`,
		Example: `  teamctl task reopen 3 --feedback "The handler ignores the page size"`,
		Args:    cobra.ExactArgs(1),
	}, func(p *page, in ops.ReopenInput, task *state.Task) {
		p.linef("Reopened task %d as task %d, for %s.", in.ID, task.ID, cmp.Or(meantFor(task), "whoever claims it"))
	})
}
