package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// draftOptions are the flags that send and broadcast share.
type draftOptions struct {
	input        textInput
	replyTo, key string
	template     string
	set          []string
}

func (o *draftOptions) bind(cmd *cobra.Command) {
	o.input.bind(cmd)
	cmd.Flags().StringVar(&o.replyTo, "reply-to", "", "the `ID` of the message that this answers")
	cmd.Flags().StringVar(&o.key, "key", "", "send nothing if a message with this `KEY` has been sent")
	cmd.Flags().StringVar(&o.template, "template", "", "write the message from the template `NAME`; any text follows it")
	cmd.Flags().StringArrayVar(&o.set, "set", nil, "a field of the template, as `KEY=VALUE`; repeat it for more")
}

func (a *app) draft(ctx context.Context, o draftOptions, text string) (d mail.Draft, err error) {
	d.Key, d.Template, d.Set = o.key, o.template, o.set
	if o.replyTo != "" {
		if d.ReplyTo, err = state.ParseMessageID(o.replyTo); err != nil {
			return d, err
		}
	}
	if d.Template == "" {
		d.Body, err = a.compose(ctx, o.input, text)
	} else {
		d.Body, err = a.text(ctx, o.input, text)
	}
	return d, err
}

func (a *app) sendCommand() *cobra.Command {
	var o draftOptions
	cmd := &cobra.Command{
		Use:   "send NAME[,NAME] [TEXT]",
		Short: "Send a message",
		Long: `Send a plain-text message of up to 1 MiB. It is kept byte for byte, and stays
unread until it has been shown. Give text with backticks or $ by --file, so
that the shell leaves it alone. On a terminal, with no text, it opens $EDITOR.`,
		Example: `  teamctl send bob "The user model is in src/models/user.go"
  git diff | teamctl send bob,carol --file -
  teamctl send alice "Yes, use UUIDs" --reply-to ID`,
		Args: cobra.RangeArgs(1, 2),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			d, err := a.draft(ctx, o, optional(args, 1))
			if err != nil {
				return err
			}
			d.To = state.SplitList(args[0])
			receipt, err := mail.Send(ctx, s, d)
			if err != nil {
				return err
			}
			return emit(a, receipt, func(p *page) { p.receipt(receipt, words.Join(receipt.To)) })
		}),
	}
	o.bind(cmd)
	return cmd
}

func (a *app) broadcastCommand() *cobra.Command {
	var o draftOptions
	var because string
	cmd := &cobra.Command{
		Use:     "broadcast --because blocker|shared-change [TEXT]",
		Short:   "Send a message to everyone",
		Long:    `Interrupt every active member. It is for a blocker or a shared change that affects them all.`,
		Example: `  teamctl broadcast --because shared-change "User.id is now a UUID"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			d, err := a.draft(ctx, o, optional(args, 0))
			if err != nil {
				return err
			}
			receipt, err := mail.Broadcast(ctx, s, state.Because(because), d)
			if err != nil {
				return err
			}
			return emit(a, receipt, func(p *page) {
				p.receipt(receipt, words.Count(receipt.Recipients, "member")+" ("+words.Join(receipt.To)+")")
			})
		}),
	}
	o.bind(cmd)
	cmd.Flags().StringVar(&because, "because", "", "the `REASON`: blocker or shared-change")
	return cmd
}

func (p *page) receipt(r *mail.Receipt, to string) {
	switch {
	case r.Duplicate:
		p.linef("Sent nothing: this key already sent %s to %s.", r.ID, to)
	case r.Queued:
		p.linef("Queued %s for %s: the remote is out of reach. It goes at the next contact, or with `teamctl sync`.", r.ID, to)
	default:
		p.linef("Sent %s to %s.", r.ID, to)
	}
}

func (a *app) sentCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "sent",
		Short:   "Show who has read your messages",
		Example: `  teamctl sent --limit 5`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			sent, err := insight.Sent(ctx, s, limit)
			if err != nil {
				return err
			}
			return emit(a, sent, func(p *page) {
				if len(sent) == 0 {
					p.linef("You have sent no messages.")
					return
				}
				rows := make([][]string, len(sent))
				for i, d := range sent {
					when := ago(s.Now(), d.SentAt)
					if d.Queued {
						when = "queued"
					}
					rows[i] = []string{string(d.ID), when, string(d.Kind), words.Join(d.ReadBy), words.Join(d.UnreadBy), safetext.Excerpt(d.Body, 50)}
				}
				p.table([]string{"ID", "SENT", "KIND", "READ BY", "UNREAD BY", "TEXT"}, rows)
			})
		}),
	}
	cmd.Flags().VarP(count(&limit, 20), "limit", "n", "only the latest `N`; 0 for all")
	return cmd
}
