package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

func (a *app) adviseCommand() *cobra.Command {
	var intent, urgency string
	var audience []string
	cmd := &cobra.Command{
		Use:   "advise --intent INTENT [--audience NAMES|all] [--urgency normal|critical]",
		Short: "Say which kind of message to send, and how",
		Long: `Give the kind of message to send, the reason and the command. Only a critical
blocker or shared change that concerns everyone is a broadcast. It needs no team.`,
		Example: `  teamctl advise --intent shared-change --audience all --urgency critical`,
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			s, err := a.openIfAny(ctx)
			if err != nil {
				return err
			}
			advise := mail.Advise
			if s != nil {
				advise = func(sit mail.Situation) (*mail.Advice, error) { return mail.AdviseMember(ctx, s, sit) }
			}
			advice, err := advise(mail.Situation{Intent: mail.Intent(intent), Audience: state.SplitList(audience...),
				Urgency: mail.Urgency(urgency)})
			if err != nil {
				return err
			}
			return emit(a, advice, func(p *page) {
				p.table(nil, [][]string{{"Type:", string(advice.Type)}, {"Why:", advice.Reason}, {"Run:", advice.Command}})
			})
		}),
	}
	cmd.Flags().StringVar(&intent, "intent", "", "the `INTENT`: update, question, integration, blocker, shared-change or shutdown")
	cmd.Flags().StringArrayVar(&audience, "audience", nil, "whom it concerns: `NAMES`, or all")
	cmd.Flags().StringVar(&urgency, "urgency", string(mail.Normal), "the `URGENCY`: normal or critical")
	return cmd
}
