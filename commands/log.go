package commands

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

func (a *app) logCommand() *cobra.Command {
	var filter insight.LogFilter
	var task string
	var full, follow bool
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Show the team's history, read mail included",
		Long: `Show the team's latest operations, oldest first. With a filter, or with --full,
each comes with its messages. It marks nothing read, and works on a deleted team.`,
		Example: `  teamctl log
  teamctl log --follow
  teamctl log --member alice --grep 'login'
  teamctl log --task 3 --kind completion`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) (err error) {
			if filter.Task, err = optionalTask(task); err != nil {
				return err
			}
			full = full || filter.Member != "" || filter.Kind != "" || filter.Task != 0 || filter.Text != ""
			if follow {
				return a.followLog(ctx, s, filter, full)
			}
			entries, err := insight.Log(ctx, s, filter)
			if err != nil {
				return err
			}
			if filter.Limit > 0 && len(entries) == filter.Limit && entries[0].Event != state.EventInit {
				a.notef("these are the latest %d; pass --limit 0 for all", filter.Limit)
			}
			return emit(a, entries, func(p *page) { p.log(entries, full) })
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Member, "member", "", "only what member `NAME` did or received")
	flags.StringVar(&filter.Kind, "kind", "", "only this `KIND` of event or message, such as claim or plan_request")
	flags.StringVar(&task, "task", "", "only what concerns task `ID`")
	flags.StringVar(&filter.Text, "grep", "", "only what contains `TEXT`, in any case")
	flags.VarP(count(&filter.Limit, 100), "limit", "n", "only the latest `N`; 0 for all")
	flags.BoolVar(&filter.Reads, "reads", false, "include read marks")
	flags.BoolVar(&full, "full", false, "show each operation's messages")
	flags.BoolVarP(&follow, "follow", "f", false, "go on printing new operations; with --json, one document a line")
	return cmd
}

func (p *page) log(entries []*state.Entry, full bool) {
	for _, e := range entries {
		queued := ""
		if e.Queued {
			queued = " (queued)"
		}
		fmt.Fprintf(&p.out, "%s  %s: %s%s\n", p.paint(tint.Faint, e.Time.Local().Format(time.DateTime)),
			p.cell("NAME", safetext.Line(string(e.Author))), safetext.Line(e.Subject), p.paint(tint.Waiting, queued))
		for _, m := range e.Messages {
			if full {
				p.quote(m.Title(), m.Body)
			}
		}
	}
}
