package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/teamfile"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/taskgraph"
	"teamctl/internal/words"
)

func (a *app) taskImportCommand() *cobra.Command {
	var opts planfile.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the tasks of a plan",
		Long: `Add the open tasks of a Markdown checklist, spec-kit's tasks.md, Task Master's
tasks.json, Beads' issues.jsonl, a Backlog.md folder, the JSON of gh issue list,
or a team file, with their order and their files. The text around them becomes
the team's brief. It is one commit or nothing, and importing again adds only
what is new. A FILE of - is standard input.

It reads by rule, and refuses a file whose meaning is in doubt; run has a model
read any text. Boxes are left out, with a note, under these headings: Future,
Later, Deferred, Postponed, Someday, Nice to have, Stretch goals, Out of scope,
Non-goals, Won't do, Open questions, Blocked, On hold and Post-completion.`,
		Example: `  teamctl task import PLAN.md --dry-run
  teamctl task import specs/001-shop/tasks.md
  teamctl task import backlog --sequential
  gh issue list --state all --limit 1000 --json number,title,body,state | teamctl task import -`,
		Args: cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			path, err := a.planPath(args[0])
			if err != nil {
				return err
			}
			opts.Stdin = a.stdin
			plan, _, err := teamfile.ReadPlan(ctx, a.dir, path, opts)
			if err != nil {
				return err
			}
			a.noteAll(plan.Notes)
			result, err := a.importPlan(ctx, plan, dryRun)
			if err != nil {
				return err
			}
			a.noteLeftOut(plan.LeftOut)
			return emit(a, result, func(p *page) { p.imported(result) })
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the tasks and their graph, and store nothing")
	cmd.Flags().BoolVar(&opts.Sequential, "sequential", false, "make each task wait for the one before")
	cmd.Flags().StringVar(&opts.Tag, "tag", "", "which of Task Master's lists, by its `TAG`; by default the current one")
	return cmd
}

// planPath resolves a plan's path against -C. Where it can it leaves the path alone, so that faults name the file as it was typed.
func (a *app) planPath(typed string) (string, error) {
	if a.dir == "." || typed == "-" {
		return typed, nil
	}
	return a.path(typed)
}

func (a *app) noteAll(notes []string) {
	for _, note := range notes {
		a.notef("%s", note)
	}
}

func (a *app) noteLeftOut(omissions []planfile.Omission) {
	const shown = 20
	for _, o := range omissions[:min(len(omissions), shown)] {
		a.notef("left out %s (%s): %s", o.Subject, o.Place, o.Why)
	}
	if more := len(omissions) - shown; more > 0 {
		a.notef("left out %s; --json lists them all", words.Count(more, "other item"))
	}
}

// importPlan needs no team for a dry run.
func (a *app) importPlan(ctx context.Context, plan *planfile.Plan, dryRun bool) (*flow.Imported, error) {
	var result *flow.Imported
	s, err := a.open(ctx)
	if err == nil {
		result, err = flow.Import(ctx, s, plan, dryRun)
	}
	noTeamInHand := fail.NoTeam.Is(err) || fail.SeveralTeams.Is(err) || fail.TeamDeleted.Is(err)
	if !dryRun || !noTeamInHand {
		return result, err
	}
	patterns, err := team.PatternsAt(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	if result, err = flow.DraftImport(plan, patterns); err == nil {
		result.HoldPaths(plan) // init makes a strict team
	}
	return result, err
}

func (p *page) imported(r *flow.Imported) {
	const mostListed = 50
	verb := "Imported"
	if r.DryRun {
		verb = "Would import"
	}
	p.linef("%s %s from %s (%s).", verb, words.Count(len(r.Added), "task"), r.Name, r.Format)
	if len(r.Existing) > 0 {
		p.linef("Already on the team: %s.", words.Count(len(r.Existing), "task"))
	}
	if r.Finished > 0 {
		p.linef("Skipped as finished: %s.", words.Count(r.Finished, "task"))
	}
	switch {
	case len(r.Added) == 0:
	case r.DryRun:
		p.linef("At most %d can run side by side.", flow.Width(r.Added))
		p.graphOr(taskgraph.New(r.Added), "`teamctl task graph --format dot` once they are imported")
		var files [][]string
		for _, task := range r.Added {
			if len(task.Owns) > 0 {
				files = append(files, []string{number(task.ID), task.Owns.String()})
			}
		}
		if len(files) > 0 {
			p.heading("Files")
			p.table(nil, files)
		}
	case len(r.Added) > mostListed:
		p.linef("They are %d to %d; see them with `teamctl task list --open`.", r.Added[0].ID, r.Added[len(r.Added)-1].ID)
	default:
		p.tasks(r.Added)
	}
}

func (a *app) taskBriefCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "brief",
		Short:   "Show the text around the tasks of the imported plans",
		Example: `  teamctl task brief`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			briefs, err := insight.Briefs(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, briefs, func(p *page) { p.briefs(briefs) })
		}),
	}
}

func (p *page) briefs(briefs []state.Brief) {
	for _, b := range briefs {
		p.quote("brief of the plan "+b.Name, b.Text)
	}
	if len(briefs) == 0 {
		p.linef("The team has no brief. It gets one from `teamctl task import FILE`.")
	}
}
