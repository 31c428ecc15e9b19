package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

func (a *app) primeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prime",
		Short: "Print what an agent that has forgotten everything needs",
		Long: `Print who you are, the roster, your task, files and plan, what waits on you, what
you have already handled, and the rules of your role. It marks no mail read.`,
		Example: `  teamctl prime`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			text, err := insight.Prime(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, struct {
				Name state.MemberName `json:"name"`
				Team state.Name       `json:"team"`
				Text string           `json:"text"`
			}{s.Me(), s.Team(), text}, func(p *page) { p.block(text) })
		}),
	}
}
