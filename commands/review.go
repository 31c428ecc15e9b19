package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/pager"
	"teamctl/internal/words"
)

func (a *app) reviewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "review [ID]",
		Short: "See what the last run did, and what needs you",
		Long: `Show the last run of this clone, or that of --team. What needs a person comes
first: what is left, flags, proposals, the agents' warnings and the commands that
they were refused. Each task follows with its commit, changed files, check, verdict
and cost. With an ID it shows that task's text and diff, through git's pager.
It works during a run, after one, and on a team that is led by hand.`,
		Example: `  teamctl review
  teamctl review 3
  teamctl review --team shop --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withLastRun(func(ctx context.Context, s *team.Session, args []string) error {
			if len(args) == 1 {
				return a.reviewTask(ctx, s, args[0])
			}
			patchBytes := 0
			if a.json {
				patchBytes = branches.DiffForPeople
			}
			review, err := recap.Read(ctx, s, patchBytes)
			if err != nil {
				return err
			}
			return emit(a, review, func(p *page) {
				p.review(review, a.team != "")
				for _, name := range recap.Earlier(ctx, s) {
					p.linef("An earlier run is at `teamctl review --team %s`.", name)
				}
			})
		}),
	}
}

// withLastRun is withTeam for a command that means the last run unless a team is named.
func (a *app) withLastRun(body func(ctx context.Context, s *team.Session, args []string) error) runFunc {
	return a.run(func(ctx context.Context, args []string) error {
		opts, err := a.options()
		if err == nil {
			a.session, err = recap.Open(ctx, opts)
		}
		if fail.NoTeam.Is(err) && opts.Team == "" {
			return fail.Explain(err).Hintf("no run is kept in this clone; start one with `teamctl run PLAN.md`")
		}
		if err != nil {
			return err
		}
		return pointToEarlierRuns(ctx, a.session, body(ctx, a.session, args))
	})
}

// pointToEarlierRuns is for one who looks for a task in the last run that an earlier run of the plan has done.
func pointToEarlierRuns(ctx context.Context, s *team.Session, err error) error {
	if !fail.UnknownTask.Is(err) && !fail.NothingToUndo.Is(err) {
		return err
	}
	earlier := recap.Earlier(ctx, s)
	if len(earlier) == 0 {
		return err
	}
	refusal := fail.Explain(err)
	return refusal.Hintf("%s. Each run numbers its own tasks; for the run before, add `--team %s`", refusal.Hint, earlier[0])
}

func (a *app) reviewTask(ctx context.Context, s *team.Session, typed string) error {
	id, err := state.ParseTaskID(typed)
	if err != nil {
		return err
	}
	task, err := recap.ReadTask(ctx, s, id, branches.DiffForPeople)
	if err != nil {
		return err
	}
	write := func(p *page) { p.reviewedTask(task) }
	if a.json || !isTerminal(a.stdout) {
		return emit(a, task, write)
	}
	command, err := s.Here().Repo().Pager(ctx)
	if err != nil || command == "" {
		return cmp.Or(err, emit(a, task, write))
	}
	p := page{painter: painterFor(a.stdout)}
	write(&p)
	if err := pager.Show(command, p.out.Bytes(), a.stdout, a.stderr); err != nil {
		a.notef("git's pager, %s, failed: %v", command, err)
		return emit(a, task, write)
	}
	return nil
}

func (p *page) review(r *recap.Review, teamNamed bool) {
	p.heading(fmt.Sprintf("Team %s: %s", r.Team, r.Headline()))
	p.fields("Why", r.Cause, "hint", r.Hint)
	p.linef("%s.%s", r.Tally(), spentOn(r))
	if r.Unchecked {
		p.linef("The work had no check.")
	}
	for _, pr := range r.PullRequests {
		p.linef("Pull request %d: %s", pr.Number, pr.URL)
	}
	if !r.NeedsPerson() {
		p.linef("Nothing needs you.")
	}
	p.forPerson(r.Summary)
	if len(r.Tasks) == 0 {
		return
	}
	p.heading("Tasks")
	var rows [][]string
	for _, task := range r.Tasks {
		rows = append(rows, []string{
			number(task.ID), task.Stage.Words(), task.Commit.Short(), changeSize(task),
			string(task.Check), task.Verdict, task.Usage.Brief(), task.Subject,
		})
	}
	p.table([]string{"ID", "STATE", "COMMIT", "CHANGES", "CHECK", "VERDICT", "COST", "SUBJECT"}, rows)
	if slices.ContainsFunc(r.Tasks, func(task *recap.Task) bool { return task.Summary != "" || len(task.Files) > 0 }) {
		p.heading("Summaries and changed files")
	}
	for _, task := range r.Tasks {
		const twoLines = 240
		if task.Summary != "" || len(task.Files) > 0 {
			p.linef("%d %s", task.ID, safetext.Excerpt(cmp.Or(insight.BeforeDoubts(task.Summary), task.Subject), twoLines))
		}
		if len(task.Files) > 0 {
			p.linef("  %s", words.Some(pathsOf(task.Files)))
		}
	}
	p.linef("")
	if teamNamed {
		p.linef("Read a task's diff with `teamctl review ID --team %s`, or take it back with `teamctl undo ID --team %[1]s`.", r.LastingName)
	} else {
		p.linef("Read a task's diff with `teamctl review ID`, or take it back with `teamctl undo ID`.")
	}
}

func spentOn(r *recap.Review) string {
	text := ""
	if r.Seconds > 0 {
		text = " The last run took " + words.Span(time.Duration(r.Seconds+0.5)*time.Second) + "."
	}
	return text + " " + r.Cost() + "."
}

func changeSize(task *recap.Task) string {
	if len(task.Files) == 0 {
		return ""
	}
	added, deleted := task.Lines()
	return fmt.Sprintf("+%d -%d", added, deleted)
}

func pathsOf(files []git.FileStat) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

func (p *page) reviewedTask(task *recap.Task) {
	p.heading(fmt.Sprintf("Task %d: %s", task.ID, task.Subject))
	p.fields("State", task.Stage.Words(), "By", string(task.By))
	for _, landing := range task.Landings {
		if landing.Commit != "" {
			p.linef("Commit: %s on %s", landing.Commit.Short(), landing.Branch)
		}
	}
	if task.Undo != nil {
		p.fields("Taken back in", task.Undo.Commit.Short(), "Feedback", task.Undo.Feedback)
	}
	p.fields("Check", string(task.Check), "Verdict", task.Verdict, "Cost", task.Usage.Brief())
	for _, flag := range task.Flags {
		p.linef("Flag: %s", flag)
	}
	if task.Description != "" {
		p.quote("the task", task.Description)
	}
	if task.Summary != "" {
		p.quote(fmt.Sprint("the summary of ", task.By), task.Summary)
	}
	for _, verdict := range task.Verdicts {
		for _, finding := range verdict.Findings {
			p.quote(fmt.Sprintf("a finding of %s (%s)", verdict.By, verdict.Verdict), finding)
		}
	}
	for _, next := range task.FollowUps {
		p.quote(fmt.Sprintf("follow-up %d: %s", next.ID, next.Subject), cmp.Or(next.Summary, "It is not finished."))
	}
	p.linef("")
	if task.Withheld != "" {
		p.diffStat(task.Files)
		p.linef("Its diff is left out until a person has passed the flags; `teamctl show %s` says how to read it.", task.Withheld)
		return
	}
	if len(task.Files) == 0 {
		p.linef("It has no committed changes.")
		return
	}
	p.diffStat(task.Files)
	p.linef("")
	p.patch(task.Patch)
	if task.Cut {
		p.linef("The diff is too long to show whole.")
	}
}
