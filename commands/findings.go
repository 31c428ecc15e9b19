package commands

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/review"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) findingsCommand() *cobra.Command {
	return noun("findings", "Record, resolve and synthesize the findings of a review",
		a.findingsAddCommand(), a.findingsListCommand(), a.findingsResolveCommand(), a.findingsSynthesizeCommand())
}

func (a *app) findingsAddCommand() *cobra.Command {
	return serve(a, ops.FindingsAdd(), &cobra.Command{
		Use:   "add FILE:LINE [TEXT] --severity SEVERITY",
		Short: "Record a finding",
		Long: `Record what you saw at a place, given from the repository's root. The lead is told
if another member rates that place differently, or came to the opposite verdict on
the same hypothesis.`,
		Example: `  teamctl findings add src/auth.go:42 "The token is compared with ==" --severity high
  teamctl findings add src/pool.go:10-31 "Each path closes it" --hypothesis "The pool leaks" --verdict falsified`,
		Args: cobra.RangeArgs(1, 2),
	}, func(p *page, _ ops.FindingInput, x *state.Finding) {
		p.linef("Added finding %d at %s.", x.ID, x.Place)
		if len(x.Disputes) > 0 {
			p.linef("It disagrees with finding %s. Both stand until the lead's synthesis.", words.Join(x.Disputes))
		}
	})
}

func (a *app) findingsListCommand() *cobra.Command {
	var filter review.FindingFilter
	var full bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the findings, gravest first",
		Example: `  teamctl findings list --open --severity critical`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			found, err := review.Findings(ctx, s, filter)
			if err != nil {
				return err
			}
			return emit(a, found, func(p *page) { p.findings(found, full || filter.Disputed) })
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&filter.Open, "open", false, "only those that are not resolved or dismissed")
	flags.BoolVar(&filter.Disputed, "disputed", false, "only those that disagree with another, in full")
	flags.StringVar(&filter.By, "by", "", "only those of member `NAME`")
	flags.StringVar((*string)(&filter.Severity), "severity", "", "only those of this `SEVERITY`")
	flags.BoolVar(&full, "full", false, "show each one's whole text")
	return cmd
}

func (p *page) findings(found []*state.Finding, full bool) {
	var rows [][]string
	for _, x := range found {
		if full {
			p.quote("finding "+number(x.ID)+" from "+string(x.By), x.Entry())
		} else {
			rows = append(rows, []string{number(x.ID), x.Claim(), string(x.Status), fmt.Sprint(x.Place), string(x.By),
				words.Join(x.Disputes), safetext.Excerpt(x.Text, 60)})
		}
	}
	if len(found) == 0 {
		p.linef("No findings.")
	} else if !full {
		p.table([]string{"ID", "RATING", "STATUS", "PLACE", "BY", "DISPUTES", "TEXT"}, rows)
	}
}

func (a *app) findingsResolveCommand() *cobra.Command {
	var note string
	var dismiss bool
	cmd := &cobra.Command{
		Use:   "resolve ID",
		Short: "Close a finding",
		Long:  `Close a finding. Anyone may resolve one, but only its author and the lead may dismiss it.`,
		Example: `  teamctl findings resolve 3 --note "Fixed by task 7"
  teamctl findings resolve 4 --dismiss --note "That input is a constant"`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			id, err := strconv.Atoi(strings.TrimPrefix(args[0], "#"))
			if err != nil {
				return fail.UnknownFinding.Errorf("%.60q is not a finding's number", args[0]).Hintf("see them with `teamctl findings list`")
			}
			status := state.FindingResolved
			if dismiss {
				status = state.FindingDismissed
			}
			x, err := review.ResolveFinding(ctx, s, state.FindingID(id), status, note)
			if err != nil {
				return err
			}
			return emit(a, x, func(p *page) { p.linef("Finding %d is %s.", x.ID, x.Status) })
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "what was done about it, as `TEXT`")
	cmd.Flags().BoolVar(&dismiss, "dismiss", false, "close it as needing no change; this takes a note")
	return cmd
}

func (a *app) findingsSynthesizeCommand() *cobra.Command {
	var input textInput
	cmd := &cobra.Command{
		Use:     "synthesize [TEXT]",
		Short:   "Write the lead's conclusion, with every finding, to the team's branch",
		Long:    `Write one report of all findings. Where they disagree it needs your conclusion, and keeps both sides.`,
		Example: `  teamctl findings synthesize "The cache is needed, but it must be keyed by user"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			conclusion, err := a.text(ctx, input, optional(args, 0))
			if err != nil {
				return err
			}
			syn, err := review.Synthesize(ctx, s, conclusion)
			if err != nil {
				return err
			}
			return emit(a, syn, func(p *page) {
				p.quote("synthesis "+number(syn.ID), syn.Report)
				p.linef("Read it again with: %s", words.Command("git show teamctl/%s:%s", s.Team(), syn.Path))
			})
		}),
	}
	input.bind(cmd)
	return cmd
}
