package commands

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/team/guard"
	"teamctl/internal/team/state"
)

func (a *app) checkCommand() *cobra.Command {
	var staged bool
	var span string
	cmd := &cobra.Command{
		Use:   "check PATH... | --staged | --range A..B",
		Short: "Ask whether you may change files, or audit commits",
		Long: `Say of each file whether you may change it, and why. It exits 3 if you may not,
changes nothing and tells nobody. A folder stands for the files in it.

--range audits commits as done does, and works in a CI job's fresh clone. It
judges them as the member named by --as, or else the one whose branch has them.
Commits on no member's branch are the lead's. Those that are on the base or were
audited at a handover are skipped, so run it before the merge. The clone needs the
history of all branches (fetch-depth: 0 in GitHub Actions).

--json gives an array of "path", "allowed", "reason", "owner" and "task", and with
--range also "commit", "subject" and "member". The reason is held, shared, unowned,
others, read_only, stopped or no_plan.

This command runs no tests. For those, see the settings done.check and merge.check.`,
		Example: `  teamctl check src/api/login.go
  teamctl check --staged
  teamctl check --range origin/main..HEAD`,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		ranged := cmd.Flags().Changed("range")
		switch {
		case ranged && !staged && len(args) == 0:
			return a.checkRange(ctx, span)
		case !ranged && staged == (len(args) == 0):
			if _, err := a.open(ctx); err != nil {
				return err
			}
			return perform(ctx, a, ops.Check(), ops.CheckInput{Paths: args}, showVerdicts)
		}
		return fail.Usage.Errorf("check takes one of: paths, --staged, --range").Hintf("run `teamctl check --help` for examples")
	})
	cmd.Flags().BoolVar(&staged, "staged", false, "check what the next commit would change")
	cmd.Flags().StringVar(&span, "range", "", "audit the commits in `A..B`")
	return cmd
}

func showVerdicts(p *page, _ ops.CheckInput, verdicts []state.Verdict) {
	var rows [][]string
	for _, d := range verdicts {
		rows = append(rows, verdictRow(d))
	}
	p.table(nil, rows)
	if len(rows) == 0 {
		p.linef("No change of your own is staged.")
	}
}

func (a *app) checkRange(ctx context.Context, span string) error {
	opts, err := a.options()
	if err != nil {
		return err
	}
	verdicts, refusal, err := guard.CheckRange(ctx, opts, span)
	if err != nil {
		return err
	}
	return cmp.Or(emit(a, verdicts, func(p *page) {
		for i, d := range verdicts {
			if i == 0 || verdicts[i-1].Commit != d.Commit {
				p.linef("%s %s (judged as %s)", d.Commit.Short(), d.Subject, d.Member)
			}
			row := verdictRow(d.Verdict)
			p.linef("  %-7s  %s: %s", row[0], row[1], row[2])
		}
		if len(verdicts) == 0 {
			p.linef("%s changes no file beyond what is on the base or was audited at a handover.", span)
		}
	}), refusal)
}

func verdictRow(d state.Verdict) []string {
	if d.Allowed {
		return []string{"ok", d.Path, d.Why()}
	}
	return []string{"refused", d.Path, d.Why()}
}
