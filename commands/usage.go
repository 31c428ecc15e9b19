package commands

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

func (a *app) usageCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "usage",
		Short: "Show the agents' tokens, time and cost, by member and by task",
		Long: `Show what the agents that were started in this clone have spent. Cost is the CLI's
own figure, or comes from the prices in the local settings. It works on a deleted team.`,
		Example: `  teamctl usage
  teamctl usage --json | jq .total.cost_usd`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			spent, err := insight.Usage(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, spent, func(p *page) { p.usage(spent) })
		}),
	}
}

func (p *page) usage(s *usage.Summary) {
	figures := func(spent usage.Spent) []string {
		return []string{usage.Count(spent.Input), usage.Count(spent.CacheRead + spent.CacheWrite), usage.Count(spent.Output),
			usage.Count(spent.Total), spent.Duration(), spent.Cost()}
	}
	columns := []string{"INPUT", "CACHE", "OUTPUT", "TOKENS", "TIME", "COST"}
	if len(s.Members) == 0 {
		p.linef("No agent has run for this team in this clone.")
	} else {
		p.linef("In all: %s, %s of turns.", s.Total, s.Total.Duration())
		var members, tasks [][]string
		for _, m := range s.Members {
			members = append(members, slices.Concat([]string{m.Name, m.Agent, m.Model}, figures(m.Spent)))
		}
		for _, task := range s.Tasks {
			if task.ID == 0 {
				task.Subject = "(no task)"
			}
			tasks = append(tasks, slices.Concat([]string{number(task.ID)}, figures(task.Spent), []string{task.Subject}))
		}
		p.heading("Members")
		p.table(slices.Concat([]string{"NAME", "AGENT", "MODEL"}, columns), members)
		p.heading("Tasks")
		p.table(slices.Concat([]string{"TASK"}, columns, []string{"SUBJECT"}), tasks)
	}
	p.usageNotes(s)
}

func (p *page) usageNotes(s *usage.Summary) {
	var notes []string
	for _, m := range s.Members {
		note := ""
		if m.Total == 0 {
			note = words.Sprintf("%s has reported no tokens, so no budget limits it.", m.Agent)
		} else if name := "prices." + strings.ToLower(cmp.Or(m.Model, m.Agent)); m.Unpriced > 0 {
			note = words.Sprintf("%s has given no price for some tokens. Give yours, in US dollars for a million, with `teamctl config set %s PRICE` and `teamctl config set %s PRICE`.", m.Agent, name+".input", name+".output")
		}
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if budget := s.Budgets.Team; budget.ReachedBy(s.Total) {
		notes = append(notes, words.Sprintf("The team has reached its budget of %s. To go on, run `teamctl config set budget.team %s` and then `teamctl resume`.", budget.String(), budget.Raised(s.Total).String()))
	} else if budget != (usage.Budget{}) {
		notes = append(notes, "The team's budget is "+budget.String()+".")
	}
	if budget := s.Budgets.Task; budget != (usage.Budget{}) {
		notes = append(notes, "Each task's budget is "+budget.String()+".")
	}
	if len(notes) > 0 {
		p.heading("Notes")
	}
	for _, note := range notes {
		p.linef("%s", note)
	}
}
