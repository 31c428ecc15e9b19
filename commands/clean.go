package commands

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/run"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clean"
	"teamctl/internal/team/state"
)

func (a *app) cleanCommand() *cobra.Command {
	o := clean.Options{Remember: run.Remember}
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "List what finished teams have left, and remove it",
		Long: `List what finished teams have left in this clone: their tasks and mail, branches,
refs, logs and saved folders. --yes removes it, after which those teams can no longer
be reviewed or undone. --team cleans one team alone.

Work that exists nowhere else is named and kept. Nothing is removed from a remote, or
of a team that has not finished. A later run of the same plan still knows which of its
items are done.

--all also takes this clone's settings, key, hooks, plans and remembered answers.
Nothing of teamctl is then left but the landed commits. Git drops the objects that
nothing refers to at a later "git gc".`,
		Example: `  teamctl clean
  teamctl clean --yes
  teamctl clean --all --yes`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) (err error) {
			if o.Options, err = a.options(); err != nil {
				return err
			}
			if a.team != "" && o.All {
				return fail.ConflictingFlags.Errorf("--all is for the whole clone, not for one team").Hintf("drop --all or --team")
			}
			if a.team != "" {
				if o.Only, err = state.ParseName(a.team); err != nil {
					return err
				}
			}
			report, err := clean.Run(ctx, o)
			if err != nil {
				return err
			}
			return emit(a, report, func(p *page) { p.cleaning(report, o) })
		}),
	}
	cmd.Flags().BoolVarP(&o.Remove, "yes", "y", false, "remove what is listed")
	cmd.Flags().BoolVar(&o.All, "all", false, "the settings too, and every other trace of teamctl")
	return cmd
}

func (p *page) cleaning(r *clean.Report, o clean.Options) {
	switch {
	case len(r.Leftovers) == 0:
		p.linef("There is nothing to remove.")
	case r.Removed:
		p.heading("Removed")
	default:
		p.heading("To remove")
	}
	for _, item := range r.Leftovers {
		p.linef("  %s %s: %s", item.Kind, shortPath(o.Dir, item.Name), item.About)
	}
	if len(r.Kept) > 0 {
		p.heading("Kept")
	}
	for _, item := range r.Kept {
		p.linef("  %s %s: %s", item.Kind, shortPath(o.Dir, item.Name), item.About)
		p.linef("    %s", item.Hint)
	}
	if len(r.NotOurs) > 0 {
		p.linef("")
		p.linef("Not teamctl's to remove: %s.", strings.Join(r.NotOurs, "; "))
	}
	if r.Removed || len(r.Leftovers) == 0 {
		return
	}
	p.linef("")
	switch {
	case o.All:
		p.linef("Nothing was changed. To remove it, run `teamctl clean --all --yes`.")
	case o.Only != "":
		p.linef("Nothing was changed. To remove it, run `teamctl clean --team %s --yes`.", o.Only)
	default:
		p.linef("Nothing was changed. To remove it, run `teamctl clean --yes`; with --all the settings go too.")
	}
}

// shortPath spells a path from dir, if that is shorter. Any other name stays as it is.
func shortPath(dir, name string) string {
	from, _ := filepath.Abs(dir) // without it there is no relative path
	if short, err := filepath.Rel(git.RealPath(from), name); err == nil && len(short) < len(name) {
		return short
	}
	return name
}
